"""One build wraps all of every runtime, however a program gets at them."""
import os
import re
import sys

import pytest

from support.product import LIBRARY_DIR, app, run
from support.rocm import Profile, profile
from support.virtual_gpu import ROCM6, SYSTEM, VirtualGpu, on_every_stack

# Exported, but no part of the API: half-float helpers of the compiler, and what a debugger asks of the library.
NOT_WRAPPED = r"__gnu_[fh]2[fh]_ieee|amd_dbgapi_get_\w+"

# As Triton does it. `find` is one of the two ways to get a function.
CTYPES_PROGRAM = """if True:
    import ctypes, sys
    from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
    library, way, code_object = sys.argv[1:]
    hip = ctypes.CDLL(library)

    def call(name, *arguments):
        if way == "dlsym":
            function = getattr(hip, name)
        else:
            address = c_void_p()
            assert hip.hipGetProcAddress(name.encode(), byref(address), 600, c_uint64(0), None) == 0
            function = ctypes.CFUNCTYPE(c_int)(address.value)
            function.argtypes = None
        assert function(*arguments) == 0, name

    module, kernel, ns = c_void_p(), c_void_p(), c_uint64(20000)
    call("hipGetDeviceProperties", ctypes.create_string_buffer(4096), 0)
    call("hipModuleLoad", byref(module), code_object.encode())
    call("hipModuleGetFunction", byref(kernel), module, b"timed_module")
    for _ in range(7):
        arguments = (c_void_p * 1)(ctypes.addressof(ns))
        call("hipModuleLaunchKernel", kernel, 1, 1, 1, 64, 1, 1, 0, None, arguments, None)
    call("hipDeviceSynchronize")
"""


def library_of(stack, prefix):
    loaded = run([stack.program("hip-app")], env={"LD_TRACE_LOADED_OBJECTS": 1}).stdout  # ldd would use another loader
    return re.search(rf"{prefix}\S* => (\S+)", loaded)[1]


def exported_functions(path):
    lines = map(str.split, run(["nm", "-D", "--defined-only", path]).stdout.splitlines())
    return {name.partition("@")[0] for _, kind, name in lines if kind in "TW"}


@on_every_stack
@pytest.mark.parametrize("api, prefix", [("hip", "libamdhip64"), ("hsa", "libhsa-runtime64")])
def test_every_export_of_the_api_is_wrapped(stack, api, prefix):
    library = library_of(stack, prefix)
    exports = exported_functions(library)
    assert len(exports) > 200
    if api == "hip":
        exports |= exported_functions(os.path.join(os.path.dirname(library), "libhiprtc.so"))
    unwrapped = exports - exported_functions(LIBRARY_DIR / f"libiprof-{api}.so")
    assert [name for name in unwrapped if not re.fullmatch(NOT_WRAPPED, name)] == []


@pytest.mark.parametrize("stack, way", [(SYSTEM, "dlsym"), (ROCM6, "dlsym"), (ROCM6, "hipGetProcAddress")], ids=str)
def test_calls_and_kernels_through_a_handle_are_counted(iprof, tmp_path, stack, way):
    gpu = VirtualGpu(stack, tmp_path)
    recording = iprof.record(sys.executable, "-c", CTYPES_PROGRAM, library_of(stack, "libamdhip64"), way,
                             app(f"rocm/first-{gpu.model.arch}.hsaco"), env=gpu.variables())
    assert recording.calls("hipModuleLaunchKernel") == 7 and recording.calls("hipGetDeviceProperties") == 1
    result = Profile(recording, gpu)
    result.assert_kernels_are_the_logs()
    assert [kernel.launch.name for kernel in result.kernels] == 7 * ["hipModuleLaunchKernel"]


def test_program_with_a_run_path_loads_only_its_own_rocm(iprof, tmp_path):
    own = os.path.dirname(os.path.realpath(library_of(ROCM6, "libamdhip64")))
    assert own != os.path.dirname(os.path.realpath(library_of(SYSTEM, "libamdhip64")))
    env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": tmp_path / "linker"}
    profile(iprof, ROCM6, "hip-app launch", env=env).assert_kernels_are_the_logs()
    started = [os.path.realpath(path) for file in tmp_path.glob("linker.*")
               for path in re.findall(r"calling init: (\S*lib(?:amdhip64|hsa-runtime64)\S*)", file.read_text())]
    assert [os.path.dirname(path) for path in started] == [own, own]


@on_every_stack
def test_registers_are_those_that_the_compiler_asked_for(iprof, stack):
    """The code object's notes say what a kernel uses; the GPU allots that in blocks of 8 and 16."""
    result = profile(iprof, stack, "hsa-app dispatch 1", "-k")
    data = app(f"rocm/first-{result.gpu.model.arch}.hsaco").read_bytes()
    notes = data[data.index(b"\xa5.name\xa9timed_raw"):]  # MessagePack, with sorted keys and small numbers
    used = {key: notes[notes.index(key.encode()) + len(key)] for key in (".sgpr_count", ".vgpr_count")}
    row = result.recording.row("device", name="timed_raw")
    assert row["vgprs"] + row["agprs"] == -(-used[".vgpr_count"] // 8) * 8 and row["vgprs"] >= used[".vgpr_count"]
    assert row["sgprs"] == -(-used[".sgpr_count"] // 16) * 16
