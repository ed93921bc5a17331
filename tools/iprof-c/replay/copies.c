/* Finds the copies among a run's traces by the UUID in their metadata. */
#include "replay/copies.h"

#include <string.h>

#include "os/files.h"
#include "summary/packed.h"

/* NULL if the trace has none, or its metadata begins with a hole. */
static GBytes *uuid_of(const char *trace)
{
    static const uint8_t none[PACKED_UUID_BYTES];
    uint8_t uuid[PACKED_UUID_BYTES];
    if (!packed_trace_uuid(trace, uuid) || memcmp(uuid, none, sizeof uuid) == 0)
        return NULL;
    return g_bytes_new(uuid, sizeof uuid);
}

/* Of two that are equally whole, the original is likely to have the shorter name. */
static bool is_better(const char *trace, const char *other)
{
    uint64_t bytes = files_bytes(trace, ""), other_bytes = files_bytes(other, "");
    return bytes != other_bytes ? bytes > other_bytes : strlen(trace) < strlen(other);
}

char *copies_remove(GPtrArray *traces)
{
    g_autoptr(GHashTable) kept =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autofree char *example = NULL;
    for (guint i = 0; traces->len > 1 && i < traces->len; i++) {
        char *trace = traces->pdata[i];
        GBytes *uuid = uuid_of(trace);
        if (!uuid)
            continue;
        char *rival = g_hash_table_lookup(kept, uuid);
        char *best = !rival || is_better(trace, rival) ? trace : rival, *copy = best == trace ? rival : trace;
        g_hash_table_insert(kept, uuid, best);
        if (copy)
            g_hash_table_add(copies, copy);
        if (copy && !example)
            example = g_strdup_printf("\"%s\" is a copy of \"%s\", and was left out", copy, best);
    }
    for (guint i = traces->len; example && i-- > 0;)
        if (g_hash_table_contains(copies, traces->pdata[i]))
            g_ptr_array_remove_index(traces, i);
    if (g_hash_table_size(copies) > 1)
        return g_strdup_printf("%s. In all, %u copies were.", example, g_hash_table_size(copies));
    return example ? g_strconcat(example, ".", NULL) : NULL;
}
