"""Finding one's runs again: --runs, the hint after --no-analysis, and empty runs that are not kept."""
import json
import shlex

from support.product import app
from support.synthetic import Part


def test_runs_lists_each_run_oldest_first(iprof):
    runs = iprof.cwd / "iprof-c-runs"
    for name, day, end in ("new", 2, {"signal": 9}), ("old", 1, {}), ("cut", 3, {"processes": 2}):
        part = Part(wall_offset_ns=day * 86400 * 10 ** 9 - 10 ** 12)
        part.process().thread().calls("hipFree", day * 1_000_000 - 2010)
        part.end = end
        part.write(runs / name)
    (runs / "broken/part/summary").mkdir(parents=True)
    (runs / "notes").mkdir()

    listed = json.loads(iprof("--runs", "-j", env={"TZ": "UTC"}).stdout)["runs"]
    assert [(run["run"][13:], run["started"], run["wall_ns"], run["state"]) for run in listed] == [
        ("old", "1970-01-02T00:00:00+00:00", 1_000_000, "complete"),
        ("new", "1970-01-03T00:00:00+00:00", 2_000_000, "complete, signal 9"),
        ("cut", "1970-01-04T00:00:00+00:00", 3_000_000, "incomplete"), ("broken", None, 0, "unreadable")]
    assert listed[0]["bytes"] == sum(file.stat().st_size for file in (runs / "old").rglob("*") if file.is_file())
    line = iprof("--runs", env={"TZ": "UTC"}).stdout.splitlines()[1].split()
    assert line[:4] + line[5:] == ["iprof-c-runs/old", "1970-01-02", "00:00", "1.00ms", "complete", "./app"]


def test_runs_without_any_says_so(iprof):
    process = iprof("--runs")
    assert process.returncode == 125 and "there is no run" in process.stderr


def test_hint_after_no_analysis_reports_on_that_run(iprof):
    assert iprof(app("opencl/cl-calls"), 1).returncode == 0
    hint = iprof("--no-analysis", "--trace-output", "the new one", "true").stderr
    command = shlex.split(hint.split("Report on it with ")[1])
    report = json.loads(iprof(*command[1:], "-j").stdout)
    assert (report["run"], report["command"]) == ("the new one", ["true"])


def test_empty_run_is_not_kept_and_does_not_hide_the_last_one(iprof):
    assert iprof("true").returncode == 0 and not list(iprof.cwd.iterdir())
    assert iprof(app("opencl/cl-calls"), 1).returncode == 0
    kept, timeline = list((iprof.cwd / "iprof-c-runs").iterdir()), (iprof.cwd / "trace.json").resolve()
    assert iprof("false").returncode == 1
    assert "no run is kept" in iprof("--no-analysis", "true").stderr
    assert list((iprof.cwd / "iprof-c-runs").iterdir()) == kept and (iprof.cwd / "trace.json").resolve() == timeline


def test_empty_run_with_a_warning_is_kept(iprof):
    assert "Warning:" in iprof(app("process/static-program")).stderr
    assert len(list((iprof.cwd / "iprof-c-runs").iterdir())) == 1
