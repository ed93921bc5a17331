"""Measures what iprof-c costs on this machine's GPUs, and prints a Markdown table. Start it with
`run-tests --benchmark`. Every other file in this folder is a part, with a function `measure(bench)`."""
import argparse
import importlib
import json
import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, Optional

from bench.rig import BENCH, TABLE_HEAD
from support.product import IPROF, run

Command = list[Any]


class Figures:
    """What each way of running a program printed, round by round."""

    def __init__(self) -> None:
        self.samples: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.reports: dict[str, list[dict[str, Any]]] = defaultdict(list)  # the JSON reports of the traced ways

    def median(self, way: str, figure: str) -> float:
        return median(self.samples[way, figure])

    def ratio(self, way: str, yardstick: str, figure: str) -> float:
        """Taken within each round, since the machine's speed changes."""
        return median(ours / theirs for ours, theirs in zip(self.samples[way, figure], self.samples[yardstick, figure]))

    def excess(self, way: str, yardstick: str, figure: str) -> float:
        return median(ours - theirs for ours, theirs in zip(self.samples[way, figure], self.samples[yardstick, figure]))


class Bench:
    def __init__(self, directory: Path, rounds: int, peer: Optional[Path]) -> None:
        self.directory, self.rounds, self.peer = directory, rounds, peer
        self.trace, self.report = directory / "trace", directory / "report.json"

    def iprof(self, *options: Any) -> Command:
        """The words to put before a command. The report must be complete."""
        return [IPROF, "-j", "--analysis-output", self.report, "--trace-output", self.trace, *options]

    def cliloader(self, *options: str) -> Command:
        """Likewise for the peer, if there is one. By itself it may choose another OpenCL loader than the program's."""
        libraries = run(["ldd", BENCH / "bench-opencl"]).stdout
        loaders = re.findall(r"libOpenCL.so.1 => (.*) \(0x", libraries)
        return ["env", *(f"CLI_OpenCLFileName={path}" for path in loaders), self.peer, "-q",
                "--dump-dir", self.trace, *options]

    def take_turns(self, ways: dict[str, Command], env: Optional[dict[str, str]] = None,
                   rounds: Optional[int] = None) -> Figures:
        """Runs the commands in turn, round after round. They print lines of "figure NAME NUMBER", or measure.h's
        result, which is the figure "cpu_ns"."""
        figures = Figures()
        for _ in range(rounds or self.rounds):
            for way, command in ways.items():
                self.run_once(way, command, env, figures)
        return figures

    def run_once(self, way: str, command: Command, env: Optional[dict[str, str]], figures: Figures) -> None:
        shutil.rmtree(self.trace, ignore_errors=True)
        self.report.unlink(missing_ok=True)
        process = run(command, env, cwd=self.directory)
        if process.returncode:
            raise SystemExit(f"{way} ended with status {process.returncode}:\n{process.stderr}")
        for words in map(str.split, process.stdout.splitlines()):
            if words[:1] == ["figure"]:
                figures.samples[way, words[1]].append(float(words[2]))
            elif words[:1] == ["result"]:
                figures.samples[way, "cpu_ns"].append(float(words[1]))
        if self.report.exists() and self.report.stat().st_size:
            report = json.loads(self.report.read_text())
            if not report["complete"]:
                raise SystemExit(f"{way} gave an incomplete report, so its cost means nothing: {report['warnings']}")
            figures.reports[way].append(report)


def heading(text: str) -> None:
    print(f"| **{text}** | | | |", flush=True)


def main() -> None:
    parts = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem != "harness")
    parser = argparse.ArgumentParser(prog="run-tests --benchmark", description=__doc__)
    parser.add_argument("--peer", type=Path, help="cliloader, of the OpenCL Intercept Layer")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds takes 1 or more")
    if arguments.peer and not arguments.peer.is_file():
        parser.error(f"there is no file {arguments.peer}")
    print(TABLE_HEAD)
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(Path(directory), arguments.rounds, arguments.peer and arguments.peer.resolve())
        for name in arguments.only or parts:
            importlib.import_module(f"bench.gpu.{name}").measure(bench)


if __name__ == "__main__":
    main()
