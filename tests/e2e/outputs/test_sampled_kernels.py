"""--sample-kernels and the overhead estimate, against the programs' own counts and times and the virtual GPU's log."""
import math
import re
from collections import Counter, defaultdict

import pytest

from support import timeline
from support.exports import query
from support.product import app, run
from support.rocm import profile
from support.virtual_gpu import ROCM6

STEPS = app("opencl/cl-steps")


def own_figures(recording):
    return {name: (int(count), int(ns)) for name, count, ns in map(str.split, recording.process.stdout.splitlines())}


@pytest.fixture(scope="module")
def steps(new_iprof):
    return new_iprof().record("--sample-kernels", 20, STEPS, "steps", 1500)


def test_every_launch_and_byte_is_counted_and_only_some_are_timed(steps):
    own = own_figures(steps)
    assert {row["name"]: row["calls"] for row in steps.rows("device", kind="kernel")} == {
        name: count for name, (count, _) in own.items()}
    copies = steps.row("device", name="clEnqueueReadBuffer")
    assert (copies["calls"], copies["bytes"]) == (own["longer"][0], 4 * own["longer"][0])
    dispatches = steps.report["dispatches"]
    assert dispatches["seen"] == sum(row["calls"] for row in steps.report["device"])
    assert 24 < dispatches["timed"] == sum(row["timed"] for row in steps.report["device"]) < dispatches["seen"] * 0.6
    assert steps.report["complete"] and steps.report["detail_complete"] and not steps.report["unfinished"]
    assert len(timeline.load(steps.timeline).operations) == dispatches["timed"]


