"""The tracer's locks, threads and memory never hang, crash or bloat a program that works untraced."""
import platform

import pytest

from support.product import app, run
from support.programs import built_in
from support.skips import needs_root
from support.timeline import load as load_timeline

HAZARDS = app("guest/hazards")
PLUGIN = app("guest/libplugin.so")


def assert_whole(recording, calls):
    assert recording.calls("clFinish") == calls
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]


def warnings_with(recording, text):
    return [warning for warning in recording.report["warnings"] if text in str(warning)]


@pytest.mark.parametrize("calls", [1, 5000])
def test_constructor_may_wait_for_a_thread_that_makes_the_first_call(iprof, calls):
    recording = iprof.record(HAZARDS, "plugin-joins", calls, PLUGIN)
    assert_whole(recording, 3 * calls)
    assert len(load_timeline(recording.timeline).find(name="clFinish")) == 3 * calls


def test_arguments_that_a_waiting_constructor_costs_are_reported_lost(iprof):
    recording = iprof.record("--args", "--stacks", HAZARDS, "plugin-joins", 10, PLUGIN)
    assert recording.calls("clFinish") == 30 and recording.report["complete"]
    assert warnings_with(recording, "constructor waits") and not recording.report["detail_complete"]


def test_child_forked_beside_a_look_up_can_open_a_library(iprof):
    iprof.record(HAZARDS, "fork-beside-look-up", 50, PLUGIN)


@pytest.mark.parametrize("options", [[], ["--args", "--stacks"]])
def test_children_forked_during_the_first_call_make_calls_and_exit(iprof, options):
    recording = iprof.record(*options, HAZARDS, "fork-during-first-call", 20)
    assert_whole(recording, 1)
    assert recording.calls("clFlush") == int(recording.process.stdout)


def test_fork_handler_of_a_linked_library_may_wait_for_the_first_call(iprof):
    assert_whole(iprof.record(HAZARDS, "early-handler", 3000), 3000)


@pytest.mark.parametrize("word, calls", [("", 3000), ("early", 6000), ("child", 6000)])
def test_process_ends_with_its_last_thread(iprof, word, calls):
    command = [HAZARDS, "main-ends", 3000, word]
    recording = iprof.record(*command)
    assert recording.process.stdout == run(command).stdout == "the last thread ends\nexit handler, SIGTERM open\n"
    assert_whole(recording, calls)


@pytest.mark.parametrize("word", ["", "atexit"])
def test_process_outlasts_the_destructors_of_its_main_thread(iprof, word):
    recording = iprof.record(HAZARDS, "only-thread-ends", 10, word)
    assert recording.process.stdout == "the destructor ends\n"
    assert_whole(recording, 10)


def test_main_thread_of_a_child_may_end_after_another_has_connected_it(iprof):
    assert_whole(iprof.record(HAZARDS, "idle-main-ends", 3000), 9000)


def test_call_on_a_freed_fiber_stack_is_counted(iprof):
    recording = iprof.record(HAZARDS, "freed-fiber", 100)
    assert_whole(recording, 100)
    assert recording.calls("clSetEventCallback") == 1


@needs_root
@pytest.mark.parametrize("when", ["before", "after"])
def test_locked_memory_grows_by_little(iprof, when):
    command = [HAZARDS, "lock-memory", 3000, when]
    untraced = run(command)
    recording = iprof.record("--no-timeline", *command)
    assert recording.calls("clFinish") == 3000
    assert int(recording.process.stdout) - int(untraced.stdout) < 16


@pytest.mark.parametrize("how", ["descriptors", pytest.param("root", marks=needs_root)])
def test_program_that_can_load_no_library_any_more_exits(iprof, how):
    assert_whole(iprof.record(HAZARDS, "call-then-shut-in", 0, how), 1)


@pytest.mark.parametrize("spare", [1, 2, 3, 5, 8])
def test_first_call_with_few_descriptors_is_counted(iprof, spare):
    assert_whole(iprof.record(HAZARDS, "shut-in-then-call", spare, "descriptors"), 1)


@pytest.mark.parametrize("how, cause", [("descriptors", "no file descriptor was free"),
                                        pytest.param("root", "after chroot", marks=needs_root)])
def test_process_that_cannot_join_the_run_is_reported(iprof, how, cause):
    recording = iprof.record(HAZARDS, "shut-in-then-call", 0, how)
    assert not recording.report["complete"]
    assert "hazards" in str(warnings_with(recording, cause))


@pytest.mark.parametrize("options, stack", [([], ""), (["--no-timeline"], "higher"), (["--args"], "lower")])
def test_calls_from_a_signal_handler_are_counted_exactly(iprof, options, stack):
    limit = [] if "--no-timeline" in options else ["--max-slices", 1000]
    recording = iprof.record(*options, *limit, HAZARDS, "handler-calls", 1000, stack)
    assert [recording.calls("clFinish"), recording.calls("clFlush")] == list(map(int, recording.process.stdout.split()))
    assert recording.report["complete"], recording.report["warnings"]
    assert bool(warnings_with(recording, "signal handler")) == bool(limit)


def test_recording_goes_on_after_a_handler_jumps_out_of_it(iprof):
    recording = iprof.record("--no-timeline", HAZARDS, "handler-jumps", 500)
    assert 0 <= recording.calls("clFinish") - int(recording.process.stdout) <= 500
    assert recording.calls("clFlush") == 5000


@pytest.mark.parametrize("options", [[], ["--stacks"]])
def test_program_built_with_thread_sanitizer_forks_and_starts_threads(iprof, options):
    # Older sanitizers cannot cope with the address randomization of newer kernels.
    fixed = ["setarch", platform.machine(), "-R"]
    prefix = fixed if run([*fixed, "true"]).returncode == 0 else []
    recording = iprof.record(*options, *prefix, built_in("guest", "under-tsan"))
    assert "ThreadSanitizer" not in recording.process.stderr
    assert_whole(recording, 3)
    assert not warnings_with(recording, "stacks")


def test_thread_that_is_inside_a_tracepoint_survives_lttngs_destructors(iprof):
    recording = iprof.record(app("guest/exit-in-tracepoint"))
    assert recording.calls("clFlush") == int(recording.process.stdout) and recording.report["complete"]
