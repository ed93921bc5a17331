"""Which processes are one job, under a real Slurm."""
import shlex

import pytest

from support.launch import CALL, CL_CALLS, eventually
from support.product import IPROF, TIMEOUT_S
from support.skips import needs_root
from support.slurm import private_slurm

pytestmark = needs_root

# A rank that waited for one that does not exist would run into the test's time limit.
PROFILED = f"{IPROF} --job-wait {2 * TIMEOUT_S} --no-timeline --trace-output run --analysis-output tally {CL_CALLS} 7"


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with private_slurm(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


def submit(slurm, iprof, script):
    process = slurm(script, iprof.cwd)
    assert process.returncode == 0, process.stdout + process.stderr


def assert_one_run(iprof, ranks):
    """0 ranks: a program that ran alone."""
    eventually((iprof.cwd / "tally").exists, "the report is written")
    assert f"omplete: {7 * max(ranks, 1)} calls" in (iprof.cwd / "tally").read_text()
    parts = sorted(path.name for path in (iprof.cwd / "run").iterdir() if path.is_dir() and path.name[0] != ".")
    assert parts == ([f"rank-{rank}" for rank in range(ranks)] or ["part"])
    assert iprof.replay("run").report["complete"]


def on_a_terminal(command):
    return f"script -qec {shlex.quote(command)} /dev/null"


def typed(line):
    return f"bash --norc -ic {shlex.quote(line + '; exit')}"


@pytest.mark.parametrize("script, ranks", [
    (f"srun -n3 {PROFILED}", 3),
    (on_a_terminal(f"srun -n3 --pty {PROFILED}"), 3),
    (on_a_terminal("srun -n1 -c3 --pty " + typed(f"srun --overlap -n3 -c1 {PROFILED}")), 3),
    (on_a_terminal("salloc -n3 srun --interactive --preserve-env --pty " + typed(f"srun {PROFILED}")), 3),
    (on_a_terminal("salloc -n3 srun --interactive --preserve-env --pty " + typed(PROFILED)), 0),
    (on_a_terminal("srun -n3 --pty " + typed(f"[ $SLURM_PROCID != 0 ] || {PROFILED}")), 0),
], ids=["srun", "srun-pty", "srun-in-pty-shell", "srun-in-salloc", "typed-in-salloc", "typed-in-pty-shell"])
def test_tasks_are_a_job_and_a_typed_command_is_not(slurm, iprof, script, ranks):
    submit(slurm, iprof, script)
    assert_one_run(iprof, ranks)


@pytest.mark.parametrize("command, ranks", [
    (f"sbatch -n1 --wrap '{PROFILED}'", 0),
    (f"sbatch -n1 --wrap 'exec {PROFILED}'", 0),
    (f"sbatch -n3 --wrap 'srun {PROFILED}'", 3),
    (f"salloc -n2 {PROFILED}", 0),
], ids=["sbatch", "sbatch-exec", "srun-in-sbatch", "salloc"])
def test_what_a_task_submits_is_no_rank_of_that_task(slurm, iprof, command, ranks):
    inherited = "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2" if "sbatch" in command else ""
    submit(slurm, iprof, "srun -n2 --mpi=pmi2 sh -c " + shlex.quote(f"[ $SLURM_PROCID != 0 ] || {inherited} {command}"))
    assert_one_run(iprof, ranks)


@pytest.mark.parametrize("plugin, wait_s", [("cray_shasta", 2 * TIMEOUT_S), ("pmi2", 2 * TIMEOUT_S), ("pmix", 10)])
def test_other_launchers_are_known_by_what_slurm_imitates_of_them(slurm, iprof, plugin, wait_s):
    # Ranks of a job of unknown size have to start together, as MPI_Init would see to.
    (iprof.cwd / "program").write_text(f"""touch started-$$
        until [ $(ls started-* | wc -l) = 3 ]; do sleep 0.05; done; exec {CL_CALLS} 7""")
    command = PROFILED.replace(f"{CL_CALLS} 7", f"--job-wait {wait_s} sh program")
    without_slurm = "unset $(env | grep -o '^SLURM_[A-Z_]*'); exec "
    submit(slurm, iprof, f"srun -n3 --mpi={plugin} sh -c {shlex.quote(without_slurm + command)}")
    assert_one_run(iprof, 3)


def test_requeued_job_gets_a_run_of_its_own(slurm, iprof):
    profiled = f"{IPROF} --no-timeline --no-analysis {CL_CALLS}"
    (iprof.cwd / "job").write_text(f"""#!/bin/sh
        if [ -z "$SLURM_RESTART_COUNT" ]; then
            srun sh -c '[ $SLURM_PROCID = 1 ] || {profiled} 1'
            exec scontrol requeue $SLURM_JOB_ID
        fi
        srun {profiled} 100 && touch done""")
    submit(slurm, iprof, "sbatch -n2 job")
    eventually((iprof.cwd / "done").exists, "the second attempt ends")
    reports = [iprof.replay(directory) for directory in iprof.cwd.glob("iprof-c-runs/*")]
    assert sorted((each.calls(CALL), each.report["complete"]) for each in reports) == [(1, False), (200, True)]
