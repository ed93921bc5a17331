"""Runs CUDA programs without a GPU: on the stand-in driver and CUPTI, or on the toolkit's stub driver."""
from pathlib import Path

from support.cache import cached
from support.programs import built_in
from support.product import run


def program(name):
    return built_in("cuda", name)


def stand_in(name):
    return built_in("cuda", f"stand-in/{name}")


def stand_in_env(**more):
    """A machine whose driver, CUPTI and NVML are the stand-ins."""
    return {"LD_LIBRARY_PATH": stand_in("libcuda.so.1").parent, **more}


def shared_runtime():
    """The libcudart that cuda-app-shared loads."""
    words = run(["ldd", program("cuda-app-shared")]).stdout.split()
    return Path(next(word for word in words if word.startswith("/") and "libcudart" in word))


def stub_env(directory):
    """A machine whose driver is the toolkit's stub, in which every function fails."""
    link = directory / "libcuda.so.1"
    if not link.exists():
        link.symlink_to(shared_runtime().parent / "stubs/libcuda.so")
    return {"LD_LIBRARY_PATH": directory}


def toolkit_12():
    """The headers and runtime of CUDA 12, which tools/setup fetches on a machine that has a toolkit."""
    program("cu-app")
    return cached("cuda-12") / "targets/x86_64-linux"
