/* The MPI functions to wrap, in a form that serves every MPI: the vendors' headers disagree on what a handle
 * is. One is passed on as a whole register, of which MPICH uses the lower half. Pointers to handles and to
 * statuses are untyped, since their sizes differ too. */
#ifndef MPI_PROTOTYPES_H
#define MPI_PROTOTYPES_H

#include <stdint.h>

typedef struct mpi_object *mpi_handle;
typedef int mpi_error;

/* clang-format off */
#define DATA(count_t) count_t count, mpi_handle datatype
#define SENT(count_t) const void *sendbuf, count_t sendcount, mpi_handle sendtype
#define RECEIVED(count_t) void *recvbuf, count_t recvcount, mpi_handle recvtype
#define SENT_V(count_t) const void *sendbuf, const count_t *sendcounts, const void *sdispls
#define RECEIVED_V(count_t) void *recvbuf, const count_t *recvcounts, const void *rdispls
#define ORIGIN(count_t) void *origin_addr, count_t origin_count, mpi_handle origin_datatype
#define TARGET(count_t) int target_rank, int64_t target_disp, count_t target_count, mpi_handle target_datatype

/* Each takes the suffix and the count's type of the int or the large-count form. */
#define SEND(name, iname, c, n) \
    mpi_error MPI_##name##c(const void *buf, DATA(n), int dest, int tag, mpi_handle comm); \
    mpi_error MPI_##iname##c(const void *buf, DATA(n), int dest, int tag, mpi_handle comm, void *request); \
    mpi_error MPI_##name##_init##c(const void *buf, DATA(n), int dest, int tag, mpi_handle comm, void *request);
#define COLLECTIVE(name, iname, c, ...) \
    mpi_error MPI_##name##c(__VA_ARGS__, mpi_handle comm); \
    mpi_error MPI_##iname##c(__VA_ARGS__, mpi_handle comm, void *request);
#define ONE_SIDED(name, rname, c, ...) \
    mpi_error MPI_##name##c(__VA_ARGS__, mpi_handle win); \
    mpi_error MPI_##rname##c(__VA_ARGS__, mpi_handle win, void *request);
#define FILE_ACCESS(way, c, n) \
    mpi_error MPI_File_##way##c(mpi_handle fh, void *buf, DATA(n), void *status); \
    mpi_error MPI_File_##way##_all##c(mpi_handle fh, void *buf, DATA(n), void *status); \
    mpi_error MPI_File_##way##_shared##c(mpi_handle fh, void *buf, DATA(n), void *status); \
    mpi_error MPI_File_##way##_ordered##c(mpi_handle fh, void *buf, DATA(n), void *status); \
    mpi_error MPI_File_##way##_at##c(mpi_handle fh, int64_t offset, void *buf, DATA(n), void *status); \
    mpi_error MPI_File_##way##_at_all##c(mpi_handle fh, int64_t offset, void *buf, DATA(n), void *status); \
    mpi_error MPI_File_i##way##c(mpi_handle fh, void *buf, DATA(n), void *request); \
    mpi_error MPI_File_i##way##_all##c(mpi_handle fh, void *buf, DATA(n), void *request); \
    mpi_error MPI_File_i##way##_shared##c(mpi_handle fh, void *buf, DATA(n), void *request); \
    mpi_error MPI_File_i##way##_at##c(mpi_handle fh, int64_t offset, void *buf, DATA(n), void *request); \
    mpi_error MPI_File_i##way##_at_all##c(mpi_handle fh, int64_t offset, void *buf, DATA(n), void *request); \
    mpi_error MPI_File_##way##_all_begin##c(mpi_handle fh, void *buf, DATA(n)); \
    mpi_error MPI_File_##way##_ordered_begin##c(mpi_handle fh, void *buf, DATA(n)); \
    mpi_error MPI_File_##way##_at_all_begin##c(mpi_handle fh, int64_t offset, void *buf, DATA(n));

