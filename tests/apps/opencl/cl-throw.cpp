// Throws 100 exceptions through clSetEventCallback, and calls clGetPlatformIDs after each.
#include <stdexcept>

#include "common.h"

static void CL_CALLBACK throw_out(cl_event, cl_int, void *)
{
    throw std::runtime_error("from the callback");
}

int main()
{
    cl_event event = clCreateUserEvent(set_up().context, nullptr);
    CHECK(clSetUserEventStatus(event, CL_COMPLETE));
    int caught = 0;
    for (int i = 0; i < 100; i++) {
        try {
            clSetEventCallback(event, CL_COMPLETE, throw_out, nullptr);
        } catch (const std::runtime_error &) {
            caught++;
        }
        cl_uint platforms;
        CHECK(clGetPlatformIDs(0, nullptr, &platforms));
    }
    printf("caught %d\n", caught);
}
