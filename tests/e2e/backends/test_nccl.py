"""The nccl back end, on a stand-in whose kernels are OpenCL's. The hardware suite runs the real library."""
import csv
import sqlite3

import pytest

from support.mpi import built

RANKS = 4


@pytest.fixture(scope="module")
def job(new_iprof):
    """As under torchrun."""
    script = f"for rank in {' '.join(map(str, range(RANKS)))}; do RANK=$rank WORLD_SIZE={RANKS} $0; done"
    return new_iprof().record("--sqlite", "run.db", "sh", "-c", script, built("nccl-app"))


def test_calls_and_bytes_are_exact_and_a_failed_call_has_none(job):
    assert {row["name"]: (row["calls"] / RANKS, row["bytes"] / RANKS) for row in job.report["communication"]} == {
        "ncclAllReduce": (6, 20000), "ncclAllGather": (2, 600), "ncclSend": (1, 30), "ncclRecv": (1, 30),
        "ncclGroupEnd": (3, 0), "ncclReduceScatter": (1, RANKS * 40), "ncclBroadcast": (1, 56),
        "ncclScatter": (1, (RANKS * 8 + (RANKS - 1) * 8) / RANKS), "ncclAllToAllv": (1, 20)}
    assert job.row("api", name="ncclAllReduce")["errors"] == RANKS
    assert {row["caller"] for row in job.rows("api", backend="cl")} == {"nccl"}
    assert job.report["complete"], job.report["warnings"]


@pytest.mark.parametrize("name, kernels, size, factor", [("ncclAllReduce", 5, 20000, 2 * (RANKS - 1) / RANKS),
                                                         ("ncclAllGather", 1, 600 * RANKS, (RANKS - 1) / RANKS),
                                                         ("ncclGroupEnd", 1, 60, 1)])
def test_bandwidth_comes_from_the_time_of_the_kernels(job, name, kernels, size, factor):
    row = job.row("communication", name=name)
    assert row["kernels"] == RANKS * kernels
    assert row["algorithm_bytes_per_s"] == pytest.approx(RANKS * size * 1e9 / row["device_time_ns"])
    assert row["bus_bytes_per_s"] == pytest.approx(factor * row["algorithm_bytes_per_s"])


def test_every_kernel_belongs_to_a_call(job):
    assert (sum(row.get("device_time_ns", 0) for row in job.report["communication"])
            == job.row("device", name="ncclDevKernel", calls=11 * RANKS)["time_ns"])


def test_a_page_that_is_made_beside_a_listing_has_the_table(job, iprof):
    listing = iprof("-r", job.directory, "-t", "--html", "page.html").stdout
    assert "Communication" not in listing and '"bus_bytes_per_s"' in (iprof.cwd / "page.html").read_text()


def test_peers_are_the_ranks_of_the_job(job):
    with sqlite3.connect(job.directory.parent / "run.db") as database:
        rows = database.execute("SELECT backend, from_rank, to_rank, messages, bytes FROM rank_traffic").fetchall()
    assert sorted(rows) == [("nccl", rank, (rank - 1) % RANKS, 1, 30) for rank in range(RANKS)]


def test_rocprofv3s_rccl_trace_has_each_call(iprof, tmp_path):
    process = iprof("--rocprofv3", "--rccl-trace", "-f", "csv", "-d", tmp_path, "-o", "n", "--", built("nccl-app"))
    assert process.returncode == 0, process.stderr
    with open(tmp_path / "n_rccl_api_trace.csv") as file:
        calls = [(row["Domain"], row["Function"]) for row in csv.DictReader(file)]
    assert calls.count(("RCCL_API", "ncclAllReduce")) == 6
