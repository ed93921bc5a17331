/* The hand-written part of the MPI wrappers. `annotations` says which functions get which hook, and fills in
 * the structs. The hooks ask MPI only local questions, only after success, and only about arguments that
 * count on this rank: any other may be invalid, and asking about it would abort the job. */
#ifndef MPI_HOOKS_H
#define MPI_HOOKS_H

#include "core/device/messages.h"
#include "prototypes.h"

/* Room for any MPI's status. */
struct mpi_status {
    uint64_t words[4];
};

/* job.c */

struct mpi_start {
    bool unused;
};
void mpi_start_after(struct call *call, struct mpi_start *facts);

struct mpi_ask {
    int *flag;
};
void mpi_ask_after(struct call *call, struct mpi_ask *facts);

struct mpi_abort {
    bool unused;
};
void mpi_abort_before(struct call *call, struct mpi_abort *facts);

/* communicators.c */

struct mpi_create {
    const void *created;
    bool is_window;
    mpi_handle original; /* with the same members, where the new one cannot be asked, or not yet */
};
void mpi_create_after(struct call *call, struct mpi_create *facts);

struct mpi_free {
    const void *freed;
    bool is_window;
};
void mpi_free_before(struct call *call, struct mpi_free *facts);

/* transfers.c */

/* A transfer whose bytes are known from its arguments. */
struct mpi_send {
    const void *buffer;
    int64_t count;
    mpi_handle type;
    int peer, tag;
    mpi_handle comm;        /* or the window */
    const void *persistent; /* the request that will send it */
    uint16_t kind, flags;   /* of iprof/message.h */
};
void mpi_send_after_unguarded(struct call *call, struct mpi_send *facts);

/* One whose bytes are in a status: the call's own, or that of its `request`. */
struct mpi_receive {
    const void *buffer;
    int peer;
    mpi_handle comm;
    const void *matched; /* in place of `comm`, the message that a probe gave */
    void **status;
    const void *request;
    bool is_persistent, is_file;
    struct mpi_send *send; /* that the same call makes */
    struct iprof_message message;
    struct mpi_status own_status;
};
void mpi_receive_before(struct call *call, struct mpi_receive *facts);
void mpi_receive_after(struct call *call, struct mpi_receive *facts);

struct mpi_match {
    mpi_handle comm;
    const int *flag;
    const void *matched;
};
void mpi_match_after(struct call *call, struct mpi_match *facts);

/* requests.c */

struct mpi_start_requests {
    int count;
    const void *requests;
    bool is_watched;
};
void mpi_start_requests_before(struct call *call, struct mpi_start_requests *facts);
void mpi_start_requests_after(struct call *call, struct mpi_start_requests *facts);

struct mpi_complete {
    int count;
    const void *requests;
    void **statuses;
    const int *flag;      /* of a test */
    const int *indices;   /* of the requests that completed, unless all did */
    const int *completed; /* how many, unless that is one or all */
    bool is_watched;
};
void mpi_complete_before(struct call *call, struct mpi_complete *facts);
void mpi_complete_after(struct call *call, struct mpi_complete *facts);

struct mpi_drop_request {
    const void *request;
    bool cancels;
};
void mpi_drop_request_before(struct call *call, struct mpi_drop_request *facts);

/* collectives.c */

enum mpi_shape {
    BARRIER,
    BROADCAST,
    GATHER, /* or, with `reduces`, a reduction to a root */
    SCATTER,
    ALL_GATHER,
    ALL_REDUCE,
    ALL_TO_ALL,
    REDUCE_SCATTER,
    SCAN, /* or any other in which each rank gives one block */
    TO_NEIGHBORS,
};

/* A buffer of blocks, one for each rank. The arrays, if there are any, stand for `count` and `type`. */
struct mpi_blocks {
    const void *buffer;
    int64_t count;
    mpi_handle type;
    const void *counts, *types;
};

struct mpi_collective {
    enum mpi_shape shape;
    mpi_handle comm;
    int root;
    bool reduces, has_large_counts, waits_for_all;
    struct mpi_blocks sent, received;
};
void mpi_collective_after(struct call *call, struct mpi_collective *facts);

#endif
