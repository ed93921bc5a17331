"""--from and --to, and the busy share of a part of a run, on made-up runs whose every nanosecond is known."""
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import pftrace, timeline
from support.exports import query, read_csv
from support.synthetic import Part

STEPS = 5


@pytest.fixture(scope="module")
def steps(new_iprof):
    """100 us of start-up, then steps of a launch and a wait. Gives the (start, end) of each call and kernel."""
    part, spans = Part(), {"hipInit": [(1000, 100_000)], "hipLaunchKernel": [], "hipDeviceSynchronize": [], "k": []}
    thread = part.process().thread()
    with thread.call("hipInit", 99_000):
        pass
    with thread.range("loop"):
        for _ in range(STEPS):
            now = thread.now - part.start_ns
            with thread.call("hipLaunchKernel", 1000):
                thread.launch("k", 500, 9000)
            with thread.call("hipDeviceSynchronize", 9000):
                pass
            spans["hipLaunchKernel"].append((now, now + 1000))
            spans["k"].append((now + 500, now + 9500))
            spans["hipDeviceSynchronize"].append((now + 1000, now + 10_000))
    thread.sleep(49_000)
    iprof = new_iprof()
    return iprof, part.write(iprof.cwd / "run"), spans


@given(st.integers(0, 600), st.integers(1, 200))
def test_window_has_the_part_of_each_span_that_is_inside(steps, first, length):
    iprof, run, spans = steps
    from_ns, to_ns = first * 250, (first + length) * 250
    options = "--from", f"{from_ns}e-9", "--to", f"{to_ns}e-9"
    report = iprof.replay(run, *options, "-l", "t.json").report
    inside = {name: [min(end, to_ns) - max(start, from_ns) for start, end in times if start < to_ns and end > from_ns]
              for name, times in spans.items()}
    assert {row["name"]: (row["calls"], row["time_ns"]) for row in report["api"] + report["device"]} == {
        name: (len(times), sum(times)) for name, times in inside.items() if times}
    for device in report["breakdown"]:
        assert (device["whole_ns"], device["kernels_ns"]) == (to_ns - from_ns, sum(inside["k"]))
    assert len(report["breakdown"]) == bool(inside["k"])
    # Both readers refuse an arrow that has lost an end.
    iprof.replay(run, *options, "-l", "t.pftrace")
    in_json, in_protobuf = timeline.load(iprof.cwd / "t.json", False), pftrace.load(iprof.cwd / "t.pftrace")
    assert len(in_json.arrows) == len(in_protobuf.arrows) and in_protobuf.opens_at_ns == from_ns
    # The ruler counts from the first event, so its times are the report's only if that is at the start of the run.
    for drawn in (in_json, in_protobuf) if inside["k"] else ():
        assert drawn.marks_origin
        assert [each.end_ns for each in drawn.operations] == [min(end, to_ns) for start, end in spans["k"]
                                                              if start < to_ns and end > from_ns]


def test_window_from_first_kernel_to_last(steps):
    iprof, run, _ = steps
    options = "--from", "first-kernel", "--to", "last-kernel"
    recording = iprof.replay(run, *options)
    assert recording.report["window"] == {"from_ns": 100_500, "to_ns": 149_500}
    assert recording.row("device")["calls"] == STEPS and not recording.calls("hipInit")
    assert "busy 91.8% of the 49.00us reported on" in iprof("-r", run, *options).stdout
    assert "Window 49.00us -> 49.00us" in iprof("--diff", run, run, *options).stdout


def test_exports_of_a_window_say_that_they_cover_only_that(steps):
    iprof, run, _ = steps
    iprof.replay(run, "--from", 110e-6, "--to", 130e-6, "--sqlite", "run.db", "--csv", "csv")
    assert query(iprof.cwd / "run.db", "SELECT start_ns, end_ns FROM run") == [(110_000, 130_000)]
    info = {row["Key"]: row["Value"] for row in read_csv(iprof.cwd / "csv/run_info.csv")}
    assert (info["start_ns"], info["end_ns"]) == ("110000", "130000")


def test_with_a_range_both_shares_of_busy_time_are_of_that_range(steps):
    iprof, run, _ = steps
    text = iprof("-r", run, "--range", "loop").stdout
    assert "kernels 90.00%" in text and "busy 90.0% of the 50.00us reported on" in text
    assert re.search(r"busy 22\.5%$", iprof("-r", run).stdout, re.MULTILINE)
    assert re.search(r"busy 45\.00us$", iprof("-r", run, "--range", "loop", "--include", "k").stdout, re.MULTILINE)


@pytest.mark.parametrize("path, start, is_told", [("t.json", 12e-5, True), ("t.json", 5e-5, False),
                                                  ("t.pftrace", 12e-5, False)])
def test_a_json_timeline_that_opens_far_from_its_window_says_so(steps, path, start, is_told):
    assert ("A .pftrace file opens" in steps[0]("-r", steps[1], "--from", start, "-l", path).stdout) == is_told


def test_report_names_its_run_and_command(steps):
    iprof, run, _ = steps
    assert f"\nRun {run}: ./app\nWall " in iprof("-r", run).stdout


@pytest.mark.parametrize("options, words", [(["--from", "soon"], "first-kernel"), (["--to", "-1"], "seconds"),
                                            (["--from", "2", "--to", "1"], "earlier than")])
def test_a_window_that_cannot_be_is_refused(steps, options, words):
    process = steps[0]("-r", steps[1], *options)
    assert process.returncode == 125 and words in process.stderr


def test_an_empty_window_is_pointed_out(steps):
    iprof, run, _ = steps
    assert "is empty: the run lasted 200.00us" in iprof.replay(run, "--from", 7).report["warnings"][0]
    assert "has no kernel" in iprof.replay(run, "--from", "first-kernel", "--exclude", "k").report["warnings"][0]
