/* Reads /proc, and starts and ends the launcher's helper processes. */
#include "os/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "os/files.h"

char *proc_read(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return files_read(path);
}

char **proc_read_list(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name), *text = NULL;
    gsize bytes;
    if (!g_file_get_contents(path, &text, &bytes, NULL))
        return NULL;
    GPtrArray *strings = g_ptr_array_new();
    for (const char *next = text; next < text + bytes; next += strlen(next) + 1)
        g_ptr_array_add(strings, g_strdup(next));
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, false);
}

static bool read_status(pid_t pid, const char *name, struct proc_status *status)
{
    g_autofree char *text = proc_read(pid, name);
    char *open = text ? strchr(text, '(') : NULL, *close = text ? strrchr(text, ')') : NULL;
    if (!open || !close)
        return false;
    *close = '\0';
    g_strlcpy(status->name, open + 1, sizeof status->name);
    return sscanf(close + 1,
                  " %c %d %*d %*d %*d %*d %*u %" SCNu64 " %*u %" SCNu64 " %*u %" SCNu64 " %" SCNu64,
                  &status->state, &status->parent, &status->minor_faults, &status->major_faults,
                  &status->user_ticks, &status->system_ticks) == 6;
}

bool proc_status(pid_t pid, struct proc_status *status)
{
    return read_status(pid, "stat", status);
}

bool proc_thread_status(pid_t pid, pid_t tid, struct proc_status *status)
{
    g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
    return read_status(pid, name, status);
}

static GPtrArray *list_threads(pid_t pid)
{
    g_autofree char *dir = g_strdup_printf("/proc/%d/task", pid);
    return files_list(dir, "");
}

bool proc_is_running(pid_t pid)
{
    struct proc_status status;
    if (!proc_status(pid, &status))
        return false;
    if (status.state != 'Z' && status.state != 'X')
        return true;
    g_autoptr(GPtrArray) threads = list_threads(pid); /* the main thread may have ended before the others */
    return threads->len > 1;
}

GArray *proc_children(pid_t pid)
{
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GPtrArray) threads = list_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *path = g_build_filename(threads->pdata[i], "children", NULL);
        g_autofree char *text = files_read(path);
        pid_t child;
        for (char *rest = text; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            g_array_append_val(children, child);
    }
    return children;
}

/* The kernel shows the memory of the arguments as the command line. Options were copied out of it. */
static void replace_command_line(const char *name)
{
    g_autofree char *line = NULL;
    gsize bytes = 0;
    if (!g_file_get_contents("/proc/self/cmdline", &line, &bytes, NULL) ||
        strcmp(line, program_invocation_name) != 0)
        return;
    memset(program_invocation_name, 0, bytes);
    g_strlcpy(program_invocation_name, name, bytes);
}

pid_t proc_fork(const char *name, bool bound)
{
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    if (bound && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, name);
    replace_command_line(name);
    return 0;
}

bool proc_wait(pid_t child, uint64_t timeout_ns)
{
    uint64_t deadline_ns = iprof_now_ns() + timeout_ns;
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
        if (iprof_now_ns() > deadline_ns)
            kill(child, SIGKILL);
        g_usleep(500);
    }
    return ended == child && status == 0;
}

void proc_close_inherited(void)
{
    g_autoptr(GPtrArray) open = files_list("/proc/self/fd", "");
    for (guint i = 0; i < open->len; i++) {
        int descriptor = (int)strtol(strrchr(open->pdata[i], '/') + 1, NULL, 10);
        if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
            close(descriptor);
    }
}

void proc_silence(int descriptor)
{
    int null = open("/dev/null", O_RDWR);
    if (null >= 0 && null != descriptor) {
        dup2(null, descriptor);
        close(null);
    }
}
