/* An OpenMP loop that maps its array at every step. On a discrete GPU each step copies the array both ways.
 * On an MI300A with HSA_XNACK=1 nothing is copied, and the first step pays for the page faults instead.
 *
 *     amdclang -O2 -fopenmp --offload-arch=gfx942 zero-copy.c -o zero-copy
 *     HSA_XNACK=0 iprof-c ./zero-copy
 *     HSA_XNACK=1 iprof-c --page-faults ./zero-copy
 */
#include <stdio.h>
#include <stdlib.h>

enum {
    ELEMENTS = 1 << 17,
    STEPS = 100
};

int main(void)
{
    double *field = calloc(ELEMENTS, sizeof *field);
    if (!field) {
        perror("zero-copy");
        return 1;
    }
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for map(tofrom : field [0:ELEMENTS])
        for (int i = 0; i < ELEMENTS; i++)
            field[i] = 0.5 * field[i] + 1.0;
    }
    printf("zero-copy: %d steps on %d elements\n", STEPS, ELEMENTS);
    free(field);
    return 0;
}
