"""--stacks: call sites against the source, folded stacks, and a program that notices nothing."""
import os
import platform
import shutil
import socket
import sys

import pytest

from support.exports import query
from support.markers import SOURCES, built, site_lines
from support.product import run

LINES = site_lines("sites.cpp")
LAUNCH = "clEnqueueNDRangeKernel"
STEP = "void solver::step<int>(_cl_kernel*, int)"


def tool(*command, cwd=None):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    process = run(command, cwd=cwd)
    assert process.returncode == 0, process.stderr
    return process.stdout


def read_folded(path):
    lines = [line.rpartition(" ") for line in path.read_text().splitlines()]
    stacks = {tuple(frames.split(";")): int(time_ns) for frames, _, time_ns in lines}
    assert len(stacks) == len(lines)
    return stacks


@pytest.fixture(scope="module")
def sites(new_iprof):
    """Recorded from a copy of the program, which is gone before anything else reads the run."""
    iprof = new_iprof()
    program = shutil.copy(built("sites"), iprof.cwd)
    recording = iprof.record("--stacks", program, "sites")
    os.remove(program)
    return recording


@pytest.mark.parametrize("site, name, calls, function", [
    ("alloc", "clCreateBuffer", 1, "run_sites"),
    ("inlined", LAUNCH, 7, "launch_inlined"),
    ("template", "clFinish", 2, STEP),
    ("lambda", LAUNCH, 2, "operator()"),
    ("throws", "clFinish", 1, "fail_after_call()"),
])
def test_call_site_is_the_line_in_the_source(sites, site, name, calls, function):
    row = sites.row("callsites", line=LINES[site])
    assert (row["name"], row["calls"], row["file"]) == (name, calls, str(SOURCES / "sites.cpp"))
    assert function in row["function"]


def test_each_line_has_the_device_time_that_it_caused(sites):
    assert {row["line"]: row["device_ns"] for row in sites.report["callsites"] if row["device_ns"]} == {
        LINES["inlined"]: sites.row("device", name="first")["time_ns"],
        LINES["lambda"]: sites.row("device", name="second")["time_ns"]}


def test_sites_hold_the_host_time_of_their_calls(sites):
    built_ns = sum(row["time_ns"] for row in sites.rows("callsites", name="clBuildProgram"))
    assert sites.row("api", name="clBuildProgram")["time_ns"] * 0.99 <= built_ns <= sites.report["wall_ns"]
    assert not sites.rows("callsites", name="clSetKernelArg")


def test_exceptions_keep_their_unwinder(sites):
    assert "caught thrown" in sites.process.stdout and "libunwind 0" in sites.process.stdout
    assert sites.process.stdout == run([built("sites"), "sites"]).stdout


def test_run_reads_without_the_program(sites, iprof):
    assert iprof.replay(sites.directory).report["callsites"] == sites.report["callsites"]
    assert f"sites.cpp:{LINES['template']} in solver::step |" in iprof("-r", sites.directory).stdout
    assert iprof.replay(sites.directory, "--basenames").row("callsites", line=LINES["template"])["function"] \
        == "solver::step"
    assert {row["name"] for row in iprof.replay(sites.directory, "--include", "clFinish").report["callsites"]} \
        == {"clFinish"}


def test_folded_stacks_have_inlined_frames_and_add_up(sites, iprof):
    iprof.replay(sites.directory, "--folded", "out.folded")
    stacks = read_folded(iprof.cwd / "out.folded")
    (first,) = [frames for frames in stacks if frames[-1] == "first"]
    own = [frame.partition("(")[0] for frame in first[first.index("main"):]]
    assert own == ["main", "run_sites", STEP.partition("(")[0], "launch_inlined", LAUNCH, "first"]
    assert first[0] == "device" and stacks[first] == sites.row("device", name="first")["time_ns"]
    for root, key in (("host", "time_ns"), ("device", "device_ns")):
        assert sum(time_ns for frames, time_ns in stacks.items() if frames[0] == root) \
            == sum(row[key] for row in sites.report["callsites"])


def test_totals_alone_give_sites_and_folded_stacks(iprof):
    recording = iprof.record("--stacks", "--no-timeline", "--folded", "out.folded", built("sites"), "sites")
    assert recording.row("callsites", line=LINES["inlined"])["calls"] == 7
    device = {frames: ns for frames, ns in read_folded(iprof.cwd / "out.folded").items() if frames[0] == "device"}
    assert {frames[-1] for frames in device} == {LAUNCH}
    assert sum(device.values()) == sum(row["time_ns"] for row in recording.report["device"])


