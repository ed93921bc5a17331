/* Sums the totals of all processes into rows, by name and by whatever else the options split them by. */
#include "report/tally/rows.h"

#include <string.h>

#include "model/compare.h"
#include "report/tally/marker_times.h"

struct scope_key {
    uint64_t table;
    const char *backend, *caller;
};

struct scope {
    struct scope_key key;
    struct row_scope counts;
    GHashTable *members; /* hosts, processes, threads and devices, by address */
};

struct summing {
    struct run *run;
    unsigned split;
    struct rows *rows;
    GHashTable *by_key[ROWS_TABLE_COUNT];
    struct process *process;
    struct extrapolation *extrapolation; /* of the process */
    GHashTable *pending;                 /* of the process: operation -> how many have not ended */
    GHashTable *kernels; /* of the process: symbol -> the operation under which its kernels are pending */
    bool has_contexts;   /* the process launched operations inside marker ranges */
};

static guint hash_words(const void *key, size_t bytes)
{
    uint64_t hash = 0;
    for (size_t offset = 0; offset < bytes; offset += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)key + offset, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15 + (hash >> 32);
    }
    return (guint)(hash >> 32);
}

/* Keys are compared as bytes, so the compiler must have left no padding in them. */
_Static_assert(sizeof(struct row_key) == 9 * sizeof(void *) + sizeof(struct iprof_operation), "no padding");

static guint hash_row(const void *key)
{
    return hash_words(key, offsetof(struct row_key, operation.vgprs) / 8 * 8);
}

static bool same_operation(const struct iprof_operation *a, const struct iprof_operation *b)
{
    return memcmp(a, b, offsetof(struct iprof_operation, wave_size)) == 0 && a->wave_size == b->wave_size;
}

static gboolean same_row(const void *left, const void *right)
{
    const struct row_key *a = left, *b = right;
    return memcmp(a, b, offsetof(struct row_key, operation)) == 0 &&
           same_operation(&a->operation, &b->operation);
}

static guint hash_scope(const void *key)
{
    return hash_words(key, sizeof(struct scope_key));
}

static gboolean same_scope(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct scope_key)) == 0;
}

static void free_scope(void *data)
{
    struct scope *scope = data;
    g_hash_table_unref(scope->members);
    g_free(scope);
}

static void free_row(void *data)
{
    struct row *row = data;
    g_free(row->histogram);
    g_free(row);
}

static void count_scope(struct summing *sum, enum row_table table, const struct row_key *key)
{
    struct scope wanted = {{table, key->backend, key->caller}};
    struct scope *scope = g_hash_table_lookup(sum->rows->scopes, &wanted.key);
    if (!scope) {
        scope = g_memdup2(&wanted, sizeof wanted);
        scope->members = g_hash_table_new(NULL, NULL);
        g_hash_table_add(sum->rows->scopes, scope);
    }
    scope->counts.hosts += g_hash_table_add(scope->members, (char *)sum->process->part->begin.host);
    scope->counts.processes += g_hash_table_add(scope->members, sum->process->first_image);
    scope->counts.threads += key->thread && g_hash_table_add(scope->members, (struct thread *)key->thread);
    scope->counts.devices += key->device && g_hash_table_add(scope->members, (struct device *)key->device);
}

/* `key` may have any thread and device: they count in the scope, and stay only with SPLIT_THREAD. */
static struct row *row_of(struct summing *sum, enum row_table table, struct row_key key)
{
    count_scope(sum, table, &key);
    if (sum->split & SPLIT_THREAD || table == ROWS_UNFINISHED) {
        key.process = sum->process->first_image;
    } else {
        key.thread = NULL;
        key.device = NULL;
    }
    if (key.process || sum->split & SPLIT_PART)
        key.part = sum->process->part;

    struct row *row = g_hash_table_lookup(sum->by_key[table], &key);
    if (!row) {
        row = g_new0(struct row, 1);
        row->key = key;
        row->min = UINT64_MAX;
        g_hash_table_add(sum->by_key[table], row);
        g_ptr_array_add(sum->rows->tables[table], row);
    }
    return row;
}

static void add_extremes(struct row *row, const uint64_t *values)
{
    row->min = MIN(row->min, ~values[IPROF_NOT_MIN]);
    row->max = MAX(row->max, values[IPROF_MAX]);
}

