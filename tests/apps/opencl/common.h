/* What the OpenCL test programs share. */
#ifndef TESTS_OPENCL_COMMON_H
#define TESTS_OPENCL_COMMON_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_status(long status, const char *what)
{
    if (status == 0)
        return;
    fprintf(stderr, "%s: %ld\n", what, status);
    exit(2);
}

#define CHECK(call) check_status(call, #call)

static inline bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

struct setup {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
};

#define MAX_CHOICES 64

static inline bool device_is_named(cl_device_id device, const char *wanted)
{
    char name[256];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return is(name, wanted);
}

/* The first device, or the first whose name is $TEST_OPENCL_DEVICE: loaders differ in their order of
 * platforms. */
static inline struct setup find_device(void)
{
    const char *wanted = getenv("TEST_OPENCL_DEVICE");
    cl_platform_id platforms[MAX_CHOICES] = {0};
    cl_device_id devices[MAX_CHOICES];
    cl_uint count;
    CHECK(clGetPlatformIDs(wanted ? MAX_CHOICES : 1, platforms, NULL));
    for (int i = 0; i < MAX_CHOICES && platforms[i]; i++) {
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, wanted ? MAX_CHOICES : 1, devices, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint j = 0; j < count && j < MAX_CHOICES; j++) {
            struct setup setup = {platforms[i], devices[j], NULL};
            if (!wanted || device_is_named(devices[j], wanted))
                return setup;
        }
    }
    fprintf(stderr, "no OpenCL device %s\n", wanted ? wanted : "at all");
    exit(2);
}

static inline struct setup set_up(void)
{
    struct setup setup = find_device();
    cl_int status;
    setup.context = clCreateContext(NULL, 1, &setup.device, NULL, NULL, &status);
    CHECK(status);
    return setup;
}

static inline cl_command_queue make_queue(struct setup setup, cl_command_queue_properties bits)
{
    cl_int status;
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, bits, 0};
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(setup.context, setup.device, bits ? list : NULL, &status);
    CHECK(status);
    return queue;
}

static inline cl_mem make_buffer(struct setup setup, size_t bytes)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(setup.context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    CHECK(status);
    return buffer;
}

static inline cl_program build_program(struct setup setup, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(setup.context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static inline cl_kernel make_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

struct mode {
    const char *name;
    void (*run)(long number, const char *word);
};

/* For a program that is run as PROGRAM MODE [NUMBER [WORD]]. The list ends with an empty entry. */
static inline int run_mode(const struct mode *modes, int argc, char **argv)
{
    for (; argc > 1 && modes->name; modes++) {
        if (is(argv[1], modes->name)) {
            modes->run(argc > 2 ? atol(argv[2]) : 0, argc > 3 ? argv[3] : "");
            return 0;
        }
    }
    fprintf(stderr, "%s: no such mode\n", argv[0]);
    return 2;
}

#endif
