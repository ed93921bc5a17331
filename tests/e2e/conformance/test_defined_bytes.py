"""No uninitialised byte reaches a trace: Valgrind follows each from where it was made."""
import re
import shutil

import pytest

from support.programs import built_in
from support.skips import skip_with_asan
from support.subjects import SUBJECTS
from support.virtual_gpu import SYSTEM, VirtualGpu

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")


def assert_all_defined(iprof, command, options, env):
    skip_with_asan("does not run under Valgrind")
    log = iprof.cwd / "valgrind.log"
    preload = ":".join(filter(None, [env.get("LD_PRELOAD"), str(built_in("process", "libdefined-bytes.so"))]))
    recording = iprof.record(*options, "valgrind", "-q", "--vgdb=no", "--fair-sched=yes", "--read-inline-info=no",
                             f"--log-file={log}", *command, env={**env, "LD_PRELOAD": preload})
    text = log.read_text()
    assert re.search(r" defined /shm/iprof", text) and re.search(r" defined /shm-ust", text), text
    assert " undefined /" not in text, text
    # A decision that our code took on such a byte. The runtimes have some of their own.
    assert not re.search(r"(depends on|Use of) uninitialised.*\n.* at .*libiprof-", text), text
    return recording


@pytest.mark.parametrize("options", [["-m", "full"], ["--args", "--stacks"]], ids=["full", "detailed"])
def test_device_operations_under_nested_calls(iprof, options):
    gpu = VirtualGpu(SYSTEM, iprof.cwd)
    recording = assert_all_defined(iprof, [gpu.program("hsa-app"), "dispatch", 20], options, gpu.variables())
    assert recording.report["dispatches"]["timed"] >= 20


def test_markers(iprof):
    subject = next(subject for subject in SUBJECTS if subject.backend == "roctx")
    assert subject.count(assert_all_defined(iprof, subject.command("pause", 10), [], {})) == 20
