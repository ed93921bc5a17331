/* Blocks, waits for and restores the launcher's signals. */
#include "record/signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "os/proc.h"

static const int terminations[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static sigset_t original_mask;
static struct sigaction original_child_action;
static bool held;

void signals_hold(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, held ? NULL : &original_mask);
    /* If it is ignored, the kernel keeps no exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, held ? NULL : &original_child_action);
    held = true;
}

void signals_restore(void)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

void signals_release(void)
{
    sigset_t all;
    sigfillset(&all);
    while (signals_take(&all, NULL, 0))
        continue;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (held)
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

int signals_take(const sigset_t *wanted, siginfo_t *info, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    int number;
    do
        number = sigtimedwait(wanted, info, timeout_ns == UINT64_MAX ? NULL : &timeout);
    while (number < 0 && errno == EINTR);
    return MAX(number, 0);
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

bool signals_take_one(int number, uint64_t timeout_ns)
{
    sigset_t wanted = only(number);
    return signals_take(&wanted, NULL, timeout_ns) != 0;
}

bool signals_is_termination(int number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(terminations); i++)
        if (number == terminations[i])
            return true;
    return false;
}

bool signals_wait_for_termination(uint64_t timeout_ns)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    for (size_t i = 0; i < G_N_ELEMENTS(terminations); i++)
        sigaddset(&wanted, terminations[i]);
    return signals_take(&wanted, NULL, timeout_ns) != 0;
}

void signals_obey(int number)
{
    if (number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU) {
        /* A core of ours would replace the program's. A piped core_pattern ignores the limit. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        prctl(PR_SET_DUMPABLE, 0);
    }
    sigset_t one = only(number), before;
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
