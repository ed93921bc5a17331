/* Reads the Python frames of a thread in another process, with process_vm_readv. Nothing is stopped, so a
 * thread that is running may give a stack that is cut short or cannot be read. */
#ifndef SAMPLE_PYTHON_STACKS_H
#define SAMPLE_PYTHON_STACKS_H

#include "sample/cpu_log.h"
#include "sample/unwind.h"

#define MAX_SAMPLED_FRAMES (UNWIND_MAX_FRAMES + 256)

/* One process's interpreter, and one thread's state in it. */
struct remote_python;
struct python_thread;

/* Looks among the files of the map that are loaded or named like Python. NULL if there is no interpreter, or
 * it is not ready yet. With `explain`, one that cannot be read gets a warning in the log. */
struct remote_python *remote_python_find(const GArray *map, pid_t pid, struct cpu_log *log, bool explain);
void remote_python_free(struct remote_python *python);

/* NULL if the thread has not run any Python. Free it with g_free(). */
struct python_thread *python_thread_find(struct remote_python *python, pid_t tid);

enum python_outcome {
    PYTHON_READ,
    PYTHON_UNREADABLE, /* this time */
    PYTHON_THREAD_GONE,
};

/* Reads the thread's frames and keeps them in `thread`. */
enum python_outcome python_thread_read(struct remote_python *python, struct python_thread *thread,
                                       struct cpu_log *log);

/* Makes the addresses of one stack from the native frames and those last read, and returns how many, at most
 * MAX_SAMPLED_FRAMES. `thread` may be NULL, and then `python` too. */
unsigned python_thread_merge(const struct remote_python *python, const struct python_thread *thread,
                             const struct unwound_frame *frames, unsigned count, struct cpu_log *log,
                             uint64_t *addresses);

#endif
