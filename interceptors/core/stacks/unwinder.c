/* Unwinds the calling thread's native stack with libunwind.
 *
 * libunwind tells whether an address can be read by writing from it into a pipe. That pipe would take the
 * program's next two descriptor numbers, and once the program had closed it, libunwind would read from, write
 * to and close whatever files took them. So it gets no pipe, and reads memory through us. */
#include "core/stacks/unwinder.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "core/guest/forks.h"
#include "core/link/linker.h"
#include "core/link/linker_locks.h"
#include "core/record/definitions.h"

#if __has_include(<libunwind.h>)
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

/* LLVM has a header of the same name, for another library. */
#ifdef UNW_VERSION_MAJOR

#define LIBRARY "libunwind.so.8"
#define BUNDLED_LIBRARY "bundled/libiprfc-unwind.so.8" /* in the portable package */
#define SMALLEST_PAGE 4096
#define KERNEL_SIGSET_BYTES 8
#define LINKER_WAIT_MS 1000

#define QUOTED(name) #name
#define FIND(library, name) ((__typeof__(&name))linker_symbol(library, QUOTED(name)))

typedef int memory_accessor(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                            void *data);

static __typeof__(&unw_backtrace) _Atomic take_backtrace;
static __typeof__(&unw_init_local) _Atomic start_cursor;
static __typeof__(&unw_step) _Atomic step_cursor;
static __typeof__(&unw_get_reg) _Atomic get_register;
static __typeof__(&unw_get_save_loc) _Atomic find_saved;
static memory_accessor *_Atomic own_accessor; /* libunwind's */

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

/* A program that uses libunwind itself shares this accessor, so its own calls go to the original. */
__attribute__((no_sanitize("address", "thread"))) static int
access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *data)
{
    /* It writes only to its own copy of the registers, and checks nothing then. */
    if (!unwinding_frame || write)
        return own_accessor(space, address, value, write, data);
    if (!is_readable(address) || !is_readable(address + sizeof *value - 1))
        return -UNW_EINVAL;
    typedef unw_word_t __attribute__((aligned(1), may_alias)) unaligned_word;
    *value = *(const unaligned_word *)address;
    return 0;
}

/* unw_backtrace() frees its cache in the last round of a thread's destructors, by which time ThreadSanitizer
 * has let go of the thread and crashes. This is slower, and has no such cache. */
static int backtrace_by_steps(void **addresses, int capacity)
{
    ucontext_t context;
    unw_cursor_t cursor;
    unw_word_t address;
    int count = 0;
    if (getcontext(&context) == 0 && start_cursor(&cursor, (unw_context_t *)&context) == 0)
        while (count < capacity && step_cursor(&cursor) > 0 &&
               get_register(&cursor, UNW_REG_IP, &address) == 0)
            addresses[count++] = (void *)address;
    return count;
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
    start_cursor = FIND(library, unw_init_local);
    step_cursor = FIND(library, unw_step);
    get_register = FIND(library, unw_get_reg);
    find_saved = FIND(library, unw_get_save_loc);
    if (!space || !get_accessors || !found || !start_cursor || !step_cursor || !get_register)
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
    take_backtrace = linker_symbol(RTLD_DEFAULT, "__tsan_init") ? backtrace_by_steps : found;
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
    has_failed = !take_backtrace && !start();
    if (has_failed)
        define_warning(IPROF_LOSS_NONE, "no call stacks: " LIBRARY " is not installed");
    linker_release(guest);
}

