/* Processes, as /proc shows them, and our own helper processes. */
#ifndef OS_PROC_H
#define OS_PROC_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define NS_PER_MS ((uint64_t)1000000)
#define NS_PER_S ((uint64_t)1000000000)

struct proc_status {
    char name[64];
    char state; /* R, S, T, Z, ... */
    pid_t parent;
    uint64_t minor_faults, major_faults;
    uint64_t user_ticks, system_ticks;
};

/* False if the process is gone. */
bool proc_status(pid_t pid, struct proc_status *status);
bool proc_thread_status(pid_t pid, pid_t tid, struct proc_status *status);

/* Whether it exists and has not ended. */
bool proc_is_running(pid_t pid);

/* The contents of /proc/PID/NAME, or NULL. */
char *proc_read(pid_t pid, const char *name);

/* The strings of /proc/PID/NAME, each of which ends with a NUL there, or NULL. */
char **proc_read_list(pid_t pid, const char *name);

/* The pids (pid_t) of its children. */
GArray *proc_children(pid_t pid);

/* Forks a helper with a name of its own, so that `pkill iprof-c` means the launcher alone. A `bound` one is
 * killed when its parent dies. Returns as fork() does. */
pid_t proc_fork(const char *name, bool bound);

/* Waits for a child, and kills it at the deadline. True if it exited with 0. */
bool proc_wait(pid_t child, uint64_t timeout_ns);

/* Closes the descriptors above 2 that came from whoever started iprof-c. Ours are all close-on-exec. */
void proc_close_inherited(void);

/* Points a descriptor at /dev/null. */
void proc_silence(int descriptor);

#endif
