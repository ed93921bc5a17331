/* The conformance subject of ROCTx. */
#include "prototypes.h"

#include "subject.h"

#ifdef PROBE
#pragma weak roctxRangePushA

bool subject_is_present(void)
{
    return roctxRangePushA && roctxRangePushA("probe") >= 0;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&roctxMarkA) call = function ? (__typeof__(call))function : roctxMarkA;
    call("subject");
    return true;
}
#endif
