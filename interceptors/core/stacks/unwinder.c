/* Walks the calling thread's native stack, in the three ways that unwinder.h offers. */
#include "core/stacks/unwinder.h"

#include <ucontext.h>

#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/stacks/unwind_library.h"

#ifdef HAS_LIBUNWIND

NEVER_INLINE int backtrace_by_steps(void **addresses, int capacity)
{
    ucontext_t context;
    unw_cursor_t cursor;
    unw_word_t address;
    int count = 0;
    if (getcontext(&context) == 0 && libunwind.start_cursor(&cursor, (unw_context_t *)&context) == 0)
        while (count < capacity && libunwind.step_cursor(&cursor) > 0 &&
               libunwind.get_register(&cursor, UNW_REG_IP, &address) == 0)
            addresses[count++] = (void *)address;
    return count;
}

int unwinder_backtrace(void **addresses, int capacity, bool may_use_cache)
{
    if (!unwind_begin(__builtin_frame_address(0)))
        return 0;
    /* unw_backtrace() frees its cache in the last round of a thread's destructors, by which time
     * ThreadSanitizer has let go of the thread and crashes. */
    int count = may_use_cache && !libunwind.has_thread_sanitizer ? libunwind.backtrace(addresses, capacity)
                                                                 : backtrace_by_steps(addresses, capacity);
    unwind_end();
    return count;
}

void unwinder_forget(void)
{
    unwind_flush_cache();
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
    if (!unwind_read(frame.address - 2, &code) || !iprof_is_python_trampoline(code) ||
        module_at((void *)frame.address, &module) || !unwind_read(frame.stack_pointer, &saved[0]) ||
        !unwind_read(frame.stack_pointer + 8, &saved[1]))
        return false;
    /* unw_set_reg() would write to the program's stack, so start afresh from a changed context. */
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        if (libunwind.get_register(cursor, kept[i][0], &values[i]) != 0)
            return false;
    greg_t *registers = context->uc_mcontext.gregs;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        registers[kept[i][1]] = (greg_t)values[i];
    if (iprof_trampoline_saves_rbp(code))
        registers[REG_RBP] = (greg_t)saved[0];
    registers[REG_RIP] = (greg_t)saved[1];
    registers[REG_RSP] = (greg_t)frame.stack_pointer + 16;
    return libunwind.start_cursor(cursor, context) == 0;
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
    if (getcontext(&context) != 0 || !unwind_begin(__builtin_frame_address(0)))
        return 0;
    unsigned count = 0;
    bool more = libunwind.start_cursor(&cursor, (unw_context_t *)&context) == 0;
    for (unsigned step = 0; more && count < capacity && step < 2 * capacity; step++) {
        unw_word_t address, stack_pointer;
        if (libunwind.get_register(&cursor, UNW_REG_IP, &address) ||
            libunwind.get_register(&cursor, UNW_REG_SP, &stack_pointer) || !address)
            break;
        struct iprof_native_frame frame = {address, stack_pointer};
        if (leave_trampoline(&cursor, &context, frame)) {
            *trampoline = *trampoline ? *trampoline : address;
            continue;
        }
        frames[count++] = frame;
        more = libunwind.step_cursor(&cursor) > 0;
    }
    unwind_end();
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
        if (libunwind.get_register(frame, preserved[i], &value) != 0)
            return false;
        if (value < start || value > end)
            continue;
        if (libunwind.find_saved(frame, preserved[i], &saved) != 0 || saved.type != UNW_SLT_MEMORY ||
            saved.u.addr < lowest || saved.u.addr >= start)
            return false;
        /* GCC may instead keep the frame's end in memory, and then copies the return address above RBP. */
        if (preserved[i] == UNW_X86_64_RBP && value + 16 < end &&
            (!unwind_read(value + 8, &above) || !unwind_read(end - 8, &return_address) ||
             above == return_address))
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
        if (libunwind.get_register(cursor, UNW_REG_IP, &address) ||
            libunwind.get_register(cursor, UNW_REG_SP, &start) || !unwind_read(address - 2, &code) ||
            iprof_is_python_trampoline(code))
            return 0;
        int stepped = libunwind.step_cursor(cursor);
        if (stepped < 0 || libunwind.get_register(cursor, UNW_REG_IP, &return_address))
            return 0;
        if (stepped == 0 || !return_address)
            break;
        /* A signal's frame, or a change of stack, fails this. */
        if (libunwind.get_register(cursor, UNW_REG_SP, &end) || end <= start ||
            !unwind_read(end - 8, &pushed) || pushed != return_address)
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
    if (getcontext(&context) != 0 || !unwind_begin(__builtin_frame_address(0)))
        return 0;
    unsigned count = libunwind.find_saved && libunwind.start_cursor(&cursor, (unw_context_t *)&context) == 0
                         ? find_deciding_words(&cursor, (uintptr_t)anchor, capacity, words)
                         : 0;
    unwind_end();
    return count;
}

#endif

#else

void unwinder_forget(void)
{
}

int unwinder_backtrace(void **addresses, int capacity, bool may_use_cache)
{
    (void)addresses, (void)capacity, (void)may_use_cache;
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

#if !defined(HAS_LIBUNWIND) || !defined(__x86_64__)
unsigned unwinder_deciding_words(const void *anchor, unsigned capacity, struct stack_word *words)
{
    (void)anchor, (void)capacity, (void)words;
    return 0;
}
#endif
