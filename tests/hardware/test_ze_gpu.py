"""Level Zero on a real GPU, against what the test program counts and times itself."""
import pytest

from support import timeline
from support.product import app, run

pytestmark = pytest.mark.usefixtures("level_zero_gpu")

PROGRAM = app("ze/ze-app")
COUNT = 20


def profile(iprof, scene):
    command = [PROGRAM, *scene.split()]
    untraced = run(command)
    if untraced.returncode:
        pytest.skip(f"this driver cannot run it untraced: {untraced.stderr.strip()}")
    recording = iprof.record("--profile", *command)
    # A warning would also tell of a clock that could not be aligned.
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]
    assert not [each for each in recording.report["warnings"] if "clock" in each]
    assert [line.split()[0] for line in recording.process.stdout.splitlines()] == [
        line.split()[0] for line in untraced.stdout.splitlines()]
    return recording


@pytest.mark.parametrize("scene", ["immediate 20 stamps host-reset", "immediate 20 stamps destroyed",
                                   "immediate 20 counter stamps awaited", "regular 20 stamps host-reset"])
def test_level_zero_times_are_the_programs_own(iprof, scene):
    recording = profile(iprof, scene)
    trace = timeline.load(recording.timeline)
    kernels = trace.find(name="spin")
    assert [kernel.duration_ns for kernel in kernels] == pytest.approx(
        [int(line.split()[1]) for line in recording.process.stdout.splitlines()], abs=1)
    for kernel, wait in zip(kernels, trace.find(name="zeEventHostSynchronize")):
        assert kernel.launch.start_ns <= kernel.start_ns and kernel.end_ns <= wait.end_ns + 1_000_000


@pytest.mark.parametrize("scene", [
    "immediate 20", "immediate 20 exit", "immediate 20 plain host-reset", "immediate 20 plain device-reset",
    "immediate 20 stamps device-reset", "immediate 20 ipc host-reset", "immediate 20 counter awaited", "regular 20",
    "regular 20 rerecorded", "regular 20 on-immediate", "regular 20 plain twice device-reset"])
def test_every_level_zero_kernel_is_timed(iprof, scene):
    row = profile(iprof, scene).row("device", name="spin")
    assert row["calls"] == COUNT and row["min_ns"] > 0


def test_level_zero_kernels_from_four_threads_are_all_timed(iprof):
    assert profile(iprof, "threads 2000").row("device", name="store")["calls"] == 8000


@pytest.mark.parametrize("scene, sizes", [("transfers", [4, 30, 32, 50, 200, 512, 1000, 4096]),
                                          ("copy-engine 3 synchronized", [1000, 1000, 1000])])
def test_level_zero_copies_are_timed_with_their_bytes(iprof, scene, sizes):
    assert sorted(each.args["bytes"] for each in timeline.load(profile(iprof, scene).timeline).operations) == sizes


def test_level_zero_calls_are_counted_without_profile(iprof):
    recording = iprof.record(PROGRAM, "immediate", COUNT)
    assert recording.calls("zeCommandListAppendLaunchKernel") == COUNT and recording.report["complete"]
