"""The spread of time across the ranks of a job."""
import json
import shutil

import pytest

from support.markers import built
from support.product import IPROF, run
from support.virtual_gpu import Facts

# Rank 0 launches nothing, and rank 1 the most.
RANK = 'case $PMI_RANK in 1) echo 200;; 2) echo 2;; esac | "$0" serve'


@pytest.fixture(scope="module")
def job(new_iprof):
    if not shutil.which("mpiexec.hydra"):
        pytest.skip("MPICH is not installed")
    iprof = new_iprof()
    process = run(["mpiexec.hydra", "-launcher", "fork", "-n", 3, IPROF, "-j", "--analysis-output", "report.json",
                   "--trace-output", "job", "sh", "-c", f"{RANK} >rank$PMI_RANK", built("phases-cl")], cwd=iprof.cwd)
    assert process.returncode == 0, process.stderr
    return iprof, json.loads((iprof.cwd / "report.json").read_text())["spread"]


def figures(time_by_rank):
    return {"ranks": 3, "min_ns": min(time_by_rank), "mean_ns": sum(time_by_rank) // 3, "max_ns": max(time_by_rank),
            "slowest_rank": time_by_rank.index(max(time_by_rank))}


def test_kernel_spread_follows_the_ranks_own_events_and_counts_an_idle_rank(job):
    iprof, spread = job
    own = [Facts.parse((iprof.cwd / f"rank{rank}").read_text()).event_ns["timed_inner"] for rank in range(3)]
    assert list(map(len, own)) == [0, 200, 2]
    assert [row for row in spread if row["table"] == "device"] == [
        {"table": "device", "kind": "kernel", "name": "timed_inner", **figures(list(map(sum, own)))}]


def test_call_spread_agrees_with_the_rows_of_each_rank(job):
    iprof, spread = job
    extended = iprof.replay(iprof.cwd / "job", "-e")
    assert {row["name"]: row for row in spread if row["table"] == "api"} == {
        name: {"table": "api", "backend": "cl", "name": name,
               **figures([sum(row["time_ns"] for row in extended.rows("api", name=name, rank=rank))
                          for rank in range(3)])}
        for name in {row["name"] for row in extended.report["api"]}}


def test_text_has_the_top_rows(job):
    iprof, spread = job
    table = iprof("-r", "job").stdout.partition("Time per rank | 3 Ranks |\n\n")[2].partition("\n\n")[0]
    cells = [[cell.strip() for cell in line.split("|")] for line in table.splitlines()[1:]]
    assert [(row[0], int(row[6])) for row in cells] == [(row["name"], row["slowest_rank"])
                                                        for row in spread[:5] + spread[-1:]]


def test_a_run_outside_a_job_has_no_spread(iprof):
    assert iprof.record("--no-timeline", built("phases-cl"), "serve").report["spread"] == []
