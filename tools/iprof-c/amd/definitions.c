/* Keeps the definitions of an architecture, and derives the variants of a counter from its name. */
#include "amd/definitions.h"

#include <string.h>

#define MAX_WORDS 2048
#define MAX_DEPTH 32
#define MAX_INDEX 9999

static void free_definition(void *data)
{
    struct definition *definition = data;
    g_free(definition->name);
    g_free(definition->unit);
    g_free(definition->description);
    g_free(definition->block);
    g_free(definition->accumulates);
    g_strfreev(definition->words);
    g_free(definition);
}

static void free_roof(void *roof)
{
    g_free(((struct roof *)roof)->metric);
    g_free(((struct roof *)roof)->label);
    g_free(roof);
}

struct architecture *architecture_new(const char *name)
{
    struct architecture architecture = {
        .name = g_strdup(name),
        .blocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .definitions = g_ptr_array_new_with_free_func(free_definition),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .variants = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_definition),
        .roofs = g_ptr_array_new_with_free_func(free_roof),
    };
    return g_memdup2(&architecture, sizeof architecture);
}

void architecture_free(void *architecture)
{
    struct architecture *it = architecture;
    g_free(it->name);
    g_hash_table_unref(it->blocks);
    g_hash_table_unref(it->by_name);
    g_hash_table_unref(it->variants);
    g_ptr_array_unref(it->definitions);
    g_ptr_array_unref(it->roofs);
    g_free(it);
}

void definitions_add(struct architecture *architecture, struct definition definition)
{
    void *earlier = g_hash_table_lookup(architecture->by_name, definition.name);
    struct definition *added = g_memdup2(&definition, sizeof definition);
    g_hash_table_replace(architecture->by_name, added->name, added);
    if (earlier)
        g_ptr_array_remove(architecture->definitions, earlier);
    g_ptr_array_add(architecture->definitions, added);
    g_hash_table_remove_all(architecture->variants);
}

static const struct definition *add_variant(const struct architecture *architecture, const char *name,
                                            const struct definition *counter, const char *reduction)
{
    struct definition variant = {DEFINITION_COUNTER, g_strdup(name), .block = g_strdup(counter->block),
                                 .event = counter->event, .accumulates = g_strdup(counter->accumulates)};
    g_strlcpy(variant.reduction, reduction, sizeof variant.reduction);
    struct definition *added = g_memdup2(&variant, sizeof variant);
    g_hash_table_insert(architecture->variants, added->name, added);
    return added;
}

/* The counter whose name is `name` up to `end`. */
static const struct definition *counter_before(const struct architecture *architecture, const char *name,
                                               const char *end)
{
    g_autofree char *stem = g_strndup(name, end - name);
    const struct definition *found = g_hash_table_lookup(architecture->by_name, stem);
    return found && found->kind == DEFINITION_COUNTER ? found : NULL;
}

static const struct definition *find_reduction(const struct architecture *architecture, const char *name)
{
    const char *suffix = strrchr(name, '_');
    if (!suffix || !g_strv_contains((const char *[]){"sum", "max", "min", "avr", NULL}, suffix + 1))
        return NULL;
    const struct definition *counter = counter_before(architecture, name, suffix);
    return counter ? add_variant(architecture, name, counter, suffix + 1) : NULL;
}

static const struct definition *find_instance(const struct architecture *architecture, const char *name)
{
    const char *bracket = strchr(name, '[');
    const struct definition *counter = counter_before(architecture, name, bracket);
    if (!counter || !g_str_has_suffix(name, "]"))
        return NULL;
    g_autofree char *index = g_strndup(bracket + 1, strlen(bracket) - 2);
    const struct block *block = g_hash_table_lookup(architecture->blocks, counter->block);
    return g_ascii_string_to_unsigned(index, 10, 0, block->instances ? block->instances - 1 : MAX_INDEX, NULL,
                                      NULL)
               ? add_variant(architecture, name, counter, index)
               : NULL;
}

static const struct definition *find_event(const struct architecture *architecture, const char *name)
{
    const char *colon = strchr(name, ':');
    g_autofree char *block = g_strndup(name, colon - name);
    guint64 event;
    if (!g_hash_table_contains(architecture->blocks, block) ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, MAX_INDEX, &event, NULL))
        return NULL;
    return add_variant(architecture, name, &(struct definition){.block = block, .event = (uint32_t)event},
                       "sum");
}

const struct definition *definitions_find(const struct architecture *architecture, const char *name)
{
    const struct definition *found = g_hash_table_lookup(architecture->by_name, name);
    if (found || (found = g_hash_table_lookup(architecture->variants, name)))
        return found;
    return strchr(name, '[')   ? find_instance(architecture, name)
           : strchr(name, ':') ? find_event(architecture, name)
                               : find_reduction(architecture, name);
}

bool definitions_can_accumulate(const struct architecture *architecture, const char *level, const char *block)
{
    const struct definition *found = definitions_find(architecture, level);
    return g_str_equal(level, ACCUMULATES_PREVIOUS) ||
           (found && g_strcmp0(found->block, block) == 0 && !found->accumulates);
}

static bool expand(const struct architecture *architecture, const char *word, unsigned depth,
                   GPtrArray *words)
{
    const struct definition *definition = definitions_find(architecture, word);
    if (!definition || definition->kind == DEFINITION_COUNTER) {
        g_ptr_array_add(words, (char *)word);
        return words->len <= MAX_WORDS;
    }
    if (depth == MAX_DEPTH || definition->kind == DEFINITION_GROUP)
        return false;
    for (char **inner = definition->words; *inner; inner++)
        if (!expand(architecture, *inner, depth + 1, words))
            return false;
    return true;
}

bool definitions_expand(const struct architecture *architecture, const char *name, GPtrArray *words)
{
    return expand(architecture, name, 0, words);
}
