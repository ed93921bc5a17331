/* Preloaded, it makes a program seem to run on CPU 383. */
#include <sched.h>

int sched_getcpu(void)
{
    return 383;
}
