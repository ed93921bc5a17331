"""Measures what iprof-c costs on this machine's GPUs, and prints a Markdown table. Start it with
`run-tests --benchmark`. Each of PARTS is a file in this folder, with a function `measure(bench)`."""
import argparse
import importlib
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, Optional

from bench.gpu.turns import Command, players, read_report
from bench.rig import BENCH, TABLE_HEAD, row
from support.product import IPROF, run

PARTS = ("cuda", "opencl", "pytorch")
TURNS = 12


class Figures:
    """What each way of running a program cost, round by round."""

    def __init__(self) -> None:
        self.samples: dict[str, list[float]] = defaultdict(list)  # nanoseconds for each unit of work
        self.reports: dict[str, list[dict[str, Any]]] = defaultdict(list)  # the JSON reports of the traced ways
        self.units = 0  # that each process worked

    def median(self, way: str) -> float:
        return median(self.samples[way])

    def ratio(self, way: str, yardstick: str) -> float:
        """Taken within each round, since the machine's speed changes."""
        return median(ours / theirs for ours, theirs in zip(self.samples[way], self.samples[yardstick]))

    def excess(self, way: str, yardstick: str = "untraced") -> float:
        return median(ours - theirs for ours, theirs in zip(self.samples[way], self.samples[yardstick]))

    def print_times(self, title: str, unit: str) -> None:
        for way in self.samples:
            row(f"{title}: {way}", self.median(way) / {"ns": 1, "us": 1e3, "ms": 1e6}[unit], unit)

    def print_overhead_estimates(self) -> None:
        for way, reports in self.reports.items():
            ratio = median(report["overhead_ns"] for report in reports) / (self.excess(way) * self.units)
            row(f"Estimated overhead / measured slowdown: {way}", ratio, "x", *((2,) if ratio >= 1 else (0.5, True)))


class Bench:
    def __init__(self, rounds: int, peer: Optional[Path]) -> None:
        self.rounds, self.peer = rounds, peer

    def iprof(self, *options: Any) -> Command:
        """The words to put before a command. The report must be complete."""
        return [IPROF, "-j", "--analysis-output", "report.json", "--trace-output", "trace", *options]

    def cliloader(self, *options: str) -> Command:
        """Likewise for the peer, if there is one. By itself it may choose another OpenCL loader than the program's."""
        libraries = run(["ldd", BENCH / "bench-opencl"]).stdout
        loaders = re.findall(r"libOpenCL.so.1 => (.*) \(0x", libraries)
        return ["env", *(f"CLI_OpenCLFileName={path}" for path in loaders), self.peer, "-q", "--dump-dir", "trace",
                *options]

    def side_by_side(self, ways: dict[str, Command], count: int, env: Optional[dict[str, str]] = None,
                     turns: int = TURNS) -> Figures:
        """For programs that serve turns, of `count` units of work. A round is a process of each way, and its figure is
        the mean of all its turns but the first."""
        figures = Figures()
        figures.units = count * (turns + 1)
        with players(ways, self.rounds, env) as everyone:
            times = [[player.play(count) for player in everyone] for _ in range(turns + 1)]
            for player in everyone:
                player.dismiss()
            for player, own_ns in zip(everyone, zip(*times[1:])):
                figures.samples[player.way].append(sum(own_ns) / (count * turns))
                if report := player.report():
                    figures.reports[player.way].append(report)
        return figures

    def one_by_one(self, ways: dict[str, Command], env: Optional[dict[str, str]] = None) -> Figures:
        """For programs that print their own CPU time, as measure.h's result."""
        figures = Figures()
        for _ in range(self.rounds):
            for way, command in ways.items():
                with tempfile.TemporaryDirectory() as directory:
                    output = run(command, env, cwd=directory, check=True).stdout
                    read_report(way, Path(directory))
                figures.samples[way].append(float(output.partition("result ")[2].split()[0]))
        return figures


def heading(text: str) -> None:
    print(f"| **{text}** | | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run-tests --benchmark", description=__doc__)
    parser.add_argument("--peer", type=Path, help="cliloader, of the OpenCL Intercept Layer")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds takes 1 or more")
    if arguments.peer and not arguments.peer.is_file():
        parser.error(f"there is no file {arguments.peer}")
    print(TABLE_HEAD)
    bench = Bench(arguments.rounds, arguments.peer and arguments.peer.resolve())
    for name in arguments.only or PARTS:
        importlib.import_module(f"bench.gpu.{name}").measure(bench)


if __name__ == "__main__":
    main()
