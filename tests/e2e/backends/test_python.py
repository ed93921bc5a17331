"""Python's frames under --stacks, against the interpreter's own account of them; and iprof_markers."""
import json
import signal
from collections import Counter, defaultdict

import pytest

from support.exports import query
from support.markers import marker_counts
from support.product import SOURCE, run
from support.pythons import MORE, PREFIXES, SCRIPTS, VARIABLES, python, script_lines

LAUNCH = "clEnqueueNDRangeKernel"
LAUNCHES = SCRIPTS / "launches.py"


def record(iprof, *command, **options):
    return iprof.record("--stacks", "--sqlite", "run.db", *command, env=VARIABLES, **options)


def launch_stacks(iprof):
    """The frames of each kernel, innermost first, as (function, file, line, module)."""
    frames = defaultdict(list)
    for operation, *frame in query(iprof.cwd / "run.db", """
            SELECT operations.id, function, file, line, module FROM operations
            JOIN stacks ON stacks.id = stack_id JOIN frames ON frames.id = frame_id ORDER BY depth"""):
        frames[operation].append(tuple(frame))
    return list(frames.values())


def python_stacks(iprof):
    return Counter(tuple(frame[:3] for frame in stack if frame[1] and not frame[3]) for stack in launch_stacks(iprof))


def logged_stacks(recording):
    return Counter(tuple(map(tuple, stack)) for stack in json.loads(recording.process.stdout))


def check_callback(iprof):
    """The C library's qsort stands between the Python function that calls it and the one that it calls."""
    stacks = [names for stack in launch_stacks(iprof) if "compare" in (names := [frame[0] or "" for frame in stack])]
    assert stacks  # AddressSanitizer's qsort makes comparisons of its own
    for names in stacks:
        sorting = [place for place, name in enumerate(names) if "qsort" in name or "msort" in name]
        assert sorting and names.index("compare") < sorting[0] and sorting[-1] < names.index("sort")
        assert names.index("sort") + 1 == names.index("everything")
        assert any("libc_start" in name for name in names[names.index("<module>"):])


@pytest.mark.parametrize("version", PREFIXES)
def test_every_python_frame_of_every_launch_is_right(iprof, version):
    recording = record(iprof, python(version), LAUNCHES, "everything")
    logged = logged_stacks(recording)
    assert sum(logged.values()) == recording.calls(LAUNCH) > 150
    assert python_stacks(iprof) == logged
    sites = Counter()
    for stack, count in logged.items():
        sites[stack[0]] += count
    assert {(row["function"], row["file"], row["line"]): row["calls"]
            for row in recording.rows("callsites", name=LAUNCH)} == sites
    check_callback(iprof)
    assert recording.report["warnings"] == []


@pytest.mark.parametrize("version", ["3.9", "3.12", *(prefix.name for prefix in MORE)])
def test_code_at_the_address_of_freed_code_has_its_own_name_and_file(iprof, version):
    recording = record(iprof, python(version), LAUNCHES, "alike")
    assert python_stacks(iprof) == logged_stacks(recording)


@pytest.mark.parametrize("version", ["system", "3.9"])
def test_repeated_stacks_that_differ_only_in_native_frames_stay_apart(iprof, version):
    library = iprof.cwd / "same_depth.so"
    assert run(["gcc", "-O2", "-g", "-shared", "-fPIC", "-fno-ipa-icf", "-fno-stack-clash-protection",
                SCRIPTS / "same_depth.c", "-lOpenCL", "-o", library]).returncode == 0
    ways = "0000" + "02" * 5 + "1111" + "012" * 7 + "22"
    record(iprof, python(version), "-c", f"import ctypes; ctypes.CDLL({str(library)!r}).take_ways(b'{ways}')")
    names = ["deep", "deep_twin", "shallow"]
    taken = query(iprof.cwd / "run.db", f"""
        SELECT function FROM calls JOIN stacks ON stacks.id = stack_id JOIN frames ON frames.id = frame_id
        WHERE function IN {tuple(names)} ORDER BY calls.start_ns""")
    assert [name for name, in taken] == [names[int(way)] for way in ways]


def test_perf_trampolines_do_not_cut_a_stack(iprof):
    script = f"""import os, runpy, sys
sys.path.insert(0, {str(SCRIPTS)!r})
sys.activate_stack_trampoline("perf")
os.remove(f"/tmp/perf-{{os.getpid()}}.map")
runpy.run_path({str(LAUNCHES)!r})"""
    recording = record(iprof, python("3.12"), "-c", script, "everything")
    assert python_stacks(iprof) == logged_stacks(recording)
    check_callback(iprof)
    assert len(query(iprof.cwd / "run.db", "SELECT DISTINCT stack_id FROM operations")) < 60


