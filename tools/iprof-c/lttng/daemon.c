/* Starts, commands and ends the private LTTng daemons of one run. */
#include "lttng/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <lttng/ust-abi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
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

#define START_TIMEOUT_S 30
#define COMMAND_TIMEOUT_S 10
#define HOME_BYTES (64 << 10)

/* The daemon that commands go to, or 0. */
static volatile sig_atomic_t commanded;
static sigset_t mask_before_commands;

bool fake_uid_is_shown(void)
{
    return commanded != 0;
}

static void give_up_on_daemon(int signal_number)
{
    (void)signal_number;
    if (commanded)
        kill(-commanded, SIGKILL);
}

void daemon_begin_commands(const struct daemon *daemon)
{
    setenv("LTTNG_HOME", daemon->home->path, true);
    unsetenv("LTTNG_RUNDIR"); /* from 2.14, it would lead to the user's own daemon */
    /* Members of the tracing group would be sent to the system-wide daemon. No group can have this name. */
    lttng_set_tracing_group("iprof-c:none");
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

/* liblttng-ust maps two such pages, and to create one it would fork inside the user's program. */
static bool create_wait_page(const char *name, mode_t mode, GError **error)
{
    int page = shm_open(name, O_RDWR | O_CREAT | O_EXCL, mode);
    if (page < 0 && errno == EEXIST)
        return true;
    int cause = page < 0 ? errno : posix_fallocate(page, 0, sysconf(_SC_PAGESIZE));
    if (page >= 0) {
        if (cause)
            shm_unlink(name);
        else
            fchmod(page, mode);
        close(page);
    }
    if (cause)
        return fail(error,
                    "LTTng needs a page in /dev/shm, and cannot have it: %s. Make room there, or mount "
                    "a tmpfs on it.",
                    g_strerror(cause));
    return true;
}

static bool create_wait_pages(GError **error)
{
    static const char common[] =
        "/lttng-ust-wait-" G_STRINGIFY(LTTNG_UST_ABI_MAJOR_VERSION_OLDEST_COMPATIBLE);
    g_autofree char *own = g_strdup_printf("%s-%u", common, getuid());
    if (!create_wait_page(common, 0666, error) || !create_wait_page(own, 0640, error))
        return false;
    g_autofree char *path = g_strconcat("/dev/shm", own, NULL);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_uid != getuid())
        return fail(error,
                    "LTTng will not record while \"%s\" belongs to another user. Have it removed, or give "
                    "the container a /dev/shm of its own.",
                    path);
    return true;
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
    g_autofree char *cpus_file = g_build_filename(home, "cpus", NULL);
    g_autofree char *cpus = g_strdup_printf("0-%u\n", daemon_cpus() - 1);
    if (files_write(cpus_file, cpus))
        environment = g_environ_setenv(environment, DAEMON_CPUS_VARIABLE, cpus_file, true);
    return locate_daemon_files(environment, program);
}

static _Noreturn void become_daemon(const char *program, const char *home, const char *shim_dir)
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
    proc_raise_descriptor_limit();
    proc_silence(STDIN_FILENO);
    proc_silence(STDOUT_FILENO);
    if (!message_debugging)
        proc_silence(STDERR_FILENO);
    /* Sessions are loaded from the home, which has none, and not from the system's directory. */
    const char *arguments[] = {program, "--no-kernel", "--sig-parent", "--load", home, NULL};
    if (chdir("/") == 0)
        execve(program, (char **)arguments, daemon_environment(program, home, shim_dir));
    _exit(EXIT_NOT_EXECUTABLE);
}

bool daemon_is_alive(const struct daemon *daemon)
{
    /* It is not reaped, so that its process group cannot become somebody else's. */
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)daemon->pid, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0;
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
    sigset_t ready, before;
    sigemptyset(&ready);
    sigaddset(&ready, SIGUSR1);
    sigprocmask(SIG_BLOCK, &ready, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    daemon->pid = proc_fork("lttng-sessiond", true);
    if (daemon->pid == 0)
        become_daemon(program, daemon->home->path, shim_dir);
    uint64_t deadline_ns = iprof_now_ns() + START_TIMEOUT_S * NS_PER_S;
    bool started = false;
    while (!started && daemon->pid > 0 && daemon_is_alive(daemon) && iprof_now_ns() < deadline_ns) {
        siginfo_t sender;
        started = sigtimedwait(&ready, &sender, &(struct timespec){0, 10 * NS_PER_MS}) > 0 &&
                  sender.si_pid == daemon->pid;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!started)
        return fail(error, "%s did not start. Run again with --debug to see its messages.", program);
    debug("lttng-sessiond %d is ready in %s", daemon->pid, daemon->home->path);
    return true;
}

struct daemon *daemon_start(GError **error)
{
    g_autofree char *program = locate_sessiond(error);
    if (!program || !create_wait_pages(error))
        return NULL;
    struct daemon *daemon = g_new0(struct daemon, 1);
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
    scratch_free(daemon->home);
    g_free(daemon);
}
