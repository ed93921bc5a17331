"""The ROCm test programs on a real GPU, against what they count and time themselves."""
from collections import Counter

import pytest

from support import timeline
from support.rocm import kernel_counts
from support.virtual_gpu import Facts

SLACK_NS = 2_000  # two readings of one signal differ, since ROCr keeps refitting the GPU's clock


@pytest.fixture
def record(iprof, rocm_program):
    def record_command(command, **env):
        program, *arguments = command.split()
        recording = iprof.record(rocm_program(program), *arguments, env=env)
        assert recording.report["complete"], recording.report["warnings"]
        assert recording.report["dispatches"]["seen"] == recording.report["dispatches"]["timed"] > 0
        return recording, Facts.parse(recording.process.stdout)

    return record_command


def durations_ns(recording, **where):
    return [each.duration_ns for each in timeline.load(recording.timeline).find(**where)]


@pytest.mark.parametrize("command", [
    *(f"hip-app {mode}" for mode in "launch module reload ext cooperative graph streams gpus threads exit".split()),
    *(f"hsa-app {mode}" for mode in "dispatch signals batch producers chain gpus shared-signal exit".split()),
])
def test_each_launch_is_timed_once(record, command):
    recording, facts = record(command)
    assert kernel_counts(recording) == facts.launched


def test_each_launch_is_timed_once_without_direct_dispatch(record):
    recording, facts = record("hip-app launch graph streams", AMD_DIRECT_DISPATCH=0)
    assert kernel_counts(recording) == facts.launched


def test_durations_are_those_of_the_programs_signals(record):
    recording, facts = record("hsa-app signals")
    assert durations_ns(recording, name="timed_raw") == pytest.approx(facts.event_ns["timed_raw"], abs=SLACK_NS)
    assert facts.values["out_of_order"] == [0]


@pytest.mark.parametrize("mode, kernel", [("events", "timed_long"), ("ext", "timed_ext")])
def test_durations_lie_between_what_a_kernel_waits_and_what_its_events_say(record, mode, kernel):
    recording, facts = record(f"hip-app {mode} 3")
    durations = durations_ns(recording, name=kernel)
    assert len(durations) == 3
    for milliseconds, (ours, events) in enumerate(zip(durations, facts.event_ns[kernel]), 1):
        assert 0.99e6 * milliseconds <= ours <= events + SLACK_NS


def test_copy_durations_are_those_of_the_programs_signals(record):
    recording, facts = record("hsa-app copies")
    assert durations_ns(recording, category="copy") == pytest.approx([ns for _, _, ns in facts.moved[:3]], abs=SLACK_NS)


def test_bytes_are_counted_once(record):
    recording, facts = record("hip-app copies")
    counted, moved = Counter(), Counter()
    for row in recording.report["traffic"]:
        counted[row["direction"].lower()] += row["bytes"]
    for direction, size, _ in facts.moved:
        moved[direction] += size
    assert counted == moved
