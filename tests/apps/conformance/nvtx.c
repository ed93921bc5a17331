/* The conformance subject of NVTX. */
#include <nvtx3/nvToolsExt.h>

#include "subject.h"

#ifdef PROBE
bool subject_is_present(void)
{
    return nvtxRangePushA("probe") >= 0;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    (void)function;
    nvtxMarkA("subject");
    return true;
}
#endif
