/* What rocprofv3's options leave out of an export: whole domains, and the counters of some dispatches. */
#ifndef EXPORT_COMMON_SCOPE_H
#define EXPORT_COMMON_SCOPE_H

#include "model/span.h"
#include "report/tally/rows.h"

struct scope;

/* From the settings "domain", "kernel_include_regex", "kernel_exclude_regex" and "kernel_iteration_range". */
struct scope *scope_new(struct run *run, GError **error);
void scope_free(struct scope *scope); /* takes NULL */

/* `domain` is one of rocprofv3's, such as KERNEL_DISPATCH. */
bool scope_has(const struct scope *scope, const char *domain);

bool scope_keeps_span(struct scope *scope, const struct span *span);
bool scope_keeps_row(const struct scope *scope, enum row_table table, const struct row *row);

/* Whether a kernel's counters are exported. Call it once for each dispatch, in order. The filters look at
 * `name`, which is the kernel's as the export spells it. */
bool scope_counts(struct scope *scope, const struct span *dispatch, const struct name *name);

/* After the spans: warns if the filters have left no dispatch. */
void scope_finish(const struct scope *scope);

#endif