static void add_buckets(struct row *row, uint32_t first, const uint64_t *counts)
{
    if (first > IPROF_HISTOGRAM_BUCKETS - IPROF_TOTAL_VALUES)
        return;
    uint32_t low = row->buckets ? MIN(row->first_bucket, first) : first;
    uint32_t high = MAX(row->first_bucket + row->buckets, first + IPROF_TOTAL_VALUES);
    if (high - low > row->buckets) {
        uint64_t *wider = g_new0(uint64_t, high - low);
        if (row->buckets)
            memcpy(wider + (row->first_bucket - low), row->histogram, row->buckets * sizeof *wider);
        g_free(row->histogram);
        row->histogram = wider;
        row->first_bucket = low;
        row->buckets = high - low;
    }
    for (uint32_t i = 0; i < IPROF_TOTAL_VALUES; i++)
        row->histogram[first - low + i] += counts[i];
}

/* NULL if the function is hidden. */
static struct row *row_of_function(struct summing *sum, const struct total *total)
{
    const struct function *function = run_function(sum->run, sum->process, total->key.a);
    if (function->hidden)
        return NULL;
    struct row_key key = {.name = function->name, .backend = function->api->name, .thread = total->thread};
    if (total->key.b != IPROF_CALLER_PROGRAM)
        key.caller = run_caller_name(sum->process->part, total->key.b);
    enum row_table table = ROWS_API;
    if (total->key.kind == IPROF_TOTAL_ERRORS) {
        table = ROWS_FAILURES;
        key.status = run_status_name(sum->run, function, (int32_t)total->key.c);
    } else if (total->key.kind == IPROF_TOTAL_TRAFFIC) {
        table = ROWS_TRAFFIC;
        key.operation.direction = total->key.c < IPROF_DIRECTION_COUNT ? total->key.c : IPROF_DIRECTION_NONE;
    }
    struct row *row = row_of(sum, table, key);
    row->heading = function->api->heading;
    row->class = function->class;
    return row;
}

static void add_of_function(struct summing *sum, const struct total *total)
{
    const uint64_t *values = total->values;
    struct row *row = values[IPROF_COUNT] ? row_of_function(sum, total) : NULL;
    if (!row)
        return;
    row->count += values[IPROF_COUNT];
    add_extremes(row, values);
    if (total->key.kind == IPROF_TOTAL_TRAFFIC) {
        row->bytes += values[IPROF_BYTES];
        return;
    }
    row->time_ns += values[IPROF_TIME];
    if (total->key.kind == IPROF_TOTAL_CALLS) {
        row->nested_ns += values[IPROF_NESTED];
        row->errors += values[IPROF_FAILED];
        row->abandoned += values[IPROF_ABANDONED];
        sum->rows->calls += values[IPROF_COUNT];
    }
}

static struct row *row_of_operation(struct summing *sum, enum row_table table,
                                    const struct operation *operation, struct row_key key)
{
    key.name = operation->name;
    key.symbol = sum->run->options->basenames ? NULL : operation->symbol;
    if (sum->split & SPLIT_GEOMETRY && table == ROWS_DEVICE) {
        key.operation = operation->info;
        key.operation.process = key.operation.id = key.operation.name = 0;
    }
    key.operation.kind = operation->info.kind;
    key.operation.direction = operation->info.direction;
    struct row *row = row_of(sum, table, key);
    if (!row->symbol || strcmp(operation->symbol->text, row->symbol->text) < 0)
        row->symbol = operation->symbol;
    return row;
}

/* A kernel may be submitted before its geometry is known, and so end as another operation. */
static struct operation *pending_key(struct summing *sum, struct operation *operation)
{
    if (operation->info.kind != IPROF_KIND_KERNEL)
        return operation;
    struct operation *first = g_hash_table_lookup(sum->kernels, operation->symbol);
    if (!first)
        g_hash_table_insert(sum->kernels, operation->symbol, operation);
    return first ? first : operation;
}

static void add_of_operation(struct summing *sum, const struct total *total)
{
    struct operation *operation = run_operation(sum->run, sum->process, total->key.a);
    const uint64_t *values = total->values;
    if (operation->hidden || (!values[IPROF_COUNT] && !values[IPROF_FAILED]))
        return;
    struct operation *key = pending_key(sum, operation);
    size_t pending = GPOINTER_TO_SIZE(g_hash_table_lookup(sum->pending, key));
    if (total->key.kind == IPROF_TOTAL_SUBMITTED) {
        sum->rows->untimed += values[IPROF_FAILED];
        pending += values[IPROF_COUNT] - values[IPROF_FAILED];
    } else {
        sum->rows->timed += values[IPROF_COUNT];
        pending -= values[IPROF_COUNT];
        struct row *row = row_of_operation(
            sum, ROWS_DEVICE, operation,
            (struct row_key){.thread = run_thread(sum->run, sum->process, total->key.c),
                             .device = run_queue(sum->run, sum->process, total->key.b)->device});
        row->count += values[IPROF_COUNT];
        row->time_ns += values[IPROF_TIME];
        row->bytes += values[IPROF_BYTES];
        add_extremes(row, values);
    }
    g_hash_table_insert(sum->pending, key, GSIZE_TO_POINTER(pending));
}

