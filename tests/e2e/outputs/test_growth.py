"""Outputs stay right, and small, when markers, names and threads grow. Their speed is in the benchmark."""
from collections import Counter
from contextlib import ExitStack

from hypothesis import given
from hypothesis import strategies as st

from support import timeline
from support.product import app
from support.synthetic import Part


@given(st.lists(st.sampled_from(["a", "b", "c", "pop", "pop", "launch", "launch"]), max_size=60))
def test_marker_has_the_device_time_of_what_was_launched_inside_it(new_iprof, steps):
    part = Part()
    thread = part.process().thread()
    open_ranges, expected = [], Counter()
    for number, step in enumerate(steps + ["pop"] * len(steps), start=1):
        if step == "launch":
            with thread.call("hipLaunchKernel", 100):
                thread.launch("kernel", 50, number)
            expected.update({name: number for name, _ in open_ranges})
        elif step != "pop":
            open_ranges.append((step, ExitStack()))
            open_ranges[-1][1].enter_context(thread.range(step))
            expected[step] += 0
        elif open_ranges:
            open_ranges.pop()[1].close()
    iprof = new_iprof()
    markers = iprof.replay(part.write(iprof.cwd / "run")).report["markers"]
    assert {row["name"]: row["device_ns"] for row in markers} == dict(expected)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 30)), min_size=1, max_size=40))
def test_overlapping_kernels_take_no_more_lanes_than_run_at_once(new_iprof, kernels):
    part = Part()
    thread = part.process().thread()
    with thread.call("hipGraphLaunch", 100):
        for start_us, duration_us in kernels:
            thread.launch("kernel", 1000 + start_us * 1000, duration_us * 1000)
    iprof = new_iprof()
    iprof.replay(part.write(iprof.cwd / "run"), "-l", "t.json")
    drawn = timeline.load(iprof.cwd / "t.json", perfetto=False)
    at_once = max(sum(start <= now < start + duration for start, duration in kernels) for now, _ in kernels)
    assert len(drawn.operations) == len(kernels) and len({each.tid for each in drawn.operations}) == at_once


def launches(names, count):
    part = Part()
    thread = part.process().thread()
    for name in names * count:
        with thread.call("hipLaunchKernel", 100):
            thread.launch(name, 50, 20)
    return part


def test_max_name_size_cuts_both_copies_and_keeps_names_apart_and_whole_once(iprof):
    names = ["k" * 100 + "_float", "k" * 100 + "_double", "short"]
    iprof.replay(launches(names, 3).write(iprof.cwd / "run"), "-l", "t.json", "--max-name-size", 10)
    drawn = timeline.load(iprof.cwd / "t.json")
    assert [each.name for each in drawn.operations] == ["kkkkkkk...", "kkkkk...#2", "short"] * 3
    assert all(launch.name == "hipLaunchKernel" and launch.args["launches"] == kernel.name
               for launch, kernel in drawn.arrows)
    assert [each.args["full_name"] for each in drawn.slices if "full_name" in each.args] == names[:2]


def test_names_are_cut_unasked_only_to_keep_the_file_near_200_mb(iprof):
    name = "k" * 100_000
    small = iprof.replay(launches([name], 400).write(iprof.cwd / "small"), "-l", "t.json").report
    assert "names_cut_at" not in small["timeline"] and (iprof.cwd / "t.json").stat().st_size > 800 * len(name)

    text = iprof("-r", launches([name], 3000).write(iprof.cwd / "large"), "-l", "t.json").stdout
    assert 190e6 < (iprof.cwd / "t.json").stat().st_size < 205e6 and "1 name was cut at 33" in text
    (iprof.cwd / "t.json").unlink()


def test_totals_only_run_stays_exact_and_does_not_grow_with_ended_threads(iprof):
    rows = []
    for threads in 1500, 4500:
        run = iprof.record("--no-timeline", "-e", app("opencl/cl-guest"), "short-threads", threads)
        by_tid = Counter()
        for row in run.report["api"]:
            by_tid[row["tid"]] += row["calls"]
        assert run.report["complete"] and "later threads share records" in run.report["warnings"][0]
        assert by_tid[0] == 3 * (threads - 1000)
        rows.append(len(run.report["api"]))
    assert rows[0] == rows[1]
