"""What tracing adds to CUDA's calls and launches and to a PyTorch training step, beside Nsight Systems and
torch.profiler. Nsight Systems is the nsys on the path, or the one that comes with Nsight Compute."""
import glob
import importlib.util
import shutil
import subprocess
import sys
import time
from typing import Optional

from bench.gpu.harness import Bench, Command, Figures, heading
from bench.rig import row
from support import machine
from support.product import IPROF, SOURCE, app

SCRIPT = [sys.executable, SOURCE / "tests/hardware/frameworks.py"]


def nsight(bench: Bench) -> Optional[Command]:
    found = shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/*/target-linux-*/nsys")), None)
    if not found:
        return None
    return [found, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw", "none", "-f", "true", "-o",
            bench.directory / "nsight"]


def compare(figures: Figures, ways: dict[str, Command], figure: str, title: str, unit: str, limit: float) -> None:
    scale = {"ns": 1, "us": 1e3, "ms": 1e6}[unit]
    for way in ways:
        row(f"{title}: {way}", figures.median(way, figure) / scale, unit)
    for peer in list(ways)[2:]:
        row(f"Added by iprof-c / added by {peer}",
            figures.excess("iprof-c", "untraced", figure) / figures.excess(peer, "untraced", figure), "x", limit)


def ways_to_run(bench: Bench, command: Command) -> dict[str, Command]:
    ways = {"untraced": command, "iprof-c": [*bench.iprof(), *command]}
    if before := nsight(bench):
        ways["Nsight Systems"] = [*before, *command]
    return ways


def seconds_until_tally(bench: Bench, command: Command) -> float:
    """From the end of the program, which a shell around it prints, to the tally's first line."""
    shutil.rmtree(bench.trace, ignore_errors=True)
    words = [IPROF, "--trace-output", bench.trace, "sh", "-c", '"$@"; date "+ends %s%N"', "sh", *command]
    with subprocess.Popen(list(map(str, words)), text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          cwd=bench.directory) as process:
        moments = {}
        for line in process.stdout or ():
            if line.startswith("ends "):
                moments["end"] = int(line.split()[1])
            elif line.startswith("BACKEND_CUDA"):
                moments.setdefault("tally", time.time_ns())
    return (moments["tally"] - moments["end"]) / 1e9


def measure(bench: Bench) -> None:
    program = app("cuda/cuda-app-shared")
    if not machine.nvidia_gpus() or not program.exists():
        heading("CUDA: skipped, needs an NVIDIA GPU and a build with the CUDA toolkit")
        return
    heading(f"CUDA on {machine.nvidia_gpus()[0]}")
    ways = ways_to_run(bench, [program, "costs"])
    figures = bench.take_turns(ways)
    compare(figures, ways, "call", "cudaGetDevice", "ns", 0.25)
    compare(figures, ways, "launch", "A launch, back to back", "us", 1)
    row("From the program's end to the tally", seconds_until_tally(bench, [program, "costs"]), "s", 1)
    if not importlib.util.find_spec("torch"):
        return

    heading("PyTorch")
    training = [*SCRIPT, "step_time"]
    ways = {**ways_to_run(bench, training), "torch.profiler": [*training, "--profile"]}
    figures = bench.take_turns(ways, rounds=max(bench.rounds // 3, 1))
    compare(figures, ways, "torch_launch", "An operation that launches one kernel", "us", 1)
    compare(figures, ways, "step", "An eager training step", "ms", 1)
    row("From the program's end to the tally", seconds_until_tally(bench, training), "s", 1)
