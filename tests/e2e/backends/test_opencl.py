"""OpenCL calls and commands on PoCL, against what the programs are known to do."""
import re

import pytest

from support.product import LIBRARY_DIR, app, run
from support.timeline import load as load_timeline

COMMANDS = app("opencl/cl-commands")


def exported_functions(library):
    symbols = (line.split() for line in run(["nm", "-D", "--defined-only", library]).stdout.splitlines())
    return {name.partition("@")[0] for _, kind, name in symbols if kind == "T"}


def test_wrappers_are_exactly_the_loaders_exports():
    loader = run(["cc", "-print-file-name=libOpenCL.so.1"]).stdout.strip()
    assert exported_functions(LIBRARY_DIR / "libiprof-cl.so") == exported_functions(loader)


@pytest.mark.parametrize("count", [1, 1023, 1024, 1025, 300_000])
def test_every_call_is_counted(iprof, count):
    recording = iprof.record(app("opencl/cl-calls"), count, 3)
    assert [(row["name"], row["calls"]) for row in recording.report["api"]] == [("clGetPlatformIDs", 3 * count)]
    assert recording.report["complete"] and recording.report["detail_complete"]


@pytest.fixture(scope="module")
def transfers(new_iprof):
    return new_iprof().record(COMMANDS, "transfers")


def test_bytes_and_directions_are_exact(transfers):
    assert {(row["name"], row["direction"]): (row["calls"], row["bytes"]) for row in transfers.report["traffic"]
            if "Fill" not in row["name"] and "Map" not in row["name"]} == {
        ("clEnqueueWriteBuffer", "H2D"): (3, 3000),
        ("clEnqueueReadBuffer", "D2H"): (1, 2000),
        ("clEnqueueCopyBuffer", "D2D"): (1, 3000),
        ("clEnqueueWriteBufferRect", "H2D"): (1, 600),
        ("clEnqueueReadBufferRect", "D2H"): (1, 600),
        ("clEnqueueCopyBufferRect", "D2D"): (1, 600),
        ("clEnqueueWriteImage", "H2D"): (1, 320),
        ("clEnqueueReadImage", "D2H"): (1, 320),
        ("clEnqueueCopyImageToBuffer", "D2D"): (1, 320),
        ("clEnqueueSVMMemcpy", "H2D"): (1, 6000),
        ("clEnqueueSVMMemcpy", "D2H"): (1, 700),
    }
    others = {"clEnqueueFillBuffer": 4000, "clEnqueueFillImage": 320, "clEnqueueSVMMemFill": 800,
              "clEnqueueMapBuffer": 5000}
    assert {name: transfers.row("traffic", name=name)["bytes"] for name in others} == others


def test_every_enqueued_command_is_timed(transfers):
    succeeded = {row["name"]: row["calls"] - row["errors"] for row in transfers.report["api"]
                 if row["name"].startswith("clEnqueue")}
    timed = {name: sum(row["calls"] for row in transfers.rows("device", name=name)) for name in succeeded}
    assert len(succeeded) == 16 and timed == succeeded
    kinds = {row["name"]: row["kind"] for row in transfers.report["device"]}
    assert (kinds["clEnqueueCopyBuffer"], kinds["clEnqueueFillBuffer"], kinds["clEnqueueMapBuffer"]) == (
        "copy", "fill", "map")
    assert transfers.report["complete"] and transfers.report["detail_complete"]


def test_failures_are_counted_and_named(transfers, iprof):
    assert {row["name"]: (row["calls"], row["errors"]) for row in transfers.report["api"] if row["errors"]} == {
        "clEnqueueReadBuffer": (6, 5), "clCreateKernel": (2, 2)}
    text = iprof("-r", transfers.directory).stdout
    assert "CL_INVALID_VALUE" in text and "CL_INVALID_KERNEL_NAME" in text


def test_100000_kernels_from_four_threads_are_all_timed(iprof):
    recording = iprof.record(COMMANDS, "threads", 25_000)
    assert recording.row("device", name="nothing")["calls"] == recording.calls("clEnqueueNDRangeKernel") == 100_000
    assert recording.report["complete"] and recording.report["detail_complete"]
    per_thread = iprof.replay(recording.directory, "-e").rows("api", name="clEnqueueNDRangeKernel")
    assert [row["calls"] for row in per_thread] == [25_000] * 4


def test_kernels_finished_just_before_underscore_exit_are_timed(iprof):
    recording = iprof.record(COMMANDS, "threads", 250, "_exit")
    assert recording.row("device", name="nothing")["calls"] == 1000
    assert recording.report["unfinished"] == []


