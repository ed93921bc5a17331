"""--cpu splits a device's idle time by function, and the rule host-bound says so."""
import re

from support.load import Load, is_near
from support.product import app
from support.pythons import SCRIPTS, VARIABLES, python, script_lines

LOADER = SCRIPTS / "loader.py"
LINES = script_lines("loader.py")
# Advice needs a share of the time. The steps last as long on any machine, but the start-up before them does not.
LOOP = "--from", "first-kernel", "--to", "last-kernel"


def record(iprof, mode):
    recording = iprof.record("--cpu", python("system"), LOADER, mode, env=VARIABLES)
    (device,) = recording.report["breakdown"]
    assert sum(row["time_ns"] for row in device["own_code"] if row["state"] != "other_threads") \
        <= device["idle"]["own_code"]
    return recording, {(row["state"], row["function"]): row for row in device["own_code"] if row["file"] == str(LOADER)}


def advice(iprof, recording):
    return iprof.replay(recording.directory, *LOOP).row("advice", rule="host-bound")


def test_loader_that_computes_is_named_with_its_line(iprof):
    load = Load()
    recording, causes = record(iprof, "collate")
    cause = causes["running", "collate"]
    assert cause["line"] == LINES["collate"] and is_near(cause["time_ns"], 600e6, 0.2, load.missed_ns(recording))
    finding = advice(iprof, recording)
    assert finding["callsite"] == {"function": "collate", "file": str(LOADER), "line": LINES["collate"]}
    assert finding["cost_ns"] >= 600e6
    assert re.search(rf"idle [\d.]+% while the host was in collate \(loader.py:{LINES['collate']}\)",
                     iprof("-r", recording.directory, *LOOP).stdout)


def test_loader_that_sleeps_is_named(iprof):
    load = Load()
    recording, causes = record(iprof, "read")
    cause = causes["waiting", "read"]
    # Under load, a sleep lasts until the thread has a CPU again, and the sampler may miss a whole one.
    assert cause["line"] == LINES["read"] and is_near(cause["time_ns"], 600e6, 0.4, load.others_ns(), load.others_ns())
    assert f"blocked in read (loader.py:{LINES['read']})" in advice(iprof, recording)["text"]


def test_loader_in_a_child_process_is_named_beside_the_wait_for_it(iprof):
    load = Load()
    recording, causes = record(iprof, "receive")
    assert causes["waiting", "receive"]["line"] == LINES["receive"] and ("running", "collate") not in causes
    assert is_near(causes["other_threads", "collate"]["time_ns"], 600e6, 0.3, load.missed_ns(recording))
    assert advice(iprof, recording)["callsite"]["function"] == "collate"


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


def test_time_in_the_tracer_is_not_charged_to_the_program(iprof):
    recording = iprof.record("--cpu", "--cpu-rate", 999, "--args", app("opencl/cl-commands"), "queries", 20)
    (device,) = iprof.replay(recording.directory, *LOOP).report["breakdown"]
    between_kernels_ns = sum(device["idle"][activity] for activity in ("tracer", "own_code", "other_calls"))
    overhead_ns = recording.report["overhead_ns"]
    assert min(overhead_ns, between_kernels_ns) / 2 < device["idle"]["tracer"] <= overhead_ns
    running = {row["function"]: row["time_ns"] for row in device["own_code"] if row["state"] == "running"}
    assert running.get("ask", 0) <= running.get("compute", 0) / 2
    assert "compute" in running