static void add_passed_over(struct summing *sum, const struct total *total)
{
    const struct operation *operation = run_operation(sum->run, sum->process, total->key.a);
    if (operation->hidden || !total->values[IPROF_COUNT])
        return;
    struct row *row =
        row_of_operation(sum, ROWS_DEVICE, operation,
                         (struct row_key){.thread = total->thread,
                                          .device = run_queue(sum->run, sum->process, total->key.b)->device});
    struct estimate estimate = extrapolate(sum->extrapolation, total);
    estimate_add(&row->estimate, estimate);
    row->time_ns += estimate.time_ns;
    row->count += total->values[IPROF_COUNT];
    row->estimated += total->values[IPROF_COUNT];
    row->bytes += total->values[IPROF_BYTES];
    sum->rows->estimated += total->values[IPROF_COUNT];
}

static void add_unfinished(void *operation, void *pending, void *data)
{
    struct summing *sum = data;
    if ((gssize)pending <= 0)
        return;
    row_of_operation(sum, ROWS_UNFINISHED, operation, (struct row_key){0})->count +=
        GPOINTER_TO_SIZE(pending);
    sum->rows->unfinished += GPOINTER_TO_SIZE(pending);
}

/* A context is of no thread, so markers are split by process at most. */
static struct row *row_of_marker(struct summing *sum, struct name *name)
{
    return row_of(sum, ROWS_MARKERS, (struct row_key){.name = name});
}

static void add_marker(struct summing *sum, const struct total *total)
{
    const uint64_t *values = total->values;
    count_scope(sum, ROWS_MARKERS, &(struct row_key){.thread = total->thread});
    struct row *row = row_of_marker(sum, run_name(sum->run, sum->process, total->key.a));
    row->count += values[IPROF_COUNT];
    row->time_ns += values[IPROF_TIME] + values[IPROF_OPEN] * sum->process->end_ns - values[IPROF_OPEN_SINCE];
    add_extremes(row, values);
}

static void add_marker_time(void *sum, struct name *marker, uint64_t device_ns)
{
    row_of_marker(sum, marker)->device_ns += device_ns;
}

/* NULL if the operation is hidden, or if its rows are by thread and device, which its histogram is not. */
static struct row *row_of_durations(struct summing *sum, const struct total *total)
{
    const struct operation *operation = run_operation(sum->run, sum->process, total->key.a);
    return operation->hidden || sum->split & SPLIT_THREAD
               ? NULL
               : row_of_operation(sum, ROWS_DEVICE, operation, (struct row_key){0});
}

/* A histogram comes in many pieces, nearly always one after another. */
static void add_histograms(struct summing *sum)
{
    struct row *row = NULL;
    struct total before = {0};
    EACH_TOTAL (total, &sum->process->histograms) {
        if (!row || total->thread != before.thread || total->key.kind != before.key.kind ||
            total->key.a != before.key.a || total->key.b != before.key.b) {
            row = total->key.kind == IPROF_TOTAL_DURATIONS ? row_of_durations(sum, total)
                                                           : row_of_function(sum, total);
            before = *total;
        }
        if (row)
            add_buckets(row, total->key.c, total->values);
    }
}

static void add_total(struct summing *sum, const struct total *total)
{
    switch (total->key.kind) {
    case IPROF_TOTAL_CALLS:
    case IPROF_TOTAL_ERRORS:
    case IPROF_TOTAL_TRAFFIC:
        add_of_function(sum, total);
        break;
    case IPROF_TOTAL_SUBMITTED:
    case IPROF_TOTAL_DEVICE:
        add_of_operation(sum, total);
        break;
    case IPROF_TOTAL_PASSED_OVER:
        add_passed_over(sum, total);
        break;
    case IPROF_TOTAL_MARKERS:
        add_marker(sum, total);
        break;
    case IPROF_TOTAL_CONTEXT:
        sum->has_contexts = true;
        break;
    default:
        break;
    }
}

