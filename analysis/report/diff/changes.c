/* Matches the rows of all compared runs, and gathers the figures of each match. */
#include "report/diff/changes.h"

#include <string.h>

#include "model/compare.h"
#include "report/diff/counterparts.h"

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

static uint64_t distance(const struct figure *sides)
{
    uint64_t a = figure_mean(&sides[SIDE_A]), b = figure_mean(&sides[SIDE_B]);
    return MAX(a, b) - MIN(a, b);
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = *(const struct change *const *)left, *b = *(const struct change *const *)right;
    RETURN_IF_DIFFERENT(distance(b->amount), distance(a->amount));
    RETURN_IF_DIFFERENT(distance(b->calls), distance(a->calls));
    return compare_keys(&a->row->key, &b->row->key);
}

/* A change, while the rows of one run are summed into it: several may have its key. */
struct match {
    struct change change;
    struct row row; /* what change.row points to */
    uint64_t calls, errors, amount;
};

static void add_rows(GPtrArray *matches, GHashTable *by_key, const GPtrArray *rows, enum row_table table,
                     const struct counterparts *counterparts, enum side side)
{
    for (guint i = 0; i < rows->len; i++) {
        struct row *row = rows->pdata[i];
        struct row translated = counterparts_translate(counterparts, side, row);
        struct match *match = g_hash_table_lookup(by_key, &translated.key);
        if (!match) {
            match = g_new0(struct match, 1);
            match->row = translated;
            match->change.row = &match->row;
            g_hash_table_insert(by_key, &match->row.key, match);
            g_ptr_array_add(matches, match);
        }
        if (translated.heading != row->heading && !match->change.names[side])
            match->change.names[side] = row->key.name->text;
        match->calls += row->count;
        match->errors += row->errors;
        match->amount += table == ROWS_TRAFFIC ? row->bytes : row->time_ns;
    }
}

static void end_run(GPtrArray *matches, enum side side)
{
    for (guint i = 0; i < matches->len; i++) {
        struct match *match = matches->pdata[i];
        figure_add(&match->change.calls[side], match->calls);
        figure_add(&match->change.errors[side], match->errors);
        figure_add(&match->change.amount[side], match->amount);
        match->calls = match->errors = match->amount = 0;
    }
}

GPtrArray *changes_new(const struct comparison *comparison, enum row_table table)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, same_key);
    struct counterparts *counterparts = counterparts_new(comparison, table);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        for (unsigned run = 0; run < comparison->counts[side]; run++) {
            add_rows(matches, by_key, comparison->runs[side][run].rows->tables[table], table, counterparts,
                     side);
            end_run(matches, side);
        }
    }
    counterparts_free(counterparts);
    for (guint i = 0; i < matches->len; i++) {
        struct change *change = matches->pdata[i];
        for (unsigned side = 0; side < SIDE_COUNT; side++) {
            figure_fill(&change->calls[side], comparison->counts[side]);
            figure_fill(&change->errors[side], comparison->counts[side]);
            figure_fill(&change->amount[side], comparison->counts[side]);
        }
    }
    g_ptr_array_sort(matches, compare_changes);
    return matches;
}
