"""--diff, on a program that copies in pieces and on its mended form."""
import json
import re
from statistics import mean

import pytest

from support.faults import record_opencl
from support.synthetic import Part

ROUNDS, PIECES, PIECE_BYTES, FIRST_BYTES = 3, 200, 64, 4 << 20


@pytest.fixture(scope="module")
def runs(new_iprof):
    iprof = new_iprof()
    return (iprof, record_opencl(iprof, "small-copies", "faulty", ROUNDS),
            record_opencl(iprof, "dependent-steps", "faulty", 5, options=["--no-timeline"]))


def diff(iprof, a, b, *options, status=0):
    process = iprof("--diff", a.directory, b.directory, *options)
    assert process.returncode == status, process.stderr
    return json.loads(process.stdout) if "-j" in options else process.stdout


def named(rows, name):
    row, = [row for row in rows if row["name"] == name]
    return row


def test_calls_and_bytes_stand_side_by_side(runs):
    report = diff(*runs, "-j")
    for table in "api", "device", "traffic":
        row = named(report[table], "clEnqueueWriteBuffer")
        assert (row["calls_a"], row["calls_b"]) == (ROUNDS * PIECES + 1, 1)
    assert (row["bytes_a"], row["bytes_b"]) == (FIRST_BYTES + ROUNDS * PIECES * PIECE_BYTES, FIRST_BYTES)
    assert row["ratio"] == pytest.approx(row["bytes_b"] / row["bytes_a"])


def test_every_row_of_either_report_is_there_with_its_time(runs):
    _, a, b = runs
    report = diff(*runs, "-j")
    for side, recording in ("a", a), ("b", b):
        assert report[f"wall_ns_{side}"] == recording.report["wall_ns"]
        for table in "api", "device":
            assert ({row["name"]: row[f"time_ns_{side}"] for row in report[table] if row[f"calls_{side}"]}
                    == {row["name"]: row["time_ns"] for row in recording.report[table]})


def test_the_biggest_change_comes_first(runs):
    changes = [abs(row["time_ns_b"] - row["time_ns_a"]) for row in diff(*runs, "-j")["api"]]
    assert changes == sorted(changes, reverse=True)


def test_a_row_of_one_run_only_is_new_or_gone(runs):
    iprof, a, b = runs
    assert re.search(r"clEnqueueReadBuffer \| +0 \| +5 \| +new \| +- \|", diff(iprof, a, b))
    assert re.search(r"clEnqueueReadBuffer \| +5 \| +0 \| +gone \|", diff(iprof, b, a))
    assert named(diff(iprof, a, b, "-j")["api"], "clEnqueueReadBuffer")["ratio"] is None


def test_fail_over_gates_on_the_larger_growth_of_wall_and_device_time(runs):
    iprof, a, b = runs

    def times(recording):
        return recording.report["wall_ns"], sum(row["time_ns"] for row in recording.report["device"])

    for first, second in (a, b), (b, a):
        growth = max(100 * (after / before - 1) for before, after in zip(times(first), times(second)))
        assert "over the limit" not in diff(iprof, first, second, "--fail-over", max(growth, 0) + 0.01)
        if growth > 0:
            assert "over the limit" in diff(iprof, first, second, "--fail-over", growth * 0.99, status=1)
            assert diff(iprof, first, second, "-j", "--fail-over", growth * 0.99, status=1)["regressed"]


def test_a_run_does_not_differ_from_itself(runs):
    iprof, a, _ = runs
    assert {row["ratio"] for row in diff(iprof, a, a, "-j", "--fail-over", 0)["api"] if row["time_ns_a"]} == {1}


def test_a_failed_run_is_pointed_out(runs):
    iprof, a, _ = runs
    failed = iprof.record("sh", "-c", "exit 3", status=3)
    assert "Warning: Run B ended with status 3." in diff(iprof, a, failed)


def test_what_is_no_run_is_an_error_and_not_a_regression(runs, tmp_path):
    iprof, a, _ = runs
    process = iprof("--diff", a.directory, tmp_path, "--fail-over", 5)
    assert process.returncode == 125 and str(tmp_path) in process.stderr


