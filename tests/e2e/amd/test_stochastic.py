"""Stochastic PC sampling, and the dispatch of each sample by either method, against the virtual GPU's log."""
import csv
import sqlite3
from collections import Counter

import pytest

from support.rocm import START_TOLERANCE_NS, blocks_of, profile
from support.virtual_gpu import ROCM6, ROCM7, VirtualGpu

# In the hardware's order, each with the end of rocprofv3's name for it.
CLASSES = {"vector": "VALU", "matrix": "MATRIX", "scalar": "SCALAR", "texture": "TEX", "lds": "LDS", "flat": "FLAT",
           "export": "EXPORT", "message": "MESSAGE", "barrier": "BARRIER", "branch_not_taken": "BRANCH_NOT_TAKEN",
           "branch_taken": "BRANCH_TAKEN", "jump": "JUMP", "other": "OTHER"}
REASONS = {"no_instruction": "NO_INSTRUCTION_AVAILABLE", "alu_dependency": "ALU_DEPENDENCY", "wait_count": "WAITCNT",
           "internal": "INTERNAL_INSTRUCTION", "barrier": "BARRIER_WAIT", "lost_arbitration": "ARBITER_NOT_WIN",
           "pipe_stalled": "ARBITER_WIN_EX_STALL", "other": "OTHER_WAIT"}
STOCHASTIC = ("--pc-sampling-method", "stochastic", "--pc-interval", 1 << 17)
HOST_TRAP = ("--pc-sampling-method", "host_trap", "--pc-interval", 60)


def state_of(sample):
    if sample.issued is None:
        return None
    return (True, list(CLASSES)[sample.kind]) if sample.issued else (False, list(REASONS)[sample.reason])


def states_in(rows, key_of):
    counts = Counter()
    for row in rows:
        states = {(side == "issued", name): count
                  for side in ("issued", "stalled") for name, count in row.get(side, {}).items()}
        for state, count in (states or {None: row["samples"]}).items():
            counts[(*key_of(row), state)] += count
    return +counts


