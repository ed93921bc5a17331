"""Each rule speaks of its fault, and keeps quiet about the mended program and about what only looks like a fault."""
import functools
import re
import signal

import pytest

from support.faults import record_hip, record_opencl, values
from support.product import SOURCE
from support.virtual_gpu import ROCM6, SYSTEM

STEPS = 200  # of a round of cl-faults
OPENCL_RULES = ["sync-after-every-launch", "tiny-kernels", "alloc-in-loop", "small-copies", "rebuilt-program",
                "read-back-every-step", "leaked-memory", "failed-calls"]
HIP_RULES = [("pageable-async-copy", SYSTEM), ("alloc-in-loop", SYSTEM), ("sync-after-every-launch", SYSTEM),
             ("copy-on-apu", ROCM6)]


@pytest.fixture(scope="module")
def opencl(new_iprof):
    return functools.cache(lambda fault, form: record_opencl(new_iprof(), fault, form))


@pytest.fixture(scope="module")
def hip(new_iprof):
    return functools.cache(lambda fault, stack, form: record_hip(new_iprof(), stack, fault, form)[0])


@pytest.fixture(scope="module")
def many(new_iprof):
    iprof = new_iprof()
    return iprof, record_opencl(iprof, "many", "faulty", options=["--stacks"])


def rules(recording):
    return [finding["rule"] for finding in recording.report["advice"]]


@pytest.mark.parametrize("rule", OPENCL_RULES)
def test_opencl_fault_draws_its_advice_and_the_mended_program_does_not(opencl, rule):
    assert rule in rules(opencl(rule, "faulty"))
    assert rule not in rules(opencl(rule, "mended"))


@pytest.mark.parametrize("rule, stack", HIP_RULES, ids=str)
def test_hip_fault_draws_its_advice_and_the_mended_program_does_not(hip, rule, stack):
    assert hip(rule, stack, "faulty").row("advice", rule=rule)["call"].startswith("hip")
    assert rule not in rules(hip(rule, stack, "mended"))


@pytest.mark.parametrize("rule, call, per_round, but", [
    ("alloc-in-loop", "clCreateBuffer", 1, 1),
    ("small-copies", "clEnqueueWriteBuffer", STEPS - 1, 0),
    ("rebuilt-program", "clBuildProgram", 1, 0),
    ("leaked-memory", "clCreateBuffer", 1, 0),
    ("failed-calls", "clEnqueueWriteBuffer", 1, 0),
    ("sync-after-every-launch", "clFinish", STEPS, 1),
])
def test_evidence_counts_what_the_program_did(opencl, rule, call, per_round, but):
    recording = opencl(rule, "faulty")
    finding = recording.row("advice", rule=rule)
    count = values(recording)["rounds"][0] * per_round - but
    assert (finding["call"], finding["count"]) == (call, count)
    assert f"{count:,} " in finding["text"]


@pytest.mark.parametrize("rule", OPENCL_RULES[:6])
def test_no_more_is_at_stake_than_the_loop_took_and_estimates_say_so(opencl, rule):
    recording = opencl(rule, "faulty")
    finding = recording.row("advice", rule=rule)
    assert recording.report["wall_ns"] / 20 < finding["cost_ns"] <= values(recording)["loop_ns"][0]
    assert ("an estimated" in finding["text"]) == (rule != "rebuilt-program")


def test_hip_free_is_named_as_a_hidden_wait(hip):
    assert "hipFree is also a hidden wait" in hip("alloc-in-loop", SYSTEM, "faulty").row(
        "advice", rule="alloc-in-loop")["text"]


def test_copies_on_a_discrete_gpu_are_left_alone(iprof):
    recording, _ = record_hip(iprof, ROCM6, "copy-on-apu", "faulty", model="mi300x")
    assert recording.calls("hipMemcpy") >= 24
    assert "copy-on-apu" not in rules(recording)


@pytest.mark.parametrize("mode", ["timed-steps", "dependent-steps"])
def test_waits_that_the_program_needs_draw_no_advice(opencl, mode):
    assert rules(opencl(mode, "faulty")) == []


def test_waits_that_order_two_gpus_draw_no_advice(iprof):
    recording, _ = record_hip(iprof, SYSTEM, "turns", "faulty", gpus=2)
    assert len(recording.report["breakdown"]) == 2
    assert "sync-after-every-launch" not in rules(recording)


def test_a_tuner_is_not_told_to_stop_waiting(opencl):
    assert "sync-after-every-launch" not in rules(opencl("tuner", "faulty"))


def test_probes_and_memory_that_is_left_to_the_exit_draw_no_advice(iprof):
    recording = record_opencl(iprof, "probes", "faulty", 1)
    failing = {row["name"] for row in recording.report["api"] if row["errors"]}
    assert failing == {"clGetDeviceInfo", "clEnqueueNDRangeKernel", "clCreateBuffer"}
    assert recording.calls("clReleaseMemObject") == 0
    assert rules(recording) == []


def test_a_killed_program_is_not_said_to_leak(iprof):
    recording = record_opencl(iprof, "killed", "faulty", status=-signal.SIGKILL)
    assert recording.calls("clCreateBuffer") == 41
    assert "leaked-memory" not in rules(recording)


def test_a_run_that_the_budget_cut_is_not_said_to_leak(iprof):
    recording = record_opencl(iprof, "leaked-memory", "faulty", 1000, options=["--budget", "128K"])
    assert recording.report["detail_end_ns"]
    assert "leaked-memory" not in rules(recording)
    assert recording.row("breakdown")["whole_ns"] == recording.report["detail_end_ns"]


def test_a_fault_that_costs_no_real_share_is_not_mentioned(iprof):
    recording = record_opencl(iprof, "harmless", "faulty", 1)
    assert recording.calls("clFinish") > STEPS
    assert rules(recording) == []


def test_text_has_the_three_largest_findings_and_json_has_all(many):
    iprof, recording = many
    costs = [finding["cost_ns"] for finding in recording.report["advice"]]
    assert len(costs) > 3 and costs == sorted(costs, reverse=True)
    for options, shown in [([], 3), (["--all-rows"], len(costs))]:
        text = iprof("-r", recording.directory, *options).stdout
        assert re.findall(r"^  \d\. ([a-z-]+)", text, re.MULTILINE) == rules(recording)[:shown]


def test_a_finding_names_its_call_site(many):
    iprof, recording = many
    lines = (SOURCE / "tests/apps/advice/cl-faults.c").read_text().splitlines()
    site = recording.row("advice", rule="small-copies")["callsite"]
    assert site["function"] == "copy_pieces"
    assert "host + offset" in lines[site["line"] - 1]
    assert re.search(rf"At copy_pieces \(.*cl-faults.c:{site['line']}\)", iprof("-r", recording.directory).stdout)