def test_a_range_that_a_run_lacks_is_pointed_out(runs):
    iprof, a, _ = runs
    assert diff(iprof, a, a, "--range", "absent", "-j")["warnings"] == [
        f"Run {side} has no marker range that --range names." for side in "AB"]


def made_up(iprof, name, kernel_us, **end):
    """A run of one launch. Without `kernel_us` it launches nothing."""
    part = Part()
    thread = part.process().thread()
    with thread.call("hipLaunchKernel", 1000):
        if kernel_us:
            thread.launch("kernel", 100, kernel_us * 1000)
    part.end = end
    return part.write(iprof.cwd / name).name


@pytest.mark.parametrize("kernel_us, end, reason", [
    (50, {"signal": 11}, "was ended by a signal"), (50, {"exit_code": 1}, "failed"),
    (50, {"processes": 2}, "is incomplete, and A is not"), (0, {}, "has no device work, and A has")])
def test_gate_fails_a_run_that_is_faster_because_it_did_less(iprof, kernel_us, end, reason):
    runs = made_up(iprof, "a", 100), made_up(iprof, "b", kernel_us, **end)
    process = iprof("--diff", *runs, "--fail-over", 5)
    assert process.returncode == 1 and process.stdout.endswith(f"The gate fails whatever the times: run B {reason}.\n")
    assert iprof("--diff", *runs).returncode == 0


def test_a_window_that_a_run_lacks_is_pointed_out_and_fails_the_gate(iprof):
    runs = made_up(iprof, "a", 100), made_up(iprof, "b", 50)
    process = iprof("--diff", *runs, "--from", 80e-6, "--fail-over", 5)
    assert process.returncode == 1 and process.stdout.endswith("run B lacks the window that A has.\n")
    assert json.loads(iprof("--diff", *runs, "--from", 1, "-j").stdout)["warnings"] == [
        f"Run {side} has no time between --from and --to." for side in "AB"]


def test_gate_allows_what_the_baseline_also_has(iprof):
    runs = [made_up(iprof, name, 100, exit_code=3, processes=2) for name in "ab"]
    assert iprof("--diff", *runs, "--fail-over", 5).returncode == 0


# The noise is Student's t, from a table, times the standard error of the difference of the means.
@pytest.mark.parametrize("a, b, noise_us, status, words", [
    ([90, 100, 110], [100, 110, 120], 2.776 * (200 / 3) ** 0.5, 0, "too noisy to hold to +5%"),
    ([99, 100, 101], [109, 110, 111], 2.776 * (2 / 3) ** 0.5, 1, "over the limit"),
    ([99, 100, 101], [102, 103, 104], 2.776 * (2 / 3) ** 0.5, 0, "(1.03x, beyond the noise of 2.27us): within the"),
    ([99, 100, 101], [110], 4.303 * (4 / 3) ** 0.5, 1, "over the limit"),
    ([99, 101] * 6, [109, 111] * 6, 2.074 * (2 / 11) ** 0.5, 1, "over the limit"),
])
def test_repeated_runs_tell_a_change_from_noise(iprof, a, b, noise_us, status, words):
    sides = [[made_up(iprof, f"{side}{i}", us) for i, us in enumerate(times)] for side, times in (("a", a), ("b", b))]
    command = "--diff", *sides[0], "--against", *sides[1], "--fail-over", 5
    process = iprof(*command)
    assert process.returncode == status and words in process.stdout.splitlines()[-1]
    report = json.loads(iprof(*command, "-j").stdout)
    row = named(report["device"], "kernel")
    assert (row["time_ns_a"], row["time_ns_b"], row["calls_b"]) == (1000 * mean(a), 1000 * mean(b), 1)
    assert row["noise"] == {"amount": pytest.approx(1000 * noise_us, rel=0.002),
                            "exceeded": mean(b) - mean(a) > noise_us}
    assert [run["run"] for run in report["runs_b"]] == sides[1]


@pytest.mark.parametrize("words", [["a"], ["a", "b", "c"], ["a", "b", "--against"], ["--against", "a", "b"],
                                   ["a", "--against", "b", "--against", "c"]], ids=" ".join)
def test_sides_that_are_not_clear_are_refused(iprof, words):
    process = iprof("--diff", *words)
    assert process.returncode == 125 and "--against" in process.stderr
