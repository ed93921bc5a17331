/* Starts the user's program, passes signals on to it, and waits for its end. */
#include "record/child.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "iprof/shared.h"
#include "os/proc.h"
#include "record/signals.h"
#include "record/untraced.h"

#define MAX_NAMED_SURVIVORS 8

static _Noreturn void become_program(int gate, const char *path, char *const *command,
                                     char *const *environment)
{
    char open;
    if (recv(gate, &open, sizeof open, 0) == sizeof open) {
        signals_restore();
        execvpe(path, command, environment); /* which gives a script without #! to the shell */
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_NOT_EXECUTABLE);
}

bool child_prepare(struct child *child, const char *path, char *const *command, char *const *environment,
                   GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot start \"%s\": %s.", path, g_strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_autoptr(GArray) strangers = proc_children(getpid());
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_program(ends[1], path, command, environment);
    }
    int cause = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail(error, "cannot start \"%s\": %s.", path, g_strerror(cause));
    }
    *child =
        (struct child){pid, ends[0], signal_witness_start(pid), g_steal_pointer(&strangers),
                       untraced_watch_new(g_environ_getenv((char **)environment, IPROF_SHARED_VARIABLE))};
    return true;
}

void child_cancel(struct child *child)
{
    signal_witness_end(&child->witness);
    close(child->gate);
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    g_array_unref(child->strangers);
    untraced_watch_free(child->watch);
}

int child_release(struct child *child)
{
    int cause = 0;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    if (recv(child->gate, &cause, sizeof cause, 0) == sizeof cause)
        child_cancel(child);
    else
        close(child->gate);
    return cause;
}

static void pass_on(const struct child *child, const siginfo_t *info)
{
    int number = info->si_signo;
    /* From the witness, or the result of a write of ours. */
    if (info->si_code == SI_USER && (info->si_pid == child->witness.pid || info->si_pid == getpid()))
        return;
    if (signal_witness_saw(&child->witness, number)) {
        /* Repeats may have merged into one for the witness, and not for us. */
        while (number < SIGRTMIN && signals_take_one(number, 0))
            signal_witness_saw(&child->witness, number);
        /* Untraced, the program would lead the group, and could not have left it. */
        if (getpgid(child->pid) == getpgrp())
            return;
    }
    if (info->si_code == SI_QUEUE)
        sigqueue(child->pid, number, info->si_value);
    else
        kill(child->pid, number);
}

/* The shell takes the terminal back only when its own child stops. */
static void stop_too(const struct child *child, int signal_number)
{
    sigset_t pending, resumption;
    sigpending(&pending);
    if (!sigismember(&pending, SIGCONT)) /* else we were stopped together, and it is over */
        signal_witness_stop_with_program(&child->witness, signal_number);
    sigemptyset(&resumption);
    sigaddset(&resumption, SIGCONT);
    siginfo_t info;
    if (signals_take(&resumption, &info, 0))
        pass_on(child, &info);
}

/* Reaps orphans too. True once the program has ended. */
static bool reap(struct child *child, struct ending *ending)
{
    bool ended = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid == child->witness.pid && !WIFSTOPPED(status))
            child->witness.pid = -1;
        if (pid != child->pid)
            continue;
        if (WIFSTOPPED(status)) {
            stop_too(child, WSTOPSIG(status));
            continue;
        }
        ending->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->pid = -1;
        ended = true;
    }
    return ended;
}

static GArray *list_survivors(const struct child *child)
{
    GArray *survivors = proc_children(getpid());
    for (guint i = survivors->len; i-- > 0;) {
        pid_t pid = g_array_index(survivors, pid_t, i);
        bool stranger = false;
        for (guint j = 0; j < child->strangers->len; j++)
            stranger |= pid == g_array_index(child->strangers, pid_t, j);
        if (stranger)
            g_array_remove_index(survivors, i);
    }
    return survivors;
}

static GArray *list_own_children(const void *child)
{
    return list_survivors(child);
}

/* Returns how long to wait for a signal before calling it again. */
static uint64_t look_for_untraced(struct child *child)
{
    return untraced_watch_poll(child->watch, list_own_children, child);
}

static void name_survivors(const GArray *survivors, struct ending *ending)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(survivors->len, MAX_NAMED_SURVIVORS); i++) {
        pid_t pid = g_array_index(survivors, pid_t, i);
        struct proc_status status;
        if (proc_status(pid, &status))
            g_string_append_printf(names, "%s%s (pid %d)", names->len ? ", " : "", status.name, pid);
    }
    if (survivors->len > MAX_NAMED_SURVIVORS)
        g_string_append_printf(names, " and %u more", survivors->len - MAX_NAMED_SURVIVORS);
    g_strlcpy(ending->survivors, names->str, sizeof ending->survivors);
}

static void wait_for_descendants(struct child *child, uint64_t grace_ns, struct ending *ending)
{
    sigset_t all;
    sigfillset(&all);
    uint64_t deadline_ns = iprof_now_ns() + grace_ns;
    for (;;) {
        reap(child, ending);
        g_autoptr(GArray) survivors = list_survivors(child);
        uint64_t now_ns = iprof_now_ns();
        if (survivors->len == 0)
            return;
        if (now_ns >= deadline_ns) {
            name_survivors(survivors, ending);
            return;
        }
        uint64_t pause_ns = look_for_untraced(child);
        if (signals_is_termination(signals_take(&all, NULL, MIN(deadline_ns - now_ns, pause_ns)))) {
            ending->interrupted = true;
            /* It is likely that they got the signal too. */
            deadline_ns = MIN(deadline_ns, iprof_now_ns() + 100 * NS_PER_MS);
        }
    }
}

struct ending child_wait(struct child *child, uint64_t grace_ns)
{
    struct ending ending = {0};
    sigset_t all;
    sigfillset(&all);
    while (!reap(child, &ending)) {
        siginfo_t info;
        int number = signals_take(&all, &info, look_for_untraced(child));
        ending.interrupted |= signals_is_termination(number);
        if (number && number != SIGCHLD)
            pass_on(child, &info);
        else if (number && child->on_wake)
            child->on_wake(child->data);
    }
    debug("the program has ended");
    signal_witness_end(&child->witness);
    wait_for_descendants(child, grace_ns, &ending);
    ending.end_ns = iprof_now_ns();
    g_array_unref(child->strangers);
    untraced_watch_free(child->watch);
    return ending;
}
