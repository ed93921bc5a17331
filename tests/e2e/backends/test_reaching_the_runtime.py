"""However a program gets at OpenCL, its calls are counted; and where there is no runtime, it finds none."""
import os
import shutil
import sys

import pytest

from support.product import app, run

DYNAMIC = app("opencl/cl-dynamic")
PLUGIN = app("opencl/libcl-plugin.so")
LOADER = "libOpenCL.so.1"
GLIBC = tuple(int(part) for part in os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")[:2])


def loader_path():
    return os.path.realpath(run(["cc", f"-print-file-name={LOADER}"]).stdout.strip())


def assert_counted(recording, calls):
    assert recording.calls("clGetPlatformIDs") == calls
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]


@pytest.mark.parametrize("mode", ["handle", "version", "default", "reopen"])
def test_calls_through_dlopen_of_the_soname_are_counted(iprof, mode):
    assert_counted(iprof.record(DYNAMIC, mode, 3000, LOADER), 3000)


def test_calls_through_dlopen_of_an_absolute_path_are_counted(iprof, tmp_path):
    bundled = shutil.copy(loader_path(), tmp_path / "libOpenCL-1a2b3c.so.1")
    assert_counted(iprof.record(DYNAMIC, "handle", 3000, bundled), 3000)


def test_calls_of_a_local_plugin_are_counted_from_its_constructor_on(iprof):
    assert_counted(iprof.record(DYNAMIC, "plugin", 3000, PLUGIN, env={"CL_PLUGIN_EARLY": 2000}), 5000)


def test_calls_before_our_constructor_and_after_our_destructor_are_counted(iprof):
    env = {"CL_PLUGIN_EARLY": 2000, "CL_PLUGIN_LATE": 5000}
    assert_counted(iprof.record(app("opencl/cl-linked"), env=env), 7001)


def test_arguments_that_come_after_lttngs_own_destructor_are_said_to_be_missing(iprof):
    script = f"""
import ctypes
ctypes.CDLL("{LOADER}").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
ctypes.CDLL("{PLUGIN}")
"""
    recording = iprof.record("--args", sys.executable, "-c", script, env={"CL_PLUGIN_LATE": 2})
    assert recording.calls("clGetPlatformIDs") == 3 and recording.report["complete"]
    with_arguments = iprof("-r", recording.directory, "-t").stdout.count("num_entries=0")
    assert recording.report["detail_complete"] == (with_arguments == 3), recording.report["warnings"]


def test_calls_from_an_exit_handler_are_counted(iprof):
    assert_counted(iprof.record(app("opencl/cl-guest"), "atexit", 3000), 3000)


def test_calls_through_opencls_own_look_up_are_counted(iprof):
    recording = iprof.record(DYNAMIC, "extension", 30, LOADER)
    for name in ["clRetainCommandBufferKHR", "clRetainDeviceEXT"]:
        assert (recording.row("api", name=name)["calls"], recording.row("api", name=name)["errors"]) == (30, 30)


def test_calls_through_python_ctypes_are_counted(iprof):
    script = f"""
import ctypes
library, count = ctypes.CDLL("{LOADER}"), ctypes.c_uint()
for _ in range(1234):
    assert library.clGetPlatformIDs(0, None, ctypes.byref(count)) == 0
"""
    assert_counted(iprof.record(sys.executable, "-c", script), 1234)


def test_pyopencl_is_profiled(iprof):
    script = """
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 400)
kernel = cl.Program(context, "kernel void count(global int *a) { a[get_global_id(0)] = 2; }").build().count
for _ in range(25):
    kernel(queue, (100,), None, buffer)
result = numpy.empty(100, numpy.int32)
cl.enqueue_copy(queue, result, buffer)
print(result.sum())
"""
    recording = iprof.record(sys.executable, "-c", script, env={"PYOPENCL_NO_CACHE": 1})
    assert recording.process.stdout == "200\n"
    assert recording.row("device", name="count")["calls"] == 25
    assert recording.row("traffic", name="clEnqueueReadBuffer")["bytes"] == 400


