/* Indexes the names, devices and code objects of a list of events, and sorts its totals of one kind. */
#include "amd/index.h"

#include <string.h>

#include "iprof/schema.h"
#include "summary/event_list.h"

struct indexing {
    struct index index;
    enum iprof_total_kind kind;
};

static char *key_of(enum iprof_event kind, uint64_t process, uint32_t id)
{
    return g_strdup_printf("%u %" G_GUINT64_FORMAT " %u", kind, process, id);
}

static void take_event(void *data, enum iprof_event kind, const void *any)
{
    struct indexing *indexing = data;
    const union iprof_any_event *event = any;
    if (kind == IPROF_EVENT_total && event->total.kind == indexing->kind)
        g_array_append_val(indexing->index.totals, event->total);
    if (kind != IPROF_EVENT_name && kind != IPROF_EVENT_device && kind != IPROF_EVENT_code_object)
        return;
    /* The events name, device and code_object all begin with `process` and `id`. */
    union iprof_any_event *copy = memcpy(g_new0(union iprof_any_event, 1), any, iprof_schema_of(kind).size);
    g_hash_table_insert(indexing->index.definitions, key_of(kind, copy->name.process, copy->name.id), copy);
}

static int compare_totals(const void *left, const void *right)
{
    const struct iprof_total *x = left, *y = right;
    const uint64_t keys[][2] = {{x->process, y->process}, {x->a, y->a}, {x->b, y->b}, {x->c, y->c}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

struct index index_new(const GByteArray *events, enum iprof_total_kind kind)
{
    struct indexing indexing = {{g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                 g_array_new(false, false, sizeof(struct iprof_total))},
                                kind};
    event_list_each(events, take_event, &indexing);
    g_array_sort(indexing.index.totals, compare_totals);
    return indexing.index;
}

void index_clear(struct index *index)
{
    g_hash_table_unref(index->definitions);
    g_array_unref(index->totals);
}

const union iprof_any_event *index_find(const struct index *index, enum iprof_event kind, uint64_t process,
                                        uint32_t id)
{
    static const union iprof_any_event none;
    g_autofree char *key = key_of(kind, process, id);
    const union iprof_any_event *found = g_hash_table_lookup(index->definitions, key);
    return found ? found : &none;
}
