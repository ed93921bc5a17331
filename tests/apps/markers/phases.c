/* Launches kernels inside marker ranges and windows of recording. Each kernel's name says where it belongs.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "iprof/markers.h"
#include "prototypes.h"

static void launch(enum kernel kernel, unsigned count)
{
    while (count--)
        gpu_launch(kernel);
}

static void *share(void *id)
{
    launch(KERNEL_SHARED, 2);
    roctxRangeStop(*(uint64_t *)id);
    gpu_launch(KERNEL_OUTSIDE);
    return NULL;
}

static void run_ranges(void)
{
    gpu_launch(KERNEL_OUTSIDE);
    roctxRangePushA("outer");
    for (int i = 0; i < 3; i++) {
        gpu_launch(KERNEL_OUTER);
        iprof_range_push("inner");
        gpu_launch(KERNEL_INNER);
        roctxRangePushA("inner");
        gpu_launch(KERNEL_INNER);
        roctxRangePop();
        iprof_range_pop();
    }
    gpu_wait();
    roctxRangePop();

    roctxRangePushA("late");
    gpu_launch(KERNEL_LATE);
    roctxRangePop();
    roctxRangePushA("waiting");
    gpu_wait();
    roctxRangePop();

    /* A pushed range is its thread's alone; a started one is everybody's. */
    uint64_t id = roctxRangeStartA("shared");
    gpu_launch(KERNEL_SHARED);
    roctxRangePushA("joining");
    pthread_t thread;
    if (pthread_create(&thread, NULL, share, &id) != 0 || pthread_join(thread, NULL) != 0)
        abort();
    roctxRangePop();
    gpu_launch(KERNEL_OUTSIDE);
}

/* Misses a pop in each of 1,000 steps, which are also ranges with names of their own. Then pops them all. */
static void run_unpopped(void)
{
    char name[32];
    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "step %d", i);
        uint64_t id = roctxRangeStartA(name);
        roctxRangePushA(i < 500 ? "early" : "late");
        gpu_launch(KERNEL_INNER);
        roctxRangeStop(id);
    }
    uint64_t id = roctxRangeStartA("popping");
    for (int i = 0; i < 1000; i++) {
        gpu_launch(KERNEL_OUTER);
        roctxRangePop();
    }
    roctxRangeStop(id);
    gpu_launch(KERNEL_OUTSIDE);
}

static void record(const char *how, bool on)
{
    if (strcmp(how, "roctx") == 0)
        (on ? roctxProfilerResume : roctxProfilerPause)(0);
    else if (strcmp(how, "header") == 0)
        (on ? iprof_resume : iprof_pause)();
    else
        gpu_record(on);
}

/* Window i launches i % 3 kernels, which may finish in the pause; those of a pause may finish in a window. */
static void run_windows(const char *how)
{
    roctxRangePushA("all windows");
    for (unsigned i = 0; i < 100; i++) {
        record(how, true);
        if (i % 3) {
            roctxRangePushA("window");
            launch(KERNEL_INNER, i % 3);
        }
        record(how, false);
        if (i % 3)
            roctxRangePop();
        roctxRangePushA("pause");
        gpu_launch(KERNEL_OUTSIDE);
        record(how, false); /* a second pause changes nothing */
        roctxRangePop();
    }
    roctxRangePop();
}

/* Launches as many kernels as each line of input says, and answers when they are done. */
static void serve(void)
{
    iprof_range_start("serving");
    roctxRangePushA("loop");
    for (char line[32]; puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        roctxRangePushA("request");
        launch(KERNEL_INNER, strtoul(line, NULL, 10));
        gpu_wait();
        roctxRangePop();
    }
}

int main(int argc, char **argv)
{
    gpu_start();
    if (argc == 2 && strcmp(argv[1], "ranges") == 0) {
        run_ranges();
    } else if (argc == 2 && strcmp(argv[1], "unpopped") == 0) {
        run_unpopped();
    } else if (argc == 3 && strcmp(argv[1], "windows") == 0) {
        run_windows(argv[2]);
    } else if (argc == 3 && strcmp(argv[1], "rename") == 0) {
        gpu_launch(KERNEL_OUTSIDE);
        gpu_rename(argv[2]);
    } else if (argc == 2 && strcmp(argv[1], "serve") == 0) {
        serve();
    } else {
        fprintf(stderr, "usage: %s ranges | unpopped | windows roctx|header|runtime | rename NAME | serve\n",
                argv[0]);
        return 2;
    }
    gpu_wait();
    gpu_finish();
    return 0;
}
