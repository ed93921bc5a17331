/* The totals of a run, summed by name into the rows of the tally. */
#ifndef REPORT_TALLY_ROWS_H
#define REPORT_TALLY_ROWS_H

#include "model/extrapolation.h"

enum row_table {
    ROWS_API,
    ROWS_FAILURES, /* by function and status */
    ROWS_DEVICE,
    ROWS_TRAFFIC,
    ROWS_MARKERS,
    ROWS_UNFINISHED, /* `count` device operations that were not seen to end, by process */
    ROWS_TABLE_COUNT
};

/* What keeps rows of one name apart. */
enum row_split {
    SPLIT_PART = 1 << 0,
    SPLIT_THREAD = 1 << 1,    /* and part, process and device */
    SPLIT_GEOMETRY = 1 << 2,  /* of kernels */
    WITH_HISTOGRAMS = 1 << 3, /* no split: row_percentile() will be asked */
};

/* What does not apply to a table, or was not split by, is zero. Texts are interned. */
struct row_key {
    struct name *name;
    const struct name *symbol; /* NULL also where --basenames joins several */
    const char *backend;
    const char *caller; /* NULL for the program */
    const char *status;
    const struct part *part;
    const struct process *process;
    const struct thread *thread;
    const struct device *device;
    struct iprof_operation operation; /* kind and direction; with SPLIT_GEOMETRY all but the ids */
};

/* Of a key that has a part. */
static inline int32_t row_rank(const struct row_key *key)
{
    return key->process ? key->process->rank : key->part->begin.rank;
}

struct row {
    struct row_key key;
    const struct name *symbol; /* of a device row: the first in order of those that it sums */
    const char *heading;       /* of the backend */
    enum iprof_class class;
    uint64_t count, errors, abandoned;
    uint64_t time_ns, nested_ns;
    uint64_t device_ns; /* markers: of the operations launched inside */
    uint64_t bytes;
    /* Device rows under --sample-kernels: the part of `count` that was not timed, and its part of `time_ns`.
     */
    uint64_t estimated;
    struct estimate estimate;
    uint64_t min, max;   /* nanoseconds; bytes in the traffic table */
    uint64_t *histogram; /* API and device rows, where the run has them: see row_percentile() */
    uint32_t first_bucket, buckets;
};

/* How many of each took part in some rows. */
struct row_scope {
    uint32_t hosts, processes, threads, devices;
};

struct rows {
    GPtrArray *tables[ROWS_TABLE_COUNT]; /* struct row: the largest time, or bytes, first */
    uint64_t calls;
    uint64_t submitted, timed, estimated, untimed, unfinished; /* device operations */
    GHashTable *scopes;
};

/* `split` is a set of enum row_split. Obeys --include, --exclude and --basenames. */
struct rows *rows_new(struct run *run, unsigned split);
void rows_free(struct rows *rows);

/* Of the rows of a table that have this backend and caller. */
struct row_scope rows_scope(const struct rows *rows, enum row_table table, const char *backend,
                            const char *caller);

/* Within 3.2% of the duration that `percent` of a row's calls do not exceed. */
uint64_t row_percentile(const struct row *row, unsigned percent);

#endif
