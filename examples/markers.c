/* An OpenCL program that marks its phases.
 *
 *     cc -g markers.c -lOpenCL -o markers && iprof-c ./markers
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include <iprof/markers.h>

#define ITEMS (1 << 20)

static const char *source = "kernel void reset(global float *x) { x[get_global_id(0)] = 1; }\n"
                            "kernel void relax(global float *x) { x[get_global_id(0)] *= 0.5f; }\n";

static void check(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "markers: OpenCL error %d\n", status);
    exit(1);
}

static cl_kernel make_kernel(cl_program program, const char *name, cl_mem x)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    check(clSetKernelArg(kernel, 0, sizeof x, &x));
    return kernel;
}

static float solve(cl_command_queue queue, cl_kernel relax, cl_mem x)
{
    size_t items = ITEMS;
    float residual = 1;
    while (residual > 1e-6f) {
        iprof_range_push("sweep");
        for (int i = 0; i < 4; i++)
            check(clEnqueueNDRangeKernel(queue, relax, 1, NULL, &items, NULL, 0, NULL, NULL));
        iprof_range_pop();
        check(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof residual, &residual, 0, NULL, NULL));
    }
    return residual;
}

int main(void)
{
    iprof_range_push("set-up");
    cl_platform_id platform;
    cl_device_id device;
    size_t items = ITEMS;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, ITEMS * sizeof(float), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel reset = make_kernel(program, "reset", x), relax = make_kernel(program, "relax", x);
    check(clEnqueueNDRangeKernel(queue, reset, 1, NULL, &items, NULL, 0, NULL, NULL));
    check(clFinish(queue));
    iprof_range_pop();

    iprof_range_push("solve");
    printf("residual %g\n", solve(queue, relax, x));
    iprof_range_pop();
    return 0;
}
