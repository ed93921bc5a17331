/* Makes the calls of calls.h from a library, which the program may open with RTLD_LOCAL. */
#include "calls.h"
#include "common.h"

int call_function(unsigned number)
{
    volatile int status = 0; /* keeps the calls from being tail calls */
#define CALL(name)                  \
    if (number == NUMBER_OF_##name) \
        status = name(NULL);
    NULL_HANDLE_FUNCTIONS(CALL)
    return status;
}
