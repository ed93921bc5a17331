/* Which MPI the program has: its constants, the layout of its status, and the functions that the hooks ask.
 */
#ifndef MPI_ABI_H
#define MPI_ABI_H

#include <string.h>

#include "core/guest/map.h"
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
    struct handle_range {
        uint64_t start, end;
    } predefined_types[2]; /* the handles of types that can never be freed */
#define QUESTION_MEMBER(name, parameters) int(*name) parameters;
    MPI_QUESTIONS(QUESTION_MEMBER)
};

extern struct mpi_abi mpi __attribute__((visibility("hidden")));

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

/* The sizes of predefined types, each below its handle. Any other type's handle may have been freed and given
 * to a new one, so MPI is asked each time. */
#define TYPE_CACHE_BITS 8
#define TYPE_SIZE_BITS 8
extern _Atomic uint64_t type_cache[1 << TYPE_CACHE_BITS];

static inline _Atomic uint64_t *type_cache_entry(uint64_t key)
{
    return &type_cache[key * MAP_GOLDEN >> (64 - TYPE_CACHE_BITS)];
}

uint64_t abi_ask_type_size(mpi_handle type);

/* With a count of 0, the type may be invalid. */
static inline uint64_t bytes_of(int64_t count, mpi_handle type)
{
    if (count <= 0)
        return 0;
    uint64_t key = handle_key(type);
    uint64_t size = atomic_load_explicit(type_cache_entry(key), memory_order_relaxed) ^ key << TYPE_SIZE_BITS;
    return (uint64_t)count * (likely(size >> TYPE_SIZE_BITS == 0) ? size : abi_ask_type_size(type));
}

#endif
