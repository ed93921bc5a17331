"""The unmodified ROCm runtimes run on the virtual GPU, and other tests can rely on its log."""

import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

from support.virtual_gpu import MISBEHAVIOURS, MODELS, ROCM6, SYSTEM, VirtualGpu, on_every_stack


def names(kernels):
    return Counter(kernel.name for kernel in kernels)


def gaps_ns(kernels):
    return [after.start_ns - before.end_ns for before, after in zip(kernels, kernels[1:])]


def output_of(command, environment):
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


def wait_until_a_kernel_runs(gpu, process):
    deadline = time.monotonic() + 60
    while not gpu.log().unfinished:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(not shutil.which("rocminfo"), reason="rocminfo is not installed")
@pytest.mark.parametrize("stack, model", [(SYSTEM, "mi250x"), *((ROCM6, model) for model in MODELS)], ids=str)
def test_rocminfo_shows_the_model(stack, model, tmp_path):
    gpu = VirtualGpu(stack, tmp_path, model, gpus=2)
    report = output_of(["rocminfo"], gpu.environment(any_program=True))
    agents = re.findall(r"Name: +(gfx\w+).*?Marketing Name: +(.*?) *\n.*?Compute Unit: +(\d+)", report, re.S)
    assert agents == 2 * [(gpu.model.arch, gpu.model.product, str(gpu.model.cus))]


@on_every_stack
@pytest.mark.parametrize("program, mode", [
    *(("hip-app", mode) for mode in ["launch", "reload", "cooperative", "graph", "streams"]),
    *(("hsa-app", mode) for mode in ["batch", "producers", "chain"]),
])
def test_log_holds_each_launch_once(stack, program, mode, tmp_path):
    gpu = VirtualGpu(stack, tmp_path)
    facts = gpu.run(program, mode)
    assert facts.launched and names(gpu.log().kernels) == facts.launched


@on_every_stack
def test_kernels_are_logged_on_their_own_gpu(stack, tmp_path):
    gpu = VirtualGpu(stack, tmp_path, gpus=3)
    gpu.run("hsa-app", "gpus", 4)
    placed = Counter((kernel.gpu, kernel.grid[0]) for kernel in gpu.log().kernels)
    assert placed == {(0, 64): 4, (1, 128): 4, (2, 192): 4}


@on_every_stack
@pytest.mark.parametrize("sdma", ["1", "0"])
@pytest.mark.parametrize("program", ["hip-app", "hsa-app"])
def test_copies_move_data_and_are_logged(stack, program, sdma, tmp_path):
    gpu = VirtualGpu(stack, tmp_path)
    facts = gpu.run(program, "copies", 1 << 20, HSA_ENABLE_SDMA=sdma)  # it compares every byte
    transfers = gpu.log().transfers
    logged = Counter((transfer.direction, transfer.bytes) for transfer in transfers)
    assert facts.moved and not Counter(moved[:2] for moved in facts.moved) - logged
    assert any(transfer.engine == "sdma" for transfer in transfers) == (sdma == "1")


@on_every_stack
@pytest.mark.parametrize("misbehaviour", [None, *MISBEHAVIOURS])
def test_runtime_reads_the_times_that_are_logged(stack, misbehaviour, tmp_path):
    gpu = VirtualGpu(stack, tmp_path, **MISBEHAVIOURS.get(misbehaviour, {}))
    facts = gpu.run("hsa-app", "signals", 5)
    kernels = gpu.log().kernels
    suspended_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.monotonic_ns()
    assert [kernel.duration_ns for kernel in kernels] == [100_000 * i for i in range(1, 6)]
    assert facts.event_ns["timed_raw"] == pytest.approx([kernel.duration_ns for kernel in kernels], abs=200)
    if abs(suspended_ns) < 10**8:
        assert facts.values["start_ns"] == pytest.approx([kernel.start_ns for kernel in kernels], abs=1000)


def test_biased_stamps_disagree_with_the_host_clock(tmp_path):
    offsets = []
    for bias_ns in (0, -50_000):
        gpu = VirtualGpu(SYSTEM, tmp_path, stamp_bias_ns=bias_ns)
        facts = gpu.run("hsa-app", "signals", 1)
        offsets.append(facts.values["start_ns"][0] - gpu.log().kernels[-1].start_ns)
    assert offsets[1] - offsets[0] == pytest.approx(-50_000, abs=2000)


