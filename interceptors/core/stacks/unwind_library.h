/* libunwind, loaded so that the program cannot notice it. The rules of unwinder.h apply. */
#ifndef CORE_STACKS_UNWIND_LIBRARY_H
#define CORE_STACKS_UNWIND_LIBRARY_H

#include <stdbool.h>

#if __has_include(<libunwind.h>)
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

/* LLVM has a header of the same name, for another library. */
#ifdef UNW_VERSION_MAJOR
#define HAS_LIBUNWIND

/* Call these only between unwind_begin() and unwind_end(). */
extern struct unwind_library {
    __typeof__(&unw_backtrace) _Atomic backtrace;
    __typeof__(&unw_init_local) _Atomic start_cursor;
    __typeof__(&unw_step) _Atomic step_cursor;
    __typeof__(&unw_get_reg) _Atomic get_register;
    __typeof__(&unw_get_save_loc) _Atomic find_saved; /* may be NULL */
    _Atomic bool has_thread_sanitizer;
} libunwind __attribute__((visibility("hidden")));

/* Loads the library if need be. `frame` is the caller's __builtin_frame_address(0). False if this thread
 * cannot unwind now, and then unwind_end() must not follow. */
bool unwind_begin(const void *frame);
void unwind_end(void);

/* Empties the cache of step_cursor(), at any time. That of backtrace() cannot be emptied. */
void unwind_flush_cache(void);

/* Reads a word at any address while unwinding. False if it cannot be read. */
bool unwind_read(unw_word_t address, unw_word_t *value);

#endif
#endif
