/* A `counterparts` text is the other API's name, and then rules FROM=TO. FROM may hold a '*', which a '*' in
 * TO repeats. The first rule that gives a function of the other side holds. */
#include "report/diff/counterparts.h"

#include <string.h>

#include "model/backend_text.h"

struct counterparts {
    /* Of the program's own calls on each side: by "BACKEND" a row of it, and by "BACKEND NAME" one of that
     * name. */
    GHashTable *rows[SIDE_COUNT];
    GHashTable *targets; /* the back ends into which rows are translated */
};

static const struct row *find(const struct counterparts *counterparts, enum side side, const char *backend,
                              const char *name)
{
    g_autofree char *key = g_strjoin(" ", backend, name, NULL);
    return g_hash_table_lookup(counterparts->rows[side], key);
}

/* The words of the row's text, if only the other side uses the API that it names. Else NULL. */
static GStrv rules_for(const struct counterparts *counterparts, enum side side, const char *backend)
{
    const char *text = backend_text(backend, "counterparts");
    g_auto(GStrv) words = text ? g_strsplit(text, " ", 0) : NULL;
    if (!words || find(counterparts, side, words[0], NULL) || !find(counterparts, !side, words[0], NULL))
        return NULL;
    return g_steal_pointer(&words);
}

static bool is_programs_call(const struct row *row)
{
    return row->key.backend && !row->key.caller;
}

struct counterparts *counterparts_new(const struct comparison *comparison, enum row_table table)
{
    struct counterparts *counterparts = g_new(struct counterparts, 1);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        GHashTable *known = counterparts->rows[side] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (unsigned run = 0; run < comparison->counts[side]; run++) {
            const GPtrArray *rows = comparison->runs[side][run].rows->tables[table];
            for (guint i = 0; i < rows->len; i++) {
                struct row *row = rows->pdata[i];
                if (!is_programs_call(row))
                    continue;
                g_hash_table_insert(known, g_strdup(row->key.backend), row);
                g_hash_table_insert(known, g_strjoin(" ", row->key.backend, row->key.name->text, NULL), row);
            }
        }
    }
    counterparts->targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const struct backend_text *entry = backend_texts; entry->key; entry++) {
        for (unsigned side = 0; side < SIDE_COUNT; side++) {
            bool is_used =
                strcmp(entry->key, "counterparts") == 0 && find(counterparts, side, entry->backend, NULL);
            g_auto(GStrv) rules = is_used ? rules_for(counterparts, side, entry->backend) : NULL;
            if (rules)
                g_hash_table_add(counterparts->targets, g_strdup(rules[0]));
        }
    }
    return counterparts;
}

void counterparts_free(struct counterparts *counterparts)
{
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        g_hash_table_unref(counterparts->rows[side]);
    g_hash_table_unref(counterparts->targets);
    g_free(counterparts);
}

/* NULL if the rule does not match. */
static char *apply(const char *rule, const char *name)
{
    g_auto(GStrv) sides = g_strsplit(rule, "=", 2);
    if (!sides[0] || !sides[1] || !g_pattern_match_simple(sides[0], name))
        return NULL;
    size_t kept = strcspn(sides[0], "*");
    g_autofree char *middle = g_strndup(name + kept, strlen(name) + 1 - strlen(sides[0]));
    g_autoptr(GString) result = g_string_new(sides[1]);
    g_string_replace(result, "*", middle, 1);
    return g_strdup(result->str);
}

struct row counterparts_translate(const struct counterparts *counterparts, enum side side,
                                  const struct row *row)
{
    struct row translated = *row;
    if (!is_programs_call(row) || !g_hash_table_size(counterparts->targets))
        return translated;
    g_auto(GStrv) rules = rules_for(counterparts, side, row->key.backend);
    if (rules) {
        const struct row *match = NULL, *other = find(counterparts, !side, rules[0], NULL);
        for (char **rule = rules + 1; *rule && !match; rule++) {
            g_autofree char *name = apply(*rule, row->key.name->text);
            match = name ? find(counterparts, !side, rules[0], name) : NULL;
        }
        translated.key.name = match ? match->key.name : row->key.name;
        translated.key.backend = other->key.backend;
        translated.heading = other->heading;
    }
    if (g_hash_table_contains(counterparts->targets, translated.key.backend)) {
        g_autofree char *heading = g_strconcat(translated.heading, " and its counterparts", NULL);
        translated.heading = g_intern_string(heading);
    }
    return translated;
}