def test_gpu_counter_is_offset_and_skewed(tmp_path):
    script = """if True:
        import fcntl, os, struct, time
        kfd = os.open("/dev/kfd", os.O_RDWR)
        gpu_id = int(open("/sys/class/kfd/kfd/topology/nodes/1/gpu_id").read())
        for _ in range(2):
            request = struct.pack("4Q2I", 0, 0, 0, 0, gpu_id, 0)
            ticks, host_ns = struct.unpack_from("2Q", fcntl.ioctl(kfd, 0xC0284B05, request))
            print(10 * ticks, host_ns)
            time.sleep(0.02)
    """
    gpu = VirtualGpu(SYSTEM, tmp_path, clock_offset_ns=10**18, clock_skew_ppm=500)
    gpu0, host0, gpu1, host1 = map(int, output_of([sys.executable, "-c", script], gpu.environment()).split())
    assert gpu0 - host0 > 10**18
    assert (gpu1 - gpu0) / (host1 - host0) == pytest.approx(1.0005, abs=2e-6)


@pytest.mark.parametrize("eager, patience_ms", [(0, 50), (1, 60_000)])
def test_only_an_eager_gpu_starts_before_the_doorbell(eager, patience_ms, tmp_path):
    gpu = VirtualGpu(SYSTEM, tmp_path, eager=eager)
    assert gpu.run("hsa-app", "late-doorbell", patience_ms).values["ran_before_doorbell"] == [eager]
    assert [kernel.early for kernel in gpu.log().kernels] == [eager]


@pytest.mark.parametrize("overlap_ns", [0, 500])
def test_waiting_kernels_touch_or_overlap(overlap_ns, tmp_path):
    gpu = VirtualGpu(SYSTEM, tmp_path, overlap_ns=overlap_ns)
    gpu.run("hsa-app", "batch", 100)
    assert gaps_ns(gpu.log().kernels) == 99 * [-overlap_ns]


def test_kernels_are_otherwise_apart(tmp_path):
    gpu = VirtualGpu(SYSTEM, tmp_path)
    gpu.run("hsa-app", "batch", 100)
    assert min(gaps_ns(gpu.log().kernels)) > 0


def test_hung_kernel_keeps_the_card_busy_and_survives_sigkill_in_the_log(tmp_path):
    gpu = VirtualGpu(ROCM6, tmp_path, hang="timed_raw_long")
    script = """if True:
        import glob
        node = dict(line.split() for line in open("/sys/class/kfd/kfd/topology/nodes/1/properties"))
        card = f"/sys/bus/pci/devices/{int(node['domain']):04x}:{int(node['location_id']) >> 8:02x}:00.0/"
        for name in ("current_compute_partition", "gpu_busy_percent", "mem_info_vram_used",
                     "hwmon/hwmon*/power1_average"):
            print(open(glob.glob(card + name)[0]).read())
    """

    def read_card():
        return output_of([sys.executable, "-c", script], gpu.environment()).split()

    with subprocess.Popen([gpu.program("hsa-app"), "long", "1"], env=gpu.environment()) as process:
        try:
            wait_until_a_kernel_runs(gpu, process)
            partition, busy, vram, microwatts = read_card()
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    assert (partition, busy, microwatts) == ("SPX", "100", "550000000") and int(vram) > 0
    assert read_card() == ["SPX", "0", "0", "130000000"]
    assert names(gpu.log().unfinished) == {"timed_raw_long": 1} and not gpu.log().kernels


def test_processes_share_one_log(tmp_path):
    gpu = VirtualGpu(SYSTEM, tmp_path)
    command = [gpu.program("hsa-app"), "producers", "2000"]
    processes = [subprocess.Popen(command, env=gpu.environment()) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert Counter(kernel.pid for kernel in gpu.log().kernels) == {process.pid: 2000 for process in processes}


def test_process_without_a_gpu_is_left_alone(tmp_path):
    environment = VirtualGpu(SYSTEM, tmp_path, gpus="not a number").environment()
    assert output_of(["ls", "/proc/self/task"], environment).count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_bad_setting_is_named(tmp_path):
    gpu = VirtualGpu(SYSTEM, tmp_path, gpus=9)
    result = subprocess.run([gpu.program("hsa-app"), "dispatch"], env=gpu.environment(), capture_output=True)
    assert result.returncode == 2
    assert result.stderr == b"virtual-gpu: VGPU_GPUS=9 is not a number from 1 to 8.\n"


def test_library_kernels_are_named(tmp_path):
    gpu = VirtualGpu(SYSTEM, tmp_path)
    gpu.run("rocrand-app", "uniform", 5)
    assert sum("generate_kernel" in kernel.name for kernel in gpu.log().kernels) == 5
