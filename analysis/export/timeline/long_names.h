/* Cuts the long names of kernels and markers on the timeline, which JSON repeats in every slice. */
#ifndef EXPORT_TIMELINE_LONG_NAMES_H
#define EXPORT_TIMELINE_LONG_NAMES_H

#include "model/span.h"

struct long_names {
    struct names *names;
    uint32_t limit;   /* characters, or 0 for none */
    GArray *by_index; /* what is known of each name, by its index */
    GHashTable *uses; /* by cut text: how many names have it */
    uint32_t cut_count;
};

void long_names_init(struct long_names *long_names, struct names *names);
void long_names_clear(struct long_names *long_names);

/* Notes that `name` will be written about `times` more times. */
void long_names_expect(struct long_names *long_names, const struct name *name, double times);

/* Sets the highest limit, if one is needed, with which the expected names take at most `bytes`. */
void long_names_fit(struct long_names *long_names, double bytes);

/* `name` within the limit. Different names stay different, by a number at the end. */
const struct name *long_names_cut(struct long_names *long_names, const struct name *name);

/* True the first time that it is asked about a name that was cut: the slice then carries the whole name. */
bool long_names_introduce(struct long_names *long_names, const struct name *name);

#endif