@pytest.mark.parametrize("options", [[], ["--exclude", "cl*"]])
def test_two_packages_each_keep_their_own_copy_of_the_runtime(iprof, tmp_path, options):
    own = "int clGetPlatformIDs(int a, void *b, void *c) { return 42; }"
    user = "int clGetPlatformIDs(int, void *, void *); int ask(void) { return -clGetPlatformIDs(0, 0, 0); }"
    for name, source, more in [("libOpenCL-own.so", own, []), ("user.so", user, [tmp_path / "libOpenCL-own.so"])]:
        built = run(["cc", "-shared", "-fPIC", "-o", tmp_path / name, "-xc", "-", "-xnone", *more], input=source)
        assert built.returncode == 0, built.stderr
    script = f"""
import ctypes
first = ctypes.CDLL("{PLUGIN}")
first.plugin_calls(ctypes.c_long(5))
second = ctypes.CDLL("{tmp_path}/user.so")
print([second.ask() for _ in range(3)])
first.plugin_calls(ctypes.c_long(5))
"""
    recording = iprof.record(*options, sys.executable, "-c", script)
    assert recording.process.stdout == "[-42, -42, -42]\n"
    assert recording.calls("clGetPlatformIDs") == (0 if options else 13)
    assert any("libOpenCL-own.so is a second" in warning for warning in recording.report["warnings"])


def test_plugin_at_an_unloaded_ones_address_keeps_its_own_copy_of_the_runtime(iprof, tmp_path):
    user = """int clGetPlatformIDs(int, void *, void *);
        int ask(void) { return -clGetPlatformIDs(0, 0, 0); }
        __attribute__((destructor)) static void end(void) { ask(); }"""
    for copy in (1, 2):
        own = f"int clGetPlatformIDs(int a, void *b, void *c) {{ return {copy}; }}"
        runtime = tmp_path / f"libOpenCL-{copy}.so"
        for path, source, more in [(runtime, own, []), (tmp_path / f"user-{copy}.so", user, [runtime])]:
            built = run(["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", "-xnone", *more], input=source)
            assert built.returncode == 0, built.stderr
    script = f"""
import ctypes, _ctypes
ctypes.CDLL("{tmp_path}/libOpenCL-1.so").clGetPlatformIDs(0, None, None)
answers, places = [], set()
for copy in (1, 2, 1, 2):
    user = ctypes.CDLL(f"{tmp_path}/user-{{copy}}.so")
    answers.append(-user.ask())
    places.add(ctypes.cast(user.ask, ctypes.c_void_p).value)
    _ctypes.dlclose(user._handle)
print(answers, "at", len(places), "address")
"""
    assert iprof.record("--no-timeline", sys.executable, "-c", script).process.stdout == "[1, 2, 1, 2] at 1 address\n"


@pytest.mark.parametrize("mode", ["deepbind", "deepbind-unasked"])
def test_deepbind_gets_a_warning(iprof, mode):
    recording = iprof.record(DYNAMIC, mode, 10, PLUGIN)
    assert any("RTLD_DEEPBIND" in warning and PLUGIN.name in warning for warning in recording.report["warnings"])
    assert not recording.report["complete"]


def test_library_opened_after_a_failed_deepbind_is_not_blamed(iprof):
    assert_counted(iprof.record(DYNAMIC, "deepbind-failure", 10, PLUGIN), 10)


@pytest.mark.skipif(GLIBC < (2, 35), reason="this C library does not list its namespaces")
def test_runtime_in_a_namespace_of_its_own_gets_a_warning(iprof):
    recording = iprof.record(DYNAMIC, "dlmopen", 0, PLUGIN)
    assert any("dlmopen" in warning and LOADER in warning for warning in recording.report["warnings"])
    assert not recording.report["complete"]
    assert not iprof.record(DYNAMIC, "dlmopen", 0, "libz.so.1").report["warnings"]


def test_probe_for_an_absent_runtime_finds_none(iprof):
    untraced = run([DYNAMIC, "probe"]).stdout
    assert "0 hipInit: absent" in untraced and "0 puts: found" in untraced
    assert iprof.record(DYNAMIC, "probe").process.stdout == untraced


def test_programs_weak_reference_is_null_without_a_runtime(iprof):
    assert iprof.record(DYNAMIC, "weak").process.stdout == run([DYNAMIC, "weak"]).stdout == "1\n"


def test_users_own_preload_still_reaches_the_next_library(iprof):
    recording = iprof.record(app("opencl/cl-calls"), 50, env={"LD_PRELOAD": app("opencl/libcl-shim.so")})
    assert recording.process.stdout == "shim saw 50 calls and a parent\n"
    assert_counted(recording, 50)
