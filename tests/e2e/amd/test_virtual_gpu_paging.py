"""Page faults, migrations and evictions on the virtual MI300, as ROCr's own event log reports them."""

import re
import time

import pytest

from support.virtual_gpu import HOST, ROCM6, VirtualGpu

PAGE = 4096


def pages_of(facts):
    start = facts.values["buffer"][0]
    return list(range(start, start + facts.values["buffer_bytes"][0], PAGE))


def test_rocr_sees_the_faults_that_are_logged(tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path)
    facts = gpu.run("hip-app", "managed", 4000, HSA_XNACK="1", HSA_SVM_PROFILE=str(tmp_path / "rocr"))
    faults = gpu.log().faults
    assert [fault.address for fault in faults] == pages_of(facts)

    lines = re.findall(r"event: (\d+) PAGE_FAULT_START (R|W)\w+ \S+ (\d+)", (tmp_path / "rocr").read_text())
    assert len(lines) > 1000  # ROCr does not read what is left at exit
    suspended_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.monotonic_ns()
    distance_ns = int(lines[0][0]) - faults[0].start_ns
    assert distance_ns == pytest.approx(suspended_ns, abs=10**9)
    seen = [(int(ns) - distance_ns, access, int(address)) for ns, access, address in lines]
    assert seen == [(fault.start_ns, fault.access, fault.address) for fault in faults[:len(seen)]]


@pytest.mark.parametrize("model", ["mi300a", "mi300x"])
def test_first_touch_pays_and_only_a_discrete_gpu_migrates(model, tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path, model)
    pages = pages_of(gpu.run("hip-app", "managed", 16, HSA_XNACK="1"))
    log = gpu.log()
    first, second = log.kernels
    assert [fault.index for fault in log.faults] == 16 * [first.index]
    assert first.start_ns < log.faults[0].start_ns and log.faults[-1].end_ns < first.end_ns
    assert first.duration_ns == second.duration_ns + 16 * 10_000
    moved = [(one.address, one.source_gpu, one.target_gpu, one.trigger) for one in log.migrations]
    assert moved == ([] if gpu.model.apu else [(page, HOST, 0, "fault") for page in pages])


@pytest.mark.parametrize("mode, asked, offered", [("prefetched", 1, 1), ("managed", 0, 1), ("managed", 1, 0)])
def test_no_faults_after_a_prefetch_or_without_xnack(mode, asked, offered, tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path, xnack=offered)
    gpu.run("hip-app", mode, HSA_XNACK=str(asked))
    assert len(gpu.log().kernels) == 2 and not gpu.log().faults


def test_full_fifo_drops_events(tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path, smi_fifo_bytes=8)  # shorter than any line
    gpu.run("hip-app", "managed", 16, HSA_XNACK="1", HSA_SVM_PROFILE=str(tmp_path / "rocr"))
    assert [fault.dropped for fault in gpu.log().faults] == 16 * [2]
    assert (tmp_path / "rocr").read_text() == ""


def test_eviction_holds_a_kernel_up(tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path, evictions=2)
    gpu.run("hsa-app", "dispatch", 3)
    log = gpu.log()
    assert [eviction.index for eviction in log.evictions] == [0, 1]
    assert [kernel.duration_ns > 200_000 for kernel in log.kernels] == [True, True, False]


@pytest.mark.parametrize("model, xnack, copies, faults", [
    ("mi300a", "0", 200, 0), ("mi300a", "1", 0, 256), ("mi300x", "1", 200, 0),
])
def test_openmp_is_zero_copy_only_on_the_apu_with_xnack(model, xnack, copies, faults, tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path, model)
    gpu.run("zero-copy", HSA_XNACK=xnack)
    log = gpu.log()
    assert len(log.kernels) == 100
    assert sum(transfer.bytes == 1 << 20 for transfer in log.transfers) == copies
    assert len(log.faults) == faults
