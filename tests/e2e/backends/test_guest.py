"""The recorder inside the process: it changes nothing, and loses nothing however the process is treated."""
import json
import os
import random
import re
import struct
import sys

import pytest

from support.product import app, run
from support.timeline import load as load_timeline

GUEST = app("opencl/cl-guest")


def assert_whole(recording, calls):
    assert recording.calls("clGetPlatformIDs") == calls
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]


def test_errno_dlerror_descriptors_and_signals_are_as_untraced(iprof):
    untraced = run([GUEST, "state", 5000]).stdout
    assert "errno changed 0 times" in untraced and "libno-such-library.so" in untraced
    assert iprof.record(GUEST, "state", 5000).process.stdout == untraced


def test_program_without_traced_calls_gets_no_lttng_and_no_thread(iprof):
    recording = iprof.record("sh", "-c", "ls /proc/$$/task | wc -l; grep -c lttng /proc/$$/maps; cc --version")
    assert recording.process.stdout.split()[:2] == ["1", "0"]
    assert recording.report["api"] == []


def test_unshare_works_as_untraced(iprof):
    command = ["unshare", "-U", "true"]
    iprof.record(*command, status=run(command).returncode)


@pytest.mark.parametrize("calls", [3, 3000])
def test_calls_from_callbacks_are_the_programs_and_nested(iprof, calls):
    recording = iprof.record(GUEST, "callbacks", calls)
    assert_whole(recording, 10 * calls + 1)
    outer = recording.row("api", name="clSetEventCallback")
    timeline = load_timeline(recording.timeline)
    inner = timeline.find(name="clGetPlatformIDs")[1:] + timeline.find(name="clRetainEvent")
    assert recording.calls("clRetainEvent") == outer["calls"] == 10
    assert outer["time_ns"] - outer["self_ns"] == sum(call.duration_ns for call in inner)


def test_nesting_beyond_the_limit_is_reported_as_lost(iprof):
    assert iprof.record(GUEST, "nest", 64).report["complete"]
    recording = iprof.record(GUEST, "nest", 70)
    assert recording.calls("clSetEventCallback") == 64 and not recording.report["complete"]


@pytest.mark.parametrize("command, calls", [([GUEST, "longjmp", 30], 3001), ([app("opencl/cl-throw")], 101)])
def test_leaving_a_call_by_longjmp_or_exception_loses_nothing(iprof, command, calls):
    recording = iprof.record(*command)
    assert recording.process.stdout == run(command).stdout
    assert_whole(recording, calls)
    assert recording.calls("clSetEventCallback") == 100 and recording.report["unfinished"] == []
    load_timeline(recording.timeline)


def test_calls_from_deeper_in_the_stack_are_not_nested_in_one_that_an_exception_left(iprof):
    recording = iprof.record(app("opencl/cl-throw"), "deeper")
    assert_whole(recording, 101)
    assert [call.parent for call in load_timeline(recording.timeline).find(name="clGetPlatformIDs")] == 101 * [None]


def test_thread_is_cancelled_where_it_would_be_untraced(iprof):
    recording = iprof.record(GUEST, "cancel", 5000)
    assert_whole(recording, 5001)
    assert recording.calls("clSetEventCallback") == 2 and recording.report["unfinished"] == []


def test_smallest_thread_stack_is_enough(iprof):
    assert_whole(iprof.record(GUEST, "small-stack", 5000), 5000)


@pytest.mark.parametrize("how", ["close", "close_range", "closefrom"])
def test_closing_all_descriptors_loses_nothing_and_spoils_no_file(iprof, how):
    assert_whole(iprof.record(GUEST, "close-all", 400_000, how), 400_000)
    assert (iprof.cwd / "own-file").stat().st_size == 0


@pytest.mark.parametrize("options", [[], ["--args", "--stacks"]])
def test_program_built_with_address_sanitizer_runs_and_finds_no_leak(iprof, options):
    assert_whole(iprof.record(*options, app("opencl/cl-calls-asan"), 3000, 4), 12_000)


def test_no_event_is_dropped_when_threads_share_one_core(iprof):
    command = ["taskset", "-c", min(os.sched_getaffinity(0)), app("opencl/cl-calls"), 1_500_000, 8]
    assert_whole(iprof.record("--max-slices", 1000, *command), 12_000_000)


def test_10000_short_threads_are_all_counted(iprof):
    assert_whole(iprof.record(GUEST, "short-threads", 10_000), 30_000)


@pytest.mark.parametrize("ending, extra", [("exit", 0), ("kill", 0), ("exec", 7)])
def test_forked_children_are_counted_apart_from_their_parent(iprof, ending, extra):
    recording = iprof.record(GUEST, "fork", 1500, ending)
    per_process = {}
    for row in iprof.replay(recording.directory, "-e").rows("api", name="clGetPlatformIDs"):
        per_process[row["pid"]] = per_process.get(row["pid"], 0) + row["calls"]
    children = [int(pid) for pid in recording.process.stdout.split()]
    assert [per_process.pop(pid) for pid in children] == [1500 + extra, 3000 + extra, 4500 + extra]
    assert list(per_process.values()) == [3000] and recording.report["processes"] == 4
    assert_whole(recording, 12_000 + 3 * extra)


