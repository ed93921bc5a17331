/* liblttng-ust maps two pages in /dev/shm, on which a daemon that starts later wakes it. Ours starts first,
 * so the pages only do harm: LTTng forks to create one, and refuses to record if the one that is named after
 * its uid belongs to someone else, as when two rootless containers share /dev/shm. So whatever loads our
 * LTTng stands in for shm_open(), and gives it private pages. */
#ifndef IPROF_WAIT_PAGE_H
#define IPROF_WAIT_PAGE_H

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define IPROF_WAIT_PAGE_PREFIX "/lttng-ust-wait-"

static inline bool iprof_is_wait_page(const char *name)
{
    return strncmp(name, IPROF_WAIT_PAGE_PREFIX, strlen(IPROF_WAIT_PAGE_PREFIX)) == 0;
}

/* Returns a descriptor, or -1. */
static inline int iprof_open_wait_page(void)
{
    int page = memfd_create("lttng-wait", MFD_CLOEXEC);
    if (page >= 0 && ftruncate(page, sysconf(_SC_PAGESIZE)) != 0) {
        close(page);
        return -1;
    }
    return page;
}

#endif
