/* Which MPI the program has: its constants, the layout of its status, and the functions that the hooks ask.
 */
#ifndef MPI_ABI_H
#define MPI_ABI_H

#include <string.h>

#include "generated-mpi.h"

/* F(name, parameters). They are called by their PMPI_ names, so that no other tool sees them. */
/* clang-format off */
#define MPI_QUESTIONS(F) \
    F(Initialized, (int *)) \
    F(Type_size_x, (mpi_handle, int64_t *)) \
    F(Get_elements_x, (const void *, mpi_handle, int64_t *)) \
    F(Test_cancelled, (const void *, int *)) \
    F(Comm_rank, (mpi_handle, int *)) \
    F(Comm_test_inter, (mpi_handle, int *)) \
    F(Comm_group, (mpi_handle, void *)) \
    F(Comm_remote_group, (mpi_handle, void *)) \
    F(Group_size, (mpi_handle, int *)) \
    F(Group_translate_ranks, (mpi_handle, int, const int *, mpi_handle, int *)) \
    F(Group_free, (void *)) \
    F(Topo_test, (mpi_handle, int *)) \
    F(Cartdim_get, (mpi_handle, int *)) \
    F(Cart_shift, (mpi_handle, int, int, int *, int *)) \
    F(Graph_neighbors_count, (mpi_handle, int, int *)) \
    F(Dist_graph_neighbors_count, (mpi_handle, int *, int *, int *))
/* clang-format on */

#define MPI_UNDEFINED (-32766)

struct mpi_abi {
    unsigned handle_bytes, status_bytes;
    unsigned source_offset; /* in a status, where the tag follows */
    mpi_handle world, comm_null, byte;
    const void *in_place, *status_ignore;
    int proc_null, root;
    int cartesian, graph; /* of MPI_Topo_test */
#define QUESTION_MEMBER(name, parameters) int(*name) parameters;
    MPI_QUESTIONS(QUESTION_MEMBER)
};

extern struct mpi_abi mpi;

enum abi_state {
    ABI_UNTRIED,
    ABI_KNOWN,
    ABI_UNKNOWN
};
extern _Atomic enum abi_state abi_state;
bool abi_find(void);

/* Whether `mpi` is filled in. If not, calls are timed, and no hook may touch their arguments. */
static inline bool abi_is_known(void)
{
    enum abi_state state = atomic_load_explicit(&abi_state, memory_order_acquire);
    return likely(state == ABI_KNOWN) || (state == ABI_UNTRIED && abi_find());
}

/* A handle that was passed by value, without what else its register held. */
static inline uint64_t handle_key(mpi_handle handle)
{
    return mpi.handle_bytes == sizeof(uint32_t) ? (uint32_t)(uintptr_t)handle : (uintptr_t)handle;
}

static inline mpi_handle handle_at(const void *array, int index)
{
    return mpi.handle_bytes == sizeof(uint32_t) ? (mpi_handle)(uintptr_t)((const uint32_t *)array)[index]
                                                : ((const mpi_handle *)array)[index];
}

/* With a count of 0, the type may be invalid. */
static inline uint64_t bytes_of(int64_t count, mpi_handle type)
{
    int64_t size = 0;
    return count > 0 && mpi.Type_size_x(type, &size) == 0 && size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

#endif
