"""The real NCCL, under PyTorch."""
import importlib.util
import sys
from pathlib import Path

import pytest

RANKS, CALLS, BYTES = 2, 20, 4_000_000

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def test_two_ranks_have_their_all_reductions_bytes_and_kernels(nvidia_gpu, iprof):
    recording = iprof.record("-e", sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", RANKS,
                             "--master-addr", "127.0.0.1", Path(__file__).with_name("all_reduce.py"),
                             env={"GLOO_SOCKET_IFNAME": "lo"})
    assert recording.process.stdout.count(f"sum {RANKS ** CALLS}") == RANKS
    row = recording.row("communication", backend="nccl", name="ncclAllReduce")
    assert (row["calls"], row["bytes"], row["kernels"]) == (RANKS * CALLS, RANKS * CALLS * BYTES, RANKS * CALLS)
    kernels = [each for each in recording.rows("device", kind="kernel") if "nccl" in each["name"]]
    assert sorted((each["rank"], each["calls"]) for each in kernels) == [(0, CALLS), (1, CALLS)]
    assert row["device_time_ns"] == sum(each["time_ns"] for each in kernels)
    assert recording.report["complete"], recording.report["warnings"]
