"""Measures iprof-c beside its yardsticks, and prints each figure with its target as a Markdown table."""
import argparse
import os
import sqlite3
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from hosts import measure_large_job
from rig import BENCH, Rig, measure, size_of
from support.product import BUILD, IPROF
from support.virtual_gpu import STACKS, VirtualGpu

OPENCL = BENCH / "bench-opencl"
MILLION = 1_000_000


def row(what, value, unit, limit=None, at_least=False):
    target = f"{'at least' if at_least else 'at most'} {limit:g}" if limit is not None else ""
    holds = "" if limit is None else "yes" if (value >= limit if at_least else value <= limit) else "NO"
    print(f"| {what} | {value:,.{0 if abs(value) >= 100 else 2}f} {unit} | {target} | {holds} |", flush=True)


def added_cpu(rig, ways, command, **options):
    """CPU nanoseconds beyond those of the untraced program."""
    ways = {"untraced": rig.untraced, **ways}
    outcomes = rig.side_by_side({name: partial(way, command, **options) for name, way in ways.items()})
    return {name: outcome.cpu_ns - outcomes["untraced"].cpu_ns for name, outcome in outcomes.items()}


def calls(rig):
    ways = {"floor": rig.floor, "plain pair": rig.pair, "default": rig.iprof("--no-analysis"),
            "--no-timeline": rig.iprof("--no-timeline"), "--args": rig.iprof("--no-analysis", "--args"),
            "paused": rig.iprof("--start-paused"), "filtered out": rig.iprof("--exclude", "clGetDeviceInfo")}
    if rig.peer:
        ways |= {"peer, tally": rig.cliloader("--host-timing"),
                 "peer, timeline": rig.cliloader("--chrome-call-logging")}
    ns = added_cpu(rig, ways, [OPENCL, "calls", 2 * MILLION])
    for name in ways:
        row(f"Added CPU per call: {name}", ns[name], "ns", 3 if name in ("paused", "filtered out") else None)
    row("default / floor", ns["default"] / ns["floor"], "x", 1.5)
    row("default / plain pair", ns["default"] / ns["plain pair"], "x", 1 / 8)
    if rig.peer:
        row("default / peer's tally", ns["default"] / ns["peer, tally"], "x", 0.333)
    row("--args / plain pair", ns["--args"] / ns["plain pair"], "x", 1.3)

    mixed = added_cpu(rig, {"default": ways["default"]}, [OPENCL, "mixed", 2 * MILLION])["default"]
    row("Added CPU per call: default, three functions in turn", mixed, "ns")
    row("that / floor", mixed / ns["floor"], "x", 1.5)

    runs = rig.side_by_side({(name, threads): partial(way, [OPENCL, "calls", 5 * MILLION, threads])
                             for threads in (1, 2) for name, way in [("untraced", rig.untraced),
                                                                     ("default", rig.iprof("--no-analysis"))]})
    one, two = (runs["default", threads].cpu_ns - runs["untraced", threads].cpu_ns for threads in (1, 2))
    row("Two threads / one thread", two / one, "x", 1.15)

    ns = added_cpu(rig, {"plain": rig.iprof("--no-analysis"), "stacks": rig.iprof("--no-analysis", "--stacks")},
                   [OPENCL, "releases", MILLION // 2])
    row("A repeated stack", ns["stacks"] - ns["plain"], "ns", 1000)


def kernels(rig):
    ways = {"iprof-c": rig.iprof("--no-analysis")} | ({"peer": rig.cliloader("--device-timing")} if rig.peer else {})
    ns = added_cpu(rig, ways, [OPENCL, "kernels", 50_000])
    if rig.peer:
        row("Added CPU per timed OpenCL kernel: peer", ns["peer"], "ns")
    row("Added CPU per timed OpenCL kernel", ns["iprof-c"], "ns", round(ns["peer"]) if rig.peer else None)

    pair_ns = added_cpu(rig, {"pair": rig.pair}, [OPENCL, "calls", MILLION])["pair"]
    for stack in STACKS:
        if not (program := BENCH / f"bench-hip-{stack.name}").exists():
            continue
        gpu = VirtualGpu(stack, rig.directory, model="mi250x")
        env = {name: str(value) for name, value in gpu.variables().items() if name != "VGPU_LOG"}
        command = [program, BUILD / "tests/apps/rocm/first-gfx90a.hsaco", 20_000]
        added = added_cpu(rig, {"iprof-c": rig.iprof("--no-analysis")}, command, env=env)["iprof-c"]
        row(f"Added CPU per timed HIP kernel, {stack}, virtual GPU", added, "ns")
        row("that / plain pair", added / pair_ns, "x", 4)


def whole_runs(rig):
    runs = rig.side_by_side({name: partial(way, [OPENCL, "calls", 1])
                             for name, way in [("untraced", rig.untraced), ("default", rig.iprof())]})
    row("Fixed cost of a run", runs["default"].wall_s - runs["untraced"].wall_s, "s", 0.3)
    row("Program's end to tally: 1 call", runs["default"].first_report_s, "s")

    ways = {"untraced": rig.untraced, "--no-timeline": rig.iprof("--no-timeline"), "default": rig.iprof()}
    if rig.peer:
        ways |= {"peer, tally": rig.cliloader("--host-timing"),
                 "peer, timeline": rig.cliloader("--chrome-call-logging")}
    runs = rig.side_by_side({name: partial(way, [OPENCL, "calls", 10 * MILLION]) for name, way in ways.items()}, 3)
    row("Program's end to tally: 10 million calls", runs["default"].first_report_s, "s")
    for name in ways:
        row(f"Whole run of 10 million calls: {name}", runs[name].wall_s, "s")
    if rig.peer:
        row("--no-timeline / peer's tally", runs["--no-timeline"].wall_s / runs["peer, tally"].wall_s, "x", 1)
        row("default / peer's timeline", runs["default"].wall_s / runs["peer, timeline"].wall_s, "x", 0.333)
    row("Memory added to the program, two threads", runs["default"].program_mb - runs["untraced"].program_mb, "MB", 8.5)

    reports = [rig.iprof("-j")([OPENCL, "calls", 5 * MILLION, os.cpu_count()]).report for _ in range(3)]
    row("Runs that dropped an event with every core busy, of 3",
        sum('"detail_complete":true' not in report.replace(" ", "") for report in reports), "", 0)


def replay(rig, *options):
    return measure([IPROF, "-r", rig.trace, *options], cwd=rig.directory, stdout=subprocess.DEVNULL)


def analysis(rig):
    dummy = partial(measure, ["babeltrace2", rig.trace, "-c", "sink.utils.dummy"])
    timeline = partial(replay, rig, "-l", "timeline.json")
    rig.iprof("--no-analysis")([OPENCL, "calls", 10 * MILLION])
    row("Trace size per call", size_of(rig.trace) / (10 * MILLION), "B", 17)
    runs = rig.side_by_side({"timeline": timeline, "dummy": dummy}, 3)
    row("Timeline of 10 million calls", runs["timeline"].wall_s, "s")
    row("that / Babeltrace2's dummy sink", runs["timeline"].wall_s / runs["dummy"].wall_s, "x", 3)
    rig.pair([OPENCL, "calls", 10 * MILLION])
    row("Dummy sink on as many plain pairs / that", dummy().wall_s / runs["timeline"].wall_s, "x", 3, at_least=True)
    row("Memory of the analysis: 10 million calls", runs["timeline"].peak_mb, "MB", 150)

    rig.iprof("--no-analysis", "--budget", "2G")([OPENCL, "calls", 100 * MILLION])
    large = timeline()
    row("Memory of the analysis: 100 million calls", large.peak_mb, "MB", 150)
    row("Its time / that of 10 million", large.wall_s / runs["timeline"].wall_s, "x")
    row("Its timeline", (rig.directory / "timeline.json").stat().st_size / 1e6, "MB")

    for launches in 1000, 100_000:
        rig.iprof("--no-timeline")([OPENCL, "kernels", launches])
        row(f"Trace with --no-timeline: {launches:,} kernels", size_of(rig.trace) / 1000, "kB")


def outputs(rig):
    rig.iprof("--no-analysis", "--args")([OPENCL, "calls", MILLION])
    listing = rig.side_by_side({"-t": partial(replay, rig, "-t")}, 3)["-t"]
    row("Calls listed by -t, with arguments", MILLION / listing.wall_s, "/s", 300_000, at_least=True)

    rig.iprof("--no-analysis")([OPENCL, "calls", 5 * MILLION])
    export = rig.side_by_side({"sqlite": partial(replay, rig, "--sqlite", "run.db")}, 3)["sqlite"]
    rows = sqlite3.connect(rig.directory / "run.db").execute("select count(*) from calls").fetchone()[0]
    row("Rows written by --sqlite", rows / export.wall_s, "/s", MILLION, at_least=True)


def hosts(rig):
    measure_large_job(rig, row)


def main():
    groups = {group.__name__: group for group in (calls, kernels, whole_runs, analysis, outputs, hosts)}
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--peer", type=Path, help="cliloader, of the OpenCL Intercept Layer")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=groups, action="append")
    arguments = parser.parse_args()
    print("| What | Measured | Target | Holds |\n|---|--:|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        rig = Rig(Path(directory), arguments.rounds, arguments.peer and arguments.peer.resolve())
        for name in arguments.only or groups:
            groups[name](rig)


if __name__ == "__main__":
    main()
