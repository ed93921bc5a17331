/* Starts, commands and ends the private LTTng daemons of one run. */
#include "lttng/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "iprof/cpu_slots.h"
#include "lttng/daemon_shim.h"
#include "lttng/fake_uid.h"
#include "lttng/locate.h"
#include "os/files.h"
#include "os/install_paths.h"
#include "os/proc.h"
#include "os/resource_limits.h"

#define START_TIMEOUT_S 30
#define COMMAND_TIMEOUT_S 10
#define HOME_BYTES (64 << 10)

/* Takes the place of liblttng-ctl's variable, which keeps it from printing on the program's standard error.
 * Its constructor would, under a small `ulimit -s`. */
int lttng_opt_quiet = true;

/* The daemon that commands go to, or 0. */
static volatile sig_atomic_t commanded;
static volatile sig_atomic_t given_up; /* the last that was killed for not answering */
static sigset_t mask_before_commands;

bool fake_uid_is_shown(void)
{
    return commanded != 0;
}

static void give_up_on_daemon(int signal_number)
{
    (void)signal_number;
    given_up = commanded;
    if (commanded)
        kill(-commanded, SIGKILL);
}

void daemon_begin_commands(const struct daemon *daemon)
{
    setenv("LTTNG_HOME", daemon->home->path, true);
    unsetenv("LTTNG_RUNDIR"); /* from 2.14, it would lead to the user's own daemon */
    /* Members of the tracing group would be sent to the system-wide daemon. No group can have this name. */
    lttng_set_tracing_group("iprof-c:none");
    lttng_opt_quiet = !message_debugging;
    commanded = daemon->pid;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up_on_daemon, .sa_flags = SA_RESTART}, NULL);
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm_only, &mask_before_commands);
    alarm(COMMAND_TIMEOUT_S);
}

void daemon_end_commands(void)
{
    alarm(0);
    sigprocmask(SIG_SETMASK, &mask_before_commands, NULL);
    commanded = 0;
}

/* The portable package's LTTng-UST reads IPRFC_HOME for LTTNG_HOME, and so on. A program that has an LTTng of
 * its own therefore keeps its settings and its daemon. A NULL value removes the variable. */
static char **set_client_variable(char **environment, const char *suffix, const char *value, bool overwrite)
{
    g_autofree char *name = g_strconcat(install_paths_get()->bundled_dir ? "IPRFC_" : "LTTNG_", suffix, NULL);
    return value ? g_environ_setenv(environment, name, value, overwrite)
                 : g_environ_unsetenv(environment, name);
}

char **daemon_client_environment(char **environment, const char *home)
{
    environment = set_client_variable(environment, "HOME", home, true);
    environment =
        set_client_variable(environment, "UST_APP_PATH", NULL, true); /* from 2.14, overrides HOME */
    environment = set_client_variable(environment, "UST_ALLOW_BLOCKING", "1", true);
    environment = set_client_variable(environment, "UST_WITHOUT_BADDR_STATEDUMP", "1", false);
    /* In milliseconds. After the default of 3 s, a process on a busy node would go on unrecorded. */
    return set_client_variable(environment, "UST_REGISTER_TIMEOUT", "15000", true);
}

unsigned daemon_cpus(void)
{
    g_autofree char *possible = files_read(DAEMON_POSSIBLE_CPUS);
    /* As liblttng-ust counts without /sys. Given buffers for more CPUs than that, it aborts the program. */
    if (!possible || !*possible)
        return (unsigned)CLAMP(sysconf(_SC_NPROCESSORS_CONF), 1, IPROF_CPU_SLOTS);
    const char *last = possible + strlen(possible);
    while (last > possible && g_ascii_isdigit(last[-1]))
        last--;
    return (unsigned)MIN(strtoul(last, NULL, 10) + 1, IPROF_CPU_SLOTS);
}

static char **daemon_environment(const char *program, const char *home, const char *shim_dir)
{
    g_autofree char *shim = g_build_filename(shim_dir, INSTALLED_SHIM_LIBRARY, NULL);
    char **environment = g_environ_setenv(NULL, "LD_PRELOAD", shim, true);
    environment = g_environ_setenv(environment, "LTTNG_HOME", home, true);
    /* Each thread's own arena would take 64 MiB of what `ulimit -v` allows. */
    environment = g_environ_setenv(environment, "MALLOC_ARENA_MAX", "1", true);
    g_autofree char *cpus_file = g_build_filename(home, "cpus", NULL);
    g_autofree char *cpus = g_strdup_printf("0-%u\n", daemon_cpus() - 1);
    if (files_write(cpus_file, cpus))
        environment = g_environ_setenv(environment, DAEMON_CPUS_VARIABLE, cpus_file, true);
    return locate_daemon_files(environment, program);
}

static _Noreturn void become_daemon(const char *program, const char *home, const char *shim_dir, int messages)
{
    setsid();
    /* A batch system ends a job by signalling all its processes, and the trace must outlast that. */
    sigset_t held;
    sigemptyset(&held);
    for (const int *number = (int[]){SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR2, SIGXCPU, SIGXFSZ, 0}; *number;
         number++)
        sigaddset(&held, *number);
    sigprocmask(SIG_SETMASK, &held, NULL);
    proc_close_inherited();
    limits_fit_to_lttng();
    proc_silence(STDIN_FILENO);
    proc_silence(STDOUT_FILENO);
    if (!message_debugging)
        dup2(messages, STDERR_FILENO);
    /* Sessions are loaded from the home, which has none, and not from the system's directory. */
    const char *arguments[] = {program, "--no-kernel", "--sig-parent", "--load", home, NULL};
    if (chdir("/") == 0)
        execve(program, (char **)arguments, daemon_environment(program, home, shim_dir));
    dprintf(STDERR_FILENO, "%s\n", g_strerror(errno));
    _exit(EXIT_NOT_EXECUTABLE);
}

