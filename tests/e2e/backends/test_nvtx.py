"""NVTX, with its real headers."""
import pytest

from support import cuda, timeline
from support.product import run

COUNTS = {"outer": 1, "solver:step": 3, "solver:library": 3, "wide é世😀": 1, "solver:first": 1, "second": 1,
          "solver:between": 1, "across threads": 1, "worker's mark": 1, "solver:started": 1, "(unnamed)": 1, "end": 1,
          "meanwhile": 1, "ignored": 1}


def counts(recording):
    return {row["name"]: row["calls"] for row in recording.report["markers"]}


@pytest.fixture(scope="module")
def recording(new_iprof):
    return new_iprof().record(cuda.program("nvtx-app"))


def test_ranges_and_marks_of_every_form_are_counted(recording):
    assert counts(recording) == COUNTS
    assert recording.report["complete"] and recording.report["api"] == []


def test_program_gets_the_results_that_it_gets_untraced(recording):
    assert recording.process.stdout == run([cuda.program("nvtx-app")]).stdout


def test_each_domain_has_a_stack_of_its_own(recording):
    trace = timeline.load(recording.timeline)
    (first,), (second,), (between,) = (trace.find(name=name) for name in ("solver:first", "second", "solver:between"))
    assert first.start_ns < second.start_ns < first.end_ns <= between.start_ns <= second.end_ns
    assert [each.parent.name for each in trace.find(name="solver:library")] == ["solver:step"] * 3


def test_threads_have_their_names_whoever_gave_them(recording):
    trace = timeline.load(recording.timeline)
    assert "main thread" in trace.find(name="outer")[0].track
    assert "worker" in trace.find(name="worker's mark")[0].track


def test_users_own_injection_library_keeps_working(iprof):
    """It numbers its ranges from 1, gives "ignored" no id, and has no function for "meanwhile"."""
    env = {"NVTX_INJECTION64_PATH": cuda.program("libnvtx-tool.so")}
    recording = iprof.record(cuda.program("nvtx-app"), env=env)
    assert recording.process.stdout == run([cuda.program("nvtx-app")], env=env).stdout
    for line in "tool: push outer", "push 41", "tool: mark between in solver", "tool: end 1\n", "tool: category 1":
        assert line in recording.process.stdout
    assert counts(recording) == COUNTS


def test_injection_library_that_cannot_be_loaded_is_passed_over(iprof):
    recording = iprof.record(cuda.program("nvtx-app"), env={"NVTX_INJECTION64_PATH": "/no/such/library.so"})
    assert counts(recording) == COUNTS