#define WITH_COUNTS(c, n) \
    SEND(Send, Isend, c, n) SEND(Bsend, Ibsend, c, n) SEND(Ssend, Issend, c, n) SEND(Rsend, Irsend, c, n) \
    mpi_error MPI_Recv##c(void *buf, DATA(n), int source, int tag, mpi_handle comm, void *status); \
    mpi_error MPI_Irecv##c(void *buf, DATA(n), int source, int tag, mpi_handle comm, void *request); \
    mpi_error MPI_Recv_init##c(void *buf, DATA(n), int source, int tag, mpi_handle comm, void *request); \
    mpi_error MPI_Mrecv##c(void *buf, DATA(n), void *message, void *status); \
    mpi_error MPI_Imrecv##c(void *buf, DATA(n), void *message, void *request); \
    mpi_error MPI_Sendrecv##c(SENT(n), int dest, int sendtag, RECEIVED(n), int source, int recvtag, \
                              mpi_handle comm, void *status); \
    mpi_error MPI_Sendrecv_replace##c(void *buf, DATA(n), int dest, int sendtag, int source, int recvtag, \
                                      mpi_handle comm, void *status); \
    COLLECTIVE(Bcast, Ibcast, c, void *buffer, DATA(n), int root) \
    COLLECTIVE(Gather, Igather, c, SENT(n), RECEIVED(n), int root) \
    COLLECTIVE(Gatherv, Igatherv, c, SENT(n), RECEIVED_V(n), mpi_handle recvtype, int root) \
    COLLECTIVE(Scatter, Iscatter, c, SENT(n), RECEIVED(n), int root) \
    COLLECTIVE(Scatterv, Iscatterv, c, SENT_V(n), mpi_handle sendtype, RECEIVED(n), int root) \
    COLLECTIVE(Allgather, Iallgather, c, SENT(n), RECEIVED(n)) \
    COLLECTIVE(Allgatherv, Iallgatherv, c, SENT(n), RECEIVED_V(n), mpi_handle recvtype) \
    COLLECTIVE(Alltoall, Ialltoall, c, SENT(n), RECEIVED(n)) \
    COLLECTIVE(Alltoallv, Ialltoallv, c, SENT_V(n), mpi_handle sendtype, RECEIVED_V(n), mpi_handle recvtype) \
    COLLECTIVE(Alltoallw, Ialltoallw, c, SENT_V(n), const void *sendtypes, RECEIVED_V(n), const void *recvtypes) \
    COLLECTIVE(Reduce, Ireduce, c, const void *sendbuf, void *recvbuf, DATA(n), mpi_handle op, int root) \
    COLLECTIVE(Allreduce, Iallreduce, c, const void *sendbuf, void *recvbuf, DATA(n), mpi_handle op) \
    COLLECTIVE(Scan, Iscan, c, const void *sendbuf, void *recvbuf, DATA(n), mpi_handle op) \
    COLLECTIVE(Exscan, Iexscan, c, const void *sendbuf, void *recvbuf, DATA(n), mpi_handle op) \
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, c, const void *sendbuf, void *recvbuf, DATA(n), \
               mpi_handle op) \
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, c, const void *sendbuf, void *recvbuf, const n *recvcounts, \
               mpi_handle datatype, mpi_handle op) \
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, c, SENT(n), RECEIVED(n)) \
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, c, SENT(n), RECEIVED_V(n), mpi_handle recvtype) \
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, c, SENT(n), RECEIVED(n)) \
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, c, SENT_V(n), mpi_handle sendtype, RECEIVED_V(n), \
               mpi_handle recvtype) \
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, c, SENT_V(n), const void *sendtypes, RECEIVED_V(n), \
               const void *recvtypes) \
    ONE_SIDED(Put, Rput, c, ORIGIN(n), TARGET(n)) \
    ONE_SIDED(Get, Rget, c, ORIGIN(n), TARGET(n)) \
    ONE_SIDED(Accumulate, Raccumulate, c, ORIGIN(n), TARGET(n), mpi_handle op) \
    ONE_SIDED(Get_accumulate, Rget_accumulate, c, ORIGIN(n), void *result_addr, n result_count, \
              mpi_handle result_datatype, TARGET(n), mpi_handle op) \
    mpi_error MPI_Win_create##c(void *base, int64_t size, n disp_unit, mpi_handle info, mpi_handle comm, void *win); \
    mpi_error MPI_Win_allocate##c(int64_t size, n disp_unit, mpi_handle info, mpi_handle comm, void *baseptr, \
                                  void *win); \
    mpi_error MPI_Win_allocate_shared##c(int64_t size, n disp_unit, mpi_handle info, mpi_handle comm, void *baseptr, \
                                         void *win); \
    FILE_ACCESS(read, c, n) FILE_ACCESS(write, c, n)
