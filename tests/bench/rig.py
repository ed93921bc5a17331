"""The ways in which the benchmark runs a program, and what it measures of one run."""
import contextlib
import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support.product import BUILD, IPROF

BENCH = BUILD / "tests/bench"
TABLE_HEAD = "| What | Measured | Target | Holds |\n|---|--:|---|---|"


def row(what, value, unit, limit=None, at_least=False):
    target = f"{'at least' if at_least else 'at most'} {limit:,.10g}" if limit is not None else ""
    holds = "" if limit is None else "yes" if (value >= limit if at_least else value <= limit) else "**no**"
    digits = 0 if isinstance(value, int) or abs(value) >= 100 else 3 if abs(value) < 0.2 and unit == "x" else 2
    print(f"| {what} | {f'{value:,.{digits}f} {unit}'.strip()} | {target} | {holds} |", flush=True)


@dataclass
class Outcome:
    wall_s: float
    peak_mb: float  # of the largest process
    cpu_ns: float = 0  # what the program itself printed, like the next two
    program_mb: float = 0
    first_report_s: float = 0  # from the program's end to the first byte on standard error
    report: str = ""


def measure(command, env=None, cwd=None, stdout=None):
    with tempfile.TemporaryFile("w+") as output:
        start = time.monotonic()
        process = subprocess.Popen([str(word) for word in command], cwd=cwd, stdout=stdout or output, text=True,
                                   stderr=subprocess.PIPE, env={**os.environ, **(env or {})}, errors="replace")
        report = process.stderr.read(1)
        first_report = time.monotonic()
        report += process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        outcome = Outcome(time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6, report=report)
        if status:
            raise RuntimeError(f"{command} ended with status {status}:\n{report}")
        output.seek(0)
        for words in (line.split() for line in output if line.startswith("result ")):
            outcome.cpu_ns, outcome.program_mb = float(words[1]), int(words[2]) * 1024 / 1e6
            outcome.first_report_s = first_report - int(words[3]) / 1e9
    return outcome


def size_of(directory):
    return sum(file.stat().st_size for file in Path(directory).rglob("*")
               if file.is_file() and file.name != "trace.json")


class Rig:
    """Each of its ways is a function from a command to an Outcome. The latest trace is in `trace`."""

    def __init__(self, directory, rounds, peer):
        self.directory, self.rounds, self.peer = directory, rounds, peer
        self.trace = directory / "trace"

    def fresh_trace(self):
        shutil.rmtree(self.trace, ignore_errors=True)
        return self.trace

    def untraced(self, command, env=None):
        return measure(command, env)

    def floor(self, command):
        return measure(command, {"LD_PRELOAD": str(BENCH / "libfloor.so")})

    def iprof(self, *options):
        return lambda command, env=None: measure(
            [IPROF, "--trace-output", self.fresh_trace(), *options, *command], env, self.directory)

    def cliloader(self, *options):
        return lambda command: measure([self.peer, "-q", "--dump-dir", self.fresh_trace(), *options, *command],
                                       {"HOME": str(self.directory)})

    def pair(self, command):
        with self.lttng_session() as env:
            return measure(command, {**env, "LD_PRELOAD": str(BENCH / "libpair.so"), "LTTNG_UST_ALLOW_BLOCKING": "1"})

    @contextlib.contextmanager
    def lttng_session(self):
        """A daemon of the benchmark's own, made private in the way that iprof-c does it."""
        with tempfile.TemporaryDirectory() as home:
            env = {**os.environ, "LTTNG_HOME": home,
                   "LD_PRELOAD": str(BUILD / "tools/iprof-c/libiprof-daemon-shim.so")}
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent"], env=env)

            def lttng(*words):
                subprocess.run(["lttng", "--no-sessiond", "--group=none", *words], env=env, check=True,
                               stdout=subprocess.DEVNULL)

            try:
                signal.sigtimedwait([signal.SIGUSR1], 30)
                lttng("create", "pair", f"--output={self.fresh_trace()}")
                lttng("enable-channel", "-u", "--subbuf-size=1M", "--num-subbuf=4", "--blocking-timeout=inf", "c")
                lttng("add-context", "-u", "-c", "c", "-t", "vpid", "-t", "vtid")
                lttng("enable-event", "-u", "-c", "c", "pair:*")
                lttng("start")
                yield {"LTTNG_HOME": home}
                lttng("destroy")
            finally:
                daemon.kill()
                daemon.wait()

    def side_by_side(self, ways, rounds=None):
        """Runs each of {name: function} in turn, round after round. Gives an Outcome of medians for each."""
        outcomes = {name: [] for name in ways}
        for _ in range(rounds or self.rounds):
            for name, way in ways.items():
                outcomes[name].append(way())
        figures = ["wall_s", "peak_mb", "cpu_ns", "program_mb", "first_report_s"]
        return {name: Outcome(*(statistics.median(getattr(run, figure) for run in runs) for figure in figures),
                              report="".join(run.report for run in runs)) for name, runs in outcomes.items()}
