"""Finding one's runs again: --runs, the hint after --no-analysis, and empty runs that are not kept."""
import json
import shlex

from support.product import app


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
