/* What a span looks like as a slice: its name, category, arguments and arrows. */
#ifndef EXPORT_TIMELINE_SLICES_H
#define EXPORT_TIMELINE_SLICES_H

#include "export/timeline/format.h"
#include "export/timeline/long_names.h"

/* Where the lanes put a span. */
struct placing {
    const struct timeline_track *lane;
    uint64_t start_ns, end_ns;
};

/* Short neighbours that are drawn as one slice. */
struct merged {
    struct span first; /* without its facts */
    uint64_t start_ns, end_ns;
    uint64_t count;   /* 0 if there is none */
    uint64_t nested;  /* spans inside those */
    uint64_t time_ns; /* of the `count` */
    bool mixed;       /* they have several names */
};

struct slices {
    struct run *run;
    const struct timeline_format *format;
    void *writer;
    uint64_t long_ns; /* only operations at least this long get an arrow */
    struct long_names *long_names;
    bool is_for_rocprof; /* the file is rocprof's results.json, whose readers want more arguments */
    GArray *arguments, *arrows;
    GString *label;     /* of the latest merged slice */
    GHashTable *shapes; /* the texts of each kernel's geometry */
};

void slices_init(struct slices *slices, struct run *run, const struct timeline_format *format, void *writer,
                 struct long_names *long_names);
void slices_clear(struct slices *slices);

static inline const struct name *slice_name(const struct span *span)
{
    switch (span->type) {
    case SPAN_CALL:
        return span->call.function->name;
    case SPAN_DEVICE_OP:
        return span->op.operation->name;
    case SPAN_RANGE:
        return span->range.name;
    case SPAN_CPU:
        return span->cpu.name;
    default:
        return span->note.name;
    }
}

/* The kernel that a call's slice names in its arguments, or NULL. */
static inline const struct name *slice_launched_kernel(const struct span *span)
{
    const struct call_facts *facts = span->type == SPAN_CALL ? span->call.facts : NULL;
    return facts && facts->launched_count == 1 && facts->launched->operation->info.kind == IPROF_KIND_KERNEL
               ? facts->launched->operation->name
               : NULL;
}

void slices_write(struct slices *slices, const struct span *span, struct placing placing);
void slices_write_merged(struct slices *slices, const struct merged *merged,
                         const struct timeline_track *lane);

#endif
