/* The signal handlers of a report in progress: see interrupts.h. */
#include "replay/interrupts.h"

#include <glib.h>
#include <unistd.h>

/* A report that is stuck, say on a full pipe, is ended after this long by SIGALRM. */
#define CLEAN_UP_S 10

static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
static struct sigaction usual[G_N_ELEMENTS(caught)];

volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    if (interrupted && interrupted != SIGINT)
        return;
    interrupted = signal_number;
    if (signal_number != SIGINT)
        alarm(CLEAN_UP_S);
}

void interrupts_catch(void)
{
    interrupted = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++) {
        sigaction(caught[i], NULL, &usual[i]);
        if (usual[i].sa_handler != SIG_IGN)
            sigaction(caught[i], &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART},
                      NULL);
    }
}

void interrupts_release(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaction(caught[i], &usual[i], NULL);
    if (interrupted && interrupted != SIGINT)
        raise(interrupted);
}
