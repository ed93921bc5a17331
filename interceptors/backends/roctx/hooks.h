/* What the ROCTx wrappers call. No hook changes a result: those stay the real library's. */
#ifndef ROCTX_HOOKS_H
#define ROCTX_HOOKS_H

#include "core/record/call.h"
#include "prototypes.h"

struct roctx_mark {
    const char *name;
};
void roctx_mark_after(struct call *call, struct roctx_mark *facts);

struct roctx_nested {
    const char *name;
    bool opens;
};
void roctx_nested_after(struct call *call, struct roctx_nested *facts);

struct roctx_start {
    const char *name;
    uint64_t result;
};
void roctx_start_after(struct call *call, struct roctx_start *facts);

/* Before the call, since the library may then give the id to another thread's range. */
struct roctx_stop {
    uint64_t id;
};
void roctx_stop_before(struct call *call, struct roctx_stop *facts);

/* The whole process is switched, whichever thread is named, as rocprofv3 does. */
struct roctx_switch {
    bool paused;
};
void roctx_switch_after(struct call *call, struct roctx_switch *facts);

struct roctx_name {
    enum {
        NAMED_THREAD,
        NAMED_AGENT,
        NAMED_DEVICE,
        NAMED_STREAM
    } target;
    const char *name;
    const struct hsa_agent_s *agent;
    int device;
    const struct ihipStream_t *stream;
};
void roctx_name_after(struct call *call, struct roctx_name *facts);

#endif
