/* The conformance subject of HSA. */
#include <hsa/hsa.h>
#include <stddef.h>

#include "subject.h"

#ifdef PROBE
#pragma weak hsa_init

bool subject_is_present(void)
{
    return hsa_init && hsa_init() == HSA_STATUS_SUCCESS;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&hsa_status_string) call = function ? (__typeof__(call))function : hsa_status_string;
    const char *text = NULL;
    return call(HSA_STATUS_INFO_BREAK, &text) == HSA_STATUS_SUCCESS && text;
}
#endif
