/* Each kind of target construct a known number of times. Built without offloading, it uses host OpenMP only.
 */
#include <omp.h>
#include <stdio.h>

enum {
    BYTES = 1 << 16
};
static char data[BYTES];

int main(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    /* -2 says that no tool is active. */
    printf("threads %d, tool %d\n", threads, omp_control_tool(omp_control_tool_flush, 0, NULL));

#ifdef OFFLOAD
    char *mapped = data;
#pragma omp target enter data map(to : mapped [0:BYTES])
    for (int i = 0; i < 5; i++) {
#pragma omp target
        mapped[0]++;
    }
#pragma omp target update from(mapped [0:BYTES / 2])
#pragma omp target exit data map(from : mapped [0:BYTES])

    void *first = omp_target_alloc(BYTES, 0), *second = omp_target_alloc(BYTES, 0);
    omp_target_memcpy(second, first, BYTES / 4, 0, 0, 0, 0);
    omp_target_free(first, 0);
    omp_target_free(second, 0);
#endif
    return data[BYTES - 1];
}
