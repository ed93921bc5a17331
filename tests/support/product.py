"""Runs the built iprof-c as a user would."""
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IPROF_BUILD", SOURCE / "build")).resolve()
IPROF = BUILD / "tools/iprof-c/iprof-c"
LIBRARY_DIR = BUILD / "interceptors"
PLUGIN_DIR = BUILD / "analysis"
TIMEOUT_S = int(os.environ.get("IPROF_TIMEOUT_S", 240))  # ends a hang; no test measures speed


def app(name):
    """A test program, such as "opencl/cl-calls"."""
    return BUILD / "tests/apps" / name


def run(command, env=None, **options):
    """Runs a command to its end. `env` adds to the environment; None in it removes a variable."""
    merged = {key: str(value) for key, value in {**os.environ, **(env or {})}.items() if value is not None}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([str(word) for word in command], env=merged, capture_output=True, text=True,
                          errors="backslashreplace", timeout=TIMEOUT_S, **options)


@dataclass
class Recording:
    """A finished run: the process, its JSON report and its run directory."""

    process: subprocess.CompletedProcess
    report: dict
    directory: Path

    def rows(self, table, **where):
        return [row for row in self.report[table] if all(row.get(key) == value for key, value in where.items())]

    def row(self, table, **where):
        rows = self.rows(table, **where)
        assert len(rows) == 1, f"{len(rows)} rows of {table} match {where}: {self.report[table]}"
        return rows[0]

    def calls(self, name, caller="program"):
        return sum(row["calls"] for row in self.rows("api", name=name, caller=caller))

    @property
    def timeline(self):
        return self.directory / "trace.json"


class Profiler:
    def __init__(self, cwd, launcher=IPROF):
        self.cwd = cwd
        self.launcher = launcher
        self.runs = 0

    def __call__(self, *args, **options):
        """iprof-c with exactly these arguments."""
        return run([self.launcher, *args], cwd=self.cwd, **options)

    def record(self, *args, status=0, **options):
        """Records `[iprof-c options] COMMAND...`, which must end with `status` (minus the signal, if killed)."""
        self.runs += 1
        directory = self.cwd / f"run{self.runs}"
        report = self.cwd / f"report{self.runs}.json"
        process = self("-j", "--analysis-output", report, "--trace-output", directory, *args, **options)
        assert process.returncode == status, process.stderr
        return Recording(process, json.loads(report.read_text()), directory)

    def replay(self, directory, *args):
        """The JSON report of a recorded run."""
        process = self("-r", directory, "-j", *args)
        assert process.returncode == 0, process.stderr
        return Recording(process, json.loads(process.stdout), Path(directory))
