/* Keeps each process's load and memory in a file that all processes map. */
#include "usage.h"

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_PROCESSES = 256
};

struct process {
    _Atomic pid_t pid;
    _Atomic int64_t gauges[MAX_GPUS][GAUGE_COUNT];
};

static struct process *processes, *self;

static void map_table(void)
{
    const size_t bytes = MAX_PROCESSES * sizeof *processes;
    char path[PATH_MAX];
    int fd = -1;
    if (config()->log_path) {
        snprintf(path, sizeof path, "%s.usage", config()->log_path);
        fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    }
    if (fd < 0)
        fd = memfd_create("virtual-gpu-usage", MFD_CLOEXEC);
    if (ftruncate(fd, (off_t)bytes) != 0 ||
        (processes = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) == MAP_FAILED)
        fatal("cannot map the usage table: %s.", strerror(errno));
    close(fd);
}

static struct process *table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_table);
    return processes;
}

static bool alive(pid_t pid)
{
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}

void usage_join(void)
{
    for (self = table(); self < processes + MAX_PROCESSES; self++) {
        pid_t previous = self->pid;
        bool vacant = previous == getpid() || !alive(previous);
        if (vacant && atomic_compare_exchange_strong(&self->pid, &previous, getpid())) {
            memset(self->gauges, 0, sizeof self->gauges);
            return;
        }
    }
    fatal("more than %d processes share one VGPU_LOG.", MAX_PROCESSES);
}

void usage_add(int gpu, enum gauge gauge, int64_t amount)
{
    self->gauges[gpu][gauge] += amount;
}

int64_t usage_total(int gpu, enum gauge gauge)
{
    int64_t total = 0;
    for (struct process *process = table(); process < processes + MAX_PROCESSES; process++)
        if (alive(process->pid))
            total += process->gauges[gpu][gauge];
    return total;
}
