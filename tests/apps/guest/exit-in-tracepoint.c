/* Exits while a thread stands at the start of a tracepoint, and lets it go on after every destructor has run.
 * Prints how many calls were made. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common.h"

#define CALLS 5000 /* enough to fill a block */

static pthread_t thread;
static sem_t has_stopped, may_go_on;
static __thread bool is_to_stop;

/* With this doing nothing, a thread is registered only as its first tracepoint takes the read lock. */
void lttng_ust_urcu_register_thread(void)
{
}

void lttng_ust_urcu_register(void)
{
    /* The first call comes from LTTng's constructor. Its threads, which follow, must not wait for the linker.
     */
    static void (*real)(void);
    if (!real)
        real = dlsym(dlopen("liblttng-ust-common.so.1", RTLD_LAZY | RTLD_NOLOAD), "lttng_ust_urcu_register");
    if (is_to_stop) {
        is_to_stop = false;
        sem_post(&has_stopped);
        sem_wait(&may_go_on);
    }
    real();
}

static void *make_calls(void *unused)
{
    is_to_stop = true;
    for (int i = 0; i < CALLS; i++)
        clFlush(NULL);
    if (is_to_stop) {
        dprintf(STDERR_FILENO, "the thread was not stopped in a tracepoint\n");
        _exit(EXIT_FAILURE);
    }
    return unused;
}

/* exit() flushes streams last of all. */
static ssize_t finish_thread(void *cookie, const char *text, size_t bytes)
{
    (void)cookie, (void)text;
    sem_post(&may_go_on);
    pthread_join(thread, NULL);
    dprintf(STDOUT_FILENO, "%d\n", CALLS + 1);
    return (ssize_t)bytes;
}

int main(void)
{
    sem_init(&has_stopped, 0, 0);
    sem_init(&may_go_on, 0, 0);
    clFlush(NULL);
    pthread_create(&thread, NULL, make_calls, NULL);
    sem_wait(&has_stopped);
    fputc('\n', fopencookie(NULL, "w", (cookie_io_functions_t){.write = finish_thread}));
    return EXIT_SUCCESS;
}
