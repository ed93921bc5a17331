/* The Python frames of the calling thread, for --stacks. They cannot change while the thread is in a traced
 * call, so they are read in place, without the GIL. All of this runs inside guest_enter(). */
#ifndef CORE_STACKS_PYTHON_H
#define CORE_STACKS_PYTHON_H

#include "core/link/modules.h"
#include "iprof/native_frame.h"

#define MAX_PYTHON_FRAMES 256

/* Looks for an interpreter in a module that a stack has shown for the first time. */
void python_notice_module(const struct module *module);

/* The calling thread's PyThreadState, or 0 if it has none that can be read. Takes its native stack,
 * without which it finds only an interpreter that can never be unloaded. */
uint64_t python_thread(const uint64_t *addresses, unsigned count);

/* Stores an address for each Python frame, innermost first, and returns how many. A `frame` event is defined
 * for each new one. */
unsigned python_backtrace(uint64_t thread, uint64_t *addresses);

/* Makes one stack of the native frames and the Python ones, and returns its length. `merged` needs room for
 * `native_count` + MAX_PYTHON_FRAMES. */
unsigned python_merge(uint64_t thread, struct iprof_native_frame *natives, unsigned native_count,
                      uint64_t *merged);

#endif
