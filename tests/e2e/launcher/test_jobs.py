"""Whole jobs: one run directory, one report and one timeline, whatever becomes of the ranks."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest

from support.launch import (CALL, CL_CALLS, Running, eventually, in_namespaces, mount_tmpfs, set_host,
                            signal_each, descendants)
from support.mpi import LAUNCHERS, QUIET_MPI
from support.product import IPROF, TIMEOUT_S, app, run


def mpirun(name, ranks):
    if not shutil.which(LAUNCHERS[name][0]) or not app(f"process/{name}-calls").exists():
        pytest.skip(f"{name} is not installed")
    return [*LAUNCHERS[name], "-n", ranks]


def calls_by_rank(report):
    calls = {}
    for row in report["api"]:
        if row["name"] == CALL:
            calls[row["rank"]] = calls.get(row["rank"], 0) + row["calls"]
    return calls


def slurm(rank, ranks, job=77):
    return {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(ranks), "SLURM_JOB_ID": str(job),
            "SLURM_STEP_ID": "0"}


def slices_by_process(timeline):
    counts = {}
    for event in json.loads(timeline.read_text())["traceEvents"]:
        if event.get("name") == CALL:
            counts[event["pid"]] = counts.get(event["pid"], 0) + 1
    return sorted(counts.values())


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_two_jobs_at_once_each_give_one_exact_report(iprof, mpi):
    def start(ranks, count):
        (iprof.cwd / str(count)).mkdir()
        command = [*mpirun(mpi, ranks), IPROF, "-j", "-e", "--analysis-output", "-", "--job-wait", TIMEOUT_S,
                   app(f"process/{mpi}-calls"), count]
        return subprocess.Popen([str(word) for word in command], cwd=iprof.cwd, text=True,
                                env={**os.environ, **QUIET_MPI, "TMPDIR": str(iprof.cwd / str(count))},
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    for ranks, count, job in [(ranks, count, start(ranks, count)) for ranks, count in [(4, 1000), (2, 7)]]:
        output, errors = job.communicate(timeout=TIMEOUT_S)
        assert job.returncode == 0, errors
        report = json.loads(output)
        assert calls_by_rank(report) == {rank: (rank + 1) * count for rank in range(ranks)}
        assert report["complete"] and report["detail_complete"]
        assert list((iprof.cwd / str(count)).glob("iprof-c*")) == []
    timelines = sorted(map(slices_by_process, iprof.cwd.glob("iprof-c-runs/*/trace.json")))
    assert timelines == [[7, 14], [1000, 2000, 3000, 4000]]


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_ranks_that_mpirun_terminates_save_their_totals(iprof, mpi):
    process = run([*mpirun(mpi, 3), IPROF, "--trace-output", "run", app(f"process/{mpi}-calls"), 100, 1],
                  cwd=iprof.cwd, env=QUIET_MPI)
    assert process.returncode != 0 and process.stderr.count("BACKEND_OPENCL") <= 1
    eventually(lambda: len(list(iprof.cwd.glob("run/rank-*"))) == 3, "every rank is saved")
    assert calls_by_rank(iprof.replay("run", "-e").report) == {0: 100, 1: 200, 2: 300}


def test_iprof_c_before_mpirun_says_that_it_sees_one_host(iprof):
    recording = iprof.record(*mpirun("mpich", 2), app("process/mpich-calls"), 10, env=QUIET_MPI)
    assert recording.calls(CALL) == 30
    assert any("on this host" in warning for warning in recording.report["warnings"])


def test_hosts_with_equal_pids_and_different_clocks_are_merged_and_aligned(iprof):
    def host(rank):
        setup = "\n".join([set_host(f"node{rank}"), mount_tmpfs("/dev/shm", "64m"), mount_tmpfs("/run", "1m"),
                           mount_tmpfs("/var/tmp", "64m"), "export TMPDIR=/var/tmp"])
        return in_namespaces(setup, "--pid", "--kill-child", "--mount-proc", "--time", "--monotonic",
                             str(5000 * (1 - rank)))

    with ExitStack() as stack:
        ranks = [stack.enter_context(Running(iprof.cwd, "-e", "--job-wait", TIMEOUT_S, CL_CALLS, 10 + rank, 1,
                                             "wait", before=host(rank), env=slurm(rank, 2))).ready()
                 for rank in range(2)]
        assert list(iprof.cwd.glob("run/rank-*")) == []
        for running in ranks:
            running.process.stdin.close()
        assert ranks[1].wait() == 0
        recording = ranks[0].finish()
    assert recording.report["hosts"] == 2 and calls_by_rank(recording.report) == {0: 10, 1: 11}
    assert {row["host"] for row in recording.report["api"]} == {"node0", "node1"}
    assert slices_by_process(recording.timeline) == [10, 11]
    # Rank 1 began after rank 0 had made its calls, though its monotonic clock is 5000 s behind.
    slices = sorted((event for event in json.loads(recording.timeline.read_text())["traceEvents"]
                     if event.get("name") == CALL), key=lambda event: event["ts"])
    assert len({event["pid"] for event in slices[:10]}) == len({event["pid"] for event in slices[10:]}) == 1
    assert slices[-1]["ts"] - slices[0]["ts"] < TIMEOUT_S * 1e6


def test_pause_reaches_a_rank_on_another_host(iprof):
    with Running(iprof.cwd, "--start-paused", "--job-wait", 0.1, CL_CALLS, 10, 1, "wait",
                 before=in_namespaces(set_host("elsewhere")), env=slurm(0, 2)) as running:
        running.ready()
        assert iprof("--resume", running.directory).returncode == 0

        def is_recording():
            running.repeat()
            seen = run([*in_namespaces(set_host("elsewhere")), IPROF, "-r", running.directory, "-j"])
            return json.loads(seen.stdout)["api"]

        eventually(is_recording, "the rank records")
        assert running.finish().calls(CALL) >= 10


def test_missing_rank_is_named_and_replay_completes_the_job(iprof):
    def rank(number):
        return iprof("-j", "--trace-output", "run", "--job-wait", 0.1, CL_CALLS, 5, env=slurm(number, 2))

    early = json.loads(rank(0).stderr)
    assert not early["complete"] and any("ank" in text and "1" in text for text in early["warnings"])
    late = rank(1)
    assert (late.returncode, late.stderr) == (0, "")
    whole = iprof.replay("run")
    assert whole.calls(CALL) == 10 and whole.report["complete"]
    assert iprof("--trace-output", "run", "true", env=slurm(0, 2, job=78)).returncode == 125


def test_report_waits_for_a_living_rank_but_not_for_a_dead_host(iprof):
    def start(rank):
        return Running(iprof.cwd, "--job-wait", 2, CL_CALLS, 5, 1, "wait", env=slurm(rank, 2))

    with start(0) as first, start(1) as second:
        first.ready(), second.ready()
        first.process.stdin.close()
        eventually(lambda: list(iprof.cwd.glob("run/.job-*/waiter")), "rank 0 waits")
        with pytest.raises(subprocess.TimeoutExpired):
            first.process.wait(2.5)
        signal_each([second.pid_of("iprof-keeper"), second.pid, *descendants(second.pid)], signal.SIGKILL)
        recording = first.finish()
    assert recording.calls(CALL) == 5 and not recording.report["complete"]


def test_rank_that_cannot_start_leaves_nothing_in_the_way(iprof):
    process = iprof("--trace-output", "run", "--sqlite", "absent/db", "true", env=slurm(1, 2))
    assert process.returncode == 125 and list(iprof.cwd.iterdir()) == []


def test_failing_rank_exits_at_once_with_its_status(iprof):
    process = iprof("--trace-output", "run", "--job-wait", 10 * TIMEOUT_S, "sh", "-c", f"{CL_CALLS} 4; exit 7",
                    env=slurm(1, 2))
    assert (process.returncode, process.stderr) == (7, "")
    assert iprof.replay("run").calls(CALL) == 4


def test_report_says_which_ranks_a_signal_ended(iprof):
    def ended(run):
        return [line for line in iprof("-r", run).stdout.splitlines() if "signal" in line]

    for rank, ending in enumerate(["exit 1", "kill -TERM $$", "kill -KILL $$", "kill -TERM $$"]):
        iprof("--no-analysis", "--trace-output", "job", "sh", "-c", f"{CL_CALLS} 4; {ending}", env=slurm(rank, 4))
    assert ended("job") == ["Rank 2 was ended by signal 9 (Killed).",
                            "Rank 1 and 1 more were ended by signal 15 (Terminated)."]
    iprof("--trace-output", "alone", "sh", "-c", f"{CL_CALLS} 4; kill -KILL $$")
    assert ended("alone") == ["The program was ended by signal 9 (Killed)."]


@pytest.mark.parametrize("variables, job", [
    ({"SLURM_PROCID": 2, "SLURM_NTASKS": 3, "SLURM_JOB_ID": 9, "SLURM_STEP_ID": 4, "PMI_RANK": 2}, "2 9.4"),
    ({"SLURM_PROCID": 0, "SLURM_NTASKS": 3, "SLURM_JOB_ID": 9}, None),
    ({"PALS_RANKID": 2, "PMI_SIZE": 3, "PALS_APID": "ab/cd"}, "2 ab_cd"),
    ({"RANK": 2, "WORLD_SIZE": 3, "TORCHELASTIC_RUN_ID": "none", **slurm(0, 1)}, "2 torch-"),
    ({"RANK": 2, "WORLD_SIZE": 3}, None),
    ({"FLUX_TASK_RANK": 2, "FLUX_JOB_SIZE": 3, "FLUX_JOB_ID": "ƒ2a", "PALS_RANKID": 2, "PALS_APID": 5}, "2 flux-"),
    ({"JSM_NAMESPACE_RANK": 2, "JSM_NAMESPACE_SIZE": 3, "PMIX_NAMESPACE": 1, "OMPI_COMM_WORLD_RANK": 2}, "2 jsrun-"),
    ({"PMIX_RANK": 2, "PMIX_NAMESPACE": "prterun-a-1@1"}, "2 pmix-"),
    ({"PMI_ID": 2}, None),
], ids=["srun", "batch-script", "pals", "torchrun-in-srun", "not-torchrun", "flux", "jsrun", "pmix", "not-hydra"])
def test_rank_and_job_are_recognised(iprof, variables, job):
    assert iprof("--no-analysis", "--trace-output", "%r %j", "true", env=variables).returncode == 0
    (directory,) = iprof.cwd.iterdir()
    assert directory.name.startswith(job or "0 ")
    assert [path.name for path in directory.iterdir()] == ["rank-2" if job else "part"]


def flux(rank, job, path):
    return {"FLUX_TASK_RANK": rank, "FLUX_JOB_SIZE": 2, "PMI_RANK": rank, "PMI_SIZE": 2, "FLUX_JOB_ID": job,
            "FLUX_JOB_ID_PATH": f"{path}/{job}"}


def jsrun(rank, allocation):
    return {"JSM_NAMESPACE_RANK": rank, "JSM_NAMESPACE_SIZE": 2, "PMIX_NAMESPACE": 1, "LSB_JOBID": allocation}


@pytest.mark.parametrize("first, second", [
    (lambda rank: slurm(rank, 2), lambda rank: {**slurm(rank, 2), "SLURM_RESTART_COUNT": 1}),
    (lambda rank: flux(rank, "ƒ2a", ""), lambda rank: flux(rank, "ƒ3b", "")),
    (lambda rank: flux(rank, "ƒ2a", "/ƒX"), lambda rank: flux(rank, "ƒ2a", "/ƒY")),
    (lambda rank: jsrun(rank, 40), lambda rank: jsrun(rank, 41)),
], ids=["requeued", "flux", "flux-instances", "jsrun"])
def test_job_that_lacks_a_rank_does_not_get_one_from_another_job(iprof, first, second):
    for variables, calls in [(first(0), 1), (second(1), 20), (second(0), 300)]:
        assert iprof("--no-analysis", CL_CALLS, calls, env=variables).returncode == 0
    reports = [iprof.replay(directory) for directory in iprof.cwd.glob("iprof-c-runs/*")]
    assert sorted((each.calls(CALL), each.report["complete"]) for each in reports) == [(1, False), (320, True)]


def test_job_of_unknown_size_is_reported_once_its_ranks_have_ended(iprof):
    process = run([*mpirun("mpich", 3), "-pmi-port", IPROF, "-j", "-e", "--analysis-output", "-",
                   app("process/mpich-calls"), 10], cwd=iprof.cwd, env=QUIET_MPI)
    assert process.returncode == 0, process.stderr
    assert calls_by_rank(json.loads(process.stdout)) == {0: 10, 1: 20, 2: 30}


def test_rank_that_a_report_of_unknown_size_missed_says_so(iprof):
    def rank(number):
        return iprof("--job-wait", 1, "--trace-output", 'a "$run"', CL_CALLS, 5,
                     env={"PMIX_RANK": number, "PMIX_NAMESPACE": "a"}).stderr

    assert "BACKEND_OPENCL" in rank(0)
    command = re.search("rank 1 came late.* run: (.*)", rank(1))[1]
    whole = run(["sh", "-c", f"{IPROF.parent}/{command} -j"], cwd=iprof.cwd)
    assert [row["calls"] for row in json.loads(whole.stdout)["api"]] == [10]


def test_ranks_recorded_apart_report_alone_and_can_be_merged(iprof):
    (iprof.cwd / "merged").mkdir()
    for rank in range(2):
        process = iprof("-j", "--trace-output", "%h", CL_CALLS, 3 + rank,
                        env={**slurm(rank, 2), "SLURM_STEP_TASKS_PER_NODE": "1(x2)", "SLURM_NODEID": rank})
        report = json.loads(process.stderr)
        assert [row["calls"] for row in report["api"]] == [3 + rank] and report["complete"]
        host = iprof.cwd / socket.gethostname()
        (host / f"rank-{rank}").rename(iprof.cwd / f"merged/rank-{rank}")
        shutil.rmtree(host)
    assert calls_by_rank(iprof.replay("merged", "-e").report) == {0: 3, 1: 4}


def test_traced_ranks_limit_the_detail_and_a_second_run_gets_its_own_directory(iprof):
    for count in (3, 5):
        for rank in range(2):
            process = iprof("--no-analysis", "--traced-ranks", "1,4-7", CL_CALLS, count + rank, env=slurm(rank, 2))
            assert process.returncode == 0, process.stderr
    first, second = sorted((iprof.cwd / "iprof-c-runs").iterdir())
    assert (first.name, second.name) == ("job-77.0", "job-77.0-2")
    assert iprof.replay(first).calls(CALL) == 7
    assert iprof.replay(second, "-l").calls(CALL) == 11
    assert slices_by_process(second / "trace.json") == [6]