def in_window(period_ns, time_ns):
    """As include/iprof/sample_windows.h has it. The first test below holds the two against each other."""
    mixed = (time_ns // period_ns + 1) * 0x9e3779b97f4a7c15 % 2 ** 64
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 % 2 ** 64
    return (time_ns + (mixed ^ mixed >> 32)) % period_ns < 10_000_000


def test_estimate_and_bound_follow_from_the_timed_launches(steps):
    period_ns = 50_000_000
    events = run(["babeltrace2", steps.directory]).stdout
    timed = defaultdict(list)
    pattern = r"device_op:.* operation = (\d+).* submit_ns = (\d+), start_ns = (\d+), end_ns = (\d+)"
    for fields in re.findall(pattern, events):
        operation, submit_ns, start_ns, end_ns = map(int, fields)
        timed[operation].append((submit_ns, end_ns - start_ns))
    launches = sorted(max(timed.values(), key=len))
    assert all(in_window(period_ns, submit_ns) for submit_ns, _ in launches[8:])
    batches = defaultdict(list)
    for submit_ns, duration_ns in launches:
        if in_window(period_ns, submit_ns):
            batches[submit_ns // period_ns].append(duration_ns)

    row = steps.row("device", name="brief")
    count, rest = sum(map(len, batches.values())), row["calls"] - len(launches)
    mean_ns = sum(map(sum, batches.values())) / count
    assert row["time_ns"] == pytest.approx(sum(ns for _, ns in launches) + rest * mean_ns, abs=2)
    variance = sum((sum(batch) - mean_ns * len(batch)) ** 2 for batch in batches.values()) / (len(batches) - 1)
    standard_error_ns = rest * math.sqrt(variance * len(batches) * (1 + count / rest)) / count
    assert 1.96 <= row["error_ns"] / standard_error_ns <= (2.3 if len(batches) >= 10 else 4.4)


@pytest.mark.parametrize("loop_ns", [200_000_000, 100_000_000, 40_000_000, 200_000_000 * 3])
def test_windows_meet_every_phase_of_a_loop_alike(loop_ns):
    for phase_ns in range(0, loop_ns, loop_ns // 7):
        hits = sum(in_window(200_000_000, step * loop_ns + phase_ns) for step in range(10_000))
        assert 400 < hits < 600


def test_kernel_that_runs_once_is_timed(steps):
    row = steps.row("device", name="rare")
    assert (row["timed"], row["time_ns"]) == own_figures(steps)["rare"] and "error_ns" not in row


def test_estimates_are_labelled(steps, iprof):
    text = iprof("-r", steps.directory).stdout
    assert re.search(r"^ *brief \| +~[\d.]+.?s \|.*\| +(\d+\.\d%|unknown) \|$", text, re.M), text
    assert re.search(r"^ *rare \| +[\d.]+.?s \|.*\| +exact \|$", text, re.M)
    assert "in the timed windows" in text and "dispatches timed and the rest counted" in text


def test_breakdown_covers_only_the_windows(steps):
    (device,) = steps.report["busy"]
    assert device["busy_ns"] <= device["whole_ns"] < 0.5 * steps.report["wall_ns"]


def test_part_of_a_sampled_run_is_not_passed_off_as_whole(steps, iprof):
    report = iprof.replay(steps.directory, "--from", "first-kernel", "--sqlite", "part.db").report
    assert query(iprof.cwd / "part.db", "SELECT complete FROM run") == [(0,)]
    assert not report["complete"] and any("no estimates" in warning for warning in report["warnings"])


def test_long_launch_between_the_windows_is_noticed(iprof):
    recording = iprof.record("--sample-kernels", 0.01, STEPS, "outlier", 400_000_000)
    row = recording.row("device", name="brief")
    warned = any("rare long operation" in warning for warning in recording.report["warnings"])
    assert row["calls"] == 41 and warned == (row["time_ns"] < own_figures(recording)["brief"][1] / 2)


def test_hip_kernels_are_counted_as_the_gpu_ran_them(iprof):
    """The long kernels keep the bursts of launches apart, so that no window holds two."""
    gpu = profile(iprof, ROCM6, "hip-app " + "launch 300 long 25 " * 10 + "graph copies", "--sample-kernels", 10)
    assert gpu.kernel_counts == Counter(kernel.name for kernel in gpu.log.kernels)
    assert gpu.report["complete"] and not gpu.report["unfinished"], gpu.report["warnings"]
    row = gpu.recording.row("device", name="timed_short")
    assert 8 <= row["timed"] < row["calls"]
    assert row["min_ns"] - 1 <= row["time_ns"] / row["calls"] <= row["max_ns"] + 1


def test_all_of_them_is_no_sampling(iprof):
    recording = iprof.record("--sample-kernels", 100, STEPS, "steps", 0)
    assert {row["name"]: (row["timed"], row["time_ns"]) for row in recording.rows("device", kind="kernel")} == (
        own_figures(recording))


@pytest.mark.parametrize("options", [["0"], ["101"], ["-5"], ["five"], ["5", "--no-profile"]])
def test_bad_share_is_refused(iprof, options):
    process = iprof("--sample-kernels", *options, "true")
    assert process.returncode == 125 and "--sample-kernels" in process.stderr


def test_overhead_grows_with_calls_and_options_and_names_a_remedy(iprof):
    few, many = (iprof.record("--no-timeline", app("opencl/cl-calls"), count, 1) for count in (1000, 20_000_000))
    with_arguments = iprof.record("--args", app("opencl/cl-calls"), 1000, 1)
    assert 5 * 1000 < few.report["overhead_ns"] < with_arguments.report["overhead_ns"] / 4
    assert many.report["overhead_ns"] > 5 * 20_000_000
    assert "Overhead" not in iprof("-r", few.directory).stdout
    text = iprof("-r", many.directory).stdout
    line = re.search(r"^Overhead: about .* most for recording calls\. -m minimal", text, re.M)
    assert bool(line) == (many.report["overhead_ns"] >= many.report["wall_ns"] // 100 * 3)


def test_drivers_price_for_an_event_is_ours_and_not_the_programs(iprof):
    command = app("opencl/cl-commands"), "threads", 500
    plain = iprof.record(*command).report
    priced = iprof.record(*command, env={"LD_PRELOAD": app("opencl/libcl-spy.so"), "CL_SPY": "renamed"}).report
    assert plain["overhead_ns"] < 2000 * 9000 <= priced["overhead_ns"]
    assert 0 < priced["breakdown"][0]["idle"]["tracer"] <= priced["overhead_ns"]
