/* The conformance subject of Level Zero, on the stand-in driver. */
#include <level_zero/ze_api.h>

#include "subject.h"

#ifdef PROBE
#pragma weak zeInit

bool subject_is_present(void)
{
    return zeInit && zeInit(0) == ZE_RESULT_SUCCESS;
}
#else
static ze_driver_handle_t driver;

void subject_start(void)
{
    zeInit(0);
    zeDriverGet(&(uint32_t){1}, &driver);
}

bool subject_call(void *function)
{
    __typeof__(&zeDriverGetApiVersion) call = function ? (__typeof__(call))function : zeDriverGetApiVersion;
    ze_api_version_t version = 0;
    return call(driver, &version) == ZE_RESULT_SUCCESS && version == ZE_MAKE_VERSION(1, 4);
}
#endif
