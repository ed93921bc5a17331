/* The keeper process, and the launcher's side of the talk with it: see session_owner.h. */
#include "record/session_owner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "job/reporter_election.h"
#include "os/proc.h"
#include "os/resource_limits.h"
#include "record/signals.h"
#include "record/timer.h"
#include "replay/report.h"
#include "sample/gauges.h"
#include "summary/summary.h"

/* A signal to the launcher's process group takes a moment to end a large program. */
#define DYING_MS 250

/* The launcher sends a struct announcement and then a struct ending. The keeper answers its own start, and
 * the ending. Closing the socket dismisses it. */
struct announcement {
    pid_t program; /* 0 if it could not be started */
    uint64_t start_ns;
};

struct answer {
    char error[2 * PATH_MAX]; /* "" if all went well */
    char path[PATH_MAX];      /* LTTNG_HOME, or the rescued summary */
};

static bool receive(int socket, void *message, size_t bytes)
{
    return recv(socket, message, bytes, 0) == (ssize_t)bytes;
}

static bool send_answer(int socket, const GError *error, const char *path)
{
    struct answer answer = {0};
    g_strlcpy(answer.error, error ? error->message : "", sizeof answer.error);
    g_strlcpy(answer.path, path ? path : "", sizeof answer.path);
    return send(socket, &answer, sizeof answer, MSG_NOSIGNAL) == sizeof answer;
}

static bool finish(const struct recording *part, struct session *session, const struct ending *ending,
                   enum iprof_loss loss, const char *warning, struct scratch **rescued, GError **error)
{
    g_autoptr(GByteArray) events = summary_load_head(part->shared->path);
    if (!events) {
        session_free(session);
        return fail(error, "the totals are lost: \"%s\" was removed while the program ran.",
                    part->shared->path);
    }
    if (warning)
        summary_warn(events, part->control, loss, "%s", warning);
    return part_finish(part, session, events, ending, rescued, error);
}

/* The keeper's side */

static void end_helper(pid_t helper, int signal_number)
{
    if (helper <= 0)
        return;
    kill(helper, signal_number);
    proc_wait(helper, 5 * NS_PER_S);
}

/* The launcher died before the program, whose exit status is lost: record the launcher's. */
static void finish_alone(struct recording *part, struct session *session, pid_t program)
{
    uint64_t noticed_ns = iprof_now_ns();
    while (proc_is_running(program) && iprof_now_ns() < noticed_ns + DYING_MS * NS_PER_MS)
        g_usleep(1000);
    bool goes_on = proc_is_running(program);
    struct ending ending = {.end_ns = iprof_now_ns(), .signal = SIGKILL};
    if (goes_on)
        g_snprintf(ending.survivors, sizeof ending.survivors, "the program (pid %d)", program);
    struct scratch *rescued = NULL;
    finish(part, session, &ending, goes_on ? IPROF_LOSS_TOTALS : IPROF_LOSS_NONE,
           goes_on ? "iprof-c was killed before the program ended."
                   : "iprof-c was killed along with the program.",
           &rescued, NULL);
    scratch_free(rescued);
    part_release(part, goes_on);
}

/* The last rank to be saved reports, even if it was killed: mpirun may still be listening. */
static void report_alone(const struct recording *part)
{
    if (part->run.expected_parts == 1 || options_given(part->options, "no-analysis") ||
        !reporter_elect(&part->run, &part->job, false, 0))
        return;
    signals_release();
    report_recorded(part->options, &part->job, part->run.path, NULL);
}

/* Answers the launcher, which then starts the program. False if that answer was an error.
 *
 * Enabling a session takes as long as starting its daemon, so it is done while the program starts. Under
 * tight limits it is likely to fail, and comes first, so that the program does not run in vain. */
static bool start_recording(int socket, struct recording *part, struct session **session)
{
    g_autoptr(GError) error = NULL;
    bool arguments = part->control->flags & IPROF_RECORD_ARGS;
    bool started = part_start_session(part, session, &error);
    bool later = *session && session_holds_writers_back(*session) && !limits_are_tight();
    if (*session && !later)
        started = session_enable(*session, arguments, &error);
    limits_explain(&error);
    send_answer(socket, error, *session ? session_home(*session) : NULL);
    if (later && !session_enable(*session, arguments, &part->lttng_failure))
        session_free(g_steal_pointer(session));
    return started;
}

