/* Chooses the length at which the timeline cuts names, and keeps each name's cut form. */
#include "export/timeline/long_names.h"

#include <string.h>

#include "write/text.h"

/* To keep the file small, names are not cut shorter than this. */
#define MIN_LIMIT 64

struct known_name {
    const struct name *cut; /* the name itself if it fits; NULL until it is asked for */
    double times;
    uint32_t bytes;
    bool introduced;
};

void long_names_init(struct long_names *long_names, struct names *names)
{
    *long_names = (struct long_names){names, .by_index = g_array_new(false, true, sizeof(struct known_name)),
                                      .uses = g_hash_table_new(NULL, NULL)};
}

void long_names_clear(struct long_names *long_names)
{
    g_array_unref(long_names->by_index);
    g_hash_table_unref(long_names->uses);
}

static struct known_name *find(struct long_names *long_names, const struct name *name)
{
    if (name->index >= long_names->by_index->len)
        g_array_set_size(long_names->by_index, name->index + 1);
    return &g_array_index(long_names->by_index, struct known_name, name->index);
}

void long_names_expect(struct long_names *long_names, const struct name *name, double times)
{
    struct known_name *known = find(long_names, name);
    if (!known->bytes)
        known->bytes = (uint32_t)strlen(name->text);
    known->times += times;
}

static double expected_bytes(const struct long_names *long_names, uint32_t limit)
{
    double bytes = 0;
    for (guint i = 0; i < long_names->by_index->len; i++) {
        const struct known_name *known = &g_array_index(long_names->by_index, struct known_name, i);
        bytes += known->times * MIN(known->bytes, limit);
    }
    return bytes;
}

void long_names_fit(struct long_names *long_names, double bytes)
{
    if (expected_bytes(long_names, UINT32_MAX) <= bytes)
        return;
    uint32_t fits = MIN_LIMIT, too_long = UINT32_MAX;
    while (too_long - fits > 1) {
        uint32_t middle = fits + (too_long - fits) / 2;
        *(expected_bytes(long_names, middle) <= bytes ? &fits : &too_long) = middle;
    }
    long_names->limit = fits;
}

/* The start of `text`, then `suffix`, within `limit` characters. */
static struct name *shorten(struct long_names *long_names, const char *text, const char *suffix)
{
    g_autoptr(GString) cut = g_string_new(NULL);
    text_append_safe(cut, text, MAX((int)long_names->limit - (int)strlen(suffix), 1));
    return names_intern(long_names->names, g_string_append(cut, suffix)->str);
}

static const struct name *make_cut(struct long_names *long_names, const struct name *name)
{
    g_autofree char *valid = g_utf8_make_valid(name->text, -1);
    if (g_utf8_strlen(valid, -1) <= (glong)long_names->limit)
        return name;
    long_names->cut_count++;
    struct name *cut = shorten(long_names, valid, "");
    guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(long_names->uses, cut)) + 1;
    g_hash_table_insert(long_names->uses, cut, GUINT_TO_POINTER(uses));
    if (uses == 1)
        return cut;
    g_autofree char *number = g_strdup_printf("#%u", long_names->cut_count);
    return shorten(long_names, valid, number);
}

const struct name *long_names_cut(struct long_names *long_names, const struct name *name)
{
    if (!long_names->limit)
        return name;
    struct known_name *known = find(long_names, name);
    if (!known->cut)
        known->cut = make_cut(long_names, name);
    return known->cut;
}

bool long_names_introduce(struct long_names *long_names, const struct name *name)
{
    if (long_names_cut(long_names, name) == name || find(long_names, name)->introduced)
        return false;
    return find(long_names, name)->introduced = true;
}