/* clang-format on */

WITH_COUNTS(, int)
WITH_COUNTS(_c, int64_t)

mpi_error MPI_Init(int *argc, void *argv);
mpi_error MPI_Init_thread(int *argc, void *argv, int required, int *provided);
mpi_error MPI_Initialized(int *flag);
mpi_error MPI_Finalized(int *flag);
mpi_error MPI_Finalize(void);
mpi_error MPI_Abort(mpi_handle comm, int errorcode);

mpi_error MPI_Probe(int source, int tag, mpi_handle comm, void *status);
mpi_error MPI_Iprobe(int source, int tag, mpi_handle comm, int *flag, void *status);
mpi_error MPI_Mprobe(int source, int tag, mpi_handle comm, void *message, void *status);
mpi_error MPI_Improbe(int source, int tag, mpi_handle comm, int *flag, void *message, void *status);
mpi_error MPI_Start(void *request);
mpi_error MPI_Startall(int count, void *requests);
mpi_error MPI_Wait(void *request, void *status);
mpi_error MPI_Waitall(int count, void *requests, void *statuses);
mpi_error MPI_Waitany(int count, void *requests, int *index, void *status);
mpi_error MPI_Waitsome(int count, void *requests, int *outcount, int *indices, void *statuses);
mpi_error MPI_Test(void *request, int *flag, void *status);
mpi_error MPI_Testall(int count, void *requests, int *flag, void *statuses);
mpi_error MPI_Testany(int count, void *requests, int *index, int *flag, void *status);
mpi_error MPI_Testsome(int count, void *requests, int *outcount, int *indices, void *statuses);
mpi_error MPI_Cancel(void *request);
mpi_error MPI_Request_free(void *request);
mpi_error MPI_Barrier(mpi_handle comm);
mpi_error MPI_Ibarrier(mpi_handle comm, void *request);

mpi_error MPI_Comm_rank(mpi_handle comm, int *rank);
mpi_error MPI_Comm_size(mpi_handle comm, int *size);
mpi_error MPI_Comm_dup(mpi_handle comm, void *newcomm);
mpi_error MPI_Comm_dup_with_info(mpi_handle comm, mpi_handle info, void *newcomm);
mpi_error MPI_Comm_idup(mpi_handle comm, void *newcomm, void *request);
mpi_error MPI_Comm_idup_with_info(mpi_handle comm, mpi_handle info, void *newcomm, void *request);
mpi_error MPI_Comm_create_from_group(mpi_handle group, const char *stringtag, mpi_handle info,
                                     mpi_handle errhandler, void *newcomm);
mpi_error MPI_Comm_create(mpi_handle comm, mpi_handle group, void *newcomm);
mpi_error MPI_Comm_create_group(mpi_handle comm, mpi_handle group, int tag, void *newcomm);
mpi_error MPI_Comm_split(mpi_handle comm, int color, int key, void *newcomm);
mpi_error MPI_Comm_split_type(mpi_handle comm, int split_type, int key, mpi_handle info, void *newcomm);
mpi_error MPI_Intercomm_create(mpi_handle local_comm, int local_leader, mpi_handle peer_comm,
                               int remote_leader, int tag, void *newcomm);
mpi_error MPI_Intercomm_create_from_groups(mpi_handle local_group, int local_leader, mpi_handle remote_group,
                                           int remote_leader, const char *stringtag, mpi_handle info,
                                           mpi_handle errhandler, void *newcomm);
