/* split MODE MS: spends MS of CPU time in each of several threads, 70% in heavy() and 30% in light(), and
 * prints the sums that the kernel measured.
 *
 * perf lets tasks that alternate on a CPU share one timer, so chance decides which of them a sample meets.
 * To leave nothing to it, the threads work one after another, and the processes change function together. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "iprof/markers.h"

#define THREADS 3

#if __has_attribute(noipa)
#define OWN_FRAME __attribute__((noipa))
#else
#define OWN_FRAME __attribute__((noinline))
#endif

static long budget_ns;
static long heavy_ns, light_ns;

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define SPINNER(name)                                          \
    OWN_FRAME static long name(long duration_ns)               \
    {                                                          \
        long start_ns = cpu_ns(), spent_ns;                    \
        while ((spent_ns = cpu_ns() - start_ns) < duration_ns) \
            for (volatile int i = 0; i < 300000; i++)          \
                continue;                                      \
        return spent_ns;                                       \
    }
SPINNER(heavy)
SPINNER(light)

OWN_FRAME static void work(void)
{
    heavy_ns += heavy(budget_ns * 7 / 10);
    light_ns += light(budget_ns * 3 / 10);
}

static void on_signal(int number)
{
    (void)number;
    work();
}

/* Fails if anything interrupts it, as ptrace and signals do. */
OWN_FRAME static int nap(int duration_ms)
{
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, duration_ms) != 0;
}

static void *work_in_turn(void *all_done)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    work();
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(all_done);
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_t all_done;
    pthread_barrier_init(&all_done, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work_in_turn, &all_done);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(void)
{
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_t *halfway =
        mmap(NULL, sizeof *halfway, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrier_init(halfway, &attributes, 2);
    pid_t child = fork();
    heavy_ns = heavy(budget_ns * 7 / 10);
    pthread_barrier_wait(halfway);
    light_ns = light(budget_ns * 3 / 10);
    if (child)
        waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    const char *mode = argc == 3 ? argv[1] : "";
    budget_ns = argc == 3 ? atol(argv[2]) * 1000000 : 0;
    int status = 0;
    if (strcmp(mode, "threads") == 0) {
        run_threads();
    } else if (strcmp(mode, "fork") == 0) {
        run_processes();
    } else if (strcmp(mode, "handler") == 0) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
    } else if (strcmp(mode, "nap") == 0) {
        status = nap(atoi(argv[2]));
    } else if (strcmp(mode, "marked") == 0) {
        iprof_range_push("wanted");
        heavy_ns += heavy(budget_ns);
        iprof_range_pop();
        light_ns += light(budget_ns);
        iprof_pause();
        heavy(4 * budget_ns);
    } else {
        puts("ready");
        fflush(stdout);
        getchar();
        work();
    }
    printf("%ld %ld\n", heavy_ns, light_ns);
    fflush(stdout);
    if (strcmp(mode, "killed") == 0)
        raise(SIGKILL);
    return status;
}
