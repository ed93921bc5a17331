"""What tracing adds to OpenCL's launches, copies and plain calls on a GPU."""
from bench.gpu.harness import Bench, heading
from bench.rig import BENCH, row
from support import machine

CALLS = 300_000
WORKLOADS = {"launches": ("A launch, back to back", 5000), "waits": ("A launch and its wait", 1000),
             "copies": ("A blocking 4 KiB copy", 1000)}


def commands(bench: Bench, env: dict[str, str]) -> None:
    for workload, (title, count) in WORKLOADS.items():
        plain, own = ([BENCH / "bench-opencl-gpu", mode, count, workload] for mode in ("plain", "events"))
        ways = {"untraced": plain, "own events": own, "iprof-c": [*bench.iprof(), *plain]}
        if workload == "launches":
            ways["--sample-kernels 5"] = [*bench.iprof("--sample-kernels", 5), *plain]
        if bench.peer:
            ways["peer"] = [*bench.cliloader("--device-timing"), *plain]
        figures = bench.side_by_side(ways, count, env, 24)
        figures.print_times(title, "us")
        row("iprof-c / own events", figures.ratio("iprof-c", "own events"), "x", 1.1)
        figures.print_overhead_estimates()
        if workload == "launches":
            whole_ns, sampled_ns = (sum(report["device"][0]["time_ns"] for report in reports)
                                    for reports in figures.reports.values())
            row("Their estimated time / that of a fully timed run", sampled_ns / whole_ns, "x")


def calls(bench: Bench, env: dict[str, str]) -> None:
    for threads in 1, 12:
        plain = [BENCH / "bench-opencl", "calls", CALLS, threads]
        ways = {"iprof-c": [*bench.iprof("--no-analysis"), *plain]}
        if bench.peer:
            ways["peer"] = [*bench.cliloader("--host-timing"), *plain[:2], CALLS // threads, threads]
        figures = bench.one_by_one({"untraced": plain, **ways}, env)
        for way in ways:
            row(f"Added CPU per call, {threads} thread{'s' * (threads > 1)}: {way}", figures.excess(way), "ns")


def measure(bench: Bench) -> None:
    if not machine.opencl_devices():
        heading("OpenCL: skipped, needs a GPU with an OpenCL driver")
    for device in machine.opencl_devices():
        heading(f"OpenCL on {device}")
        commands(bench, device.env)
        calls(bench, device.env)
