"""The real CUDA runtimes 12 and 13 over the toolkit's stub driver, and one build's fitness for both."""
import re
import sys

import pytest

from support import cuda
from support.product import LIBRARY_DIR, SOURCE, run

STUB_ERROR = 34  # of the driver and of the runtime
CALL_RUNTIMES = """
import ctypes, sys
for path in sys.argv[1:]:
    runtime, number = ctypes.CDLL(path), ctypes.c_int()
    runtime.cudaRuntimeGetVersion(ctypes.byref(number))
    print(number.value // 1000, runtime.cudaMemsetAsync_ptsz(None, 0, 0, None), runtime.cudaGetLastError())
"""


@pytest.fixture(params=["toolkit", "12"])
def runtime(request):
    return cuda.shared_runtime() if request.param == "toolkit" else cuda.toolkit_12() / "lib/libcudart.so.12"


def exports(library):
    lines = map(str.split, run(["nm", "-D", "--defined-only", library]).stdout.splitlines())
    return {words[2].partition("@")[0] for words in lines if words[1] == "T"}


def test_runtimes_calls_and_its_driver_calls_are_tallied_apart(iprof, tmp_path):
    command, env = [cuda.program("cuda-app-shared"), "copies"], cuda.stub_env(tmp_path)
    recording = iprof.record(*command, env=env, status=1)
    assert "cudaErrorStubLibrary" in run(command, env).stderr and "cudaErrorStubLibrary" in recording.process.stderr
    assert recording.row("failures", backend="cudart")["status"] == "cudaErrorStubLibrary"
    assert recording.calls("cudaStreamCreateWithFlags") == 1 and recording.calls("__cudaRegisterFunction") == 4
    assert {row["caller"] for row in recording.rows("api", backend="cuda")} == {"cudart"}
    assert "BACKEND_CUDA called by cudart" in iprof("-r", recording.directory).stdout


def test_static_runtime_shows_as_the_programs_driver_calls(iprof, tmp_path):
    recording = iprof.record(cuda.program("cuda-app-static"), "copies", env=cuda.stub_env(tmp_path), status=1)
    assert {(row["backend"], row["caller"]) for row in recording.report["api"]} == {("cuda", "program")}


def test_either_runtime_is_traced_through_dlsym(iprof, tmp_path, runtime):
    command, env = [sys.executable, "-S", "-c", CALL_RUNTIMES, runtime], cuda.stub_env(tmp_path)
    recording = iprof.record(*command, env=env)
    assert recording.process.stdout == run(command, env).stdout
    assert recording.process.stdout.split()[1:] == [str(STUB_ERROR)] * 2
    assert recording.row("api", name="cudaMemsetAsync")["errors"] == 1
    assert recording.row("api", name="cudaGetLastError")["errors"] == 0
    assert recording.report["warnings"] == []


def test_library_that_links_cuda_12_keeps_it_beside_a_global_cuda_13(iprof, tmp_path):
    old, library = cuda.toolkit_12() / "lib", tmp_path / "library.so"
    source = "int cudaRuntimeGetVersion(int *); int v; int release(void) { cudaRuntimeGetVersion(&v); return v/1000; }"
    built = run(["cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-", f"-L{old}", f"-Wl,-rpath,{old}", "-lcudart"],
                input=source)
    assert built.returncode == 0, built.stderr
    script = "import ctypes as c, sys; c.CDLL(sys.argv[1], c.RTLD_GLOBAL); print(c.CDLL(sys.argv[2]).release())"
    command = [sys.executable, "-S", "-c", script, cuda.shared_runtime(), library]
    assert iprof.record(*command).process.stdout == run(command).stdout == "12\n"


def test_every_export_has_a_wrapper(runtime):
    undeclared = {"__cudaGetProcAddress", "__cudaRegisterHostVar", "__cudaRegisterUnifiedTable"}
    assert exports(runtime) - exports(LIBRARY_DIR / "libiprof-cudart.so") <= undeclared
    unwrapped = exports(runtime.parent / "stubs/libcuda.so") - exports(LIBRARY_DIR / "libiprof-cuda.so")
    assert [name for name in unwrapped if not name.startswith("cudbg")] == []  # those are the debugger's


def declarations(include, header):
    """Each function's parameter types, as a program sees them."""
    source = run(["cc", "-E", "-P", "-x", "c", f"-I{include}", include / header]).stdout
    return {name: [] if text.strip() == "void" else text.split(",")
            for name, text in re.findall(r"cudaError_t\s+(cuda\w+)\s*\(([^()]*)\)\s*;", source)}


def test_wrappers_pass_on_all_that_either_release_takes():
    """Where the two releases' parameters differ in number or width, the wrapper has whole words, and enough."""
    def widths(parameters):
        return [8 if re.search(r"\*|_t |long|struct", each) else 4 for each in parameters]

    roots = cuda.toolkit_12(), cuda.shared_runtime().parents[1]
    wrappers = dict(re.findall(r"^cudaError_t (\w+)\((.*)\);$", (LIBRARY_DIR / "generated-cudart.h").read_text(), re.M))
    checked = 0
    for root in roots:
        for name, parameters in declarations(root / "include", "cuda_runtime_api.h").items():
            if name in wrappers:
                ours, theirs = widths(wrappers[name].split(",")), widths(parameters)
                assert len(ours) >= len(theirs) and all(map(int.__ge__, ours, theirs)), name
                checked += 1
    assert checked > 500


@pytest.mark.parametrize("backend", ["cuda", "cudart", "nvtx"])
def test_back_end_compiles_with_the_headers_of_cuda_12(tmp_path, backend):
    folder = SOURCE / "interceptors/backends" / backend
    flags = ["-D_GNU_SOURCE", f"-I{SOURCE}/interceptors", f"-I{SOURCE}/include", f"-isystem{cuda.toolkit_12()}/include",
             f"-idirafter{folder.parent}/cuda/interop"]
    generated = run([sys.executable, "-B", SOURCE / "interceptors/generator/generate.py", "--output", tmp_path,
                     "--number", 1, folder, "--clang", "clang", *flags])
    assert generated.returncode == 0, generated.stderr
    compiled = run(["cc", "-fsyntax-only", "-Wall", "-Werror", "-Wno-deprecated-declarations", *flags, f"-I{tmp_path}",
                    f"-I{folder}", *tmp_path.glob("*.c"), *folder.rglob("*.c")])
    assert compiled.returncode == 0, compiled.stderr
