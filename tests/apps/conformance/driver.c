/* driver SUBJECT MODE COUNT [LIBRARY SYMBOL]: has a subject do its thing COUNT times, in one of several ways.
 * SUBJECT is a library, which is opened RTLD_LOCAL unless the driver is linked with it. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "iprof/markers.h"
#include "subject.h"

#define THREADS 4

static __typeof__(&subject_call) call;
static void *looked_up;
static long count;

static void check(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "driver: %s\n", what);
        exit(1);
    }
}

static void *repeat(void *unused)
{
    for (long i = 0; i < count; i++)
        check(call(looked_up), "wrong result");
    return unused;
}

static void plain(void)
{
    repeat(NULL);
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        check(pthread_create(&all[i], NULL, repeat, NULL) == 0, "no thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

/* COUNT before the fork, and as many on each side of it. */
static void forks(void)
{
    plain();
    pid_t child = fork();
    plain();
    if (child == 0)
        _exit(0);
    int status;
    check(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

static void killed(void)
{
    plain();
    raise(SIGKILL);
}

/* COUNT before a pause, in it, and after it. */
static void paused(void)
{
    plain();
    iprof_pause();
    plain();
    iprof_resume();
    plain();
}

/* Enough calls take every path: the first, the usual, and the one that closes a block. */
static void errors(void)
{
    long changed = 0;
    for (long i = 0; i < count; i++) {
        errno = EDOM;
        check(call(looked_up), "wrong result");
        changed += errno != EDOM;
    }
    printf("errno changed %ld times\n", changed);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"plain", plain}, {"threads", threads}, {"fork", forks},
                 {"kill", killed}, {"pause", paused},    {"errno", errors}};
    check(argc == 4 || argc == 6, "usage: driver SUBJECT MODE COUNT [LIBRARY SYMBOL]");
    void *subject = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    check(subject, dlerror());
    ((__typeof__(&subject_start))dlsym(subject, "subject_start"))();
    call = dlsym(subject, "subject_call");
    count = atol(argv[3]);
    if (argc == 6) {
        void *runtime = dlopen(argv[4], RTLD_NOW | RTLD_LOCAL);
        check(runtime && (looked_up = dlsym(runtime, argv[5])), "the look-up failed");
    }
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(modes[i].name, argv[2]) == 0) {
            modes[i].run();
            return 0;
        }
    }
    check(false, "no such mode");
}
