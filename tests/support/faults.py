"""Records the programs of tests/apps/advice, and OpenMP programs on the virtual GPU."""
from functools import partial

from support.programs import build_option, built_in
from support.virtual_gpu import APPS, ROCM6, Facts, VirtualGpu

built = partial(built_in, "advice")


def values(recording):
    """What the program measured itself: lists of numbers, by key."""
    return Facts.parse(recording.process.stdout).values


def record_opencl(iprof, *arguments, options=(), **more):
    return iprof.record(*options, built("cl-faults"), *arguments, **more)


def record_hip(iprof, stack, *arguments, **settings):
    """Returns the recording and the virtual GPU."""
    gpu = VirtualGpu(stack, iprof.cwd, **settings)
    environment = {**gpu.variables(), "CODE_OBJECT": APPS / f"first-{gpu.model.arch}.hsaco"}
    return iprof.record(built(f"hip-faults-{stack}"), *arguments, env=environment), gpu


def openmp_environment(directory, **extra):
    variables = VirtualGpu(ROCM6, directory).variables(any_program=True)
    variables["LD_LIBRARY_PATH"] += f":{build_option('test_openmp19')}/lib"
    return {**variables, "OMP_TARGET_OFFLOAD": "mandatory", "HSA_XNACK": 0, **extra}