mpi_error MPI_Intercomm_merge(mpi_handle intercomm, int high, void *newcomm);
mpi_error MPI_Cart_create(mpi_handle comm, int ndims, const int *dims, const int *periods, int reorder,
                          void *newcomm);
mpi_error MPI_Cart_sub(mpi_handle comm, const int *remain_dims, void *newcomm);
mpi_error MPI_Graph_create(mpi_handle comm, int nnodes, const int *index, const int *edges, int reorder,
                           void *newcomm);
mpi_error MPI_Dist_graph_create(mpi_handle comm, int n, const int *sources, const int *degrees,
                                const int *destinations, const void *weights, mpi_handle info, int reorder,
                                void *newcomm);
mpi_error MPI_Dist_graph_create_adjacent(mpi_handle comm, int indegree, const int *sources,
                                         const void *sourceweights, int outdegree, const int *destinations,
                                         const void *destweights, mpi_handle info, int reorder,
                                         void *newcomm);
mpi_error MPI_Comm_free(void *comm);
mpi_error MPI_Comm_disconnect(void *comm);

mpi_error MPI_Win_create_dynamic(mpi_handle info, mpi_handle comm, void *win);
mpi_error MPI_Win_free(void *win);
mpi_error MPI_Fetch_and_op(const void *origin_addr, void *result_addr, mpi_handle datatype, int target_rank,
                           int64_t target_disp, mpi_handle op, mpi_handle win);
mpi_error MPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                               mpi_handle datatype, int target_rank, int64_t target_disp, mpi_handle win);
mpi_error MPI_Win_fence(int assertion, mpi_handle win);
mpi_error MPI_Win_post(mpi_handle group, int assertion, mpi_handle win);
mpi_error MPI_Win_start(mpi_handle group, int assertion, mpi_handle win);
mpi_error MPI_Win_complete(mpi_handle win);
mpi_error MPI_Win_wait(mpi_handle win);
mpi_error MPI_Win_test(mpi_handle win, int *flag);
mpi_error MPI_Win_lock(int lock_type, int rank, int assertion, mpi_handle win);
mpi_error MPI_Win_lock_all(int assertion, mpi_handle win);
mpi_error MPI_Win_unlock(int rank, mpi_handle win);
mpi_error MPI_Win_unlock_all(mpi_handle win);
mpi_error MPI_Win_flush(int rank, mpi_handle win);
mpi_error MPI_Win_flush_all(mpi_handle win);
mpi_error MPI_Win_flush_local(int rank, mpi_handle win);
mpi_error MPI_Win_flush_local_all(mpi_handle win);
mpi_error MPI_Win_sync(mpi_handle win);

mpi_error MPI_File_open(mpi_handle comm, const char *filename, int amode, mpi_handle info, void *fh);
mpi_error MPI_File_close(void *fh);
mpi_error MPI_File_sync(mpi_handle fh);
mpi_error MPI_File_set_size(mpi_handle fh, int64_t size);
mpi_error MPI_File_preallocate(mpi_handle fh, int64_t size);
mpi_error MPI_File_set_view(mpi_handle fh, int64_t disp, mpi_handle etype, mpi_handle filetype,
                            const char *datarep, mpi_handle info);
mpi_error MPI_File_read_all_end(mpi_handle fh, void *buf, void *status);
mpi_error MPI_File_read_at_all_end(mpi_handle fh, void *buf, void *status);
mpi_error MPI_File_read_ordered_end(mpi_handle fh, void *buf, void *status);
mpi_error MPI_File_write_all_end(mpi_handle fh, void *buf, void *status);
mpi_error MPI_File_write_at_all_end(mpi_handle fh, void *buf, void *status);
mpi_error MPI_File_write_ordered_end(mpi_handle fh, void *buf, void *status);

/* Only success is the same in all of them. This one is MPI_ERR_OTHER in most. */
#define MPI_ERROR_ABSENT 16

#endif
