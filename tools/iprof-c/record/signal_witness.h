/* A process that stands beside the program, in its process group, and does nothing.
 *
 * A signal for iprof-c alone must be passed on to the program. One for the whole group or job (Ctrl-C,
 * mpirun, a time limit) has reached the program already, and nothing in the signal says which kind it is. The
 * witness gets only the second kind. */
#ifndef RECORD_SIGNAL_WITNESS_H
#define RECORD_SIGNAL_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

#define WITNESS_NAME "iprof-witness"

struct witness {
    pid_t pid;
    int socket;
};

/* Signals must be held. If it cannot start, it has seen nothing. */
struct witness signal_witness_start(pid_t program);

/* Whether it got this signal too. Each answer uses one up. */
bool signal_witness_saw(const struct witness *witness, int signal_number);

/* Stops the caller with this signal, as the program has been stopped, until either is continued. */
void signal_witness_stop_with_program(const struct witness *witness, int signal_number);

void signal_witness_end(struct witness *witness);

#endif
