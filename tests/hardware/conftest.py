"""The fixtures of the hardware suite. A test asks for the kind of GPU that it needs, and is skipped without one."""
import os

import pytest

from support import machine
from support.product import Profiler


@pytest.fixture
def iprof(tmp_path):
    """iprof-c, run in an empty directory."""
    return Profiler(tmp_path)


@pytest.fixture(scope="module")
def new_iprof(tmp_path_factory):
    """For fixtures that record once for many tests: each call gives iprof-c in a new empty directory."""
    return lambda: Profiler(tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module", params=machine.opencl_devices() or [None], ids=lambda each: each and each.name)
def opencl_device(request):
    """Each model in turn. The OpenCL test programs use it meanwhile."""
    if not request.param:
        pytest.skip("needs a GPU with an OpenCL driver")
    os.environ.update(request.param.env)
    return request.param


@pytest.fixture(scope="session")
def nvidia_gpu():
    if not machine.nvidia_gpus():
        pytest.skip("needs an NVIDIA GPU")
    return machine.nvidia_gpus()[0]


@pytest.fixture(scope="session")
def level_zero_gpu():
    return machine.level_zero_gpu() or pytest.skip("needs a GPU with a Level Zero driver")


@pytest.fixture(scope="session")
def rocm_program():
    """Gives the path of "hip-app" or "hsa-app"."""
    def find(name):
        return machine.rocm_program(name) or pytest.skip(f"needs an AMD GPU and a ROCm on which {name} runs untraced")

    return find
