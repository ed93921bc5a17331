"""The OpenCL test programs and clpeak on a real GPU, against what they count and time themselves."""
import shutil
import sqlite3

import pytest

from support import timeline
from support.product import app, run

pytestmark = pytest.mark.usefixtures("opencl_device")

COMMANDS = app("opencl/cl-commands")
KINDS = app("opencl/cl-kinds")
WAITS = app("opencl/cl-waits")


def assert_complete(recording):
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]
    assert recording.report["unfinished"] == []


@pytest.mark.parametrize("order", ["in-order", "out-of-order"])
def test_kernel_times_equal_the_programs_own(iprof, opencl_device, order):
    recording = iprof.record(COMMANDS, "timed", 20, order)
    assert_complete(recording)
    trace = timeline.load(recording.timeline)
    kernels = trace.find(name="spin")
    assert sorted(kernel.duration_ns for kernel in kernels) == sorted(map(int, recording.process.stdout.split()))
    assert len(trace.arrows) == 20 and opencl_device.name in kernels[0].group
    assert max(kernel.end_ns for kernel in kernels) <= trace.find(name="clWaitForEvents")[0].end_ns


def test_kernels_from_four_threads_are_all_timed(iprof):
    recording = iprof.record(COMMANDS, "threads", 5000, "_exit")
    assert recording.row("device", name="nothing")["calls"] == recording.calls("clEnqueueNDRangeKernel") == 20_000
    assert recording.report["complete"]


def test_every_copy_fill_and_map_is_timed(iprof):
    recording = iprof.record(COMMANDS, "transfers")
    succeeded = {row["name"]: row["calls"] - row["errors"] for row in recording.report["api"]
                 if row["name"].startswith("clEnqueue")}
    assert {name: sum(row["calls"] for row in recording.rows("device", name=name)) for name in succeeded} == succeeded
    assert recording.row("traffic", name="clEnqueueWriteBuffer")["bytes"] == 3000
    assert_complete(recording)


def test_program_cannot_tell_that_its_queues_are_timed(iprof):
    traced, untraced = iprof.record(COMMANDS, "observe").process.stdout, run([COMMANDS, "observe"]).stdout
    assert traced == untraced, f"traced:\n{traced}untraced:\n{untraced}"


@pytest.mark.parametrize("how", ["exit", "release"])
def test_commands_pending_at_the_end_are_collected(iprof, how):
    recording = iprof.record(COMMANDS, "leave", 5, how)
    assert recording.row("device", name="spin")["calls"] == 5
    assert_complete(recording)


@pytest.mark.parametrize("how", ["finish", "event", "poll", "read", "callback", "marker", "other-queue"])
def test_what_was_waited_for_survives_sigkill(iprof, how):
    assert iprof.record(WAITS, "waited", 50, how, status=-9).row("device", name="touch")["calls"] == 50


def test_threads_that_share_a_queue_lose_nothing_that_they_waited_for(iprof):
    recording = iprof.record(WAITS, "shared", 300, status=-9)
    row = recording.row("device", name="clEnqueueWriteBuffer")
    assert (row["calls"], row["time_ns"]) == (1200, int(recording.process.stdout)), recording.report["warnings"]


def test_events_are_released_and_recorded_without_any_wait(iprof):
    assert iprof.record(WAITS, "unwaited", 5000, status=-9).row("device", name="touch")["calls"] == 5000


def test_terminated_commands_are_not_unfinished(iprof):
    report = iprof.record(WAITS, "terminated", 3, "exit").report
    assert report["dispatches"]["seen"] == 6 and report["unfinished"] == []
    assert report["complete"] == (report["dispatches"]["timed"] == 6)


def test_held_events_show_in_no_reference_count(iprof):
    assert iprof.record(WAITS, "references", 500).process.stdout == run([WAITS, "references", 500]).stdout != ""


def test_commands_outlive_their_queue_and_context(iprof):
    recording = iprof.record(WAITS, "torn-down", 100)
    assert recording.row("device", name="touch")["calls"] == 300
    assert_complete(recording)


def test_local_memory_is_what_the_driver_says(iprof):
    recording = iprof.record(KINDS, "local-memory")
    ours = sorted(row["lds_bytes"] for row in iprof.replay(recording.directory, "-k").rows("device", name="tiled"))
    assert ours == list(map(int, recording.process.stdout.split())) and ours[0] >= 3072 + 1024


def test_copies_of_buffers_in_host_memory_have_their_direction(iprof):
    recording = iprof.record(KINDS, "host-buffers")
    moved = {row["direction"]: row["bytes"] for row in recording.rows("traffic", name="clEnqueueCopyBuffer")}
    assert moved == {"H2D": 1 + 16, "D2H": 2, "H2H": 4, "D2D": 8}
    assert_complete(recording)


def test_sampled_kernels_are_counted_exactly_and_estimated_closely(iprof, opencl_device):
    recording = iprof.record("--sample-kernels", 5, app("opencl/cl-steps"), "steps", 1500)
    for name, count, time_ns in map(str.split, recording.process.stdout.splitlines()):
        row = recording.row("device", name=name)
        assert row["calls"] == int(count) and row["timed"] < max(2, 0.15 * int(count))
        assert row["time_ns"] == pytest.approx(int(time_ns), rel=0.05 if opencl_device.is_gpu else 10)
    assert_complete(recording)


def test_stacks_and_database_agree_with_the_program(iprof):
    recording = iprof.record("--stacks", "--sqlite", "run.db", COMMANDS, "timed", 3, "in-order")
    assert_complete(recording)
    database = sqlite3.connect(iprof.cwd / "run.db")
    assert database.execute("select count(*) from calls").fetchone()[0] == sum(
        row["calls"] for row in recording.report["api"])
    (site,) = (site for site in recording.report["callsites"] if site["device_ns"])
    assert (site["calls"], site["device_ns"]) == (3, sum(map(int, recording.process.stdout.split())))


def test_clpeak_runs_with_every_kernel_timed(iprof, opencl_device):
    if not shutil.which("clpeak") or run(["clpeak", "--help"]).returncode == 127:
        pytest.skip("needs clpeak, and the C++ library for it")
    parts = ["--kernel-latency", *(["--global-bandwidth", "--compute-sp"] if opencl_device.is_gpu else [])]
    recording = iprof.record("clpeak", "-p", opencl_device.platform, "-d", opencl_device.device, *parts)
    assert "Kernel launch latency" in recording.process.stdout and opencl_device.name in recording.process.stdout
    timed = sum(row["calls"] for row in recording.rows("device", kind="kernel"))
    assert timed == recording.calls("clEnqueueNDRangeKernel") > 1000
    assert_complete(recording)
