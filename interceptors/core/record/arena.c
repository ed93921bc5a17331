/* Maps the process's file whole but inaccessible, and opens it up as it fills. mlockall() would otherwise
 * make all of it resident. */
#include "core/record/arena.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/guest/guest.h"

#define SMALLEST_PAGE 4096
#define SMALLEST_ARENA (1u << 20)
#define OPENING_STEP (256u << 10) /* a multiple of any page size */

struct iprof_shared_process *arena_header;
static size_t capacity, opened, backed, used; /* each no more than the one before */

/* The first store to a page of a full file system raises SIGBUS, but in a system call it merely fails. */
static bool back_page(char *page)
{
    if (syscall(SYS_getcpu, page, NULL, NULL) != 0)
        return false;
    *(unsigned *)page = 0;
    return true;
}

/* A file beyond RLIMIT_FSIZE would raise SIGXFSZ, and the program may need what RLIMIT_AS allows. */
static size_t allowed_size(void)
{
    size_t bytes = IPROF_PROCESS_BYTES;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        bytes = limit.rlim_cur;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 64 < bytes)
        bytes = limit.rlim_cur / 64 > SMALLEST_ARENA ? limit.rlim_cur / 64 : SMALLEST_ARENA;
    return bytes - bytes % SMALLEST_PAGE;
}

/* After mlockall(MCL_FUTURE), a new mapping counts against RLIMIT_MEMLOCK in full, but the growth of an
 * unlocked one does not. */
static void *reserve(int fd, size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_NONE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (memory != MAP_FAILED || errno != EAGAIN)
        return memory;
    void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (page == MAP_FAILED)
        return page;
    munlock(page, 1);
    memory = mremap(page, 1, bytes, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED)
        munmap(page, 1);
    return memory;
}

/* Makes the next step after `from` accessible, and returns where it ends: `from` if that failed. */
static size_t open_up(char *memory, size_t from, size_t limit)
{
    size_t bytes = limit - from < OPENING_STEP ? limit - from : OPENING_STEP;
    return mprotect(memory + from, bytes, PROT_READ | PROT_WRITE) == 0 ? from + bytes : from;
}

bool arena_create(const char *path, uint64_t process)
{
    size_t bytes = allowed_size();
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    void *memory = ftruncate(fd, (off_t)bytes) == 0 ? reserve(fd, bytes) : MAP_FAILED;
    int error = memory == MAP_FAILED && errno != EINVAL ? errno : ENOSPC;
    close(fd);
    size_t first_step = memory == MAP_FAILED ? 0 : open_up(memory, 0, bytes);
    if (!first_step || !back_page(memory)) {
        if (memory != MAP_FAILED)
            munmap(memory, bytes);
        unlink(path);
        errno = error;
        return false;
    }
    madvise(memory, bytes, MADV_DONTDUMP);

    arena_header = memory;
    capacity = bytes;
    opened = first_step;
    backed = SMALLEST_PAGE;
    used = 0;
    arena_take(sizeof *arena_header);
    arena_header->process = process;
    arena_header->pid = getpid();
    __atomic_store_n(&arena_header->magic, IPROF_SHARED_MAGIC, __ATOMIC_RELEASE);
    return true;
}

void *arena_take(size_t bytes)
{
    guest_lock();
    size_t end = used + (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    while (end <= capacity && backed < end) {
        if (backed == opened)
            opened = open_up(arena_at(0), opened, capacity);
        if (!back_page(arena_at(backed)))
            break;
        backed += SMALLEST_PAGE;
    }
    void *memory = NULL;
    if (end <= backed) {
        memory = arena_at(used);
        used = end;
    } else {
        atomic_store(&arena_header->exhausted, 1);
    }
    guest_unlock();
    return memory;
}

void arena_push(_Atomic iprof_offset *list, void *item, iprof_offset *next)
{
    iprof_offset head = atomic_load(list);
    do
        *next = head;
    while (!atomic_compare_exchange_weak(list, &head, arena_offset(item)));
}