static void keep(int socket, struct recording *part)
{
    pid_t launcher = getppid();
    g_autoptr(GError) error = NULL;
    struct session *session;
    bool started = start_recording(socket, part, &session);
    struct announcement news = {0};
    bool told = receive(socket, &news, sizeof news);
    if (!started || !news.program) {
        session_free(session);
        if (!told)
            part_withdraw(part);
        return;
    }
    pid_t timer = timer_start(part, news.start_ns);
    pid_t sampler = session && part->control->flags & IPROF_RECORD_SAMPLES
                        ? gauges_start(session, part->control, launcher)
                        : -1;
    part_write_head(part);

    struct ending ending;
    told = receive(socket, &ending, sizeof ending);
    end_helper(sampler, GAUGES_STOP_SIGNAL);
    if (!told) {
        finish_alone(part, session, news.program);
        end_helper(timer, SIGKILL);
        report_alone(part);
        return;
    }
    struct scratch *rescued = NULL;
    finish(part, session, &ending, IPROF_LOSS_NONE, NULL, &rescued, &error);
    end_helper(timer, SIGKILL);
    part_release(part, ending.survivors[0]);
    bool heard = send_answer(socket, error, rescued ? rescued->path : NULL);
    if (heard)
        receive(socket, &ending, sizeof ending);
    scratch_free(rescued);
    if (!heard)
        report_alone(part);
}

/* The launcher's side */

bool session_owner_start(struct session_owner *session_owner, struct recording *part, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot create a socket: %s.", g_strerror(errno));
    *session_owner = (struct session_owner){proc_fork("iprof-keeper", false), ends[0]};
    if (session_owner->pid == 0) {
        close(ends[0]);
        setsid();
        proc_close_inherited();
        proc_silence(STDIN_FILENO);
        keep(ends[1], part);
        _exit(EXIT_SUCCESS);
    }
    int cause = errno;
    close(ends[1]);
    struct answer answer;
    if (session_owner->pid < 0) {
        set_error(error, "cannot start a process: %s.", g_strerror(cause));
        limits_explain(error);
    } else if (!receive(session_owner->socket, &answer, sizeof answer)) {
        set_error(error, "a helper process died while it started LTTng. Run again with --debug.");
        limits_explain(error);
    } else if (answer.error[0]) {
        set_error(error, "%s", answer.error);
    } else {
        g_strlcpy(session_owner->lttng_home, answer.path, sizeof session_owner->lttng_home);
        return true;
    }
    session_owner_cancel(session_owner);
    return false;
}

void session_owner_announce(const struct session_owner *session_owner, pid_t program)
{
    struct announcement news;
    memset(&news, 0, sizeof news);
    news.program = program;
    news.start_ns = iprof_now_ns();
    send(session_owner->socket, &news, sizeof news, MSG_NOSIGNAL);
}

void session_owner_cancel(struct session_owner *session_owner)
{
    session_owner_announce(session_owner, 0);
    session_owner_end(session_owner);
}

/* Only when the keeper was killed. */
static struct scratch *own_rescued;

bool session_owner_finish(struct session_owner *session_owner, struct recording *part,
                          const struct ending *ending, char **rescued, GError **error)
{
    struct answer answer;
    if (send(session_owner->socket, ending, sizeof *ending, MSG_NOSIGNAL) == sizeof *ending &&
        receive(session_owner->socket, &answer, sizeof answer)) {
        *rescued = answer.path[0] ? g_strdup(answer.path) : NULL;
        return !answer.error[0] || fail(error, "%s", answer.error);
    }
    bool saved = finish(part, NULL, ending, IPROF_LOSS_NONE, NULL, &own_rescued, error);
    *rescued = own_rescued ? g_strdup(own_rescued->path) : NULL;
    scratch_sweep();
    return saved;
}

void session_owner_end(struct session_owner *session_owner)
{
    scratch_free(g_steal_pointer(&own_rescued));
    close(session_owner->socket);
    if (session_owner->pid > 0)
        waitpid(session_owner->pid, NULL, 0);
}
