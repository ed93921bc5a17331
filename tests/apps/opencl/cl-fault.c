/* Calls clGetPlatformIDs until it faults inside a tracepoint: LTTng copies each full block with this memcpy.
 * Prints how many calls had returned. With an argument, its handler for the fault calls exit(). */
#include <signal.h>
#include <unistd.h>

#include "common.h"

enum {
    FULL_BLOCK_BYTES = 16384
};

static volatile long returned;
static void (*handler)(int) = SIG_DFL;

void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
    static int full_blocks;
    if (bytes == FULL_BLOCK_BYTES && returned && ++full_blocks == 100) {
        dprintf(STDOUT_FILENO, "%ld\n", returned);
        signal(SIGSEGV, handler);
        raise(SIGSEGV);
    }
    return memmove(to, from, bytes);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        handler = exit;
    cl_uint platforms;
    for (; returned < 100000000; returned++)
        CHECK(clGetPlatformIDs(0, NULL, &platforms));
    return 1;
}
