/* Stands in for NCCL where there is no GPU. An operation launches one OpenCL kernel, and a group one for all
 * of its operations. Ranks do not meet. */
#include "common.h"
#include "prototypes.h"

struct ncclComm {
    int size, rank;
};

static cl_command_queue queue;
static cl_kernel kernel;
static int depth, deferred;

ncclResult_t ncclGetVersion(int *version)
{
    *version = 22809;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank)
{
    struct setup setup = set_up();
    queue = make_queue(setup, 0);
    kernel = make_kernel(build_program(setup, "kernel void ncclDevKernel() {}"), "ncclDevKernel");
    *comm = malloc(sizeof **comm);
    **comm = (struct ncclComm){nranks, rank};
    return commId.internal[127] == 'x' ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    CHECK(clFinish(queue));
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *count)
{
    *count = comm->size;
    return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank)
{
    *rank = comm->rank;
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void)
{
    depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    if (--depth == 0 && deferred)
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    deferred *= depth > 0;
    return ncclSuccess;
}

ncclResult_t ncclGroupSimulateEnd(void *estimate)
{
    deferred *= --depth > 0;
    return estimate ? ncclSuccess : ncclInvalidArgument;
}

/* As NCCL does, it makes a group of its own. */
static ncclResult_t enqueue(const void *buffer, size_t count, ncclDataType_t datatype, ncclComm_t comm,
                            ncclStream_t stream)
{
    if (!buffer || !count || datatype > ncclFloat8e5m2 || !comm || stream)
        return ncclInvalidArgument;
    ncclGroupStart();
    deferred++;
    return ncclGroupEnd();
}

ncclResult_t ncclAllReduce(BUFFERS, DATA, ncclRedOp_t op, WHERE)
{
    return enqueue(op == ncclSum && recvbuff ? sendbuff : NULL, count, datatype, comm, stream);
}

ncclResult_t ncclAllGather(BUFFERS, DATA, WHERE)
{
    return enqueue(recvbuff ? sendbuff : NULL, count, datatype, comm, stream);
}

ncclResult_t ncclReduceScatter(BUFFERS, DATA, ncclRedOp_t op, WHERE)
{
    return enqueue(op == ncclSum && recvbuff ? sendbuff : NULL, count, datatype, comm, stream);
}

ncclResult_t ncclBroadcast(BUFFERS, DATA, int root, WHERE)
{
    return enqueue(root >= 0 && recvbuff ? sendbuff : NULL, count, datatype, comm, stream);
}

ncclResult_t ncclScatter(BUFFERS, DATA, int root, WHERE)
{
    return enqueue(root >= 0 && recvbuff ? sendbuff : NULL, count, datatype, comm, stream);
}

ncclResult_t ncclAllToAllv(const void *sendbuff, const size_t *sendcounts, const size_t *sdispls,
                           void *recvbuff, const size_t *recvcounts, const size_t *rdispls,
                           ncclDataType_t datatype, WHERE)
{
    return enqueue(sdispls && recvbuff && recvcounts && rdispls ? sendbuff : NULL, *sendcounts, datatype,
                   comm, stream);
}

ncclResult_t ncclSend(const void *sendbuff, DATA, int peer, WHERE)
{
    return enqueue(peer >= 0 ? sendbuff : NULL, count, datatype, comm, stream);
}

ncclResult_t ncclRecv(void *recvbuff, DATA, int peer, WHERE)
{
    return enqueue(peer >= 0 ? recvbuff : NULL, count, datatype, comm, stream);
}
