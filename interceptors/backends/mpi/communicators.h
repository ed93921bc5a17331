/* What the hooks know of communicators and windows. Only once abi_is_known(). */
#ifndef MPI_COMMUNICATORS_H
#define MPI_COMMUNICATORS_H

#include "abi.h"
#include "core/guest/map.h"
#include "core/guest/pool.h"

struct communicator {
    struct pool_item item;
    uint32_t group, instance; /* as in struct iprof_message */
    int rank;
    int size;  /* of its own group */
    int peers; /* of the remote group of an intercommunicator, else the same */
    bool is_inter;
    uint32_t collectives; /* so far. MPI lets one thread at a time start one. */
};

extern struct map communicators_by_handle;
struct communicator *communicator_describe(mpi_handle comm);

/* Of a valid handle. NULL when out of memory. */
static inline struct communicator *communicator_of(mpi_handle comm)
{
    struct communicator *known = map_get(&communicators_by_handle, handle_key(comm));
    return likely(known) ? known : communicator_describe(comm);
}

/* The communicator that a window was made of, or NULL. */
struct communicator *communicator_of_window(mpi_handle window);

#endif
