/* On whose behalf the calling thread submits work, and which API answers for it. */
#ifndef HSA_SUBMITTER_H
#define HSA_SUBMITTER_H

#include "bridge.h"

struct thread_intent {
    struct intent intent; /* `bytes` are those that no DMA copy has taken yet */
    uint64_t id;          /* of this call, in the process; 0 outside a HIP call that submits work */
};
extern THREAD_LOCAL struct thread_intent this_intent;

/* The calling thread's intent, or else what is known of it. `submitter` is the caller that the work comes
 * from; HIP's own threads work for nobody that we know. */
struct intent intent_now(unsigned submitter);

/* Whether a caller is that API's runtime, and its wrappers are loaded. */
bool caller_is_hip(unsigned caller);
bool caller_is_opencl(unsigned caller);

#endif
