"""Runs the ways of running a program side by side, and has them work in turns. A machine's speed changes from one
second to the next by more than a tracer costs, so runs one after the other cannot be compared."""
import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator, Optional

Command = list[Any]
PATIENCE_S = 120


class Player:
    """One process, which serves turns as tests/bench/turns.h says."""

    def __init__(self, way: str, command: Command, directory: Path, env: Optional[dict[str, str]]) -> None:
        self.way, self.directory = way, directory
        self.turns, self.times = (self.new_pipe(name) for name in ("turns", "times"))
        with (directory / "output").open("w") as output:
            self.process = subprocess.Popen(list(map(str, command)), cwd=directory, env={**os.environ, **(env or {})},
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                            start_new_session=True)

    def new_pipe(self, name: str) -> int:
        os.mkfifo(self.directory / name)
        return os.open(self.directory / name, os.O_RDWR)

    def failure(self) -> SystemExit:
        return SystemExit(f"{self.way} failed:\n{(self.directory / 'output').read_text(errors='replace')}")

    def play(self, count: int) -> int:
        """The nanoseconds that it took for so much work."""
        os.write(self.turns, b"%d\n" % count)
        for _ in range(PATIENCE_S):
            if select.select([self.times], [], [], 1)[0]:
                return int(os.read(self.times, 32))
            if self.process.poll() is not None:
                break
        raise self.failure()

    def dismiss(self) -> None:
        os.write(self.turns, b"0\n")

    def report(self) -> Optional[dict[str, Any]]:
        """Once it is dismissed: waits for its end, and gives iprof-c's report if there is one."""
        if self.process.wait(PATIENCE_S):
            raise self.failure()
        return read_report(self.way, self.directory)

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self.turns)
        os.close(self.times)


def read_report(way: str, directory: Path) -> Optional[dict[str, Any]]:
    path = directory / "report.json"
    if not path.exists() or not path.stat().st_size:
        return None
    report: dict[str, Any] = json.loads(path.read_text())
    if not report["complete"]:
        raise SystemExit(f"{way} gave an incomplete report, so its cost means nothing: {report['warnings']}")
    return report


@contextlib.contextmanager
def players(ways: dict[str, Command], copies: int, env: Optional[dict[str, str]]) -> Iterator[list[Player]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(
                   Player(way, command, Path(stack.enter_context(tempfile.TemporaryDirectory())), env)))
               for _ in range(copies) for way, command in ways.items()]
