/* cl-exports STEPS [NAME]...: something for every table of the exports.
 *
 * Inside a range "solve", each step is a range "step" with an upload of 4096 bytes and the kernels `scale`
 * and `shift`, on a queue each. Then come a copy of 2048 bytes, a fill of 1024, a download of 512, a call
 * that fails, and for each NAME a range of that name around one `shift`. */
#include "common.h"
#include "iprof/markers.h"

#define BYTES 4096

static const char source[] = "kernel void scale(global float *x) { x[get_global_id(0)] *= 2; }"
                             "kernel void shift(global float *x) { x[get_global_id(0)] += 1; }";

static void launch(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, cl_uint dimensions)
{
    static const size_t grid[] = {64, 3}, workgroup[] = {16, 1};
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, grid, workgroup, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

int main(int argc, char **argv)
{
    static char host[BYTES];
    struct setup setup = set_up();
    cl_command_queue first = make_queue(setup, 0), second = make_queue(setup, 0);
    cl_program program = build_program(setup, source);
    cl_kernel scale = make_kernel(program, "scale"), shift = make_kernel(program, "shift");
    cl_mem x = make_buffer(setup, BYTES), y = make_buffer(setup, BYTES);

    iprof_range_push("solve");
    for (long step = argc > 1 ? atol(argv[1]) : 1; step > 0; step--) {
        iprof_range_push("step");
        CHECK(clEnqueueWriteBuffer(first, x, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
        launch(first, scale, x, 1);
        launch(second, shift, x, 2);
        iprof_range_pop();
    }
    iprof_mark("solved");
    iprof_range_pop();

    CHECK(clEnqueueCopyBuffer(first, x, y, 0, 0, BYTES / 2, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(first, y, host, 4, 0, BYTES / 4, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(first, y, CL_TRUE, 0, BYTES / 8, host, 0, NULL, NULL));
    CHECK(clSetKernelArg(scale, 9, sizeof x, &x) != CL_INVALID_ARG_INDEX);
    for (int i = 2; i < argc; i++) {
        iprof_range_push(argv[i]);
        launch(second, shift, x, 2);
        iprof_range_pop();
    }
    CHECK(clReleaseMemObject(x));
    return 0;
}
