/* What the exports share. An export is a list of parts that write tables to a database, or CSV files, or
 * both; this runs the parts and makes all their files appear together at the end.
 *
 * To export something new, write a part and name it in the list in sqlite.c, csv.c or results.c. */
#ifndef EXPORT_COMMON_EXPORT_H
#define EXPORT_COMMON_EXPORT_H

#include "export/common/csv_writer.h"
#include "export/common/database.h"
#include "export/common/kernel_names.h"
#include "export/common/scope.h"
#include "export/common/span_ids.h"
#include "output.h"

struct exporter {
    struct run *run;
    struct order *order;
    struct database *database; /* NULL if there is none */
    struct csv_files *sheets;  /* likewise */
    struct running_part *parts;
    size_t part_count;
    struct span_ids *links;
    struct kernel_names *kernel_names; /* NULL if kernels are named as in the tally */
    /* Only the export of --rocprofv3 has a scope, which it owns. That export also keeps to rocprofv3's
     * columns, and to its clock, by adding `origin_ns` to every moment. For the others this is 0. */
    struct scope *scope;
    uint64_t origin_ns;
    bool numbers_agents_by_type; /* "GPU 0" in place of "Agent 1" */
    char *notice;                /* the report's line about the files; freed with the exporter */
};

/* The members are called in this order, and any may be NULL. `self` is `bytes` of zeros at first. Failed
 * writes are remembered by the database and the CSV files, so a part does not check them. */
struct export_part {
    size_t bytes;
    void (*open)(void *self, struct exporter *exporter);
    /* While decoding: see struct output. */
    void (*event)(void *self, enum iprof_event kind, const union iprof_any_event *event);
    void (*begin)(void *self, struct exporter *exporter);
    void (*span)(void *self, const struct span *span, const struct link *link);
    void (*end)(void *self, struct exporter *exporter);
    /* Frees what `self` holds, also if only `open` was called. */
    void (*clear)(void *self);
};

/* Takes the database and the CSV files. */
struct exporter *exporter_new(struct analysis *analysis, struct database *database, struct csv_files *sheets);

/* `parts` ends with NULL. They run in the order in which they were added. */
void exporter_add(struct exporter *exporter, const struct export_part *const *parts);

/* The rows of the tally that the export covers, under its names for kernels. After the spans; to be freed
 * with rows_free(). */
struct rows *exporter_rows(struct exporter *exporter);

/* The members of a struct output whose `open` returns an exporter. */
void exporter_event(void *self, enum iprof_event kind, const union iprof_any_event *event);
bool exporter_begin(void *self, unsigned *types, GError **error);
void exporter_span(void *self, const struct span *span);
bool exporter_end(void *self, GError **error);
void exporter_text(void *self, struct report *report);
void exporter_close(void *self);

#define EXPORTER_MEMBERS                                                                          \
    .event = exporter_event, .begin = exporter_begin, .span = exporter_span, .end = exporter_end, \
    .text = exporter_text, .close = exporter_close

/* The tables of --sqlite. */
extern const struct export_part *const database_parts[];

/* What the launcher's front ends for rocprof and rocprofv3 ask of the exports, in the parameter "front-end":
 * an array of KEY=VALUE. The first gives a key's last value or NULL; the second all, for g_strfreev(). */
const char *export_setting(const struct options *options, const char *key);
char **export_settings(const struct options *options, const char *key);

/* The GPU at one end of a copy from one GPU to another. `id` is the operation's; for 0 the result is NULL. */
static inline const struct device *export_peer(struct run *run, const struct operation *copy, uint32_t id)
{
    return id ? run_device(run, copy->process, id)->shared : NULL;
}

/* The end of the interval that the spans cover; it starts at the run's `from_ns`. */
static inline uint64_t export_covered_ns(const struct run *run)
{
    if (!run->has_detail)
        return run->from_ns;
    return run->detail_end_ns ? CLAMP(run->detail_end_ns, run->from_ns, run->to_ns) : run->to_ns;
}

/* The recorded command, and the options that narrow the export (or NULL), as typed in a shell. To be freed.
 */
char *export_command(const struct run *run);
char *export_selection(const struct run *run);

/* The element of a zero-filled array, which grows to hold it. Valid until the array grows again. */
static inline void *export_slot(GArray *array, uint32_t index, size_t element_bytes)
{
    if (G_UNLIKELY(index >= array->len))
        g_array_set_size(array, index + 1);
    return array->data + index * element_bytes;
}

#endif
