/* Heat spreads from a hot square across a plate: an OpenCL program to try iprof-c on. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 1024,
    ROUNDS = 10,
    STEPS_PER_ROUND = 20
};

static const char *source = "kernel void diffuse(global const float *now, global float *next) {"
                            "    int side = get_global_size(0) + 2;"
                            "    int i = get_global_id(1) * side + get_global_id(0);"
                            "    next[i] = 0.25f * (now[i - 1] + now[i + 1] + now[i - side] + now[i + side]);"
                            "}";

static void check(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "heat: %s failed with status %d\n", what, status);
    exit(1);
}

int main(void)
{
    enum {
        PADDED = SIDE + 2
    }; /* the border stays cold */
    static float plate[PADDED][PADDED];
    for (int y = SIDE / 2 - 8; y < SIDE / 2 + 8; y++)
        for (int x = SIDE / 2 - 8; x < SIDE / 2 + 8; x++)
            plate[y][x] = 100;

    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "building the program");
    cl_kernel diffuse = clCreateKernel(program, "diffuse", &status);
    check(status, "creating the kernel");

    cl_mem buffers[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof plate, NULL, &status);
        check(status, "creating a buffer");
        check(clEnqueueWriteBuffer(queue, buffers[i], CL_TRUE, 0, sizeof plate, plate, 0, NULL, NULL),
              "uploading");
    }

    const size_t offset[] = {1, 1};
    const size_t grid[] = {SIDE, SIDE};
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS_PER_ROUND; step++) {
            clSetKernelArg(diffuse, 0, sizeof(cl_mem), &buffers[step % 2]);
            clSetKernelArg(diffuse, 1, sizeof(cl_mem), &buffers[1 - step % 2]);
            check(clEnqueueNDRangeKernel(queue, diffuse, 2, offset, grid, NULL, 0, NULL, NULL), "launching");
        }
        check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof plate, plate, 0, NULL, NULL),
              "downloading");
    }
    printf("After %d steps the centre is at %.1f degrees.\n", ROUNDS * STEPS_PER_ROUND,
           plate[SIDE / 2][SIDE / 2]);

    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(diffuse);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
