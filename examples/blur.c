/* Blurs the frames of a video with OpenCL. It is slow on purpose: docs/use/tutorial.md makes it fast. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES = 20,
    ROWS = 1024,
    COLUMNS = 1024
};

static const char *source = "kernel void blur(global const uchar *in, global uchar *out) {"
                            "    int i = get_global_id(0), last = get_global_size(0) - 1;"
                            "    out[i] = (in[max(i - 1, 0)] + 2 * in[i] + in[min(i + 1, last)]) / 4;"
                            "}";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem in, out;
static unsigned char image[ROWS][COLUMNS];

static void check(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "blur: OpenCL failed with status %d. Does clinfo list a device?\n", status);
    exit(1);
}

static void set_up(void)
{
    cl_int status;
    cl_platform_id platform;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status);
    in = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof image, NULL, &status);
    check(status);
    out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof image, NULL, &status);
    check(status);
}

static cl_kernel build_kernel(void)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "blur", &status);
    check(status);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
    return kernel;
}

static void upload(void)
{
    for (size_t y = 0; y < ROWS; y++)
        check(clEnqueueWriteBuffer(queue, in, CL_TRUE, y * COLUMNS, COLUMNS, image[y], 0, NULL, NULL));
}

static void blur(void)
{
    static cl_kernel kernel;
    kernel = build_kernel();
    size_t pixels = sizeof image;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &pixels, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof image, image, 0, NULL, NULL));
}

int main(void)
{
    set_up();
    unsigned long brightness = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int y = 0; y < ROWS; y++)
            for (int x = 0; x < COLUMNS; x++)
                image[y][x] = (unsigned char)(x * y + frame);
        upload();
        blur();
        for (int y = 0; y < ROWS; y++)
            brightness += image[y][y % COLUMNS];
    }
    printf("%d frames, brightness %lu\n", FRAMES, brightness);
    return 0;
}
