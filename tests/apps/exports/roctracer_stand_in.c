/* A stand-in for libroctracer64, which no package has. It says that it was called. */
#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void roctracer_start(void);
EXPORTED void roctracer_stop(void);

void roctracer_start(void)
{
    puts("started");
}

void roctracer_stop(void)
{
    puts("stopped");
}