@pytest.mark.parametrize("order", ["in-order", "out-of-order"])
def test_kernel_times_equal_the_programs_own(iprof, order):
    recording = iprof.record(COMMANDS, "timed", 40, order)
    own = sorted(int(line) for line in recording.process.stdout.split())
    row = recording.row("device", name="spin")
    assert (row["calls"], row["time_ns"], row["min_ns"], row["max_ns"]) == (40, sum(own), own[0], own[-1])

    timeline = load_timeline(recording.timeline)
    kernels = timeline.find(name="spin")
    assert sorted(kernel.duration_ns for kernel in kernels) == own
    assert len(timeline.arrows) == 40
    waited_until = timeline.find(name="clWaitForEvents")[0].end_ns
    assert all(kernel.end_ns <= waited_until for kernel in kernels)


def test_program_cannot_tell_that_its_queues_are_timed(iprof):
    untraced = run([COMMANDS, "observe"])
    assert untraced.returncode == 0 and untraced.stdout.count("profiling: -7, untouched") == 5
    recording = iprof.record(COMMANDS, "observe")
    assert recording.process.stdout == untraced.stdout
    assert recording.row("device", name="nothing")["calls"] == 12
    assert recording.row("api", name="clGetEventProfilingInfo")["errors"] == 5


def test_no_profile_leaves_the_device_alone(iprof):
    recording = iprof.record("--no-profile", COMMANDS, "transfers")
    assert recording.report["device"] == []
    assert recording.row("traffic", name="clEnqueueWriteBuffer")["bytes"] == 3000


def test_minimal_mode_keeps_only_what_moves_or_waits(iprof):
    recording = iprof.record("-m", "minimal", COMMANDS, "threads", 10)
    assert {row["name"] for row in recording.report["api"]} == {
        "clBuildProgram", "clCreateBuffer", "clEnqueueNDRangeKernel", "clFinish"}
    assert recording.row("device", name="nothing")["calls"] == 40


@pytest.mark.parametrize("how", ["exit", "release"])
def test_commands_pending_at_the_end_are_collected(iprof, how):
    recording = iprof.record(COMMANDS, "leave", 20, how)
    assert recording.row("device", name="spin")["calls"] == 20
    assert recording.report["unfinished"] == []


def test_kernel_that_never_runs_is_unfinished_and_hangs_nothing(iprof):
    recording = iprof.record(COMMANDS, "hang", 5)
    assert [(item["kind"], item["name"]) for item in recording.report["unfinished"]] == [("kernel", "spin")]
    assert recording.row("device", name="nothing")["calls"] == 5


def test_sigkill_in_a_wait_names_the_call_and_the_kernel(iprof):
    recording = iprof.record(COMMANDS, "hang", 5, "kill", status=-9)
    assert {(item["kind"], item["name"]) for item in recording.report["unfinished"]} == {
        ("call", "clFinish"), ("kernel", "spin")}
    assert recording.row("device", name="nothing")["calls"] == 5
    load_timeline(recording.timeline)


def without_figures(text):
    return re.sub(r" *\d+(\.\d+)?", "#", text)


def test_clinfo_prints_what_it_prints_untraced(iprof):
    # PoCL derives its memory sizes from what is free at the moment, unless it is given a limit.
    env = {"POCL_MEMORY_LIMIT": 1}
    recording = iprof.record("clinfo", env=env)
    assert recording.process.stdout == run(["clinfo"], env=env).stdout
    assert recording.calls("clGetDeviceInfo") > 50 and recording.report["complete"]
    assert len(load_timeline(recording.timeline).slices) == sum(row["calls"] for row in recording.report["api"])


def test_clpeak_runs_with_every_kernel_timed(iprof):
    command = ["clpeak", "--kernel-latency"]
    recording = iprof.record(*command)
    assert without_figures(recording.process.stdout) == without_figures(run(command).stdout)
    assert sum(row["calls"] for row in recording.rows("device", kind="kernel")) == recording.calls(
        "clEnqueueNDRangeKernel") > 1000
    assert recording.report["complete"] and recording.report["detail_complete"]


def test_allocation_in_the_place_of_one_whose_free_went_unseen_is_recorded(iprof):
    size = 64 << 20
    recording = iprof.record(app("opencl/cl-commands"), "stale", size)
    assert recording.process.stdout == "1\n"
    (track,) = load_timeline(recording.timeline).counters.values()
    assert [value for _, value in track] == [size, 0, size, 0]
