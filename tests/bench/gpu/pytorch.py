"""What tracing adds to PyTorch, beside Nsight Systems and torch.profiler, and how close --sample-kernels comes."""
import importlib.util
import sys
from collections import Counter
from typing import Any

from bench.gpu.cuda import SAMPLED, SAMPLED_FLOOR, compare, print_time_to_tally, ways_to_run
from bench.gpu.harness import Bench, Figures, heading
from bench.rig import row
from support import machine
from support.product import SOURCE

SCRIPT = [sys.executable, SOURCE / "tests/hardware/frameworks.py"]
CHEAPEST = f"{SAMPLED} -m minimal"


def side_by_side(bench: Bench, workload: str, count: int, turns: int, with_sampling: bool) -> Figures:
    command = [*SCRIPT, workload]
    ways = {**ways_to_run(bench, command, with_sampling), "torch.profiler": [*command, "--profile"]}
    if with_sampling:
        ways[CHEAPEST] = [*bench.iprof(*CHEAPEST.split()), *command]
    return bench.side_by_side(ways, count, turns=turns)


def kernel_times(report: dict[str, Any]) -> "Counter[str]":
    times: Counter[str] = Counter()
    for operation in report["device"]:
        times[operation["name"]] += operation["time_ns"]
    return times


def worst_error(whole: "Counter[str]", sampled: "Counter[str]") -> float:
    return max(abs(sampled[name] / time_ns - 1) for name, time_ns in whole.items()
               if time_ns > sum(whole.values()) / 100)


def print_estimates_error(bench: Bench) -> None:
    """Uses long turns, because the first kernels after another process's turn find the GPU's caches cold."""
    command = [*SCRIPT, "step_turns"]
    ways = {"iprof-c": [*bench.iprof(), *command], SAMPLED: [*bench.iprof(*SAMPLED.split()), *command]}
    figures = bench.side_by_side(ways, 200, turns=1)
    pairs = zip(*(map(kernel_times, figures.reports[way]) for way in ways))
    row(f"Largest error of an estimate over {figures.units} steps, among kernels with over 1% of the time",
        100 * max(worst_error(*pair) for pair in pairs), "%", 5)


def measure(bench: Bench) -> None:
    if not machine.nvidia_gpus() or not importlib.util.find_spec("torch"):
        heading("PyTorch: skipped, needs an NVIDIA GPU and PyTorch")
        return
    heading(f"PyTorch on {machine.nvidia_gpus()[0]}")
    compare(side_by_side(bench, "launch_turns", 3000, 8, False), "An operation that launches one kernel", "us", 1)
    figures = side_by_side(bench, "step_turns", 6, 20, True)
    compare(figures, "An eager training step", "ms", 1)
    row(f"{SAMPLED} / untraced", figures.ratio(SAMPLED, "untraced"), "x", 1.05)
    for way in CHEAPEST, SAMPLED_FLOOR:
        row(f"{way} / untraced", figures.ratio(way, "untraced"), "x")
    figures.print_overhead_estimates()
    print_estimates_error(bench)
    print_time_to_tally([*SCRIPT, "eager"])
