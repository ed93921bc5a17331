/* The communicators, groups and bytes of NCCL and RCCL. Their kernels are timed by the GPU's back end, which
 * gives each to the call that the program has in progress: one of these. */
#include <stdlib.h>

#include "core/device/streams.h"
#include "core/guest/map.h"
#include "generated-nccl.h"

struct communicator {
    uint64_t key; /* equal on all its ranks; 0 if its creation went unseen */
    uint32_t group;
    int rank, size; /* the size is 0 until its first operation */
    uint32_t collectives, splits;
};

static struct map communicators;
static THREAD_LOCAL int group_depth;

/* Each value of a handle keeps its struct, so another thread's pointer never dangles. */
static struct communicator *communicator_of(ncclComm_t comm)
{
    struct communicator *known = map_get(&communicators, (uintptr_t)comm);
    if (likely(known) || !comm || !(known = calloc(1, sizeof *known)))
        return known;
    if (map_set(&communicators, (uintptr_t)comm, known))
        return known;
    free(known);
    return NULL;
}

static uint64_t key_of(const struct nccl_create *facts)
{
    static _Atomic uint64_t local_sets;
    if (facts->id)
        return hash_bytes(0, facts->id, sizeof *facts->id);
    if (!facts->parent)
        return hash_bytes(this_process.id, &(uint64_t){++local_sets}, sizeof(uint64_t));
    struct communicator *parent = communicator_of(facts->parent);
    if (!parent || !parent->key)
        return 0;
    return hash_bytes(parent->key, (const int64_t[]){parent->splits++, facts->color}, 2 * sizeof(int64_t));
}

void nccl_create_after(struct call *call, struct nccl_create *facts)
{
    if (call->failed || !facts->created)
        return;
    uint64_t key = key_of(facts);
    for (int i = 0; i < (facts->count ? facts->count : 1); i++) {
        struct communicator *communicator = communicator_of(facts->created[i]);
        if (communicator)
            *communicator = (struct communicator){key};
    }
}

void nccl_destroy_before(struct call *call, struct nccl_destroy *facts)
{
    (void)call;
    struct communicator *communicator = map_get(&communicators, (uintptr_t)facts->comm);
    if (communicator)
        *communicator = (struct communicator){0};
}

void nccl_group_after(struct call *call, struct nccl_group *facts)
{
    (void)call;
    if (group_depth + facts->step >= 0)
        group_depth += facts->step;
}

/* A communicator that does not block may be asked only when it is ready. Before an operation it has to be. */
void nccl_operation_before(struct call *call, struct nccl_operation *facts)
{
    (void)call;
    struct communicator *communicator = facts->communicator = communicator_of(facts->comm);
    int rank, size;
    if (!communicator || communicator->size || !REAL(ncclCommCount) || !REAL(ncclCommUserRank) ||
        REAL(ncclCommCount)(facts->comm, &size) != ncclSuccess ||
        REAL(ncclCommUserRank)(facts->comm, &rank) != ncclSuccess)
        return;
    communicator->rank = rank;
    communicator->size = size;
    communicator->group = message_group(&(struct iprof_group){
        .key = communicator->key, .peers_key = communicator->key, .rank = rank, .size = size});
}

static uint64_t element_bytes(ncclDataType_t type)
{
    static const uint8_t bytes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    return (unsigned)type < sizeof bytes ? bytes[type] : 0;
}

void nccl_operation_after(struct call *call, struct nccl_operation *facts)
{
    struct communicator *communicator = facts->communicator;
    if (call->failed || !communicator)
        return;
    bool is_point = facts->kind == IPROF_MESSAGE_POINT;
    uint32_t number = is_point ? 0 : communicator->collectives++;
    /* What is captured into a graph moves nothing now. */
    if (!call->recorded || stream_is_captured(facts->stream, false))
        return;
    bool only_receives = facts->only_root_sends && facts->root != communicator->rank;
    uint64_t count = facts->count * (facts->is_for_each && !only_receives ? (uint64_t)communicator->size : 1);
    for (int i = 0; facts->counts && i < communicator->size; i++)
        count += facts->counts[i];
    message_record(call, &(struct iprof_message){.bytes = count * element_bytes(facts->type),
                                                 .group = communicator->group,
                                                 .peer = is_point ? facts->peer : IPROF_NO_PEER,
                                                 .tag = number,
                                                 .function = call->function,
                                                 .kind = facts->kind,
                                                 .flags = facts->flags | IPROF_MESSAGE_ON_DEVICE |
                                                          IPROF_MESSAGE_BY_KERNEL |
                                                          (only_receives ? IPROF_MESSAGE_RECEIVED : 0) |
                                                          (group_depth ? IPROF_MESSAGE_DEFERRED : 0)});
}
