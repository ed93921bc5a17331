/* Handles differ between ranks, so a communicator is known by its members, and by how many with the same
 * members came before it. All members make those in the same order, so no rank has to be asked. */
#include "communicators.h"

#define RANKS_AT_ONCE 256

static struct pool communicators = {.item_bytes = sizeof(struct communicator)};
struct map communicators_by_handle;
static struct map by_window;
static struct map instances; /* by group: how many it has had */

/* A digest of the world's ranks of a group's members, in order. 0 if they are not all in our world. */
static uint64_t digest_members(mpi_handle group, mpi_handle world, int size, bool *is_world)
{
    uint64_t digest = 0;
    for (int first = 0; first < size; first += RANKS_AT_ONCE) {
        int own[RANKS_AT_ONCE], in_world[RANKS_AT_ONCE];
        int count = size - first < RANKS_AT_ONCE ? size - first : RANKS_AT_ONCE;
        for (int i = 0; i < count; i++)
            own[i] = first + i;
        if (mpi.Group_translate_ranks(group, count, own, world, in_world) != 0)
            return 0;
        for (int i = 0; i < count; i++) {
            if (in_world[i] == MPI_UNDEFINED)
                return 0;
            *is_world &= in_world[i] == own[i];
        }
        digest = hash_bytes(digest, in_world, count * sizeof *in_world);
    }
    return digest;
}

/* `get` is MPI_Comm_group or MPI_Comm_remote_group. */
static uint64_t describe_group(int (*get)(mpi_handle, void *), mpi_handle comm, int *size, bool *is_world)
{
    mpi_handle group = NULL, world = NULL;
    int has_world = 0; /* a program that uses only sessions has none */
    uint64_t digest = 0;
    *is_world = true;
    if (get(comm, &group) == 0) {
        if (mpi.Group_size(group, size) == 0 && mpi.Initialized(&has_world) == 0 && has_world &&
            mpi.Comm_group(mpi.world, &world) == 0) {
            digest = digest_members(group, world, *size, is_world);
            mpi.Group_free(&world);
        }
        mpi.Group_free(&group);
    }
    *is_world &= digest != 0;
    return digest;
}

static void forget(struct map *map, mpi_handle handle)
{
    struct communicator *old = map_get(map, handle_key(handle));
    if (old && map_set(map, handle_key(handle), NULL))
        pool_give(&communicators, old);
}

static struct communicator *remember(struct map *map, mpi_handle handle, struct communicator facts)
{
    guest_lock();
    forget(map, handle);
    struct communicator *kept = pool_take(&communicators);
    if (kept) {
        memcpy(&kept->group, &facts.group, sizeof facts - offsetof(struct communicator, group));
        if (!map_set(map, handle_key(handle), kept)) {
            pool_give(&communicators, kept);
            kept = NULL;
        }
    }
    guest_unlock();
    return kept;
}

static uint32_t next_instance(uint32_t group)
{
    guest_lock();
    uintptr_t instance = (uintptr_t)map_get(&instances, group);
    map_set(&instances, group, (void *)(instance + 1));
    guest_unlock();
    return (uint32_t)instance;
}

struct communicator *communicator_describe(mpi_handle comm)
{
    struct guest guest = guest_enter();
    struct communicator facts = {0};
    int is_inter = 0;
    bool is_world;
    mpi.Comm_rank(comm, &facts.rank);
    mpi.Comm_test_inter(comm, &is_inter);
    uint64_t key = describe_group(mpi.Comm_group, comm, &facts.size, &is_world), peers_key = key;
    facts.peers = facts.size;
    if ((facts.is_inter = is_inter))
        peers_key = describe_group(mpi.Comm_remote_group, comm, &facts.peers, &is_world);
    facts.group = message_group(&(struct iprof_group){.key = key,
                                                      .peers_key = peers_key,
                                                      .rank = facts.rank,
                                                      .size = facts.size,
                                                      .peers_are_ranks = is_world});
    facts.instance = next_instance(facts.group);
    struct communicator *kept = remember(&communicators_by_handle, comm, facts);
    guest_leave(guest);
    return kept;
}

struct communicator *communicator_of_window(mpi_handle window)
{
    return map_get(&by_window, handle_key(window));
}

void mpi_create_after(struct call *call, struct mpi_create *facts)
{
    if (call->failed || !abi_is_known())
        return;
    mpi_handle created = handle_at(facts->created, 0);
    if (!facts->original) {
        if (created != mpi.comm_null)
            communicator_describe(created);
        return;
    }
    const struct communicator *original = communicator_of(facts->original);
    if (!original)
        return;
    struct communicator copy = *original;
    copy.collectives = 0;
    if (!facts->is_window)
        copy.instance = next_instance(copy.group);
    remember(facts->is_window ? &by_window : &communicators_by_handle, created, copy);
}

/* Afterwards, the handle may already be another thread's new communicator. */
void mpi_free_before(struct call *call, struct mpi_free *facts)
{
    (void)call;
    if (!facts->freed || !abi_is_known())
        return;
    guest_lock();
    forget(facts->is_window ? &by_window : &communicators_by_handle, handle_at(facts->freed, 0));
    guest_unlock();
}
