"""How OpenCL commands are collected, on PoCL: at every kind of wait, without one, and unnoticed."""
import pytest

from support.product import app, run

WAITS = app("opencl/cl-waits")
SPY = app("opencl/libcl-spy.so")


def timed(recording, name="touch"):
    return sum(row["calls"] for row in recording.rows("device", name=name))


def unfinished_operations(recording):
    return [item for item in recording.report["unfinished"] if item["kind"] != "call"]


@pytest.mark.parametrize("how", ["finish", "event", "poll", "read", "callback", "marker", "other-queue"])
def test_what_was_waited_for_survives_sigkill(iprof, how):
    recording = iprof.record("--no-timeline", WAITS, "waited", 50, how, status=-9)
    assert timed(recording) == 50 and not unfinished_operations(recording)


@pytest.mark.parametrize("how", ["event", "poll", "callback"])
def test_command_that_overtakes_many_survives_sigkill(iprof, how):
    recording = iprof.record("--no-timeline", WAITS, "overtook", 200, how, status=-9)
    assert recording.report["dispatches"]["seen"] == 201 and timed(recording) == 1


def test_wait_for_events_of_alternating_queues_searches_each_queue_once(iprof):
    """A search asks at most five times about a finished command, and twice about an unfinished one. The kernels have
    wait lists, so each queue's search is followed by a short one of both."""
    recording = iprof.record("--no-timeline", WAITS, "interleaved", 200, env={"LD_PRELOAD": SPY}, status=-9)
    assert timed(recording, "clEnqueueFillBuffer") == 200
    assert 200 <= int(recording.process.stdout) <= 200 * (5 + 3 * 2)


def test_threads_that_share_a_queue_lose_nothing_that_they_waited_for(iprof):
    recording = iprof.record("--no-timeline", WAITS, "shared", 600, status=-9)
    assert timed(recording, "clEnqueueWriteBuffer") == 2400 and not unfinished_operations(recording)
    assert recording.row("device", name="clEnqueueWriteBuffer")["time_ns"] == int(recording.process.stdout)


def test_times_given_for_an_unfinished_command_are_not_believed(iprof):
    recording = iprof.record(app("opencl/cl-commands"), "timed", 40, env={"LD_PRELOAD": SPY, "CL_SPY": "stale-times"})
    assert recording.row("device", name="spin")["time_ns"] == sum(map(int, recording.process.stdout.split()))


def test_events_are_released_and_recorded_without_any_wait(iprof):
    recording = iprof.record("--no-timeline", WAITS, "unwaited", 5000, status=-9)
    assert recording.calls("clFinish") == 0 and timed(recording) == 5000


@pytest.mark.parametrize("ending, status", [("exit", 0), ("kill", -9)])
def test_terminated_commands_are_over_and_reported(iprof, ending, status):
    recording = iprof.record(WAITS, "terminated", 3, ending, status=status)
    assert timed(recording) == 3 and not unfinished_operations(recording) and not recording.report["complete"]
    assert any("3 device operations failed" in warning for warning in recording.report["warnings"])


def test_nothing_that_may_flush_is_called_before_the_program_flushes(iprof):
    recording = iprof.record(WAITS, "held-back", 10, env={"LD_PRELOAD": SPY, "CL_SPY": "flushes"})
    before, _, after = recording.process.stderr.partition("flushing\n")
    assert before == "" and after.startswith("clFinish\n") and timed(recording) == 10


def test_held_events_show_in_no_reference_count(iprof):
    command, env = [WAITS, "references", 500], {"POCL_MAX_PTHREAD_COUNT": 1}
    untraced = run(command, env).stdout
    assert untraced.startswith("event 1, ") and iprof.record(*command, env=env).process.stdout == untraced


def test_commands_outlive_their_queue_and_context(iprof):
    recording = iprof.record(WAITS, "torn-down", 100)
    assert timed(recording) == 300 and recording.report["complete"]
