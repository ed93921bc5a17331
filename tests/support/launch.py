"""For tests that act on iprof-c while it runs, or run it in namespaces."""
import contextlib
import functools
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.product import IPROF, TIMEOUT_S, Recording, app, run

CL_CALLS = app("opencl/cl-calls")
CALL = "clGetPlatformIDs"


def eventually(condition, what):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return result


def proc_file(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def state_of(pid):
    """R, S, T or Z, or "" if the process is gone."""
    return proc_file(pid, "stat").rpartition(")")[2][1:2]


def has_ended(pid):
    return state_of(pid) in ("", "Z", "X")


def descendants(pid):
    """{pid: name}"""
    found = {}
    for task in Path(f"/proc/{pid}/task").glob("*"):
        for child in map(int, proc_file(pid, f"task/{task.name}/children").split()):
            found[child] = proc_file(child, "comm").strip()
            found.update(descendants(child))
    return found


class Running:
    """iprof-c in a session of its own, with pipes to the program. On leaving, the program's input is closed."""

    def __init__(self, cwd, *args, name="run", before=(), env=None):
        self.directory = cwd / name
        self.report_path = cwd / f"{name}.json"
        self.errors_path = cwd / f"{name}.errors"
        command = [*before, IPROF, "-j", "--analysis-output", self.report_path, "--trace-output",
                   self.directory, *args]
        with self.errors_path.open("a") as errors:
            self.process = subprocess.Popen(
                [str(word) for word in command], cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                stderr=errors, bufsize=0, start_new_session=True, env={**os.environ, **(env or {})})
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.stdout.close()
        if self.process.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()

    def line(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "the program says nothing"
        return self.process.stdout.readline().decode().strip()

    def ready(self):
        assert self.line() == "ready", self.errors_path.read_text()
        return self

    def repeat(self):
        """Has `cl-calls ... wait` make its calls once more."""
        self.process.stdin.write(b"\n")
        self.ready()

    def pid_of(self, name):
        (pid,) = [pid for pid, found in descendants(self.pid).items() if found == name]
        return pid

    def temporary_paths(self, program):
        variables = dict(entry.split("=", 1) for entry in proc_file(program, "environ").split("\0") if entry)
        return [Path(variables["IPROF_C_SHARED"]), Path(variables["LTTNG_HOME"])]

    def wait(self):
        return self.process.wait(TIMEOUT_S)

    def finish(self, status=0):
        if status == 0:
            self.process.stdin.close()
        assert self.wait() == status, self.errors_path.read_text()
        return Recording(self.process, json.loads(self.report_path.read_text()), self.directory)


def signal_each(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@functools.cache
def namespace_obstacle(flags):
    probe = run(["unshare", "--map-current-user", "--keep-caps", *flags, "true"])
    return probe.stderr.strip() if probe.returncode else None


def in_namespaces(setup, *flags):
    """The start of a command that runs the rest with mounts and a host name of its own, after `setup`."""
    flags = ("--mount", "--uts", *flags)
    if obstacle := namespace_obstacle(flags):
        pytest.skip(f"cannot make namespaces: {obstacle}")
    return ["unshare", "--map-current-user", "--keep-caps", *flags, "sh", "-ec", f'{setup}\nexec "$@"', "sh"]


def set_host(name):
    """A line of `setup`. hostname(1) insists on root."""
    return f"/usr/bin/python3 -SIc 'import _socket, sys; _socket.sethostname(sys.argv[1])' {name}"


def mount_tmpfs(path, size):
    """A line of `setup`. mount(8) insists on root."""
    return (f"/usr/bin/python3 -SIc 'import ctypes; assert ctypes.CDLL(None).mount("
            f'b"none", b"{path}", b"tmpfs", 0, b"size={size}") == 0\'')
