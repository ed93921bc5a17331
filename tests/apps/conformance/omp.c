/* The conformance subject of OpenMP: what its runtime reports of an update of the device's copy of a
 * variable. */
#include <omp.h>

#include "subject.h"

#ifdef PROBE
#pragma weak omp_get_num_devices

bool subject_is_present(void)
{
    return omp_get_num_devices && omp_get_num_devices() > 0;
}
#else
#pragma omp declare target
int mapped;
#pragma omp end declare target

void subject_start(void)
{
#pragma omp target
    mapped = 1;
}

bool subject_call(void *function)
{
#pragma omp target update to(mapped)
    return !function;
}
#endif
