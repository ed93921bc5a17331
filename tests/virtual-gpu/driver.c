/* Opens /dev/kfd, and hands each ioctl to its handler. */
#include "driver.h"

#include "clock.h"
#include "config.h"
#include "counters.h"
#include "events.h"
#include "interpose.h"
#include "log.h"
#include "memory.h"
#include "paging.h"
#include "queue.h"
#include "sampling.h"
#include "smi.h"
#include "usage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic pid_t owner;
static int device_fd;
static struct stat device;

/* For the stand-in for aqlprofile, which must never meet hardware. */
EXPORT const bool virtual_gpu_present = true;

int driver_open(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (owner != getpid()) { /* a forked child inherits no queue and no memory */
        log_open();
        usage_join();
        events_open();
        queues_open();
        smi_open();
        paging_open();
        sampling_open();
        counters_open();
        device_fd = memory_open();
        fstat(device_fd, &device);
        owner = getpid();
    }
    pthread_mutex_unlock(&lock);
    return fcntl(device_fd, F_DUPFD_CLOEXEC, 3);
}

bool driver_owns(int fd)
{
    struct stat file;
    return owner && fstat(fd, &file) == 0 && file.st_ino == device.st_ino && file.st_dev == device.st_dev;
}

static int get_version(void *argument)
{
    uint32_t *version = argument;
    version[0] = 1;
    version[1] = config()->kfd_minor;
    return 0;
}

static int get_tile_config(void *argument)
{
    uint32_t *words = argument;
    words[4] = words[5] = 0;
    return 0;
}

static int accept_request(void *argument)
{
    (void)argument;
    return 0;
}

/* By number alone: the size in a request varies between releases. */
static int (*const handlers[256])(void *argument) = {
    [0x01] = get_version,
    [0x02] = ioctl_create_queue,
    [0x03] = ioctl_destroy_queue,
    [0x04] = accept_request, /* memory policy */
    [0x05] = ioctl_get_clock_counters,
    [0x07] = accept_request, /* update a queue */
    [0x08] = ioctl_create_event,
    [0x09] = ioctl_destroy_event,
    [0x0a] = ioctl_set_event,
    [0x0b] = ioctl_reset_event,
    [0x0c] = ioctl_wait_events,
    [0x11] = accept_request, /* scratch memory */
    [0x12] = get_tile_config,
    [0x13] = ioctl_set_trap_handler,
    [0x14] = ioctl_get_apertures,
    [0x15] = accept_request, /* acquire the address space */
    [0x16] = ioctl_allocate,
    [0x17] = ioctl_free,
    [0x18] = ioctl_map,
    [0x19] = ioctl_map,      /* unmap */
    [0x1a] = accept_request, /* CU mask */
    [0x1e] = accept_request, /* global wave sync, for cooperative launches */
    [0x1f] = ioctl_smi_events,
    [0x20] = ioctl_svm,
    [0x21] = ioctl_set_xnack_mode,
    [0x23] = ioctl_available_memory,
    [0x25] = accept_request, /* enable the runtime */
    [0x85] = ioctl_pc_sample,
};

int driver_ioctl(unsigned number, void *argument)
{
    if (owner != getpid())
        return EBADF;
    return handlers[number] ? handlers[number](argument) : EINVAL;
}
