"""--cpu splits a device's idle time by function, and the rule host-bound says so."""
import re

import pytest

from support.pythons import SCRIPTS, VARIABLES, python, script_lines

LOADER = SCRIPTS / "loader.py"
LINES = script_lines("loader.py")


def record(iprof, mode):
    recording = iprof.record("--cpu", python("system"), LOADER, mode, env=VARIABLES)
    (device,) = recording.report["breakdown"]
    assert sum(row["time_ns"] for row in device["own_code"] if row["state"] != "other_threads") \
        <= device["idle"]["own_code"]
    return recording, {(row["state"], row["function"]): row for row in device["own_code"] if row["file"] == str(LOADER)}


def test_loader_that_computes_is_named_with_its_line(iprof):
    recording, causes = record(iprof, "collate")
    cause = causes["running", "collate"]
    assert cause["line"] == LINES["collate"] and cause["time_ns"] == pytest.approx(600e6, rel=0.2)
    finding = recording.row("advice", rule="host-bound")
    assert finding["callsite"] == {"function": "collate", "file": str(LOADER), "line": LINES["collate"]}
    assert finding["cost_ns"] >= 600e6
    assert re.search(rf"idle [\d.]+% while the host was in collate \(loader.py:{LINES['collate']}\)",
                     iprof("-r", recording.directory).stdout)


def test_loader_that_sleeps_is_named(iprof):
    recording, causes = record(iprof, "read")
    cause = causes["waiting", "read"]
    assert cause["line"] == LINES["read"] and cause["time_ns"] == pytest.approx(600e6, rel=0.4)
    assert f"blocked in read (loader.py:{LINES['read']})" in recording.row("advice", rule="host-bound")["text"]


def test_loader_in_a_child_process_is_named_beside_the_wait_for_it(iprof):
    recording, causes = record(iprof, "receive")
    assert causes["waiting", "receive"]["line"] == LINES["receive"] and ("running", "collate") not in causes
    assert causes["other_threads", "collate"]["time_ns"] == pytest.approx(600e6, rel=0.3)
    assert recording.row("advice", rule="host-bound")["callsite"]["function"] == "collate"


def test_phases_that_come_once_are_no_reason_for_advice(iprof):
    script = """import time
from opencl import *
time.sleep(0.5)
for step in range(9):
    launch(*arguments)
    library.clFinish(queue)
    step == 2 and time.sleep(0.5)"""
    recording = iprof.record("--cpu", python("system"), "-c", script, env={**VARIABLES, "PYTHONPATH": SCRIPTS})
    assert recording.report["breakdown"][0]["own_code"] and not recording.rows("advice", rule="host-bound")
