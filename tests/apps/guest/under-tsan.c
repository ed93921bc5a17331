/* For ThreadSanitizer: makes a call, forks while it has one thread, and in each process makes a call on a new
 * thread. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static void *call(void *unused)
{
    clFinish(NULL);
    return unused;
}

int main(void)
{
    pthread_t thread;
    int status = 0;
    call(NULL);
    pid_t child = fork();
    CHECK(pthread_create(&thread, NULL, call, NULL));
    CHECK(pthread_join(thread, NULL));
    if (child)
        wait(&status);
    return status != 0;
}
