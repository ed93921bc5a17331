/* Reads the thread's own stack directly, and everything else through the kernel. */
#include "core/guest/safe_read.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096
/* The main thread's stack may have no limit, but nothing else is mapped this close to its top. */
#define MAX_STACK_BYTES (64u << 20)

static THREAD_LOCAL uintptr_t stack_bottom, stack_top;
static _Atomic bool kernel_refuses;

NEVER_INLINE void find_stack(void)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t bytes;
    stack_bottom = stack_top = 1; /* empty, and not asked for again */
    struct guest guest = guest_enter();
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        if (pthread_attr_getstack(&attributes, &bottom, &bytes) == 0) {
            stack_top = (uintptr_t)bottom + bytes;
            stack_bottom = stack_top - (bytes < MAX_STACK_BYTES ? bytes : MAX_STACK_BYTES);
        }
        pthread_attr_destroy(&attributes);
    }
    guest_leave(guest);
}

/* How many bytes from `address` on are in the frames of our callers. None while the thread runs on a stack
 * that is not its own, such as a coroutine's. */
static inline size_t live_stack_bytes(const void *address)
{
    if (unlikely(!stack_top))
        find_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), at = (uintptr_t)address;
    return here >= stack_bottom && at >= here && at < stack_top ? stack_top - at : 0;
}

/* Not memcpy(), which a sanitizer in the program would check: a length that the runtime rejects may reach
 * past the program's array. */
__attribute__((no_sanitize("address", "thread"))) static void copy_unchecked(char *copy, const char *source,
                                                                             size_t bytes)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    size_t done = 0;
    for (; done + sizeof(word) <= bytes; done += sizeof(word))
        *(word *)(copy + done) = *(const volatile word *)(source + done);
    for (; done < bytes; done++)
        copy[done] = ((const volatile char *)source)[done];
}

/* Probes with sigprocmask(): the kernel reads the new mask before it rejects the operation, so nothing
 * changes. */
static bool is_readable(uintptr_t address)
{
    return address >= SMALLEST_PAGE &&
           syscall(SYS_rt_sigprocmask, -1, address & ~(uintptr_t)15, NULL, _NSIG / 8) < 0 && errno == EINVAL;
}

static bool read_through_kernel(void *copy, const void *source, size_t bytes)
{
    /* This call leaves device registers alone, and is safe against a concurrent munmap(). */
    if (!atomic_load_explicit(&kernel_refuses, memory_order_relaxed)) {
        struct iovec local = {copy, bytes}, remote = {(void *)source, bytes};
        /* By thread id, since the call fails on the pid once the main thread has ended. */
        long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1ul, &remote, 1ul, 0ul);
        if (copied >= 0 || errno == EFAULT)
            return copied == (long)bytes;
        kernel_refuses = true;
    }
    uintptr_t first = (uintptr_t)source, end = first + bytes;
    for (uintptr_t at = first; at < end; at = (at | (SMALLEST_PAGE - 1)) + 1)
        if (!is_readable(at))
            return false;
    if (end < first)
        return false;
    copy_unchecked(copy, source, bytes);
    return true;
}

bool safe_read_is_direct(const void *source, size_t bytes)
{
    return bytes <= live_stack_bytes(source);
}

bool safe_read(void *copy, const void *source, size_t bytes)
{
    if (bytes > live_stack_bytes(source))
        return source && read_through_kernel(copy, source, bytes);
    copy_unchecked(copy, source, bytes);
    return true;
}

size_t safe_read_text(char *copy, const char *source, size_t capacity)
{
    size_t done = 0;
    while (done < capacity) {
        size_t in_page = SMALLEST_PAGE - ((uintptr_t)source + done) % SMALLEST_PAGE;
        size_t bytes = capacity - done < in_page ? capacity - done : in_page;
        if (!safe_read(copy + done, source + done, bytes))
            break;
        const char *end = memchr(copy + done, 0, bytes);
        if (end)
            return end + 1 - copy;
        done += bytes;
    }
    return done;
}
