/* The conformance subject of Kokkos: a region. */
#include "subject.h"

#ifdef PROBE
extern "C" void kokkos_initialize() __asm__("_ZN6Kokkos10initializeERiPPc") __attribute__((weak));

bool subject_is_present(void)
{
    return kokkos_initialize;
}
#else
#include <Kokkos_Core.hpp>

void subject_start(void)
{
    Kokkos::initialize();
}

bool subject_call(void *function)
{
    Kokkos::Profiling::pushRegion("subject");
    Kokkos::Profiling::popRegion();
    return !function;
}
#endif
