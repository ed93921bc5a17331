"""A CLBlast tuner: a real program that builds, checks and times its own kernels."""
import json
import re
import shutil

import pytest

from support.product import run

RUNS = 2
COMMAND = ["clblast_tuner_xdot", "-n", 4096, "-runs", RUNS]


def without_times(output):
    """Which candidate wins depends on the times too."""
    return re.sub(r" *(\d+\.\d+|\d+ ms)|Best parameters.*", "", output)


def test_tuner_finds_the_same_and_its_every_kernel_is_timed_without_advice(iprof):
    if not shutil.which(COMMAND[0]):
        pytest.skip("clblast-utils is not installed")
    untraced = run(COMMAND, cwd=iprof.cwd).stdout
    recording = iprof.record(*COMMAND)
    assert "results match" in untraced and without_times(recording.process.stdout) == without_times(untraced)
    for stage, kernel in enumerate(["Xdot", "XdotEpilogue"], 1):
        candidates = json.loads((iprof.cwd / f"clblast_xdot_{stage}_32.json").read_text())["results"]
        # The reference is run too, and each has a run to warm up.
        assert recording.row("device", name=kernel)["calls"] == (len(candidates) + 1) * (RUNS + 1)
    assert recording.report["complete"] and recording.report["detail_complete"]
    assert recording.report["advice"] == []