def dispatches_of(result):
    """By a logged kernel's queue and index. Each kernel of `two-rings` has a grid of its own."""
    by_blocks = {blocks_of(kernel): kernel.args["dispatch"] for kernel in result.kernels}
    return {(kernel.queue, kernel.index): by_blocks[kernel.grid[0] // 64] for kernel in result.log.kernels}


def record_rings(iprof, stack, method, *options, **settings):
    result = profile(iprof, stack, "hsa-app two-rings 200", *method, "--per-xcc", "--per-dispatch", *options,
                     **settings)
    result.iprof = iprof
    return result


@pytest.fixture(scope="module")
def rings(new_iprof):
    return record_rings(new_iprof(), ROCM7, STOCHASTIC, "--sqlite", "run.db", "--csv", "csv")


def assert_each_sample_has_its_dispatch(result):
    dispatches = dispatches_of(result)
    expected = Counter((dispatches[one.queue, one.index], one.xcc, state_of(one)) for one in result.log.samples)
    assert len({key[0] for key in expected}) == 400  # each kernel outlasts the interval, and the rings have 64 slots
    assert states_in(result.report["dispatch_pc_samples"], lambda row: (row["dispatch"], row["xcc"])) == expected


def test_samples_are_the_logs_by_kernel_instruction_xcc_and_state(rings):
    samples = rings.log.samples
    assert set(map(state_of, samples)) == {(True, name) for name in CLASSES} | {(False, name) for name in REASONS}
    assert states_in(rings.report["pc_samples"], lambda row: (row["symbol"], row["address"], row["xcc"])) == Counter(
        (one.name, one.address, one.xcc, state_of(one)) for one in samples)
    assert states_in(rings.report["pc_sample_kernels"], lambda row: (row["kernel"], row["xcc"])) == Counter(
        (one.name, one.xcc, state_of(one)) for one in samples)
    for row in rings.report["pc_sample_kernels"]:
        waves = [one.waves for one in samples if one.xcc == row["xcc"]]
        assert row["waves"] == pytest.approx(sum(waves) / len(waves))
    assert rings.report["pc_sampling"]["invalid"] == rings.log.invalid_samples > 0
    assert rings.report["pc_sampling"]["interval_cycles"] == 1 << 17 and rings.report["complete"]


def test_source_lines_add_up_their_instructions(rings):
    lines = {row["address"]: row["line"] for row in rings.report["pc_samples"]}
    expected = Counter((lines[one.address], one.xcc, state_of(one)) for one in rings.log.samples if lines[one.address])
    assert expected and states_in(rings.report["pc_sample_lines"], lambda row: (row["line"], row["xcc"])) == expected


def test_each_sample_has_its_dispatch_though_two_rings_wrap_on_one_kernel(rings):
    assert_each_sample_has_its_dispatch(rings)


@pytest.mark.parametrize("stack, options", [(ROCM6, ()), (ROCM7, ()), (ROCM7, ("--counters", "SQ_WAVES"))],
                         ids=["rocm6", "rocm7", "rocm7-counted"])
def test_host_trap_samples_have_their_dispatch_too(iprof, stack, options):
    assert_each_sample_has_its_dispatch(record_rings(iprof, stack, HOST_TRAP, *options))


def test_range_keeps_the_samples_of_the_dispatches_launched_in_it(rings):
    report = rings.iprof.replay(rings.recording.directory, "--range", "middle").report
    inside = {(kernel.queue, kernel.index) for kernel in rings.log.kernels if 200 < kernel.grid[0] // 64 <= 300}
    expected = Counter((one.address, state_of(one)) for one in rings.log.samples if (one.queue, one.index) in inside)
    assert expected and states_in(report["pc_samples"], lambda row: (row["address"],)) == expected
    assert not [text for text in report["warnings"] if "whole run" in text]


def test_advice_names_the_commonest_stall_and_its_instruction(rings):
    stalls = Counter(one.address for one in rings.log.samples if state_of(one) == (False, "wait_count"))
    offsets = {row["address"]: row["offset"] for row in rings.report["pc_samples"]}
    worst = [f"+{offsets[address]:#x}" for address, count in stalls.items() if count == max(stalls.values())]
    text = rings.iprof("-r", rings.recording.directory).stdout
    advice, = (line for line in text.splitlines() if line.startswith("  Advice: "))
    assert f"{100 * stalls.total() / len(rings.log.samples):.2f}%" in advice and "wait for memory" in advice
    assert any(offset in advice for offset in worst) and "Main stall" in text


def test_exports_have_each_sample_with_rocprofv3s_columns(rings):
    dispatches, prefix = dispatches_of(rings), "ROCPROFILER_PC_SAMPLING_INSTRUCTION_"
    with (rings.iprof.cwd / "csv/pc_sampling_stochastic.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["Sample_Timestamp", "Exec_Mask", "Dispatch_Id", "Instruction", "Instruction_Comment",
                      "Correlation_Id", "Wave_Issued_Instruction", "Instruction_Type", "Stall_Reason", "Wave_Count"]
    assert Counter((row[2], *row[6:]) for row in rows) == Counter(
        (str(dispatches[one.queue, one.index]), str(int(one.issued)), f"{prefix}TYPE_{[*CLASSES.values()][one.kind]}",
         f"{prefix}NOT_ISSUED_REASON_{[*REASONS.values()][one.reason]}", str(one.waves)) for one in rings.log.samples)
    times = zip(sorted(int(row[0]) for row in rows), sorted(one.time_ns for one in rings.log.samples))
    assert all(abs(ours + rings.origin_ns - theirs) <= START_TOLERANCE_NS for ours, theirs in times)

    database = sqlite3.connect(rings.iprof.cwd / "run.db")
    traced = database.execute("SELECT dispatch, xcc, address, issued, state FROM pc_sample_trace "
                              "JOIN operations ON operations.id = operation_id")
    assert Counter(traced) == Counter((dispatches[one.queue, one.index], one.xcc, one.address, *state_of(one))
                                      for one in rings.log.samples)
    summed = database.execute("SELECT issued, state, sum(samples) FROM pc_sample_states GROUP BY 1, 2")
    assert {row[:2]: row[2] for row in summed} == Counter(map(state_of, rings.log.samples))


def test_rocprofv3s_options_take_stochastic_samples(iprof):
    gpu = VirtualGpu(ROCM7, iprof.cwd)
    process = iprof(*"--rocprofv3 --pc-sampling-beta-enabled --pc-sampling-method stochastic --pc-sampling-unit cycles "
                    "--pc-sampling-interval 1048576 -f csv -o x --".split(), gpu.program("hip-app"), "long", 10,
                    env=gpu.variables())
    assert process.returncode == 0, process.stderr
    with (iprof.cwd / "x_pc_sampling_stochastic.csv").open() as file:
        assert Counter(row["Wave_Count"] for row in csv.DictReader(file)) == Counter(
            str(one.waves) for one in gpu.log().samples) != {}


def test_mi350s_program_counters_are_corrected_and_totals_alone_keep_the_states(iprof):
    result = profile(iprof, ROCM7, "hsa-app long 10", "--pc-sampling-method", "stochastic", "--no-timeline",
                     model="mi350x")
    assert result.log.samples and result.report["pc_sampling"]["interval_cycles"] == 1 << 20
    assert states_in(result.report["pc_samples"], lambda row: (row["address"],)) == Counter(
        (one.address, state_of(one)) for one in result.log.samples)


@pytest.mark.parametrize("stack, settings", [
    (ROCM6, {}), (ROCM7, {"model": "mi250x"}), (ROCM7, {"pc_sampling_minor": 2}),
    (ROCM7, {"model": "mi350x", "pc_sampling_minor": 3})], ids=["runtime", "gpu", "driver", "driver-for-mi350"])
def test_where_the_method_is_lacking_the_program_runs_on_and_the_run_is_incomplete(iprof, stack, settings):
    result = profile(iprof, stack, "hsa-app long 5", *STOCHASTIC, **settings)
    warning, = result.warnings
    assert "no stochastic sampling" in warning and not result.report["complete"]
    assert sum(result.kernel_counts.values()) == 1 and not result.log.samples
