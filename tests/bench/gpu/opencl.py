"""What tracing adds to OpenCL's launches, copies and plain calls on a GPU."""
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
        calls(bench, device.env)
