/* The process that tells a signal for the whole group from one for iprof-c alone. */
#include "record/signal_witness.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/proc.h"
#include "record/signals.h"

/* A batch system signals a job's processes one after another. */
#define STRAGGLER_MS 30
#define WATCH_INTERVAL_MS 50

/* Requests other than signal numbers. */
enum {
    WATCH = -1,
    STOP_WATCHING = -2
};

static _Noreturn void serve(int socket, pid_t program)
{
    proc_close_inherited();
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        proc_silence(descriptor);
    int request = STOP_WATCHING;
    for (;;) {
        if (poll(&(struct pollfd){socket, POLLIN}, 1, request == WATCH ? WATCH_INTERVAL_MS : -1) == 0) {
            struct proc_status status;
            if (!proc_status(program, &status) || (status.state != 'T' && status.state != 't'))
                kill(getppid(), SIGCONT);
            continue;
        }
        if (recv(socket, &request, sizeof request, 0) != sizeof request)
            _exit(EXIT_SUCCESS);
        bool seen = request > 0 && signals_take_one(request, STRAGGLER_MS * NS_PER_MS);
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
}

static bool ask(const struct witness *witness, int request)
{
    bool answer = false;
    struct proc_status status;
    /* A SIGSTOP for the group, and then a SIGCONT for iprof-c alone, leave it stopped. */
    if (witness->pid > 0 && proc_status(witness->pid, &status) && status.state == 'T') {
        kill(witness->pid, SIGCONT);
        if (request == SIGCONT) {
            send(witness->socket, &request, sizeof request, MSG_NOSIGNAL);
            recv(witness->socket, &answer, sizeof answer, 0);
            return false;
        }
    }
    return send(witness->socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request &&
           recv(witness->socket, &answer, sizeof answer, 0) == sizeof answer && answer;
}

struct witness signal_witness_start(pid_t program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct witness){-1, -1};
    pid_t pid = proc_fork(WITNESS_NAME, true);
    if (pid == 0) {
        close(ends[0]);
        serve(ends[1], program);
    }
    close(ends[1]);
    /* Once it answers it has its name, by which the sampler tells it from the program's processes. */
    struct witness witness = {pid, ends[0]};
    ask(&witness, STOP_WATCHING);
    return witness;
}

bool signal_witness_saw(const struct witness *witness, int signal_number)
{
    return ask(witness, signal_number);
}

void signal_witness_stop_with_program(const struct witness *witness, int signal_number)
{
    ask(witness, WATCH);
    signals_obey(signal_number);
    ask(witness, STOP_WATCHING);
}

void signal_witness_end(struct witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    *witness = (struct witness){-1, -1};
}