bool daemon_is_alive(const struct daemon *daemon)
{
    /* A dead daemon is left unreaped, so that the process group that daemon_free() kills is still ours. */
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)daemon->pid, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0;
}

/* Every start prints these, because the shim denies the daemon what we do not need. */
static bool is_usual_message(const char *line)
{
    return !*line || strstr(line, "socket inet") || strstr(line, "notification channel");
}

/* The first of its errors, without the time and the place in its source. NULL if there was none. */
static char *first_error(const struct daemon *daemon)
{
    char text[4096];
    ssize_t bytes = read(daemon->messages, text, sizeof text - 1);
    text[MAX(bytes, 0)] = '\0';
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (is_usual_message(*line))
            continue;
        char *after_time = g_str_has_prefix(*line, "PERROR") ? strstr(*line, "]: ") : NULL;
        char *place = g_strrstr(*line, " (in ");
        if (place)
            *place = '\0';
        return g_strdup(after_time ? after_time + strlen("]: ") : *line);
    }
    return NULL;
}

char *daemon_complaint(const struct daemon *daemon)
{
    char *message = first_error(daemon);
    if (!message && given_up == daemon->pid)
        return g_strdup("it gave no answer in " G_STRINGIFY(COMMAND_TIMEOUT_S) " s");
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)daemon->pid, &ending, WEXITED | WNOHANG | WNOWAIT);
    if (message || !ending.si_pid)
        return message;
    if (ending.si_code == CLD_EXITED)
        return g_strdup_printf("it exited with status %d", ending.si_status);
    return g_strdup_printf("it was ended by signal %d (%s)", ending.si_status, g_strsignal(ending.si_status));
}

/* Where locks do not work, there is no gate. */
static void close_gate(struct daemon *daemon)
{
    g_autofree char *path = g_build_filename(daemon->home->path, DAEMON_GATE_FILE, NULL);
    daemon->gate = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (daemon->gate >= 0 && flock(daemon->gate, LOCK_EX | LOCK_NB) != 0)
        daemon_open_gate(daemon);
}

void daemon_open_gate(struct daemon *daemon)
{
    if (daemon->gate < 0)
        return;
    flock(daemon->gate, LOCK_UN); /* our forks share the lock */
    close(daemon->gate);
    daemon->gate = -1;
}

static bool launch(struct daemon *daemon, const char *program, GError **error)
{
    g_autofree char *shim = g_build_filename(install_paths_get()->helper_dir, INSTALLED_SHIM_LIBRARY, NULL);
    if (access(shim, R_OK) != 0) /* without it, root's daemon would be the system-wide one */
        return fail(error, "cannot read \"%s\": %s. Install iprof-c again.", shim, g_strerror(errno));
    g_autofree char *shim_dir =
        install_paths_preloadable(install_paths_get()->helper_dir, daemon->home->path, error);
    if (!shim_dir)
        return false;
    /* When the pipe is full, further messages are dropped. */
    int messages[2];
    if (pipe2(messages, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(error, "cannot create a pipe: %s.", g_strerror(errno));
    daemon->messages = messages[0];
    close_gate(daemon);
    sigset_t ready, before;
    sigemptyset(&ready);
    sigaddset(&ready, SIGUSR1);
    sigprocmask(SIG_BLOCK, &ready, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    daemon->pid = proc_fork("lttng-sessiond", true);
    if (daemon->pid == 0)
        become_daemon(program, daemon->home->path, shim_dir, messages[1]);
    int cause = errno;
    close(messages[1]);
    uint64_t deadline_ns = iprof_now_ns() + START_TIMEOUT_S * NS_PER_S;
    bool started = false;
    while (!started && daemon->pid > 0 && daemon_is_alive(daemon) && iprof_now_ns() < deadline_ns) {
        siginfo_t sender;
        started = sigtimedwait(&ready, &sender, &(struct timespec){0, 10 * NS_PER_MS}) > 0 &&
                  sender.si_pid == daemon->pid;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!started) {
        g_autofree char *complaint = daemon->pid < 0 ? g_strdup(g_strerror(cause)) : daemon_complaint(daemon);
        return fail(error, "%s did not start: %s. --no-timeline records without it.", program,
                    complaint ? complaint : "it gave no answer in " G_STRINGIFY(START_TIMEOUT_S) " s");
    }
    debug("lttng-sessiond %d is ready in %s", daemon->pid, daemon->home->path);
    return true;
}

struct daemon *daemon_start(GError **error)
{
    g_autofree char *program = locate_sessiond(error);
    if (!program)
        return NULL;
    struct daemon *daemon = g_new(struct daemon, 1);
    *daemon = (struct daemon){.messages = -1, .gate = -1};
    daemon->home = scratch_new(SCRATCH_MEMORY, HOME_BYTES, error);
    if (daemon->home && launch(daemon, program, error))
        return daemon;
    daemon_free(daemon);
    return NULL;
}

void daemon_free(struct daemon *daemon)
{
    if (!daemon)
        return;
    if (daemon->pid > 0) {
        kill(daemon->pid, SIGKILL);
        kill(-daemon->pid, SIGKILL);
        waitpid(daemon->pid, NULL, 0);
        while (waitpid(-daemon->pid, NULL, 0) > 0)
            continue;
    }
    daemon_open_gate(daemon);
    if (daemon->messages >= 0)
        close(daemon->messages);
    scratch_free(daemon->home);
    g_free(daemon);
}
