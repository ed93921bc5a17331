/* What the exports share. An export is a list of parts that write tables to a database, or CSV files, or
 * both; this runs the parts and makes all their files appear together at the end.
 *
 * To export something new, write a part and name it in the list in sqlite.c, csv.c or results.c. */
#ifndef EXPORT_COMMON_EXPORT_H
#define EXPORT_COMMON_EXPORT_H

#include "export/common/csv_writer.h"
#include "export/common/database.h"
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
    char *notice; /* the report's line about the files; freed with the exporter */
};

/* The members are called in this order, and any may be NULL. `self` is `bytes` of zeros at first. Failed
 * writes are remembered by the database and the sheets, so a part does not check them. */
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

/* Takes the database and the sheets. */
struct exporter *exporter_new(struct analysis *analysis, struct database *database, struct csv_files *sheets);

/* `parts` ends with NULL. They run in the order in which they were added. */
void exporter_add(struct exporter *exporter, const struct export_part *const *parts);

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

/* The end of the interval that the spans cover; it starts at 0. */
static inline uint64_t export_covered_ns(const struct run *run)
{
    return !run->has_detail ? 0 : run->detail_end_ns ? run->detail_end_ns : run->wall_ns;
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
