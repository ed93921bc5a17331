/* OpenCL functions that the loader answers itself when they are given a null handle, without loading a
 * driver. So they take no lock, and are safe in any forked child. */
#ifndef TESTS_GUEST_CALLS_H
#define TESTS_GUEST_CALLS_H

#define NULL_HANDLE_FUNCTIONS(X) \
    X(clFinish)                  \
    X(clFlush)                   \
    X(clRetainContext)           \
    X(clReleaseContext)          \
    X(clRetainCommandQueue)      \
    X(clReleaseCommandQueue)     \
    X(clRetainMemObject)         \
    X(clReleaseMemObject)        \
    X(clRetainProgram)           \
    X(clReleaseProgram)          \
    X(clRetainKernel)            \
    X(clReleaseKernel) X(clRetainEvent) X(clReleaseEvent) X(clRetainSampler) X(clReleaseSampler)

#define FUNCTION_NUMBER(name) NUMBER_OF_##name,
enum {
    NULL_HANDLE_FUNCTIONS(FUNCTION_NUMBER) FUNCTIONS
};

/* In libcalls.so, which links the loader. Calls the function of that number, and returns its status. */
int call_function(unsigned number);

#endif
