/* The inside of markers.h, whose rules apply. Call nothing here under guest_lock() unless it says so.
 *
 * A range is recorded, whole, if any part of it lies outside the pauses. Nobody tells us when the launcher
 * resumes, so a range that began in a pause is held back until there is a sign of that. */
#ifndef CORE_MARKERS_RANGE_H
#define CORE_MARKERS_RANGE_H

#include "core/markers/markers.h"
#include "core/record/process.h"

struct range {
    struct iprof_range_begin begin;
    uint64_t switched; /* the latest pause or resume before it began */
    bool held;         /* `begin` has not been recorded */
};

/* range.c */

/* Has the core tell us of device operations, fork and exit. Until then, they pay nothing for markers. */
void ranges_join_core(void);

/* A held range that begins now on the calling thread. `name` may be NULL. */
struct range range_new(enum iprof_range_kind kind, const char *name);

/* Whether a held range has been outside the pauses by now. May be called under guest_lock(). */
bool range_is_due(const struct range *range);

/* Records the beginning of a held range, if it is due. */
void range_release(struct range *range);

void range_end(struct range *range);

/* In a forked child, an open range goes on as a new one of the child's. Records nothing. */
void range_inherit(struct range *range);

/* The id of the `context` that a range of this name makes inside `parent`. May be called under guest_lock().
 */
uint32_t range_context(uint32_t parent, uint32_t name);

/* labels.c: gives devices the names that were waiting for their runtime to start. */
void labels_retry(void);

/* thread_ranges.c: push and pop. */

/* The context of the calling thread's ranges and the process's together. */
uint32_t thread_ranges_context(void);
void thread_ranges_release(void);
void thread_ranges_inherit(void);

/* process_ranges.c: start and stop. */

/* These two take no lock unless a range has started or stopped since the last time, or is held. */
uint32_t process_ranges_context(void);
void process_ranges_release(void);
/* The context that the same ranges make inside `parent`. Takes the lock. */
uint32_t process_ranges_context_inside(uint32_t parent);
void process_ranges_inherit(void);

#endif
