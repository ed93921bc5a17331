/* Prints a line for each OpenCL device, with tabs between: its platform's index, its own, "gpu" or "other",
 * its name and its driver's version. */
#include "common.h"

static void show(cl_uint platform, cl_uint index, cl_device_id device)
{
    cl_device_type type;
    char name[256];
    char driver[256];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL));
    printf("%u\t%u\t%s\t%s\t%s\n", platform, index, type & CL_DEVICE_TYPE_GPU ? "gpu" : "other", name,
           driver);
}

int main(void)
{
    cl_platform_id platforms[MAX_CHOICES];
    cl_uint platform_count;
    CHECK(clGetPlatformIDs(MAX_CHOICES, platforms, &platform_count));
    for (cl_uint i = 0; i < platform_count && i < MAX_CHOICES; i++) {
        cl_device_id devices[MAX_CHOICES];
        cl_uint count;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_CHOICES, devices, &count) != CL_SUCCESS)
            continue;
        for (cl_uint j = 0; j < count && j < MAX_CHOICES; j++)
            show(i, j, devices[j]);
    }
    return 0;
}
