"""Measures iprof-c beside its yardsticks, and prints each figure with its target as a Markdown table."""
import argparse
import os
import sqlite3
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from estimates import measure_estimates
from growth import measure_growth
from hosts import measure_large_job
from messages import measure_messages
from own_code import measure_own_code
from rig import BENCH, TABLE_HEAD, Rig, measure, row, size_of
from support.product import BUILD, IPROF
from support.virtual_gpu import STACKS, VirtualGpu

OPENCL = BENCH / "bench-opencl"
MILLION = 1_000_000


class AddedCpu:
    """CPU nanoseconds beyond those of the untraced program, for each of {name: (way, command)}.

    A shared machine changes speed from second to second. So runs are short, and a ratio is taken within each round."""

    def __init__(self, rig, cases, **options):
        self.samples = {name: [] for name in cases}
        for _ in range(rig.rounds * 3):
            untraced = {}
            for name, (way, command) in cases.items():
                if tuple(command) not in untraced:
                    untraced[tuple(command)] = rig.untraced(command, **options).cpu_ns
                self.samples[name].append(way(command, **options).cpu_ns - untraced[tuple(command)])

    def ns(self, name):
        return median(self.samples[name])

    def ratio(self, name, yardstick):
        return median(ours / theirs for ours, theirs in zip(self.samples[name], self.samples[yardstick]))


def calls(rig):
    default = rig.iprof("--no-analysis")
    command, mixed = [OPENCL, "calls", MILLION], [OPENCL, "mixed", MILLION]
    ways = {"paused": rig.iprof("--no-analysis", "--start-paused"),
            "filtered out": rig.iprof("--no-analysis", "--exclude", "clGetDeviceInfo"),
            "--no-timeline": rig.iprof("--no-analysis", "--no-timeline"), "floor": rig.floor, "default": default,
            "inline clock reads": lambda _: rig.untraced([OPENCL, "clocked-calls", MILLION])}
    cases = {name: (way, command) for name, way in ways.items()}
    cases |= {"two threads": (default, [*command, 2]), "three functions in turn": (default, mixed),
              "their floor": (rig.floor, mixed), "plain pair": (rig.pair, command),
              "--args": (rig.iprof("--no-analysis", "--args"), command)}
    if rig.peer:
        cases |= {"peer, tally": (rig.cliloader("--host-timing"), command),
                  "peer, timeline": (rig.cliloader("--chrome-call-logging"), command)}
    added = AddedCpu(rig, cases)
    for name in cases:
        row(f"Added CPU per call: {name}", added.ns(name), "ns", 3 if name in ("paused", "filtered out") else None)
    for name, yardstick, limit in [("default", "inline clock reads", 1.3),
                                   ("--no-timeline", "inline clock reads", None),
                                   ("default", "floor", 1.5), ("three functions in turn", "their floor", 1.5),
                                   ("default", "plain pair", 0.125), ("default", "peer, tally", 0.333),
                                   ("two threads", "default", 1.15), ("--args", "plain pair", 1.3)]:
        if yardstick in cases:
            row(f"{name} / {yardstick}", added.ratio(name, yardstick), "x", limit)

    command = [OPENCL, "releases", MILLION // 4]
    added = AddedCpu(rig, {"plain": (default, command), "stacks": (rig.iprof("--no-analysis", "--stacks"), command)})
    row("A repeated stack", added.ns("stacks") - added.ns("plain"), "ns", 1000)


def kernels(rig):
    ways = {"iprof-c": rig.iprof("--no-analysis")} | ({"peer": rig.cliloader("--device-timing")} if rig.peer else {})
    added = AddedCpu(rig, {name: (way, [OPENCL, "kernels", 30_000]) for name, way in ways.items()})
    row("Added CPU per timed OpenCL kernel", added.ns("iprof-c"), "ns")
    if rig.peer:
        row("that / peer's", added.ratio("iprof-c", "peer"), "x", 1)

    pair_ns = AddedCpu(rig, {"pair": (rig.pair, [OPENCL, "calls", MILLION // 2])}).ns("pair")
    for stack in STACKS:
        if not (program := BENCH / f"bench-hip-{stack.name}").exists():
            continue
        gpu = VirtualGpu(stack, rig.directory, model="mi250x")
        env = {name: str(value) for name, value in gpu.variables().items() if name != "VGPU_LOG"}
        command = [program, BUILD / "tests/apps/rocm/first-gfx90a.hsaco", 10_000]
        ns = AddedCpu(rig, {"iprof-c": (rig.iprof("--no-analysis"), command)}, env=env).ns("iprof-c")
        row(f"Added CPU per timed HIP kernel, {stack}, virtual GPU", ns, "ns")
        row("that / plain pair", ns / pair_ns, "x", 4)


def whole_runs(rig):
    ways = {"untraced": rig.untraced, "--no-timeline": rig.iprof("--no-timeline"), "default": rig.iprof()}
    runs = rig.side_by_side({name: partial(way, [OPENCL, "calls", 1]) for name, way in ways.items()})
    row("Fixed cost of a run", runs["default"].wall_s - runs["untraced"].wall_s, "s", 0.08)
    row("Fixed cost with --no-timeline", runs["--no-timeline"].wall_s - runs["untraced"].wall_s, "s")
    row("Whole run of 1 call: default / untraced", runs["default"].wall_s / runs["untraced"].wall_s, "x")
    row("Program's end to tally: 1 call", runs["default"].first_report_s, "s")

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


def long_run(rig):
    """From the launcher's start to its exit, which by default includes the report and trace.json."""
    ways = {"untraced": rig.untraced, "--no-timeline": rig.iprof("--no-timeline"),
            "--no-analysis": rig.iprof("--no-analysis"), "default": rig.iprof()}
    if rig.peer:
        ways["peer, tally"] = rig.cliloader("--host-timing")
    runs = rig.side_by_side({name: partial(way, [OPENCL, "calls", 5 * MILLION]) for name, way in ways.items()})
    for name in ways:
        row(f"Whole run of 5 million calls: {name}", runs[name].wall_s, "s", 0.75 if name == "default" else None)
    for name in ways:
        if name != "default":
            row(f"5 million calls: default / {name}", runs["default"].wall_s / runs[name].wall_s, "x")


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


def estimates(rig):
    measure_estimates(rig)


def growth(rig):
    measure_growth(rig, row)


def own_code(rig):
    measure_own_code(rig)


def messages(rig):
    measure_messages(rig)


def hosts(rig):
    measure_large_job(rig, row)


def main():
    groups = {group.__name__: group
              for group in (calls, kernels, whole_runs, long_run, analysis, outputs, estimates, growth,
                            own_code, messages, hosts)}
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--peer", type=Path, help="cliloader, of the OpenCL Intercept Layer")
    parser.add_argument("--rounds", type=int, default=5, help="of whole runs; a call gets three times as many")
    parser.add_argument("--only", choices=groups, action="append")
    arguments = parser.parse_args()
    print(TABLE_HEAD)
    with tempfile.TemporaryDirectory() as directory:
        rig = Rig(Path(directory), arguments.rounds, arguments.peer and arguments.peer.resolve())
        for name in arguments.only or groups:
            groups[name](rig)


if __name__ == "__main__":
    main()
