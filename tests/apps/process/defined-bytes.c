/* Preloaded under Valgrind: at exit, has it check that every byte which the tracer wrote to shared memory was
 * initialised. All that reaches a trace passes through there: LTTng's buffers, and the process's own file. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

/* The mapping that starts at `only`, or with NULL all. */
static void check_shared_memory(const void *only)
{
    FILE *maps = RUNNING_ON_VALGRIND ? fopen("/proc/self/maps", "re") : NULL;
    for (char line[4096], access[8]; maps && fgets(line, sizeof line, maps);) {
        char *start, *end;
        const char *path = strstr(line, "/shm");
        if (path && sscanf(line, "%p-%p %7s", (void **)&start, (void **)&end, access) == 3 &&
            strcmp(access, "rw-s") == 0 && (!only || only == start))
            VALGRIND_PRINTF(
                "%s %s", VALGRIND_CHECK_MEM_IS_DEFINED(start, end - start) ? "undefined" : "defined", path);
    }
    if (maps)
        fclose(maps);
}

/* LTTng unmaps its buffers before our destructor runs. */
int munmap(void *address, size_t bytes)
{
    check_shared_memory(address);
    return (int)syscall(SYS_munmap, address, bytes);
}

__attribute__((destructor)) static void check_at_exit(void)
{
    check_shared_memory(NULL);
}
