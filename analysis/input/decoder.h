/* Builds the run model from events, in whatever order they come and whatever they hold. */
#ifndef INPUT_DECODER_H
#define INPUT_DECODER_H

#include "model/run.h"

/* `written_ns` is when LTTng took the event: of two definitions the later holds. Fails only on a trace of a
 * newer format. */
bool decode_event(struct run *run, enum iprof_event kind, const union iprof_any_event *event,
                  uint64_t written_ns, GError **error);

#endif