def test_folding_a_run_without_stacks_is_an_error_that_names_the_option(iprof):
    recording = iprof.record("--no-timeline", built("sites"), "once")
    assert recording.report["callsites"] == []
    process = iprof("-r", recording.directory, "--folded", "out.folded")
    assert process.returncode == 125 and "--stacks" in process.stderr
    assert not (iprof.cwd / "out.folded").exists()


def test_stripped_program_gives_module_and_offset_and_asks_no_server(iprof):
    program = iprof.cwd / "stripped"
    tool("strip", "-o", program, built("sites"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        variables = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}", "DEBUGINFOD_TIMEOUT": 1,
                     "DEBUGINFOD_CACHE_PATH": iprof.cwd / "cache", "no_proxy": "*"}
        recording = iprof.record("--stacks", "--no-timeline", program, "once", env=variables)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    (site,) = recording.report["callsites"]
    assert (site["function"], site["file"], site["line"], site["module"]) == ("", "", 0, str(program))
    assert f"sites.cpp:{LINES['bottom']}" in tool("addr2line", "-e", built("sites"), hex(site["offset"]))
    assert f"stripped+{site['offset']:#x}" in iprof("-r", recording.directory).stdout


def test_separate_debug_file_is_found_by_its_link(iprof):
    program, debug = iprof.cwd / "program", iprof.cwd / "program.debug"
    tool("objcopy", "--only-keep-debug", built("sites"), debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", built("sites"), program)
    (site,) = iprof.record("--stacks", "--no-timeline", program, "once").report["callsites"]
    assert (site["function"], site["line"]) == ("descend(int)", LINES["bottom"])


def test_unwinder_takes_no_descriptor_and_touches_no_file(iprof):
    recording = iprof.record("--stacks", built("sites"), "descriptors")
    assert recording.process.stdout == "next descriptor 3\npipe2 0\n"
    assert recording.row("callsites", line=LINES["bottom"])["calls"] == 2


def test_forked_child_has_the_sites_of_inherited_and_new_stacks(iprof):
    recording = iprof.record("--stacks", "-e", built("sites"), "fork")
    assert sorted((site["line"], site["calls"]) for site in recording.report["callsites"]) == [
        (LINES["bottom"], 2), (LINES["bottom"], 3)]


def test_first_stack_fits_the_smallest_thread(iprof):
    recording = iprof.record("--stacks", built("sites"), "small-stack")
    assert recording.row("callsites", line=LINES["bottom"])["calls"] == 1


def build_plugin(path, padding, *options):
    source = path.with_suffix(".c")
    source.write_text("int clWaitForEvents(unsigned, void *);\nvolatile int sink;\n" + "sink++;\n".join(
        ["void run(void) {\n", *[""] * padding, "sink = clWaitForEvents(0, 0);\n}\n"]))
    tool(*options, "-g", "-O1", "-shared", "-fPIC", source, "-o", path, cwd=path.parent)
    return str(source), padding + 5


def test_library_that_takes_an_unloaded_ones_place_has_its_own_lines(iprof):
    places = {build_plugin(iprof.cwd / "a.so", 1, "gcc"), build_plugin(iprof.cwd / "b.so", 5, "clang"),
              build_plugin(iprof.cwd / "c.so", 9, "clang", "-gsplit-dwarf")}
    recording = iprof.record("--stacks", "--no-timeline", built("sites"), "plugins", "./a.so", iprof.cwd / "b.so",
                             iprof.cwd / "c.so")
    assert {(site["file"], site["line"]) for site in recording.rows("callsites", function="run")} == places


# Its call returns to the same offset whichever way it is built. One way has a frame pointer, and the other
# leaves a wild value in that register.
SAME_OFFSET = r"""int clWaitForEvents(unsigned, void *);
__asm__(".globl run; .type run, @function; run: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16;"
        ".cfi_offset rbp, -16;" FRAME "; xor %edi, %edi; xor %esi, %esi; call clWaitForEvents@PLT; pop %rbp;"
        ".cfi_def_cfa rsp, 8; ret; .cfi_endproc; .size run, . - run");
"""
FRAMES = {"framed.so": "mov %rsp, %rbp; .cfi_def_cfa_register rbp; nop; nop", "wild.so": "mov $4096, %ebp"}
PYTHON_HOST = """import ctypes, _ctypes, sys
ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL).clWaitForEvents(0, None)
for path in sys.argv[1:]:
    library = ctypes.CDLL(path)
    library.run()
    _ctypes.dlclose(library._handle)
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the libraries are written in its assembly")
@pytest.mark.parametrize("host", ["native", "python"])
def test_library_with_a_call_at_the_address_of_an_unloaded_ones_has_its_own_stack(iprof, host):
    (iprof.cwd / "run.c").write_text(SAME_OFFSET)
    for name, frame in FRAMES.items():
        tool("gcc", "-shared", f'-DFRAME="{frame}"', "run.c", "-o", name, cwd=iprof.cwd)
    order = [str(iprof.cwd / name) for name in ["framed.so"] * 4 + ["wild.so"] * 3 + ["framed.so", "wild.so"]]
    command = [built("sites"), "plugins"] if host == "native" else [sys.executable, "-c", PYTHON_HOST]
    iprof.record("--stacks", "--sqlite", "run.db", *command, *order)
    frames = query(iprof.cwd / "run.db", """
        SELECT function, module FROM calls JOIN stacks ON stacks.id = stack_id JOIN frames ON frames.id = frame_id
        WHERE stack_id IN (SELECT stacks.id FROM stacks JOIN frames ON frames.id = frame_id WHERE function = 'run')
        AND function IN ('run', 'main', '<module>') ORDER BY calls.start_ns, depth""")
    assert [module for function, module in frames if function == "run"] == order
    assert sum(function == ("main" if host == "native" else "<module>") for function, _ in frames) == len(order)


DESTRUCTOR = "void closing(void); __attribute__((destructor)) static void end(void) { closing(); }"
BUSY_HOST = r"""#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int clWaitForEvents(unsigned, void *);
static int overlaps;
static pthread_t opener;
static _Atomic int opener_tid;

static void *open_second(void *unused)
{
    opener_tid = gettid();
    return dlopen("./wild.so", RTLD_NOW);
}

static int opener_is_blocked(void)
{
    char path[64], state = 0;
    sprintf(path, "/proc/self/task/%d/stat", opener_tid);
    FILE *file = fopen(path, "r");
    return file && (fscanf(file, "%*d %*s %c", &state), fclose(file), state == 'S');
}

void closing(void)
{
    if (!overlaps)
        return;
    overlaps = 0;
    pthread_create(&opener, NULL, open_second, NULL);
    while (!opener_is_blocked())
        usleep(1000);
    clWaitForEvents(0, NULL);
}

int main(int argc, char **argv)
{
    overlaps = strcmp(argv[1], "overlap") == 0;
    void *library = dlopen("./framed.so", RTLD_NOW);
    void (*first)(void) = dlsym(library, "run");
    first();
    first();
    if (!overlaps && !dlmopen(LM_ID_NEWLM, "libstdc++.so.6", RTLD_NOW))
        return 1;
    dlclose(library);
    if (opener_tid)
        pthread_join(opener, &library);
    else
        library = open_second(NULL);
    void (*second)(void) = dlsym(library, "run");
    second();
    puts(first == second ? "same place" : "another place");
    return clWaitForEvents(0, NULL) == 0;
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the libraries are written in its assembly")
@pytest.mark.parametrize("case", ["overlap", "namespace"])
def test_library_is_told_from_an_unloaded_one_whatever_else_the_linker_does(iprof, case):
    """Either its dlopen begins before the other's destructor makes a call, or dlmopen has been used."""
    (iprof.cwd / "run.c").write_text(SAME_OFFSET + DESTRUCTOR)
    (iprof.cwd / "host.c").write_text(BUSY_HOST)
    for name, frame in FRAMES.items():
        tool("gcc", "-shared", f'-DFRAME="{frame}"', "run.c", "-o", name, cwd=iprof.cwd)
    tool("gcc", "-rdynamic", "-pthread", "host.c", "-lOpenCL", "-o", "host", cwd=iprof.cwd)
    recording = iprof.record("--stacks", "--no-timeline", "./host", case)
    assert recording.process.stdout == "same place\n"
    assert sorted((os.path.basename(site["module"]), site["calls"])
                  for site in recording.rows("callsites", function="run")) == [("framed.so", 2), ("wild.so", 1)]


def test_program_that_is_rebuilt_during_the_run_gets_no_wrong_lines(iprof):
    program = shutil.copy(built("sites"), iprof.cwd)
    recording = iprof.record("--stacks", "--no-timeline", "sh", "-c", '"$0" once; cp "$1" "$0"', program,
                             built("marked-new"))
    (site,) = recording.report["callsites"]
    assert (site["function"], site["file"], site["module"]) == ("", "", program)
    assert any(program in warning for warning in recording.report["warnings"])
