"""An empty kernel through ctypes, and a log of where it was launched, by Python's own account."""
import ctypes
import json
import sys

pointer = ctypes.c_void_p
library = ctypes.CDLL("libOpenCL.so.1")
launch = library.clEnqueueNDRangeKernel


def create(function, *arguments):
    function.restype = pointer
    return pointer(function(*arguments, None))


platform, device = pointer(), pointer()
assert library.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0
assert library.clGetDeviceIDs(platform, ctypes.c_ulong(0xffffffff), 1, ctypes.byref(device), None) == 0
context = create(library.clCreateContext, None, 1, ctypes.byref(device), None, None)
queue = create(library.clCreateCommandQueue, context, device, ctypes.c_ulong(0))
program = create(library.clCreateProgramWithSource, context, 1,
                 ctypes.byref(ctypes.c_char_p(b"kernel void empty() {}")), None)
assert library.clBuildProgram(program, 0, None, None, None, None) == 0
kernel = create(library.clCreateKernel, program, b"empty")
arguments = (queue, kernel, 1, None, ctypes.byref(ctypes.c_size_t(1)), None, 0, None, None)
log = []


def here():
    """The arguments of a launch, which is logged as made from the caller's line."""
    frame, stack = sys._getframe(1), []
    while frame:
        code = frame.f_code
        stack.append((getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno))
        frame = frame.f_back
    log.append(stack)
    return arguments


def finish():
    library.clFinish(queue)
    print(json.dumps(log), flush=True)
