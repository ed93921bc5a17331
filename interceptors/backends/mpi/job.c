/* The start of the job, and its abort. */
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "abi.h"
#include "communicators.h"
#include "core/guest/map.h"
#include "core/link/weak.h"
#include "core/record/definitions.h"

#define ABORT_PATIENCE_MS 2000
#define FORWARDING_MS 50 /* for the job's launcher to pass the line on */

void mpi_start_after(struct call *call, struct mpi_start *facts)
{
    (void)facts;
    weak_hide_absent(&api_mpi);
    int rank;
    if (call->failed || !abi_is_known() || mpi.Comm_rank(mpi.world, &rank) != 0)
        return;
    char text[16];
    snprintf(text, sizeof text, "%d", rank);
    DEFINE(property, .key = "rank", .value = text);
    communicator_of(mpi.world);
}

/* mpi4py calls a large-count function if a weak reference to it is not null, and Open MPI has none. However
 * late it is loaded, its first call asks whether MPI has started. */
void mpi_ask_after(struct call *call, struct mpi_ask *facts)
{
    static struct map askers;
    (void)facts;
    if (map_get(&askers, (uintptr_t)call->return_address))
        return;
    weak_hide_absent(&api_mpi);
    map_set(&askers, (uintptr_t)call->return_address, &askers);
}

static void sleep_ms(long count)
{
    nanosleep(&(struct timespec){.tv_nsec = count * 1000000}, NULL);
}

/* See enum iprof_job_abort. */
void mpi_abort_before(struct call *call, struct mpi_abort *facts)
{
    (void)call, (void)facts;
    struct iprof_control *control = this_process.control;
    uint32_t none = IPROF_ABORT_NONE;
    if (control->closed || control->launcher_pid <= 0 ||
        !atomic_compare_exchange_strong(&control->job_abort, &none, IPROF_ABORT_ANNOUNCED) ||
        kill(control->launcher_pid, SIGCHLD) != 0)
        return;
    for (int waited_ms = 0; control->job_abort != IPROF_ABORT_TOLD && waited_ms < ABORT_PATIENCE_MS;
         waited_ms++)
        sleep_ms(1);
    sleep_ms(FORWARDING_MS);
}
