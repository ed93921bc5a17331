/* The functions of NCCL and RCCL, which have one interface. Few machines have their headers. */
#ifndef NCCL_PROTOTYPES_H
#define NCCL_PROTOTYPES_H

#include <stddef.h>

typedef struct ncclComm *ncclComm_t;
typedef struct ncclStream *ncclStream_t;
typedef struct {
    char internal[128];
} ncclUniqueId;

typedef enum {
    ncclSuccess,
    ncclUnhandledCudaError,
    ncclSystemError,
    ncclInternalError,
    ncclInvalidArgument,
    ncclInvalidUsage,
    ncclRemoteError,
    ncclInProgress
} ncclResult_t;

typedef enum {
    ncclInt8,
    ncclUint8,
    ncclInt32,
    ncclUint32,
    ncclInt64,
    ncclUint64,
    ncclFloat16,
    ncclFloat32,
    ncclFloat64,
    ncclBfloat16,
    ncclFloat8e4m3,
    ncclFloat8e5m2
} ncclDataType_t;

typedef enum {
    ncclSum,
    ncclProd,
    ncclMax,
    ncclMin,
    ncclAvg
} ncclRedOp_t;

ncclResult_t ncclGetVersion(int *version);
ncclResult_t ncclGetUniqueId(void *uniqueId);
ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank);
ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    void *config);
ncclResult_t ncclCommInitRankScalable(ncclComm_t *comm, int nranks, int rank, int nId, const void *commIds,
                                      void *config);
ncclResult_t ncclCommInitAll(ncclComm_t *comms, int ndev, const int *devlist);
ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm, void *config);
ncclResult_t ncclCommFinalize(ncclComm_t comm);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclCommAbort(ncclComm_t comm);
ncclResult_t ncclCommCount(ncclComm_t comm, int *count);
ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank);
ncclResult_t ncclCommRegister(ncclComm_t comm, void *buff, size_t size, void **handle);
ncclResult_t ncclCommDeregister(ncclComm_t comm, void *handle);
ncclResult_t ncclMemAlloc(void **ptr, size_t size);
ncclResult_t ncclMemFree(void *ptr);
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);
ncclResult_t ncclGroupSimulateEnd(void *simInfo);

#define BUFFERS const void *sendbuff, void *recvbuff
#define DATA size_t count, ncclDataType_t datatype
#define WHERE ncclComm_t comm, ncclStream_t stream
ncclResult_t ncclAllReduce(BUFFERS, DATA, ncclRedOp_t op, WHERE);
ncclResult_t ncclReduceScatter(BUFFERS, DATA, ncclRedOp_t op, WHERE);
ncclResult_t ncclReduce(BUFFERS, DATA, ncclRedOp_t op, int root, WHERE);
ncclResult_t ncclAllGather(BUFFERS, DATA, WHERE);
ncclResult_t ncclAlltoAll(BUFFERS, DATA, WHERE);
ncclResult_t ncclBroadcast(BUFFERS, DATA, int root, WHERE);
ncclResult_t ncclGather(BUFFERS, DATA, int root, WHERE);
ncclResult_t ncclScatter(BUFFERS, DATA, int root, WHERE);
ncclResult_t ncclBcast(void *buff, DATA, int root, WHERE);
ncclResult_t ncclSend(const void *sendbuff, DATA, int peer, WHERE);
ncclResult_t ncclRecv(void *recvbuff, DATA, int peer, WHERE);

/* RCCL's */
ncclResult_t ncclAllToAll(BUFFERS, DATA, WHERE);
ncclResult_t ncclAllToAllv(const void *sendbuff, const size_t *sendcounts, const size_t *sdispls,
                           void *recvbuff, const size_t *recvcounts, const size_t *rdispls,
                           ncclDataType_t datatype, WHERE);

#endif
