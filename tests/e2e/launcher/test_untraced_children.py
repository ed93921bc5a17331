"""A descendant that leaves the run is traced anyway, or reported."""
import sys

import pytest

from support.product import app
from support.skips import needs_root

CALLS = app("opencl/cl-calls")
STARTERS = app("guest/starters")
WITH_ENVIRONMENT = ["execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle", "fexecve", "execveat",
                    "posix_spawn", "posix_spawnp"]


def each_starter(functions, change, program=CALLS):
    return ["sh", "-ec", 'c=$1 p=$2; shift 2; for f; do "$0" "$f" "$c" "$p" 10; done', STARTERS, change, program,
            *functions]


def not_traced(recording):
    return [str(warning) for warning in recording.report["warnings"] if "Not traced" in str(warning)]


def test_child_with_a_preload_of_its_own_is_traced(iprof):
    recording = iprof.record(*each_starter(WITH_ENVIRONMENT, "LD_PRELOAD=libm.so.6"))
    assert recording.calls("clGetPlatformIDs") == 10 * len(WITH_ENVIRONMENT)
    assert recording.report["complete"] and not not_traced(recording)


def test_own_preload_follows_ours_once(iprof):
    show = 'echo "$LD_PRELOAD"'
    script = f"{show}; LD_PRELOAD=libm.so.6 sh -c '{show}'; LD_PRELOAD=libm.so.6:$LD_PRELOAD sh -c '{show}'"
    ours, replaced, extended = iprof.record("sh", "-c", script, env={"LD_PRELOAD": None}).process.stdout.split()
    assert (replaced, extended) == (f"{ours}:libm.so.6", f"libm.so.6:{ours}")


@pytest.mark.parametrize("function, change", [("execve", "clear"), ("execlp", "LD_PRELOAD"),
                                              ("posix_spawn", "IPROF_C_SHARED"), ("popen", "clear"),
                                              ("system", "LD_PRELOAD=libm.so.6")])
def test_child_without_our_variables_makes_the_run_incomplete(iprof, function, change):
    recording = iprof.record("--no-timeline", *each_starter([function], change))
    assert recording.calls("clGetPlatformIDs") == 0 and not recording.report["complete"]
    warning, = not_traced(recording)
    assert str(CALLS) in warning and "environment" in warning


def test_cleared_environment_stays_clear_and_a_child_without_a_runtime_is_only_noted(iprof):
    recording = iprof.record("env", "-i", "A=1", "/usr/bin/env")
    assert recording.process.stdout == "A=1\n" and recording.report["complete"]
    warning, = not_traced(recording)
    assert "/usr/bin/env" in warning and "No runtime was seen" in warning


def test_program_that_could_not_be_started_is_not_reported(iprof):
    recording = iprof.record("sh", "-c", "env -i no-such-program; env -i ./none; env -i /etc/passwd; true")
    assert recording.report["complete"] and not not_traced(recording)


def test_untraced_grandchild_that_opens_a_runtime_is_seen(iprof):
    # It stays until the launcher has written its name into the run's list.
    script = iprof.cwd / "opens.py"
    script.write_text("""
import ctypes, os, sys, time
ctypes.CDLL("libOpenCL.so.1")
while os.readlink("/proc/self/exe").encode() not in open(sys.argv[1], "rb").read():
    time.sleep(0.02)
""")
    recording = iprof.record("sh", "-c", 'env -i sh -c "$0 $1 $IPROF_C_SHARED/gaps; true"', sys.executable, script)
    assert not recording.report["complete"]
    assert any("a runtime was loaded" in warning and "python" in warning for warning in not_traced(recording))


@needs_root
def test_child_with_a_private_dev_shm_makes_the_run_incomplete(iprof):
    private = ["unshare", "-m", "sh", "-ec", 'mount -t tmpfs none /dev/shm; "$@"', "sh"]
    recording = iprof.record(*private, CALLS, 10)
    assert recording.calls("clGetPlatformIDs") == 0 and not recording.report["complete"]
    assert any(str(CALLS) in warning and "/dev/shm" in warning for warning in not_traced(recording))
