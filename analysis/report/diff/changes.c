#include "report/diff/changes.h"

#include <string.h>

#include "model/compare.h"

/* Each run has its own names, so keys are compared by their texts. */
static int compare_keys(const struct row_key *a, const struct row_key *b)
{
    RETURN_IF_ORDERED(strcmp(a->name->text, b->name->text));
    RETURN_IF_ORDERED(g_strcmp0(a->backend, b->backend));
    RETURN_IF_ORDERED(g_strcmp0(a->caller, b->caller));
    RETURN_IF_DIFFERENT(a->operation.kind, b->operation.kind);
    RETURN_IF_DIFFERENT(a->operation.direction, b->operation.direction);
    return 0;
}

static guint hash_key(const void *key)
{
    return g_str_hash(((const struct row_key *)key)->name->text);
}

static gboolean same_key(const void *a, const void *b)
{
    return compare_keys(a, b) == 0;
}

static uint64_t distance(const uint64_t *sides)
{
    return MAX(sides[SIDE_A], sides[SIDE_B]) - MIN(sides[SIDE_A], sides[SIDE_B]);
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = *(const struct change *const *)left, *b = *(const struct change *const *)right;
    RETURN_IF_DIFFERENT(distance(b->amount), distance(a->amount));
    RETURN_IF_DIFFERENT(distance(b->calls), distance(a->calls));
    return compare_keys(&a->row->key, &b->row->key);
}

GPtrArray *changes_new(struct rows *const rows[SIDE_COUNT], enum row_table table)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, same_key);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < rows[side]->tables[table]->len; i++) {
            struct row *row = rows[side]->tables[table]->pdata[i];
            struct change *change = g_hash_table_lookup(by_key, &row->key);
            if (!change) {
                change = g_new0(struct change, 1);
                change->row = row;
                g_hash_table_insert(by_key, &row->key, change);
                g_ptr_array_add(changes, change);
            }
            change->calls[side] += row->count;
            change->errors[side] += row->errors;
            change->amount[side] += table == ROWS_TRAFFIC ? row->bytes : row->time_ns;
        }
    }
    g_ptr_array_sort(changes, compare_changes);
    return changes;
}