@pytest.mark.parametrize("version", ["system", "3.9", "3.12", *(prefix.name for prefix in MORE)])
def test_pyopencl_launches_land_on_the_users_lines(iprof, version):
    script, lines = SCRIPTS / "pyopencl_launches.py", script_lines("pyopencl_launches.py")
    recording = record(iprof, "--folded", "out.folded", python(version), script)
    assert {(row["function"], row["line"], row["calls"]) for row in recording.rows("callsites", name=LAUNCH)} == {
        ("step", lines["kernel"], 5), ("step", lines["array"], 5)}
    assert {row["file"] for row in recording.report["callsites"] if row["device_ns"]} == {str(script)}
    assert recording.row("callsites", name="clEnqueueReadBuffer")["line"] == lines["read"]
    assert "compile with -g" not in iprof("-r", recording.directory).stdout
    assert any(";<module>;step;" in line and "__add__;" in line and line.startswith("device;")
               for line in (iprof.cwd / "out.folded").read_text().splitlines())


def test_python_lines_survive_sigkill(iprof):
    recording = iprof.record("--stacks", "--no-timeline", python("system"), LAUNCHES, "killed", env=VARIABLES,
                             status=-signal.SIGKILL)
    ((innermost, *_),) = logged_stacks(recording)
    row = recording.row("callsites", name=LAUNCH)
    assert (row["function"], row["file"], row["line"]) == innermost


def test_forked_child_has_the_python_lines_that_it_inherited(iprof):
    recording = iprof.record("--stacks", "-e", python("system"), LAUNCHES, "forked", env=VARIABLES)
    lines = script_lines("launches.py")
    assert sorted(row["line"] for row in recording.rows("callsites", name="clWaitForEvents")) == [
        lines["inherited"], lines["inherited"], lines["new"]]


def test_program_on_the_command_line_is_the_users(iprof):
    recording = iprof.record("--stacks", "--no-timeline", python("system"), "-c",
                             "import ctypes\nctypes.CDLL('libOpenCL.so.1').clWaitForEvents(0, None)")
    (row,) = recording.report["callsites"]
    assert (row["file"], row["line"]) == ("<string>", 2)


def test_interpreter_that_a_program_opens_is_read_between_its_frames(iprof):
    source = iprof.cwd / "host.c"
    source.write_text("""#include <dlfcn.h>
        int clWaitForEvents(unsigned, void *);
        int main(int argc, char **argv) {
            clWaitForEvents(0, 0);
            void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
            ((void (*)(void))dlsym(python, "Py_Initialize"))();
            return ((int (*)(char *))dlsym(python, "PyRun_SimpleString"))(argv[2]); }""")
    assert run(["gcc", "-g", source, "-lOpenCL", "-o", iprof.cwd / "host"]).returncode == 0
    (iprof.cwd / "plugin.py").write_text("import ctypes\ndef step():\n ctypes.CDLL(None).clWaitForEvents(0, None)")
    prefix = python("3.12").parents[1]
    recording = iprof.record("--stacks", "--folded", "out.folded", "./host", prefix / "lib/libpython3.12.so.1.0",
                             "import plugin; plugin.step()", env={"PYTHONHOME": prefix, "PYTHONPATH": iprof.cwd})
    assert {(row["function"], row["line"]) for row in recording.report["callsites"]} == {("main", 4), ("step", 3)}
    assert ";main;<module>;step;" in (iprof.cwd / "out.folded").read_text()


def test_unknown_python_gets_native_frames_and_a_note(iprof):
    source = iprof.cwd / "future.c"
    source.write_text("""const unsigned long Py_Version = 0x036300f0; char _PyRuntime[4096];
        void Py_GetVersion(void) {} void PyGILState_GetThisThreadState(void) { __builtin_trap(); }
        int clWaitForEvents(unsigned, void *); int main(void) { return !clWaitForEvents(0, 0); }""")
    assert run(["gcc", "-g", "-rdynamic", source, "-lOpenCL", "-o", iprof.cwd / "future"]).returncode == 0
    recording = iprof.record("--stacks", "--no-timeline", "./future")
    assert recording.row("callsites", function="main")["line"] == 3
    assert ["CPython 3.9 to 3.14" in warning for warning in recording.report["warnings"]] == [True]


@pytest.mark.parametrize("version", ["3.9", "3.14t"])
def test_markers_from_python_change_nothing_and_are_all_counted(iprof, version):
    command = [python(version), SCRIPTS / "marked.py"]
    variables = {**VARIABLES, "PYTHONPATH": SOURCE / "interceptors/backends/roctx"}
    untraced = run(command, env=variables)
    recording = iprof.record(*command, env=variables)
    assert untraced.stdout.startswith("[0, 2, 4] double Its own words.\nraised\n1 7 [] True [3, 3]\na marker needs")
    assert recording.process.stdout == untraced.stdout
    assert marker_counts(recording) == {"outer é\\0": 1, "call": 3, "instant": 1, "fails": 1, "generator": 1,
                                        "coroutine": 2}
    assert recording.calls("clWaitForEvents") == 2
