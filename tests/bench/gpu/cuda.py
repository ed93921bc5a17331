"""What tracing adds to CUDA's calls and launches, beside Nsight Systems: the nsys on the path, or the one that comes
with Nsight Compute."""
import glob
import shutil
import subprocess
import tempfile
import time

from bench.gpu.harness import Bench, Figures, heading
from bench.gpu.turns import Command
from bench.rig import BENCH, row
from support import machine
from support.product import IPROF, app

SAMPLED = "--sample-kernels 5"
FLOOR, SAMPLED_FLOOR = "CUPTI alone", "CUPTI alone, 5% of the time"
PEERS = ("Nsight Systems", "torch.profiler")


def ways_to_run(bench: Bench, command: Command, with_sampling: bool = False) -> dict[str, Command]:
    ways = {"untraced": command, "iprof-c": [*bench.iprof(), *command]}
    if with_sampling:
        ways[SAMPLED] = [*bench.iprof(*SAMPLED.split()), *command]
        bare = f"CUDA_INJECTION64_PATH={BENCH / 'libbare-cupti.so'}"
        ways[FLOOR] = ["env", bare, *command]
        ways[SAMPLED_FLOOR] = ["env", bare, "BARE_CUPTI_SAMPLES=1", *command]
    if nsys := shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/*/target-linux-*/nsys")), None):
        ways["Nsight Systems"] = [nsys, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw", "none", "-o", "nsight",
                                  *command]
    return ways


def compare(figures: Figures, title: str, unit: str, limit: float) -> None:
    figures.print_times(title, unit)
    for peer in figures.samples:
        if peer in PEERS:
            row(f"Added by iprof-c / added by {peer}", figures.excess("iprof-c") / figures.excess(peer), "x", limit)


def print_time_to_tally(command: Command) -> None:
    """From the end of the program, which a shell around it prints, to the tally's first line."""
    words = [IPROF, "sh", "-c", '"$@"; date "+ends %s%N"', "sh", *command]
    moments = {}
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen(
            list(map(str, words)), text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            cwd=directory) as process:
        for line in process.stdout or ():
            if line.startswith("ends "):
                moments["end"] = int(line.split()[1])
            elif line.startswith("BACKEND_CUDA"):
                moments.setdefault("tally", time.time_ns())
    row("From the program's end to the tally", (moments["tally"] - moments["end"]) / 1e9, "s", 1)


def measure(bench: Bench) -> None:
    program = app("cuda/cuda-app-shared")
    if not machine.nvidia_gpus() or not program.exists():
        heading("CUDA: skipped, needs an NVIDIA GPU and a build with the CUDA toolkit")
        return
    heading(f"CUDA on {machine.nvidia_gpus()[0]}")
    compare(bench.side_by_side(ways_to_run(bench, [program, "call_turns"]), 50_000), "cudaGetDevice", "ns", 0.25)
    figures = bench.side_by_side(ways_to_run(bench, [program, "launch_turns"], True), 6000, turns=24)
    compare(figures, "A launch, back to back", "us", 1)
    figures.print_overhead_estimates()
    print_time_to_tally([program, "launch", 30_000])
