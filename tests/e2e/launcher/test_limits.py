"""Under any limit iprof-c works, or refuses before the program starts and names it. Odd names and places do no harm."""
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.launch import CALL, CL_CALLS, eventually, in_namespaces
from support.product import BUILD, IPROF, TIMEOUT_S, Profiler, run
from support.skips import WITH_ASAN, needs_root


@pytest.fixture(scope="module")
def public():
    """An installation and a program that any user can run."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o755)
        assert run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", name]).returncode == 0
        (Path(name) / "calls.c").write_text(f"""int atoi(const char *), {CALL}(int, void *, void *);
            int main(int argc, char **argv) {{ for (int n = atoi(argv[1]); n--;) {CALL}(0, 0, 0); }}""")
        assert run(["cc", "calls.c", "-o", "calls", "-lOpenCL"], cwd=name).returncode == 0
        yield next(Path(name).glob("**/bin/iprof-c")), Path(name, "calls")


@pytest.fixture
def work():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o777)
        yield Path(name)


def under(limit, public, work, *options, calls=3000, first=":"):
    """As a user who has no other process, and with no OpenCL driver, whose needs are not ours."""
    launcher, program = public
    user = 100000 + os.getpid()
    return run(["bash", "-c", f'ulimit {limit}; exec "$@"', "bash", launcher, "-j", "--analysis-output", "-",
                "--trace-output", "run", *options, "sh", "-c", f": >started; {first}; exec {program} {calls}"],
               cwd=work, env={"OCL_ICD_VENDORS": work}, user=user, group=user, extra_groups=[])


def without_memory_limits_if_sanitized(cases):
    """AddressSanitizer reserves terabytes, and has large frames."""
    return [case for case in cases if not (WITH_ASAN and case[0][:2] in ("-s", "-v", "-d"))]


@needs_root
@pytest.mark.parametrize("limit, options", without_memory_limits_if_sanitized([
    ("-s 1048576 -v 8388608", []), ("-s 256", []), ("-v 300000", []), ("-n 256", []), ("-u 64", []), ("-f 5120", []),
    ("-s 128", ["--no-timeline"]), ("-v 100000", ["--no-timeline"]), ("-d 16384", ["--no-timeline"]),
    ("-n 16", ["--no-timeline"]), ("-u 4", ["--no-timeline"]), ("-f 256", ["--no-timeline"])]))
def test_run_is_whole_under_a_limit_that_it_accepts(public, work, limit, options):
    process = under(limit, public, work, *options)
    assert (process.returncode, process.stderr) == (0, "")
    report = json.loads(process.stdout)
    assert [row["calls"] for row in report["api"]] == [3000] and report["complete"] and not report["warnings"]


@needs_root
@pytest.mark.parametrize("limit, reason", without_memory_limits_if_sanitized([
    ("-s 128", "Raise it"), ("-n 16", "--no-timeline"), ("-u 3", "Raise it"), ("-f 100", "Raise it"),
    ("-d 16384", "Cannot allocate memory")]))
def test_limit_that_is_too_low_is_named_before_the_program_starts(public, work, limit, reason):
    process = under(limit, public, work)
    assert process.returncode == 125 and not list(work.iterdir())
    assert f"ulimit {limit})" in process.stderr and reason in process.stderr and process.stderr.count("\n") == 1


@needs_root
def test_program_that_raises_its_limit_beyond_ours_is_counted(public, work):
    report = json.loads(under("-Sv 150000", public, work, "--no-timeline", first="ulimit -Sv unlimited").stdout)
    assert [row["calls"] for row in report["api"]] == [3000] and report["complete"]


@needs_root
def test_totals_that_cannot_be_read_are_missed(public, work):
    report = json.loads(under("-c 0", public, work, "--no-timeline", first="umask 777").stdout)
    assert not report["complete"] and "could not be read: Permission denied" in "".join(report["warnings"])


@needs_root
def test_large_stack_limit_leaves_lttng_its_threads(public, work):
    assert under("-s 1048576" if WITH_ASAN else "-s 1048576 -v 1000000", public, work).returncode == 0
    assert list(work.glob("run/part/detail/ust/pid/calls-*"))


@needs_root
def test_trace_larger_than_the_file_limit_is_whole(public, work):
    assert under("-f 5120", public, work, "--no-analysis", calls=1_000_000).returncode == 0
    recording = Profiler(work).replay("run")
    assert recording.calls(CALL) == 1_000_000 and recording.report["detail_complete"]


@needs_root
def test_totals_larger_than_the_file_limit_are_whole(public, work):
    script = f"ulimit -f 256; exec {public[0]} --no-timeline --no-analysis --trace-output run sh -c " \
             f"'for i in $(seq 900); do {public[1]} 2; done'"
    assert run(["bash", "-c", script], cwd=work, env={"OCL_ICD_VENDORS": work}).returncode == 0
    assert len(list(work.glob("run/part/summary/totals/events_*"))) > 1
    recording = Profiler(work).replay("run")
    assert recording.calls(CALL) == 1800 and recording.report["complete"]


def with_daemon(iprof, script):
    """An environment in which that script stands in for lttng-sessiond."""
    (iprof.cwd / "lttng-sessiond").write_text(f"#!/bin/sh\n{script}\n")
    (iprof.cwd / "lttng-sessiond").chmod(0o755)
    return {"PATH": f"{iprof.cwd}:{os.environ['PATH']}"}


def test_daemon_that_does_not_start_gives_its_reason_and_totals_need_none(iprof):
    env = with_daemon(iprof, f'LTTNG_SESSION_CONFIG_XSD_PATH=/absent exec {shutil.which("lttng-sessiond")} "$@"')
    process = iprof("true", env=env)
    assert process.returncode == 125 and "/absent/session.xsd" in process.stderr
    assert iprof.record("--no-timeline", CL_CALLS, 5, env=env).calls(CALL) == 5


def test_session_that_fails_after_the_start_costs_only_the_detail(iprof):
    env = with_daemon(iprof, f'LTTNG_CONSUMERD64_BIN=/bin/false exec {shutil.which("lttng-sessiond")} "$@"')
    recording = iprof.record(CL_CALLS, 400_000, env=env)
    assert recording.calls(CALL) == 400_000 and recording.report["complete"]
    assert not recording.report["detail_complete"] and "LTTng cannot record" in " ".join(recording.report["warnings"])


@needs_root
def test_two_users_of_rootless_containers_share_dev_shm(public, work):
    launcher, program = public
    script = "mount -t tmpfs -o mode=1777 none /dev/shm"
    for user in (4241, 4242):
        script += (f"\nsetpriv --reuid={user} --regid={user} --clear-groups unshare -r "
                   f"{launcher} --sample --no-analysis --trace-output run{user} {program} 3000")
    process = run(["unshare", "--mount", "sh", "-ec", script + "\nls -A /dev/shm"], cwd=work)
    assert (process.returncode, process.stdout) == (0, ""), process.stderr
    for user in (4241, 4242):
        recording = Profiler(work).replay(f"run{user}")
        assert recording.calls(CALL) == 3000 and not recording.report["warnings"]
        assert list(work.glob(f"run{user}/part/detail/ust/pid/calls-*"))


def test_removed_run_directory_is_named_and_keeps_the_totals(iprof):
    recording = iprof.record("sh", "-c", f"{CL_CALLS} 1000; rm -r run1")
    warnings = " ".join(recording.report["warnings"])
    assert "was removed" in warnings and "full" not in warnings
    assert recording.calls(CALL) == iprof.replay("run1").calls(CALL) == 1000


@pytest.fixture(scope="module")
def long_run(new_iprof):
    iprof = new_iprof()
    assert iprof("--no-analysis", "--trace-output", "run", CL_CALLS, 2_000_000).returncode == 0
    return iprof.cwd / "run"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_export_that_is_told_to_end_leaves_no_file(tmp_path, long_run, number):
    with subprocess.Popen([IPROF, "-r", long_run, "-l", "t.json", "--sqlite", "run.db"], cwd=tmp_path,
                          stdout=subprocess.DEVNULL) as export:
        eventually(lambda: list(tmp_path.iterdir()), "the export has begun")
        export.send_signal(number)
        assert export.wait(TIMEOUT_S) == -number
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ['a"b', "a\\", ".hidden", "a\nb;};", "%s%n $(x)", "é\udcff"])
def test_names_of_program_host_and_directory_stay_text(tmp_path, name):
    program = shutil.copy(CL_CALLS, tmp_path / name)
    set_host = "/usr/bin/python3 -SIc 'import _socket, os; _socket.sethostname(os.environb[b\"NAME\"])'"
    directory = f"run {name}".replace("%", "%%")
    process = run([*in_namespaces(set_host), IPROF, "-j", "-e", "--analysis-output", "report.json", "--trace-output",
                   directory, "--sqlite", "run.db", program, 3000], cwd=tmp_path, env={"NAME": name})
    assert (process.returncode, process.stderr) == (0, "")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["detail_complete"] and not report["warnings"]
    shown = name.replace("\udcff", "\ufffd")
    assert [(row["host"], row["calls"]) for row in report["api"]] == [(shown, 3000)]
    events = json.loads((tmp_path / f"run {name}/trace.json").read_text())["traceEvents"]
    assert sum(event.get("name") == CALL for event in events) == 3000
    assert any(event["name"] == "process_name" and shown in event["args"]["name"] for event in events)
    assert run(["babeltrace2", tmp_path / f"run {name}", "-o", "dummy"]).returncode == 0
