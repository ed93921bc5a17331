/* Loads libunwind, and keeps it away from the program's files, locks and forks.
 *
 * libunwind tells whether an address can be read by writing from it into a pipe. That pipe would take the
 * program's next two descriptor numbers, and once the program had closed it, libunwind would read from, write
 * to and close whatever files took them. So it gets no pipe, and reads memory through us. */
#include "core/stacks/unwind_library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/guest/forks.h"
#include "core/link/linker.h"
#include "core/link/linker_locks.h"
#include "core/record/definitions.h"

#ifdef HAS_LIBUNWIND

#define LIBRARY "libunwind.so.8"
#define BUNDLED_LIBRARY "bundled/libiprfc-unwind.so.8" /* in the portable package */
#define SMALLEST_PAGE 4096
#define KERNEL_SIGSET_BYTES 8
#define LINKER_WAIT_MS 1000

#define QUOTED(name) #name
#define FIND(library, name) ((__typeof__(&name))linker_symbol(library, QUOTED(name)))

typedef int memory_accessor(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                            void *data);

struct unwind_library libunwind;
static memory_accessor *_Atomic own_accessor; /* libunwind's */
static unw_addr_space_t _Atomic local_space;
static __typeof__(&unw_flush_cache) _Atomic flush_cache;

static THREAD_LOCAL bool is_starting;
static THREAD_LOCAL uintptr_t unwinding_frame; /* of the function that is unwinding, or 0 */
static THREAD_LOCAL uintptr_t readable_page;   /* the last one checked during this unwinding */

/* Probes with sigprocmask(): the kernel reads the new mask before it rejects `how`, so nothing changes. */
static bool is_readable(uintptr_t address)
{
    uintptr_t page = address - address % SMALLEST_PAGE;
    /* libunwind's own variables, which are all that it asks for on a stack that it knows. */
    if (address > (uintptr_t)__builtin_frame_address(0) && address < unwinding_frame)
        return true;
    if (!page)
        return false;
    if (page != readable_page &&
        (syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_BYTES) == 0 || errno != EINVAL))
        return false;
    readable_page = page;
    return true;
}

__attribute__((no_sanitize("address", "thread"))) bool unwind_read(unw_word_t address, unw_word_t *value)
{
    if (!is_readable(address) || !is_readable(address + sizeof *value - 1))
        return false;
    typedef unw_word_t __attribute__((aligned(1), may_alias)) unaligned_word;
    *value = *(const unaligned_word *)address;
    return true;
}

/* A program that uses libunwind itself shares this accessor, so its own calls go to the original. */
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *data)
{
    /* libunwind writes only to its own copy of the registers, and checks nothing then. */
    if (!unwinding_frame || write)
        return own_accessor(space, address, value, write, data);
    return unwind_read(address, value) ? 0 : -UNW_EINVAL;
}

static bool start(void)
{
    /* In the global scope it would replace the program's own C++ unwinder. */
    void *library = linker_open_beside(BUNDLED_LIBRARY);
    if (!library)
        library = linker_open(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    unw_addr_space_t *space = FIND(library, unw_local_addr_space);
    __typeof__(&unw_get_accessors) get_accessors = FIND(library, unw_get_accessors);
    __typeof__(&unw_backtrace) found = FIND(library, unw_backtrace);
    libunwind.start_cursor = FIND(library, unw_init_local);
    libunwind.step_cursor = FIND(library, unw_step);
    libunwind.get_register = FIND(library, unw_get_reg);
    libunwind.find_saved = FIND(library, unw_get_save_loc);
    if (!space || !get_accessors || !found || !libunwind.start_cursor || !libunwind.step_cursor ||
        !libunwind.get_register)
        return false;

    is_starting = true;
    unw_accessors_t *accessors = get_accessors(*space);
    is_starting = false;
    guest_lock();
    if (!own_accessor) {
        own_accessor = accessors->access_mem;
        __atomic_store_n(&accessors->access_mem, access_memory, __ATOMIC_RELEASE);
    }
    guest_unlock();
    local_space = *space;
    flush_cache = FIND(library, unw_flush_cache);
    libunwind.has_thread_sanitizer = linker_symbol(RTLD_DEFAULT, "__tsan_init");
    libunwind.backtrace = found;
    return true;
}

static void warn_of_busy_linker(void)
{
    define_warning(IPROF_LOSS_NONE,
                   "some calls have no stack: they were made while the dynamic linker was busy");
}

NEVER_INLINE void try_to_start(void)
{
    static _Atomic bool has_failed;
    struct guest guest;
    if (has_failed)
        return;
    if (!linker_acquire(&guest, LINKER_WAIT_MS)) {
        warn_of_busy_linker();
        return;
    }
    has_failed = !libunwind.backtrace && !start();
    if (has_failed)
        define_warning(IPROF_LOSS_NONE, "no call stacks: " LIBRARY " is not installed");
    linker_release(guest);
}

/* libunwind has locks of its own, under which it calls dl_iterate_phdr(). */
bool unwind_begin(const void *frame)
{
    if (unlikely(!libunwind.backtrace))
        try_to_start();
    if (!libunwind.backtrace || unwinding_frame)
        return false;
    if (linker_list_is_held_here()) {
        warn_of_busy_linker();
        return false;
    }
    forks_delay();
    unwinding_frame = (uintptr_t)frame;
    readable_page = 0;
    return true;
}

void unwind_end(void)
{
    unwinding_frame = 0;
    forks_allow();
}

void unwind_flush_cache(void)
{
    /* Elsewhere this also frees tables of .debug_frame, which another thread may be reading. */
#ifdef __x86_64__
    if (flush_cache)
        flush_cache(local_space, 0, 0);
#endif
}

typedef int pipe2_function(int fds[2], int flags);

static pipe2_function *real_pipe2(void)
{
    static void *_Atomic next;
    return linker_next(&next, "pipe2");
}

/* pipe2() has to stay safe in a signal handler and after fork(), where the linker is not. */
__attribute__((constructor)) static void find_pipe2(void)
{
    real_pipe2();
}

/* Only libunwind's call fails. Every other goes straight to the next definition, with its result and errno.
 */
INTERPOSED int pipe2(int fds[2], int flags)
{
    if (likely(!is_starting))
        return real_pipe2()(fds, flags);
    errno = EMFILE;
    return -1;
}

#endif
