/* A tool that loads the next of the user's list, as the filters and samplers of Kokkos Tools do. Like them it
 * reads that list from the environment, and ends the program if there is no next one. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *next;

#define NEXT(function) ((__typeof__(&function))dlsym(next, #function))

void kokkosp_init_library(int order, uint64_t version, uint32_t count, void *devices)
{
    const char *list = getenv("KOKKOS_TOOLS_LIBS") ?: getenv("KOKKOS_PROFILE_LIBRARY");
    const char *rest = list ? strchr(list, ';') : NULL;
    if (!rest || !(next = dlopen(rest + 1, RTLD_NOW | RTLD_GLOBAL))) {
        fputs("chain: no next tool\n", stderr);
        exit(1);
    }
    NEXT(kokkosp_init_library)(order + 1, version, count, devices);
}

void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *id)
{
    NEXT(kokkosp_begin_parallel_for)(label, device, id);
}

/* What a child of the program would inherit. */
void kokkosp_finalize_library(void)
{
    fprintf(stderr, "chain: leaves %s\n", getenv("KOKKOS_PROFILE_LIBRARY"));
}
