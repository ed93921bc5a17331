/* The hand-written part of the NCCL wrappers. `annotations` says which functions get which hook, and fills in
 * the structs. */
#ifndef NCCL_HOOKS_H
#define NCCL_HOOKS_H

#include "core/device/messages.h"
#include "prototypes.h"

struct nccl_create {
    const ncclComm_t *created;
    int count;              /* of those, if it is not one */
    const ncclUniqueId *id; /* that all its ranks were given */
    ncclComm_t parent;      /* or what it is split from */
    int color;
};
void nccl_create_after(struct call *call, struct nccl_create *facts);

struct nccl_destroy {
    ncclComm_t comm;
};
void nccl_destroy_before(struct call *call, struct nccl_destroy *facts);

struct nccl_group {
    int step;
};
void nccl_group_after(struct call *call, struct nccl_group *facts);

struct nccl_operation {
    size_t count;
    const size_t *counts; /* one for each rank, in place of `count` */
    ncclDataType_t type;
    ncclComm_t comm;
    ncclStream_t stream;
    int peer, root;
    uint16_t kind, flags; /* of iprof/message.h */
    bool is_for_each;     /* a sender gives `count` to each rank */
    bool only_root_sends;
    struct communicator *communicator;
};
void nccl_operation_before(struct call *call, struct nccl_operation *facts);
void nccl_operation_after(struct call *call, struct nccl_operation *facts);

#endif
