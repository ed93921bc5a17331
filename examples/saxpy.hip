// y = a * x + y, twenty times over.
//
//     hipcc saxpy.hip -o saxpy && iprof-c ./saxpy
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(hipError_t status)
{
    if (status == hipSuccess)
        return;
    std::fprintf(stderr, "saxpy: %s\n", hipGetErrorString(status));
    std::exit(1);
}

__global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

int main()
{
    const int n = 1 << 20, steps = 20, block = 256;
    const size_t bytes = n * sizeof(float);
    std::vector<float> x(n, 1.0f), y(n);
    float *device_x, *device_y;

    check(hipMalloc(&device_x, bytes));
    check(hipMalloc(&device_y, bytes));
    check(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
    check(hipMemset(device_y, 0, bytes));
    for (int step = 0; step < steps; step++)
        saxpy<<<n / block, block>>>(n, 2.0f, device_x, device_y);
    check(hipGetLastError());
    check(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
    check(hipFree(device_x));
    check(hipFree(device_y));

    std::printf("saxpy: %d steps on %d elements\n", steps, n);
}