static int compare_places(const struct row_key *a, const struct row_key *b)
{
    if (a->part) {
        RETURN_IF_DIFFERENT(row_rank(a), row_rank(b));
        RETURN_IF_DIFFERENT(a->part->id, b->part->id);
    }
    if (a->process)
        RETURN_IF_DIFFERENT(a->process->pid, b->process->pid);
    RETURN_IF_DIFFERENT(a->thread ? a->thread->id : 0, b->thread ? b->thread->id : 0);
    RETURN_IF_DIFFERENT(a->device ? a->device->index : 0, b->device ? b->device->index : 0);
    return 0;
}

/* A total order, so that the report does not depend on the order of the events. */
static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    RETURN_IF_DIFFERENT(b->time_ns, a->time_ns);
    RETURN_IF_DIFFERENT(b->bytes, a->bytes);
    RETURN_IF_DIFFERENT(b->count, a->count);
    RETURN_IF_ORDERED(strcmp(a->key.name->text, b->key.name->text));
    RETURN_IF_ORDERED(g_strcmp0(a->key.backend, b->key.backend));
    RETURN_IF_ORDERED(g_strcmp0(a->key.caller, b->key.caller));
    RETURN_IF_ORDERED(g_strcmp0(a->key.status, b->key.status));
    RETURN_IF_ORDERED(compare_places(&a->key, &b->key));
    return memcmp(&a->key.operation, &b->key.operation, offsetof(struct iprof_operation, wave_size));
}

static void finish_table(GPtrArray *table)
{
    for (guint i = table->len; i-- > 0;) {
        struct row *row = table->pdata[i];
        if (!row->count)
            g_ptr_array_remove_index_fast(table, i); /* such as a range around the one that --range names */
        else if (row->min > row->max)
            row->min = row->max = row->time_ns / row->count; /* none of them ended */
    }
    g_ptr_array_sort(table, compare_rows);
}

struct rows *rows_new(struct run *run, unsigned split)
{
    struct rows *rows = g_new0(struct rows, 1);
    rows->scopes = g_hash_table_new_full(hash_scope, same_scope, free_scope, NULL);
    struct summing sum = {.run = run,
                          .split = split,
                          .rows = rows,
                          .pending = g_hash_table_new(NULL, NULL),
                          .kernels = g_hash_table_new(NULL, NULL)};
    for (unsigned table = 0; table < ROWS_TABLE_COUNT; table++) {
        rows->tables[table] = g_ptr_array_new_with_free_func(free_row);
        sum.by_key[table] = g_hash_table_new(hash_row, same_row);
    }
    for (guint i = 0; i < run->processes->len; i++) {
        sum.process = run->processes->pdata[i];
        sum.has_contexts = false;
        sum.extrapolation = extrapolation_new(run, sum.process);
        EACH_TOTAL (total, &sum.process->totals)
            add_total(&sum, total);
        extrapolation_free(sum.extrapolation);
        if (sum.has_contexts)
            marker_times(run, sum.process, add_marker_time, &sum);
        if (split & WITH_HISTOGRAMS)
            add_histograms(&sum);
        g_hash_table_foreach(sum.pending, add_unfinished, &sum);
        g_hash_table_remove_all(sum.pending);
        g_hash_table_remove_all(sum.kernels);
    }
    rows->submitted = rows->timed + rows->estimated + rows->untimed + rows->unfinished;
    for (unsigned table = 0; table < ROWS_TABLE_COUNT; table++) {
        g_hash_table_unref(sum.by_key[table]);
        finish_table(rows->tables[table]);
    }
    g_hash_table_unref(sum.pending);
    g_hash_table_unref(sum.kernels);
    return rows;
}

void rows_free(struct rows *rows)
{
    for (unsigned table = 0; table < ROWS_TABLE_COUNT; table++)
        g_ptr_array_unref(rows->tables[table]);
    g_hash_table_unref(rows->scopes);
    g_free(rows);
}

struct row_scope rows_scope(const struct rows *rows, enum row_table table, const char *backend,
                            const char *caller)
{
    const struct scope *scope =
        g_hash_table_lookup(rows->scopes, &(struct scope_key){table, backend, caller});
    return scope ? scope->counts : (struct row_scope){0};
}

uint64_t row_percentile(const struct row *row, unsigned percent)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < row->buckets; i++)
        count += row->histogram[i];
    uint64_t rank = (uint64_t)(((unsigned __int128)count * percent + 99) / 100), seen = 0;
    for (uint32_t i = 0; i < row->buckets; i++)
        if ((seen += row->histogram[i]) >= rank)
            return CLAMP(iprof_histogram_middle(row->first_bucket + i), row->min, row->max);
    return row->max;
}
