/* Maps the run's list of what went untraced. */
#include "core/record/gaps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/guest/guest.h"
#include "iprof/shared.h"

struct iprof_gaps *_Atomic run_gaps;

static char shared_dir[MAX_SHARED_DIR_BYTES];
static _Atomic bool is_in_run;

static void map_list(void)
{
    char path[sizeof shared_dir + sizeof "/" IPROF_GAPS_FILE];
    snprintf(path, sizeof path, "%s/" IPROF_GAPS_FILE, shared_dir);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    void *list = mmap(NULL, sizeof *run_gaps, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (list != MAP_FAILED)
        run_gaps = list;
}

const char *gaps_shared_dir(void)
{
    if (is_in_run)
        return shared_dir;
    guest_lock();
    const char *value = getenv(IPROF_SHARED_VARIABLE);
    if (!is_in_run && value && *value && strlen(value) < sizeof shared_dir) {
        memcpy(shared_dir, value, strlen(value) + 1);
        map_list();
        is_in_run = true;
    }
    guest_unlock();
    return is_in_run ? shared_dir : NULL;
}

static enum iprof_gap_cause cause_of(int error)
{
    if (error == EMFILE || error == ENFILE)
        return IPROF_GAP_NO_DESCRIPTOR;
    return error == ENOMEM || error == EAGAIN ? IPROF_GAP_NO_MEMORY : IPROF_GAP_OUT_OF_REACH;
}

void gaps_add_own_process(int error)
{
    if (run_gaps)
        iprof_gaps_add(run_gaps, cause_of(error), program_invocation_name);
}