/* libunwind has locks of its own, under which it calls dl_iterate_phdr(). */
static bool begin_unwinding(const void *frame)
{
    if (!take_backtrace || unwinding_frame)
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

static void end_unwinding(void)
{
    unwinding_frame = 0;
    forks_allow();
}

int unwinder_backtrace(void **addresses, int capacity)
{
    if (unlikely(!take_backtrace))
        try_to_start();
    if (!begin_unwinding(__builtin_frame_address(0)))
        return 0;
    int count = take_backtrace(addresses, capacity);
    end_unwinding();
    return count;
}

/* If the cursor is in one of Python's trampolines, which have no unwind tables, moves it to the caller. */
static bool leave_trampoline(unw_cursor_t *cursor, ucontext_t *context, struct iprof_native_frame frame)
{
#ifdef __x86_64__
    static const int kept[][2] = {{UNW_X86_64_RBX, REG_RBX}, {UNW_X86_64_RBP, REG_RBP},
                                  {UNW_X86_64_R12, REG_R12}, {UNW_X86_64_R13, REG_R13},
                                  {UNW_X86_64_R14, REG_R14}, {UNW_X86_64_R15, REG_R15}};
    struct module module;
    unw_word_t code, saved[2], values[sizeof kept / sizeof *kept];
    if (access_memory(NULL, frame.address - 2, &code, 0, NULL) || !iprof_is_python_trampoline(code) ||
        module_at((void *)frame.address, &module) ||
        access_memory(NULL, frame.stack_pointer, &saved[0], 0, NULL) ||
        access_memory(NULL, frame.stack_pointer + 8, &saved[1], 0, NULL))
        return false;
    /* unw_set_reg() would write to the program's stack, so start afresh from a changed context. */
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        if (get_register(cursor, kept[i][0], &values[i]) != 0)
            return false;
    greg_t *registers = context->uc_mcontext.gregs;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        registers[kept[i][1]] = (greg_t)values[i];
    if (iprof_trampoline_saves_rbp(code))
        registers[REG_RBP] = (greg_t)saved[0];
    registers[REG_RIP] = (greg_t)saved[1];
    registers[REG_RSP] = (greg_t)frame.stack_pointer + 16;
    return start_cursor(cursor, context) == 0;
#else
    /* On Arm they keep a frame pointer, which libunwind follows. */
    (void)cursor, (void)context, (void)frame;
    return false;
#endif
}

unsigned unwinder_step_through(struct iprof_native_frame *frames, unsigned capacity, uint64_t *trampoline)
{
    ucontext_t context;
    unw_cursor_t cursor;
    *trampoline = 0;
    if (getcontext(&context) != 0 || !begin_unwinding(__builtin_frame_address(0)))
        return 0;
    unsigned count = 0;
    bool more = start_cursor(&cursor, (unw_context_t *)&context) == 0;
    for (unsigned step = 0; more && count < capacity && step < 2 * capacity; step++) {
        unw_word_t address, stack_pointer;
        if (get_register(&cursor, UNW_REG_IP, &address) ||
            get_register(&cursor, UNW_REG_SP, &stack_pointer) || !address)
            break;
        struct iprof_native_frame frame = {address, stack_pointer};
        if (leave_trampoline(&cursor, &context, frame)) {
            *trampoline = *trampoline ? *trampoline : address;
            continue;
        }
        frames[count++] = frame;
        more = step_cursor(&cursor) > 0;
    }
    end_unwinding();
    return count;
}

#ifdef __x86_64__

/* A frame that allocates on the stack or aligns it ends at a fixed distance from some preserved register. So
 * each of those that points into the frame decides where the return address is. `lowest` is the lowest
 * address at which it may have been saved. False if it was saved elsewhere. */
static bool add_frame_pointers(unw_cursor_t *frame, uintptr_t start, uintptr_t end, uintptr_t lowest,
                               struct stack_word **next)
{
    static const int preserved[STACK_WORDS_PER_FRAME - 1] = {UNW_X86_64_RBP, UNW_X86_64_RBX, UNW_X86_64_R12,
                                                             UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15};
    for (size_t i = 0; i < sizeof preserved / sizeof *preserved; i++) {
        unw_word_t value, above, return_address;
        unw_save_loc_t saved;
        if (get_register(frame, preserved[i], &value) != 0)
            return false;
        if (value < start || value > end)
            continue;
        if (find_saved(frame, preserved[i], &saved) != 0 || saved.type != UNW_SLT_MEMORY ||
            saved.u.addr < lowest || saved.u.addr >= start)
            return false;
        /* GCC may instead keep the frame's end in memory, and then copies the return address above RBP. */
        if (preserved[i] == UNW_X86_64_RBP && value + 16 < end &&
            (access_memory(NULL, value + 8, &above, 0, NULL) ||
             access_memory(NULL, end - 8, &return_address, 0, NULL) || above == return_address))
            return false;
        *(*next)++ = (struct stack_word){(const uint64_t *)saved.u.addr, value};
    }
    return true;
}

static unsigned find_deciding_words(unw_cursor_t *cursor, uintptr_t anchor, unsigned capacity,
                                    struct stack_word *words)
{
    struct stack_word *next = words;
    uintptr_t lowest = 0;
    for (unsigned count = 0; count < capacity; count += lowest != 0) {
        unw_cursor_t frame = *cursor;
        unw_word_t address, start, end, return_address, pushed, code;
        if (get_register(cursor, UNW_REG_IP, &address) || get_register(cursor, UNW_REG_SP, &start) ||
            access_memory(NULL, address - 2, &code, 0, NULL) || iprof_is_python_trampoline(code))
            return 0;
        int stepped = step_cursor(cursor);
        if (stepped < 0 || get_register(cursor, UNW_REG_IP, &return_address))
            return 0;
        if (stepped == 0 || !return_address)
            break;
        /* A signal's frame, or a change of stack, fails this. */
        if (get_register(cursor, UNW_REG_SP, &end) || end <= start ||
            access_memory(NULL, end - 8, &pushed, 0, NULL) || pushed != return_address)
            return 0;
        if (lowest && !add_frame_pointers(&frame, start, end, lowest, &next))
            return 0;
        if (end == anchor)
            lowest = start;
        if (lowest)
            *next++ = (struct stack_word){(const uint64_t *)(end - 8), return_address};
        else if (end > anchor)
            return 0;
    }
    return (unsigned)(next - words);
}

unsigned unwinder_deciding_words(const void *anchor, unsigned capacity, struct stack_word *words)
{
    ucontext_t context;
    unw_cursor_t cursor;
    if (!find_saved || getcontext(&context) != 0 || !begin_unwinding(__builtin_frame_address(0)))
        return 0;
    unsigned count = start_cursor(&cursor, (unw_context_t *)&context) == 0
                         ? find_deciding_words(&cursor, (uintptr_t)anchor, capacity, words)
                         : 0;
    end_unwinding();
    return count;
}

#endif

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

#else

int unwinder_backtrace(void **addresses, int capacity)
{
    (void)addresses;
    (void)capacity;
    static _Atomic bool warned;
    if (!atomic_exchange(&warned, true))
        define_warning(IPROF_LOSS_NONE, "no call stacks: iprof-c was built without libunwind's header");
    return 0;
}

unsigned unwinder_step_through(struct iprof_native_frame *frames, unsigned capacity, uint64_t *trampoline)
{
    (void)frames, (void)capacity;
    *trampoline = 0;
    return 0;
}

#endif

#if !defined(UNW_VERSION_MAJOR) || !defined(__x86_64__)
unsigned unwinder_deciding_words(const void *anchor, unsigned capacity, struct stack_word *words)
{
    (void)anchor, (void)capacity, (void)words;
    return 0;
}
#endif
