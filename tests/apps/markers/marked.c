/* Uses ROCTx and no GPU runtime. `marked MODE [N]` prints every result that it gets. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "iprof/markers.h"
#include "prototypes.h"

#define SHOW(call)                                             \
    do {                                                       \
        errno = EDOM;                                          \
        long result_ = (long)(call);                           \
        printf("%s = %ld, errno %d\n", #call, result_, errno); \
    } while (0)

static void on_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, data) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

static void *stop_range(void *id)
{
    SHOW(roctxRangePop());
    roctxRangeStop(*(uint64_t *)id);
    SHOW(roctxRangePushA("left by its thread"));
    return NULL;
}

static void mode_all(unsigned n)
{
#ifdef EARLY
    extern int early_depth;
    SHOW(early_depth);
    SHOW(roctx_version_major());
    SHOW(roctx_version_minor());
#else
    uint64_t tid = 0;
    SHOW(roctxGetThreadId(&tid));
    SHOW(tid == (uint64_t)getpid());
    SHOW(roctxNameOsThread("conductor"));
    SHOW(roctxNameHipDevice("no such device", 99));
    SHOW(roctxNameHipStream("no such stream", NULL));
    SHOW(roctxNameHsaAgent("no such agent", NULL));
    SHOW(roctxProfilerResume(0));
#endif
    SHOW(roctxRangePop());
    SHOW(roctxRangePushA("outer"));
    for (unsigned i = 0; i < n; i++) {
        char name[] = "inner";
        SHOW(roctxRangePushA(name));
        memset(name, 'x', sizeof name - 1);
        roctxMarkA("tick");
        SHOW(roctxRangePop());
    }
    uint64_t id = roctxRangeStartA("handed over");
    SHOW(id);
    on_thread(stop_range, &id);
    roctxRangeStop(id);
    roctxRangeStop(12345);
    SHOW(roctxRangePop());
    SHOW(roctxRangePop());
    roctxMarkA(NULL);
    roctxMarkA("\"quoted\"\n\x1b[31m\xff");
    SHOW(roctxRangeStartA("never stopped"));
    SHOW(roctxRangePushA("never popped"));
    usleep(20000);
}

/* Prints bounds on the range's duration. */
static void mode_timed(unsigned n)
{
    uint64_t before = iprof_now_ns();
    roctxRangePushA("sleep");
    uint64_t begun = iprof_now_ns();
    usleep(n * 1000);
    uint64_t ending = iprof_now_ns();
    roctxRangePop();
    printf("%" PRIu64 " %" PRIu64 "\n", ending - begun, iprof_now_ns() - before);
}

static void mode_fork(unsigned n)
{
    roctxRangePushA("both");
    uint64_t id = roctxRangeStartA("started");
    pid_t child = fork();
    for (unsigned i = 0; i < (child ? 1 : n); i++) {
        roctxRangePushA(child ? "parent" : "child");
        roctxRangePop();
    }
    roctxRangeStop(id);
    roctxRangePop();
    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
    /* This one makes no call, and so is no part of the run. */
    roctxRangePushA("spawning");
    if ((child = fork()) == 0)
        exit(0);
    waitpid(child, NULL, 0);
    roctxRangePop();
}

static void mode_pauses(unsigned n)
{
    roctxRangePushA("ends paused");
    iprof_pause();
    roctxRangePushA("unseen");
    roctxMarkA("unseen");
    iprof_pause();
    roctxRangePop();
    roctxRangeStop(roctxRangeStartA("unseen"));
    roctxRangePop();

    uint64_t id = roctxRangeStartA("started paused");
    roctxRangePushA("begins paused");
    for (unsigned i = 0; i < n; i++) {
        iprof_resume();
        roctxRangePushA("window");
        roctxRangePop();
        iprof_pause();
    }
    roctxRangePop();
    roctxRangeStop(id);
    iprof_resume();
    roctxRangePushA("after");
    roctxRangePop();
}

static void *churn(void *count)
{
    for (unsigned i = 0; i < *(unsigned *)count; i++) {
        uint64_t id = roctxRangeStartA("request");
        iprof_range_id own = iprof_range_start("own request");
        roctxRangePushA("work");
        iprof_range_push("own work");
        iprof_range_pop();
        roctxRangePop();
        iprof_range_stop(own);
        roctxRangeStop(id);
    }
    return NULL;
}

static void mode_threads(unsigned n)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, &n);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void mode_deep(unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        roctxRangePushA("level");
    for (unsigned i = 0; i < n; i++)
        roctxRangePop();
}

static void mode_numbered(unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %u", i);
        roctxMarkA(name);
    }
}

static void mode_killed(unsigned n)
{
    mode_deep(n);
    roctxRangePushA("fatal");
    usleep(20000);
    raise(SIGKILL);
}

/* Prints the CPU nanoseconds that a push and a pop take together. */
static void mode_repeat(unsigned n)
{
    mode_deep(1);
    uint64_t start = iprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned i = 0; i < n; i++)
        mode_deep(1);
    printf("%.1f\n", (double)(iprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / n);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(unsigned n);
    } modes[] = {{"all", mode_all},           {"timed", mode_timed},     {"fork", mode_fork},
                 {"pauses", mode_pauses},     {"threads", mode_threads}, {"deep", mode_deep},
                 {"numbered", mode_numbered}, {"killed", mode_killed},   {"repeat", mode_repeat}};
    for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run(strtoul(argv[2], NULL, 10));
            return 0;
        }
    }
    fprintf(stderr, "usage: %s MODE N\n", argv[0]);
    return 2;
}
