/* The ordering stage: takes detail events in any order and gives spans in order of start. What does not fit a
 * fixed amount of memory goes to unlinked files in $TMPDIR, or else /var/tmp. */
#ifndef ORDER_H
#define ORDER_H

#include "model/span.h"

struct order;

/* Asked often during long work. Returns false to stop it. `fraction` is from 0 to 1. */
typedef bool order_progress(void *data, double fraction);

struct order *order_new(struct run *run, order_progress *progress, void *data);
void order_free(struct order *order);

/* While decoding. Data are copied, and times are on the host's clock. */

/* Takes the events that make spans and ignores the others. */
void order_event(struct order *order, enum iprof_event kind, const union iprof_any_event *event);

/* Adds to the `attachments` of a call's span. Dropped if the call's own record is missing. */
void order_attach(struct order *order, const struct thread *thread, uint64_t call,
                  struct attachment attachment);

/* Adds a SPAN_NOTE with a process. `track` must last as long as the run; `device` is from run_device(). */
void order_note(struct order *order, const struct span *note);

/* After run_link(): sorts, and counts each thread's `blocks_read`. */
bool order_finish(struct order *order, GError **error);

/* After order_finish(). */

/* No more spans of that type than this will come. */
uint64_t order_count(const struct order *order, enum span_type type);

typedef void span_taker(void *data, const struct span *span);

/* Gives the spans of the `types` (SPAN_BITs), and perhaps others. Every replay gives the same spans, so an
 * output that must look ahead can run one of its own in `begin`. */
bool order_replay(struct order *order, unsigned types, span_taker *take, void *data, GError **error);

/* Gets one or more spans, all of one type. */
typedef void batch_taker(void *data, const struct span *spans, size_t count);

/* A replay for many outputs, each of which should take a whole batch in its turn. Where indirect calls are
 * predicted by their last target alone, as in many virtual machines, changing outputs for every span costs as
 * much as their work. */
bool order_replay_batches(struct order *order, unsigned types, batch_taker *take, void *data, GError **error);

/* A cheaper replay for looking ahead. Any call that is shorter than `min_call_ns` and has no facts may be
 * counted in *short_calls instead of given. The other spans have their usual durations, but may have other
 * starts. */
bool order_survey(struct order *order, unsigned types, uint64_t min_call_ns, span_taker *take, void *data,
                  uint64_t *short_calls, GError **error);

#endif
