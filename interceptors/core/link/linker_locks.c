/* Finds the dynamic linker's locks among its variables, by what they hold while we are known to own one. */
#include "core/link/linker_locks.h"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/guest/guest.h"

/* A constructor may run for long, or wait for the forking thread. The list lock is held for long only by a
 * callback of dl_iterate_phdr, which leaves the list as it is. */
#define LOAD_WAIT_MS 50
#define LIST_WAIT_MS 500

/* As glibc lays them out, in _rtld_global. */
struct locks {
    pthread_mutex_t load, list;
};

static struct locks *_Atomic found_locks;
static _Atomic bool has_searched;
static bool was_interrupted;
static bool fork_holds_load, fork_holds_list; /* one thread forks at a time */

struct sighting {
    int thread;
    struct locks *locks;
    unsigned list_depth;
};

static bool is_recursive(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE_NP;
}

static void search_range(uintptr_t start, uintptr_t end, struct sighting *seen)
{
    for (uintptr_t at = (start + 7) & ~(uintptr_t)7; !seen->locks && at + sizeof(struct locks) <= end;
         at += 8) {
        struct locks *locks = (struct locks *)at;
        if (locks->list.__data.__owner == seen->thread && is_recursive(&locks->list) &&
            is_recursive(&locks->load))
            *seen = (struct sighting){seen->thread, locks, locks->list.__data.__count};
    }
}

/* A callback of dl_iterate_phdr(), so this thread holds the list lock. */
static int search_linker_data(struct dl_phdr_info *info, size_t size, void *seen)
{
    (void)size;
    if (info->dlpi_addr != _r_debug.r_ldbase)
        return 0;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            search_range(start, start + segment->p_memsz, seen);
    }
    return 1;
}

static struct locks *find_locks(void)
{
    if (likely(has_searched))
        return found_locks;
    struct sighting seen = {(int)syscall(SYS_gettid)};
    dl_iterate_phdr(search_linker_data, &seen);
    /* It is the list lock only if dl_iterate_phdr() has released it. */
    if (seen.locks &&
        (seen.locks->list.__data.__owner != seen.thread || seen.locks->list.__data.__count < seen.list_depth))
        found_locks = seen.locks;
    has_searched = true;
    return found_locks;
}

__attribute__((constructor)) static void find_locks_early(void)
{
    find_locks();
}

bool linker_locks_try_load(void)
{
    struct locks *locks = find_locks();
    return !locks || pthread_mutex_trylock(&locks->load) == 0;
}

void linker_locks_release_load(void)
{
    if (found_locks)
        pthread_mutex_unlock(&found_locks->load);
}

static bool is_held_here(const pthread_mutex_t *mutex)
{
    int owner = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
    return unlikely(owner) && owner == syscall(SYS_gettid);
}

bool linker_list_is_held_here(void)
{
    struct locks *locks = find_locks();
    return locks && is_held_here(&locks->list);
}

bool linker_may_be_held_here(void)
{
    struct locks *locks = find_locks();
    return !locks || is_held_here(&locks->load) || is_held_here(&locks->list);
}

void linker_locks_before_fork(void)
{
    struct locks *locks = find_locks();
    fork_holds_load = locks && guest_lock_within(&locks->load, LOAD_WAIT_MS);
    fork_holds_list = locks && guest_lock_within(&locks->list, LIST_WAIT_MS);
}

void linker_locks_after_fork(bool in_child)
{
    struct locks *locks = found_locks;
    /* In the child these fail, as the thread has a new id, and serve only to tell a sanitizer. */
    if (fork_holds_list)
        pthread_mutex_unlock(&locks->list);
    if (fork_holds_load)
        pthread_mutex_unlock(&locks->load);
    if (!in_child)
        return;
    /* glibc has reset the load lock. */
    if (locks)
        locks->list = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    was_interrupted |= !fork_holds_load && _r_debug.r_state != RT_CONSISTENT;
}

bool linker_was_interrupted(void)
{
    return was_interrupted;
}
