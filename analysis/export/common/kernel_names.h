/* The other names that rocprof and rocprofv3 can give to kernels: mangled, truncated, or those of the marker
 * ranges that launched them. */
#ifndef EXPORT_COMMON_KERNEL_NAMES_H
#define EXPORT_COMMON_KERNEL_NAMES_H

#include "model/span.h"
#include "report/tally/rows.h"

struct kernel_names;

/* From the settings "mangled_kernels", "truncate_kernels" and "kernel_rename". NULL if none is given. */
struct kernel_names *kernel_names_new(struct run *run);
void kernel_names_free(struct kernel_names *names); /* takes NULL */

/* The name of a kernel outside any range. `names` may be NULL. */
struct name *kernel_names_plain(const struct kernel_names *names, const struct operation *kernel);

/* A copy of a dispatch's operation that has the new name. It lasts as long as `names`. Call it once for each
 * dispatch. */
const struct operation *kernel_names_apply(struct kernel_names *names, const struct span *dispatch);

/* After the spans: renames the kernels among the rows of ROWS_DEVICE. Several rows may then have one name. */
void kernel_names_apply_to_rows(const struct kernel_names *names, GPtrArray *rows);

#endif
