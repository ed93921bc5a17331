/* The bytes of collectives: what this rank gives to one, or, where it only receives, what it gets. */
#include "abi.h"
#include "communicators.h"
#include "core/device/memory.h"

struct share {
    const void *buffer;
    uint64_t bytes;
    bool is_received;
};

static uint64_t block_bytes(const struct mpi_collective *facts, const struct mpi_blocks *blocks, int index)
{
    int64_t count = blocks->count;
    if (blocks->counts)
        count = facts->has_large_counts ? ((const int64_t *)blocks->counts)[index]
                                        : ((const int *)blocks->counts)[index];
    return bytes_of(count, blocks->types && count > 0 ? handle_at(blocks->types, index) : blocks->type);
}

static struct share one_block(const struct mpi_collective *facts, const struct mpi_blocks *blocks, int index)
{
    return (struct share){blocks->buffer, block_bytes(facts, blocks, index)};
}

static struct share all_blocks(const struct mpi_collective *facts, const struct mpi_blocks *blocks, int count)
{
    struct share share = {blocks->buffer};
    if (!blocks->counts)
        share.bytes = block_bytes(facts, blocks, 0) * (uint64_t)count;
    for (int i = 0; blocks->counts && i < count; i++)
        share.bytes += block_bytes(facts, blocks, i);
    return share;
}

static struct share received(struct share share)
{
    share.is_received = true;
    return share;
}

static struct share to_neighbors(const struct mpi_collective *facts, int rank)
{
    int topology = MPI_UNDEFINED, count = 0, unused;
    mpi.Topo_test(facts->comm, &topology);
    if (topology == mpi.graph)
        mpi.Graph_neighbors_count(facts->comm, rank, &count);
    else if (topology == mpi.cartesian)
        mpi.Cartdim_get(facts->comm, &count);
    else if (topology != MPI_UNDEFINED)
        mpi.Dist_graph_neighbors_count(facts->comm, &unused, &count, &unused);
    if (topology != mpi.cartesian)
        return all_blocks(facts, &facts->sent, count);

    /* Two for each dimension, but none beyond an edge. */
    struct share share = {facts->sent.buffer};
    for (int i = 0; i < 2 * count; i++) {
        int neighbors[2];
        if (mpi.Cart_shift(facts->comm, i / 2, 1, &neighbors[0], &neighbors[1]) == 0 &&
            neighbors[i % 2] != mpi.proc_null)
            share.bytes += block_bytes(facts, &facts->sent, i);
    }
    return share;
}

static struct share share_of(const struct mpi_collective *facts, const struct communicator *comm)
{
    bool is_in_place = facts->sent.buffer == mpi.in_place;
    const struct mpi_blocks *own = is_in_place ? &facts->received : &facts->sent;
    bool is_root = facts->root == (comm->is_inter ? mpi.root : comm->rank);
    bool is_rooted = facts->shape == BROADCAST || facts->shape == GATHER || facts->shape == SCATTER;
    if (is_rooted && comm->is_inter && facts->root == mpi.proc_null)
        return (struct share){0};
    switch (facts->shape) {
    case BARRIER:
        return (struct share){0};
    case BROADCAST:
        return is_root ? one_block(facts, &facts->sent, 0) : received(one_block(facts, &facts->sent, 0));
    case GATHER:
        if (is_root && comm->is_inter)
            return received(all_blocks(facts, &facts->received, facts->reduces ? 1 : comm->peers));
        return one_block(facts, own, comm->rank);
    case SCATTER:
        return is_root ? all_blocks(facts, &facts->sent, comm->peers)
                       : received(one_block(facts, &facts->received, 0));
    case ALL_TO_ALL:
        return all_blocks(facts, own, comm->peers);
    case REDUCE_SCATTER:
        return all_blocks(facts, own, comm->size);
    case TO_NEIGHBORS:
        return to_neighbors(facts, comm->rank);
    default:
        return one_block(facts, own, comm->rank);
    }
}

void mpi_collective_after(struct call *call, struct mpi_collective *facts)
{
    static const uint16_t kinds[] = {[ALL_GATHER] = IPROF_MESSAGE_ALL_GATHER,
                                     [ALL_REDUCE] = IPROF_MESSAGE_ALL_REDUCE,
                                     [ALL_TO_ALL] = IPROF_MESSAGE_ALL_TO_ALL,
                                     [REDUCE_SCATTER] = IPROF_MESSAGE_ALL_TO_ALL,
                                     [TO_NEIGHBORS] = 0};
    struct communicator *comm = !call->failed && abi_is_known() ? communicator_of(facts->comm) : NULL;
    if (!comm)
        return;
    /* Also while paused, so that the ranks' numbers stay equal. */
    uint32_t number = comm->collectives++;
    if (!call->recorded)
        return;
    struct share share = share_of(facts, comm);
    /* With nothing to exchange, MPI may return at once. */
    bool waits = facts->waits_for_all && !comm->is_inter && (share.bytes || facts->shape == BARRIER);
    message_record(
        call, &(struct iprof_message){
                  .bytes = share.bytes,
                  .group = comm->group,
                  .instance = comm->instance,
                  .peer = IPROF_NO_PEER,
                  .tag = number,
                  .function = call->function,
                  .kind = kinds[facts->shape] ? kinds[facts->shape] : IPROF_MESSAGE_COLLECTIVE,
                  .flags = (share.is_received ? IPROF_MESSAGE_RECEIVED : 0) |
                           (waits ? IPROF_MESSAGE_WAITS_FOR_ALL : 0) |
                           (share.bytes && memory_is_on_device(share.buffer) ? IPROF_MESSAGE_ON_DEVICE : 0)});
}
