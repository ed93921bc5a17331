/* --include and --exclude: those that a part was recorded with, and those of this report. Both apply, because
 * the program cannot demangle, and so records C++ kernels whatever their names. */
#ifndef MODEL_FILTER_H
#define MODEL_FILTER_H

#include "model/run.h"

bool filter_is_set(const struct options *options, const struct part *part);

/* Whether it is set for any part. */
bool filter_is_set_in(const struct run *run);

/* Whether a thing that has these spellings (NULL-ended) is left out. */
bool filter_hides(const struct options *options, const struct part *part, const char *const *spellings);

#endif
