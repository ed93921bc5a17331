/* The launcher's side of iprof/gaps.h. */
#ifndef RECORD_GAP_LIST_H
#define RECORD_GAP_LIST_H

#include <glib.h>

#include "iprof/gaps.h"
#include "iprof/shared.h"

/* NULL on failure, with errno set. */
struct iprof_gaps *gap_list_map(const char *shared_dir, bool create);
void gap_list_unmap(struct iprof_gaps *list);

/* Whether the library at `path` exports one of `apis`, which are bits as in struct iprof_control. */
bool gap_list_is_runtime(const char *path, uint32_t apis);

/* An array of struct iprof_warning, one for each kind of gap. */
GArray *gap_list_warnings(const char *shared_dir, const struct iprof_control *control);

#endif
