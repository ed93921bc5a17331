"""What tracing adds to OpenCL's launches, copies and plain calls on a GPU."""
from statistics import median

from bench.gpu.harness import Bench, heading
from bench.rig import BENCH, row
from support import machine

LAUNCHES = 2500
CALLS = 300_000
WORKLOADS = {"launches": "A launch, back to back", "waits": "A launch and its wait", "copies": "A blocking 4 KiB copy"}


def commands(bench: Bench, env: dict[str, str]) -> None:
    program = BENCH / "bench-opencl-gpu"
    plain = [program, "plain", LAUNCHES]
    ways = {"untraced": plain, "own events": [program, "events", LAUNCHES], "iprof-c": [*bench.iprof(), *plain]}
    if bench.peer:
        ways["peer"] = [*bench.cliloader("--device-timing"), *plain]
    figures = bench.take_turns(ways, env)
    for workload, title in WORKLOADS.items():
        for way in ways:
            row(f"{title}: {way}", figures.median(way, workload) / 1000, "us")
        row("iprof-c / own events", figures.ratio("iprof-c", "own events", workload), "x", 1.1)
    paired = bench.take_turns({"iprof-c": [*bench.iprof(), program, "paired", LAUNCHES // 2]}, env, 3)
    row("A launch: iprof-c / own events, in turns within one process", paired.median("iprof-c", "ratio"), "x", 1.1)


def sampling(bench: Bench, env: dict[str, str]) -> None:
    plain = [BENCH / "bench-opencl-gpu", "plain", 10 * LAUNCHES, "launches"]
    figures = bench.take_turns({"untraced": plain, "all": [*bench.iprof(), *plain],
                                "sampled": [*bench.iprof("--sample-kernels", 5), *plain]}, env, min(bench.rounds, 3))
    row("Launches with --sample-kernels 5 / untraced", figures.ratio("sampled", "untraced", "whole"), "x")
    kernel_ns = {way: median(report["device"][0]["time_ns"] for report in figures.reports[way])
                 for way in ("all", "sampled")}
    row("Their estimated time / that of a fully timed run", kernel_ns["sampled"] / kernel_ns["all"], "x")
    for way, title in ("all", "by default"), ("sampled", "with --sample-kernels 5"):
        estimate_ns = median(report["overhead_ns"] for report in figures.reports[way])
        row(f"Estimated overhead / measured slowdown, {title}", estimate_ns / figures.excess(way, "untraced", "whole"),
            "x")


def calls(bench: Bench, env: dict[str, str]) -> None:
    for threads in 1, 12:
        plain = [BENCH / "bench-opencl", "calls", CALLS, threads]
        ways = {"iprof-c": [*bench.iprof("--no-analysis"), *plain]}
        if bench.peer:
            ways["peer"] = [*bench.cliloader("--host-timing"), *plain[:2], CALLS // threads, threads]
        figures = bench.take_turns({"untraced": plain, **ways}, env, min(bench.rounds, 3))
        for way in ways:
            row(f"Added CPU per call, {threads} thread{'s' * (threads > 1)}: {way}",
                figures.excess(way, "untraced", "cpu_ns"), "ns")


def measure(bench: Bench) -> None:
    if not machine.opencl_devices():
        heading("OpenCL: skipped, needs a GPU with an OpenCL driver")
    for device in machine.opencl_devices():
        heading(f"OpenCL on {device}")
        commands(bench, device.env)
        sampling(bench, device.env)
        calls(bench, device.env)
