/* The device side of solver.cpp. */
#include "common.h"

static cl_command_queue queue;

void device_launch(void)
{
    static cl_kernel kernel;
    if (!queue) {
        struct setup setup = set_up();
        queue = make_queue(setup, 0);
        kernel = make_kernel(build_program(setup, "kernel void functor() {}"), "functor");
    }
    size_t items = 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

void device_finish(void)
{
    CHECK(clFinish(queue));
}
