"""Where the time went, against the program's own clock and the virtual GPU's log."""
import re
from collections import Counter

import pytest

from support.faults import record_hip, record_opencl, values
from support.virtual_gpu import SYSTEM

ROUNDS = 4


@pytest.fixture(scope="module")
def sleeps(new_iprof):
    iprof = new_iprof()
    return iprof, record_opencl(iprof, "sleeps", "faulty", ROUNDS)


@pytest.fixture(scope="module")
def overlap(new_iprof):
    return record_hip(new_iprof(), SYSTEM, "overlap", "faulty", ROUNDS)


def gaps_with_a_sleep(recording):
    gaps = [gap for gap in recording.report["gaps"] if gap["next"] == "advance" and gap["idle"]["own_code"] > 10**8]
    return sorted(gaps, key=lambda gap: gap["start_ns"])[-ROUNDS:]


def test_the_parts_add_up_to_the_wall_time(sleeps, overlap):
    for recording in sleeps[1], overlap[0]:
        device = recording.row("breakdown")
        busy_ns = device["kernels_ns"] + device["copies_ns"] + device["both_ns"]
        assert busy_ns + device["idle_ns"] == device["whole_ns"] == recording.report["wall_ns"]
        assert sum(device["idle"].values()) == device["idle_ns"]
        assert all(sum(gap["idle"].values()) == gap["idle_ns"] for gap in recording.report["gaps"])


@pytest.mark.parametrize("activity, key, sign", [("own_code", "slept_ns", 1), ("building", "built_ns", -1)])
def test_idle_time_is_split_as_the_program_measured_it(sleeps, activity, key, sign):
    _, recording = sleeps
    measured = values(recording)[key]
    reported = [gap["idle"][activity] for gap in gaps_with_a_sleep(recording)]
    assert len(reported) == len(measured) == ROUNDS
    # The program's clock is read inside its own code and outside the build. So being preempted beside a reading
    # makes a round err in one direction only, and the least error is that of the breakdown.
    errors = [sign * (ours / theirs - 1) for ours, theirs in zip(reported, measured)]
    assert -0.001 < min(errors) < 0.02
    assert recording.row("breakdown")["idle"][activity] >= sum(reported)


def test_each_gap_has_the_whole_build_that_it_holds(sleeps):
    iprof, recording = sleeps
    builds = iprof.replay(recording.directory, "-t").rows("trace", name="clBuildProgram")
    assert [gap["idle"]["building"] for gap in gaps_with_a_sleep(recording)] == [row["time_ns"] for row in builds[1:]]


def test_gaps_come_longest_first(sleeps):
    lengths = [gap["idle_ns"] for gap in sleeps[1].report["gaps"]]
    assert len(lengths) > ROUNDS and lengths == sorted(lengths, reverse=True)


def test_a_gap_names_the_innermost_range_that_the_host_was_in(sleeps):
    gaps = gaps_with_a_sleep(sleeps[1])
    thoughts = sleeps[0].replay(sleeps[1].directory, "-t").rows("trace", name="think")
    assert len(gaps) == len(thoughts) == ROUNDS
    for gap, thought in zip(gaps, thoughts):
        assert gap["range"] == ("think" if thought["time_ns"] >= gap["idle_ns"] // 2 else "round")


def test_with_a_range_the_whole_is_that_range(sleeps):
    iprof, recording = sleeps
    device = iprof.replay(recording.directory, "--range", "round").row("breakdown")
    assert device["whole_ns"] == pytest.approx(recording.row("markers", name="round")["time_ns"], rel=0.02)
    assert device["idle"]["own_code"] >= sum(values(recording)["slept_ns"])


def test_paused_time_is_not_called_idle(iprof):
    recording = record_opencl(iprof, "pauses", "faulty", 2)
    left_out_ns = recording.report["wall_ns"] - recording.row("breakdown")["whole_ns"]
    assert sum(values(recording)["slept_ns"]) <= left_out_ns <= sum(values(recording)["paused_ns"])
    assert "while recording was not paused" in iprof("-r", recording.directory).stdout


def covered_ns(kernels, copies):
    """By which of the two are running."""
    edges = sorted((time, kind, step) for kind, items in enumerate([kernels, copies]) for item in items
                   for time, step in [(item.start_ns, 1), (item.end_ns, -1)])
    running, covered, before = [0, 0], Counter(), 0
    for time, kind, step in edges:
        covered[running[0] > 0, running[1] > 0] += time - before
        running[kind] += step
        before = time
    return covered


def big_copies(gpu):
    return [copy for copy in gpu.log().transfers if copy.bytes >= 1 << 20]


def test_kernels_copies_and_their_overlap_match_the_gpus_log(overlap):
    recording, gpu = overlap
    truth = covered_ns(gpu.log().kernels, big_copies(gpu))
    device = recording.row("breakdown")
    assert truth[True, True] > 0
    slack_ns = 0.02 * sum(copy.duration_ns for copy in big_copies(gpu))
    assert device["kernels_ns"] == pytest.approx(truth[True, False], rel=0.02)
    assert device["copies_ns"] == pytest.approx(truth[False, True], abs=slack_ns)
    assert device["both_ns"] == pytest.approx(truth[True, True], abs=slack_ns)


@pytest.mark.parametrize("direction", ["H2D", "D2H"])
def test_bandwidth_matches_the_gpus_log(overlap, direction):
    recording, gpu = overlap
    copies = [copy for copy in big_copies(gpu) if copy.direction == direction.lower()]
    row, = [row for row in recording.row("breakdown")["bandwidth"] if row["direction"] == direction]
    assert row["bytes"] == ROUNDS * (16 << 20)
    assert row["bytes_per_s"] == pytest.approx(row["bytes"] * 1e9 / sum(copy.duration_ns for copy in copies), rel=0.02)


def test_latency_is_no_more_than_the_program_saw_from_launch_to_finish(sleeps):
    iprof, recording = sleeps
    assert recording.row("launch_latency", name="advance")["calls"] == ROUNDS + 1
    # The launch before the rounds counts as a compilation if it is slow to start.
    latency = iprof.replay(recording.directory, "--range", "round").row("launch_latency", name="advance")
    assert latency["calls"] == latency["unqueued_calls"] == ROUNDS
    assert 0 < latency["min_ns"] <= min(values(recording)["round_trip_ns"])


def test_the_default_is_a_few_lines_and_the_long_form_has_the_tables(sleeps):
    iprof, recording = sleeps
    short = re.search(r"^Where the time went\n(.+\n)+", iprof("-r", recording.directory).stdout, re.MULTILINE)[0]
    assert len(short.splitlines()) <= 7
    assert "from the first kernel to the last" in short
    assert "in its own code" in short and "Longest gap: " in short
    long = iprof("-r", recording.directory, "--breakdown").stdout
    for text in "Idle, host building programs |", "Longest gaps", "From launch to start", "Bandwidth |":
        assert text in long


def test_a_filter_gives_no_breakdown_and_says_why(sleeps):
    iprof, recording = sleeps
    assert iprof.replay(recording.directory, "--exclude", "advance").report["breakdown"] == []
    text = iprof("-r", recording.directory, "--exclude", "advance", "--breakdown").stdout
    assert "No breakdown: what --include and --exclude leave out" in text