def test_child_that_makes_no_call_exits_with_its_threads_unharmed(iprof):
    recording = iprof.record(GUEST, "idle-child", 3000)
    assert recording.process.stdout == "child's status: 0\n"
    assert_whole(recording, 6000)


@pytest.mark.parametrize("word, processes", [("idle", 1), ("calls", 13)])
def test_children_forked_while_a_thread_is_in_a_tracepoint_exit(iprof, word, processes):
    recording = iprof.record("-e", "--args", "--max-slices", 1000, GUEST, "busy-forks", 12, word)
    assert recording.report["processes"] == processes and recording.report["complete"]
    assert [row["calls"] for row in recording.rows("api")].count(3000) == 1 + 3 * (processes - 1)


def test_programs_fork_handlers_may_wait_for_calls_and_make_their_own(iprof):
    recording = iprof.record("-e", GUEST, "fork-handlers", 3000)
    assert sorted(row["calls"] for row in recording.rows("api", name="clGetPlatformIDs")) == [3000, 3000, 6000]
    assert_whole(recording, 12_000)


def test_exit_from_a_signal_handler_counts_no_call_twice(iprof):
    recording = iprof.record("-e", "--no-timeline", GUEST, "exit-in-handler", 100)
    counted = {row["pid"]: row["calls"] for row in recording.rows("api", name="clGetPlatformIDs")}
    own = dict(map(int, line.split()) for line in recording.process.stdout.splitlines())
    assert len(own) == 100 and {counted[pid] - calls for pid, calls in own.items()} <= {0, 1}
    assert recording.report["complete"], recording.report["warnings"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_workers_killed_one_by_one_keep_their_counts(iprof, method):
    script = iprof.cwd / "workers.py"
    script.write_text("""
import ctypes, multiprocessing, sys, time

def call(count):
    library, platforms = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_uint()
    for _ in range(count):
        library.clGetPlatformIDs(0, None, ctypes.byref(platforms))

def work(count, done):
    call(count)
    done.send(True)
    time.sleep(1000)

if __name__ == "__main__":
    call(10)
    context = multiprocessing.get_context(sys.argv[1])
    for count in 1000, 2000, 3000:
        receiver, sender = context.Pipe()
        worker = context.Process(target=work, args=(count, sender))
        worker.start()
        receiver.recv()
        worker.kill()
        worker.join()
""")
    recording = iprof.record("-e", sys.executable, script, method)
    assert sorted(row["calls"] for row in recording.rows("api", name="clGetPlatformIDs")) == [10, 1000, 2000, 3000]
    assert recording.report["complete"]


@pytest.mark.parametrize("arguments, status", [([], -11), (["exit"], 11)])
def test_fault_inside_a_tracepoint_loses_no_finished_call_and_hangs_nothing(iprof, arguments, status):
    recording = iprof.record(app("opencl/cl-fault"), *arguments, status=status)
    assert recording.calls("clGetPlatformIDs") == int(recording.process.stdout)
    assert recording.report["complete"]
    on_timeline = len(load_timeline(recording.timeline).find(name="clGetPlatformIDs"))
    assert recording.report["detail_complete"] == (on_timeline == int(recording.process.stdout))


def test_sigkill_at_a_random_moment_leaves_counts_within_one_call_a_thread(iprof):
    moments = random.Random(4)
    for attempt in range(int(os.environ.get("IPROF_KILL_RUNS", 20))):
        options = ["--no-timeline"] if attempt % 2 else ["--max-slices", 1000]
        recording = iprof.record(*options, GUEST, "killed", moments.randrange(30_000), "counts", status=-9)
        counters = (iprof.cwd / "counts").read_bytes()
        own = sum(struct.unpack_from("q", counters, thread * 64)[0] for thread in range(3))
        assert 0 <= recording.calls("clGetPlatformIDs") - own <= 3
        assert recording.report["complete"], recording.report["warnings"]


@pytest.mark.parametrize("clock", [None, "monotonic"])
def test_call_times_lie_within_a_microsecond_of_the_programs_clock(iprof, clock):
    recording = iprof.record(GUEST, "clocked", 400, env={"IPROF_C_CLOCK": clock})
    windows = [tuple(map(int, line.split())) for line in recording.process.stdout.splitlines()]
    timeline = load_timeline(recording.timeline)
    calls = timeline.find(name="clGetPlatformIDs")[1:]
    wall_offset_ns = re.search(r"wall_offset_ns = (-?\d+)", run(["babeltrace2", recording.directory]).stdout)[1]
    base_ns = int(json.loads(recording.timeline.read_text())["metadata"]["origin_unix_ns"]) - int(wall_offset_ns)
    assert len(calls) == len(windows) == 200
    for call, (before, after) in zip(calls, windows):
        assert before - 1000 <= base_ns + call.start_ns <= base_ns + call.end_ns <= after + 1000
