/* cl-calls COUNT [THREADS [ENDING]]: each thread calls clGetPlatformIDs COUNT times, and nothing else.
 * ENDING is return, _exit, abort, segv, kill, or wait: print "ready", and repeat for each line of input. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"

static long count;

static void *make_calls(void *unused)
{
    for (long i = 0; i < count; i++) {
        cl_uint platforms;
        CHECK(clGetPlatformIDs(0, NULL, &platforms));
    }
    return unused;
}

static void make_calls_on(int thread_count)
{
    pthread_t threads[thread_count];
    for (int i = 1; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], NULL, make_calls, NULL));
    make_calls(NULL);
    for (int i = 1; i < thread_count; i++)
        CHECK(pthread_join(threads[i], NULL));
}

int main(int argc, char **argv)
{
    count = argc > 1 ? atol(argv[1]) : 1;
    int thread_count = argc > 2 ? atoi(argv[2]) : 1;
    const char *ending = argc > 3 ? argv[3] : "return";
    char line[256];
    do
        make_calls_on(thread_count);
    while (is(ending, "wait") && puts("ready") >= 0 && fflush(stdout) == 0 &&
           fgets(line, sizeof line, stdin));

    if (is(ending, "_exit"))
        _exit(0);
    if (is(ending, "abort"))
        abort();
    if (is(ending, "segv"))
        raise(SIGSEGV);
    if (is(ending, "kill"))
        raise(SIGKILL);
    return 0;
}
