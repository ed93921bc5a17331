/* What the NVTX wrappers call. The real function is that of the user's own injection library, or one that
 * does nothing. A message comes in one of `text`, `wide_text` and `attributes`. */
#ifndef NVTX_HOOKS_H
#define NVTX_HOOKS_H

#include "core/record/call.h"
#include "prototypes.h"

struct nvtx_event {
    enum {
        NVTX_MARKS,
        NVTX_PUSHES,
        NVTX_POPS
    } action;
    nvtxDomainHandle_t domain;
    const char *text;
    const wchar_t *wide_text;
    const nvtxEventAttributes_t *attributes;
};
void nvtx_event_after(struct call *call, struct nvtx_event *facts);

struct nvtx_start {
    nvtxDomainHandle_t domain;
    const char *text;
    const wchar_t *wide_text;
    const nvtxEventAttributes_t *attributes;
    nvtxRangeId_t result;
};
void nvtx_start_after(struct call *call, struct nvtx_start *facts);

/* Before the call, since the user's library may then give the id to another thread's range. */
struct nvtx_end {
    nvtxRangeId_t *id;
};
void nvtx_end_before(struct call *call, struct nvtx_end *facts);

struct nvtx_new_domain {
    const char *text;
    const wchar_t *wide_text;
    nvtxDomainHandle_t result;
};
void nvtx_new_domain_after(struct call *call, struct nvtx_new_domain *facts);

struct nvtx_new_string {
    const char *text;
    const wchar_t *wide_text;
    nvtxStringHandle_t result;
};
void nvtx_new_string_after(struct call *call, struct nvtx_new_string *facts);

struct nvtx_name {
    enum {
        NAMED_NOTHING,
        NAMED_THREAD,
        NAMED_DEVICE,
        NAMED_STREAM
    } target;
    uint32_t thread;
    int device;
    const void *stream;
    const char *text;
    const wchar_t *wide_text;
    const nvtxResourceAttributes_t *resource; /* or this says all that */
};
void nvtx_name_after(struct call *call, struct nvtx_name *facts);

/* injection.c */

bool nvtx_has_users_library(void);
/* Whether no library of the user's serves the call. Then handles are ours to make. */
bool nvtx_is_unserved(const struct call *call);

#endif
