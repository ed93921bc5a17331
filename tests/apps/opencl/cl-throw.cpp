// Throws 100 exceptions through clSetEventCallback, and calls clGetPlatformIDs after each:
// with an argument, from far down the stack.
#include <stdexcept>

#include "common.h"

static void CL_CALLBACK throw_out(cl_event, cl_int, void *)
{
    throw std::runtime_error("from the callback");
}

// Its frame covers what the exception left behind, and overwrites none of it.
__attribute__((noinline)) static void call_from_below()
{
    cl_uint platforms[2048];
    CHECK(clGetPlatformIDs(0, nullptr, platforms));
}

int main(int argc, char **)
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
        if (argc > 1)
            call_from_below();
        else
            CHECK(clGetPlatformIDs(0, nullptr, &platforms));
    }
    printf("caught %d\n", caught);
}
