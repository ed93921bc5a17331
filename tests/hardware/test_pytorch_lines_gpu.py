"""--stacks and --cpu on a PyTorch script: its kernels by its own lines, and its data loader as the cause of idling."""
import importlib.util
import re
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("slow_loader.py")
LINES = {found[1]: number for number, line in enumerate(SCRIPT.read_text().splitlines(), 1)
         if (found := re.search(r"# site: (\w+)", line))}
STEPS = 30
COLLATE_NS = 60e6

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.fixture(scope="module")
def in_process(nvidia_gpu, new_iprof):
    return new_iprof().record("--stacks", "--cpu", sys.executable, SCRIPT, 0)


def causes(recording):
    (device,) = recording.report["breakdown"]
    return {(row["state"], row["function"]): row for row in device["own_code"] if row["file"] == str(SCRIPT)}


def launches(rows):
    return [row for row in rows if "Launch" in row["name"] and row["device_ns"]]


def test_kernels_are_on_the_scripts_own_lines(in_process):
    calls = {site: sum(row["calls"] for row in launches(in_process.rows("callsites", file=str(SCRIPT), line=line)))
             for site, line in LINES.items()}
    assert (calls["tanh"], calls["sum"]) == (STEPS, STEPS)
    assert calls["linear"] >= STEPS and calls["step"] >= STEPS
    assert in_process.rows("callsites", function="Network.forward" if sys.version_info >= (3, 11) else "forward")
    assert [row["calls"] for row in in_process.rows("callsites", line=LINES["copy"]) if row["device_ns"]] == [STEPS]


def test_every_other_kernel_is_labelled_by_its_autograd_node(in_process):
    others = [row["function"] for row in launches(in_process.report["callsites"]) if row["file"] != str(SCRIPT)]
    assert all("torch::autograd::" in function for function in others), others
    assert any("TanhBackward0" in function for function in others)
    assert any("AddmmBackward0" in function for function in others)


def test_loaders_function_is_the_cause_of_the_idle_time(in_process):
    cause = causes(in_process)["running", "collate"]
    assert cause["line"] == LINES["collate"] and cause["time_ns"] == pytest.approx(STEPS * COLLATE_NS, rel=0.15)
    assert in_process.row("advice", rule="host-bound")["callsite"]["function"] == "collate"


def test_loaders_function_is_named_in_a_worker_process_too(nvidia_gpu, iprof):
    recording = iprof.record("--cpu", sys.executable, SCRIPT, 1)
    found = causes(recording)
    assert found["waiting", "train"]["line"] == LINES["next"]
    assert found["waiting", "train"]["time_ns"] == pytest.approx(int(recording.process.stdout), rel=0.25)
    assert recording.row("advice", rule="host-bound")["callsite"]["function"] == "collate"
