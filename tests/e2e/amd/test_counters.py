"""--counters, against the virtual GPU's log and formulas that are written out again here."""
import csv
import shutil
import sqlite3
from collections import Counter, defaultdict
from xml.etree import ElementTree

import pytest

from support.rocm import profile
from support.synthetic import Part
from support.virtual_gpu import ROCM6, ROCM7, SYSTEM, VirtualGpu

RECORD_DETAIL, RECORD_DEVICES, RECORD_COUNTERS = 1, 2, 64
CLOCKS = {"GRBM_COUNT", "GRBM_GUI_ACTIVE", "SQ_CYCLES", "SQ_BUSY_CYCLES", "TA_TA_BUSY"}
BASIC = ["SQ_WAVES", "SQ_WAVE_CYCLES", "SQ_CYCLES", "GRBM_GUI_ACTIVE", "TCC_HIT", "TA_TA_BUSY",
         "TCP_TCP_TA_DATA_STALL_CYCLES"]
# ROCM7 has AMD's real aqlprofile. The older stacks have none, and get the stand-in.
CASES = {
    "6-xccs": (ROCM7, "hip-app launch 300 copies 4096 cooperative 2", {"model": "mi300a"}),
    "8-xccs-streams": (ROCM7, "hip-app streams 4", {"model": "mi300x"}),
    "1-xcc": (ROCM7, "hsa-app chain 6", {"model": "mi300x-cpx"}),
    "two-gpus": (ROCM7, "hsa-app gpus 5", {"gpus": 2}),
    "threads": (ROCM7, "hsa-app producers 400", {}),
    "above-32-bits": (ROCM7, "hsa-app long 100", {}),
    "rocm-5.2-full-ring": (SYSTEM, "hsa-app batch 300", {}),
    "mi350": (ROCM7, "hsa-app signals 5", {"model": "mi350x"}),
    "rocm-6.3": (ROCM6, "hip-app launch 100 streams 2", {}),
}


def count(iprof, command, names, *options, stack=ROCM7, **settings):
    result = profile(iprof, stack, command, "--counters", ",".join(names), *options, aqlprofile=True, **settings)
    result.iprof = iprof
    return result


def own_value(logged, xcc):
    values = logged.maxima if logged.counter in CLOCKS else logged.sums
    return values[xcc] if xcc is not None else max(values) if logged.counter in CLOCKS else sum(values)


def truth(result, xcc=None):
    """By kernel and GPU, each counter's value in the first run of the program that read it."""
    first, values = {}, defaultdict(Counter)
    for one in result.log.counts:
        if first.setdefault(one.counter, one.pid) == one.pid and not one.name.startswith("__amd"):
            values[one.name, one.gpu][one.counter] += own_value(one, xcc)
    return values


def reported(report, xcc=None):
    values = defaultdict(dict)
    for row in report["counters"]:
        if row.get("xcc") == xcc:
            values[row["symbol"], row["device"]][row["name"]] = row["value"]
    return values


@pytest.mark.parametrize("case", CASES)
def test_values_are_the_logs_by_kernel_and_xcc_and_timing_stays_right(iprof, case):
    stack, command, settings = CASES[case]
    result = count(iprof, command, BASIC, stack=stack, **settings)
    assert truth(result) and reported(result.report) == truth(result)
    per_xcc = iprof.replay(result.recording.directory, "--per-xcc").report
    assert {row["xcc"] for row in per_xcc["counters"]} == set(range(result.gpu.model.xccs))
    for xcc in range(result.gpu.model.xccs):
        assert reported(per_xcc, xcc) == truth(result, xcc)
    assert result.kernel_counts == Counter(kernel.name for kernel in result.log.kernels)
    assert abs(sum(row["time_ns"] for row in result.recording.rows("device", kind="kernel")) -
               sum(kernel.duration_ns for kernel in result.log.kernels)) <= 100 * len(result.log.kernels)
    warning, = result.warnings
    assert "not representative" in warning and result.report["complete"]


def test_without_the_read_packet_or_the_timeline_the_values_are_the_same(iprof):
    result = count(iprof, "hsa-app dispatch 5", BASIC, "--no-timeline", env={"AQLPROFILE_READ_API": "0"})
    assert truth(result) and reported(result.report) == truth(result)


def by_hand(c, cus, from_mi300):
    memory = "TCC_EA0_" if from_mi300 else "TCC_EA_"
    reads, short, writes, long = (c[memory + name] for name in ("RDREQ", "RDREQ_32B", "WRREQ", "WRREQ_64B"))
    wide, active = c["TCC_BUBBLE"] if from_mi300 else 0, c["GRBM_GUI_ACTIVE"]
    values = {
        "FETCH_SIZE": (128 * wide + 64 * (reads - wide - short) + 32 * short) / 1024,
        "WRITE_SIZE": (64 * long + 32 * (writes - long)) / 1024,
        "L2CacheHit": 100 * c["TCC_HIT"] / (c["TCC_HIT"] + c["TCC_MISS"]),
        "GPUBusy": 100 * active / c["GRBM_COUNT"],
        "VALUUtilization": 100 * c["SQ_THREAD_CYCLES_VALU"] / 64 / c["SQ_ACTIVE_INST_VALU"],
        "VALUBusy": 100 * c["SQ_ACTIVE_INST_VALU"] / cus / active,
        "SALUBusy": 100 * c["SQ_INST_CYCLES_SALU"] / cus / active,
        "MfmaUtil": 25 * c["SQ_VALU_MFMA_BUSY_CYCLES"] / cus / active,
        "LDSBankConflict": 100 * c["SQ_LDS_BANK_CONFLICT"] / cus / active,
        "LdsBankConflict": c["SQ_LDS_BANK_CONFLICT"] / (c["SQ_LDS_IDX_ACTIVE"] - c["SQ_LDS_BANK_CONFLICT"]),
        "OccupancyPercent": 12.5 * c["SQ_WAVE_CYCLES"] / cus / active,
    }
    for kind in ("F16", "F32", "F64"):
        values[f"FLOPS_{kind}"] = vector_flops(c, kind) + 512 * c[f"SQ_INSTS_VALU_MFMA_MOPS_{kind}"]
    return values


def vector_flops(c, kind):
    return 64 * sum(c[f"SQ_INSTS_VALU_{name}_{kind}"] for name in ("ADD", "MUL", "TRANS", "FMA", "FMA"))


DERIVED = list(by_hand(defaultdict(lambda: 2, SQ_LDS_IDX_ACTIVE=3), 1, True))


def test_a_program_that_restarts_the_runtime_runs_on_and_is_counted_until_then(iprof):
    result = count(iprof, "hsa-app dispatch 3 restart 0 dispatch 4", ["SQ_WAVES"])
    assert "Later kernels are not counted" in " ".join(result.warnings) and not result.report["complete"]
    assert sum(result.kernel_counts.values()) == 7 and len(result.log.counts) == 3
    assert reported(result.report) == truth(result)


def test_kernels_of_a_destroyed_queue_do_not_hold_up_those_of_the_next(iprof):
    result = count(iprof, "hsa-app cancel 2 dispatch 100", ["SQ_WAVES"], stack=ROCM6)
    assert result.kernel_counts == {"timed_raw": 100} and reported(result.report) == truth(result)
    assert {row["name"] for row in result.report["unfinished"]} == {"timed_raw_long"}


@pytest.fixture(scope="module", params=["mi300x", "mi250x", "mi350x"])
def derived(request, new_iprof):
    """Several passes over kernels of different lengths."""
    return count(new_iprof(), "hsa-app mixed 3", ["SQ_WAVES", *DERIVED, "roofline"],
                 "--per-dispatch", "--roofline", "roofline.svg", "--sqlite", "run.db", "--csv", "csv",
                 "--results", "results.csv", model=request.param)


def test_derived_metrics_are_worked_out_for_the_device_and_again_for_each_xcc(derived):
    model = derived.gpu.model
    per_xcc = derived.iprof.replay(derived.recording.directory, "--per-xcc").report
    for xcc in (None, *range(model.xccs)):
        ours = reported(derived.report if xcc is None else per_xcc, xcc)
        assert len(ours) == 2
        for kernel, counters in truth(derived, xcc).items():
            expected = by_hand(counters, model.cus if xcc is None else model.cus / model.xccs, model.arch != "gfx90a")
            assert {name: ours[kernel][name] for name in DERIVED} == pytest.approx(expected, rel=1e-12)


def test_imbalance_is_the_largest_xcc_over_the_mean(derived):
    row = derived.recording.row("counters", symbol="timed_raw_long", name="FLOPS_F32")
    assert row["imbalance"] == (pytest.approx(8 / 4.5, rel=1e-3) if derived.gpu.model.xccs == 8 else None)


def test_passes_are_announced_and_the_tally_is_of_one(derived):
    runs = list(dict.fromkeys(kernel.pid for kernel in derived.log.kernels))
    assert len(runs) == derived.report["counting"]["passes"] > 1
    assert derived.recording.process.stderr.startswith(f"iprof-c: these counters need {len(runs)} passes")
    assert derived.kernel_counts == Counter(one.name for one in derived.log.kernels if one.pid == runs[0])
    assert derived.recording.calls("hsa_init") == 1
    assert derived.report["processes"] == 1 and derived.report["complete"]
    assert any("first run alone" in warning for warning in derived.report["warnings"])


def dispatch_truth(result):
    """For each dispatch in order, its counters from all passes."""
    order, values = defaultdict(dict), defaultdict(Counter)
    for one in result.log.counts:
        nth = order[one.pid].setdefault((one.queue, one.index), len(order[one.pid]))
        values[nth][one.counter] = own_value(one, None)
    model = result.gpu.model
    return [{"SQ_WAVES": c["SQ_WAVES"], **by_hand(c, model.cus, model.arch != "gfx90a")} for c in values.values()]


def test_each_dispatch_has_its_own_values_of_all_passes_in_every_format(derived):
    cwd = derived.iprof.cwd
    database = sqlite3.connect(cwd / "run.db")
    with (cwd / "csv/counter_collection.csv").open() as file, (cwd / "results.csv").open() as results:
        collected, wide = list(csv.DictReader(file)), list(csv.DictReader(results))
    assert list(wide[0])[16:19] == ["obj", "SQ_WAVES", "FETCH_SIZE"]
    formats = {
        "json": [(row["dispatch"], row["name"], row["value"]) for row in derived.report["dispatch_counters"]],
        "sqlite": database.execute("SELECT dispatch_id, counter_name, value FROM counters_collection").fetchall(),
        "csv": [(int(row["Dispatch_Id"]), row["Counter_Name"], row["Counter_Value"]) for row in collected],
        "rocprof": [(int(row["Index"]) + 1, name, row[name]) for row in wide for name in ("SQ_WAVES", *DERIVED)],
    }
    expected = {(nth + 1, name): value for nth, values in enumerate(dispatch_truth(derived))
                for name, value in values.items()}
    assert len(expected) == 4 * (1 + len(DERIVED))
    for name, rows in formats.items():
        ours = {(dispatch, counter): float(value) for dispatch, counter, value in rows if (1, counter) in expected}
        assert ours == pytest.approx(expected, rel=1e-12), name


def test_exports_have_each_kernels_values(derived):
    expected = {(row["kernel"], row["name"]): row["value"] for row in derived.report["counters"]}
    database = sqlite3.connect(derived.iprof.cwd / "run.db")
    rows = database.execute("SELECT kernel, name, value FROM kernel_counters WHERE xcc IS NULL")
    assert {row[:2]: row[2] for row in rows} == expected
    rows = database.execute("SELECT value FROM kernel_counters WHERE name = 'SQ_WAVES' AND xcc IS NOT NULL "
                            "AND kernel = 'timed_raw_long' ORDER BY xcc")
    assert [value for value, in rows] == [truth(derived, xcc)["timed_raw_long", 0]["SQ_WAVES"]
                                          for xcc in range(derived.gpu.model.xccs)]
    with (derived.iprof.cwd / "csv/counter_stats.csv").open() as file:
        assert {(row["Kernel_Name"], row["Counter_Name"]): float(row["Counter_Value"])
                for row in csv.DictReader(file)} == expected


def test_roofline_has_intensity_and_shares_of_peak(derived):
    c, model = truth(derived)["timed_raw_long", 0], derived.gpu.model
    double, half, clock_hz, bytes_per_s = {"gfx90a": (256, 1024, 1700e6, 1.6384e12),
                                           "gfx942": (256, 2048, 2100e6, 5.3e12),
                                           "gfx950": (128, 4096, 2200e6, 8e12)}[model.arch]
    work = [(vector_flops(c, kind), peak) for kind, peak in (("F64", 128), ("F32", 256), ("F16", 256))]
    work += [(512 * c[f"SQ_INSTS_VALU_MFMA_MOPS_{kind}"], peak)
             for kind, peak in (("F64", double), ("F32", 256), ("F16", half), ("BF16", half), ("F8", 2 * half),
                                ("F6F4", 4 * half))]
    values = by_hand(c, model.cus, model.arch != "gfx90a")
    moved = 1024 * (values["FETCH_SIZE"] + values["WRITE_SIZE"])
    row = derived.recording.row("roofline", symbol="timed_raw_long")
    cycles = 2e-3 * model.cus * clock_hz
    assert row["flops_per_byte"] == pytest.approx(sum(flops for flops, _ in work) / moved)
    assert row["compute_percent"] == pytest.approx(100 * sum(flops / peak for flops, peak in work) / cycles, rel=1e-3)
    assert row["memory_percent"] == pytest.approx(100 * moved / 2e-3 / bytes_per_s, rel=1e-3)
    plot = ElementTree.parse(derived.iprof.cwd / "roofline.svg").getroot()
    words = " ".join(plot.itertext())
    assert "timed_raw_long" in words and f"{row['flops_per_byte']:.3g} FLOP/B" in words and "experimental" in words
    assert len(plot.findall(".//{*}circle")) == 2 * 2


def test_report_and_help_say_experimental(derived):
    text = derived.iprof("-r", derived.recording.directory).stdout
    assert "Counters (experimental: not yet run on hardware)" in text and "not representative" in text
    assert derived.iprof("--help").stdout.count("experimental: not run on hardware") == 2


def test_own_metrics_are_kept_in_the_run(iprof):
    (iprof.cwd / "own.conf").write_text("[gfx942]\ncounter MINE SQ 200 sum\n"
                                        "metric Mix x = -2 + max(MINE, 7) * (3 - 1) / 4 - 1 + XCCS * NS / NS\n")
    result = count(iprof, "hsa-app long 1", ["Mix"], "--metrics", "own.conf")
    assert "MINE" in iprof("--list-counters", "--metrics", "own.conf").stdout
    (iprof.cwd / "own.conf").unlink()
    moved = shutil.move(result.recording.directory, iprof.cwd / "moved")
    mine = truth(result)["timed_raw_long", 0]["SQ_200"]
    iprof.replay(moved).row("counters", name="Mix", unit="x", value=mine / 2 + 3)


@pytest.mark.parametrize("line, said", [
    ("metric A = SQ_WAVES +", "the formula ends"), ("metric A = (SQ_WAVES", '")"'),
    ("metric A = SQ_WAVES 2", "needs an operator"), ("metric A = NOPE", '"NOPE" is no counter'),
    ("metric SQ_WAVES = Wavefronts", "depends on itself"), ("metric A = " + "(" * 999, "nested"),
    ("counter A XX 1 sum", 'no block "XX"'), ("counter A SQ -1 sum", "whole number"), ("counter A SQ 1", "the form is"),
    ("counter A SQ 1 avg", "neither sum nor max"), ("counter CUS SQ 1 sum", "cannot be its name"),
    ("memory BYTES fast", "not a positive number"), ("<metric name=A>", "XML"), ("[gfx942", "not closed")],
    ids=lambda value: value[:24])
def test_a_bad_definition_is_refused_by_its_line(iprof, line, said):
    (iprof.cwd / "bad.conf").write_text(f"[gfx942]\n# a comment\n{line}\n")
    process = iprof("--metrics", "bad.conf", "--counters", "SQ_WAVES", "touch", "ran")
    assert process.returncode == 125 and '"bad.conf", line 3: ' in process.stderr and said in process.stderr
    assert sorted(path.name for path in iprof.cwd.iterdir()) == ["bad.conf"]


@pytest.mark.parametrize("lines, name", [
    ("metric SQ_LEVEL_WAVES = SQ_WAVES", "MeanOccupancyPerCU"),
    ("counter SQ_LEVEL_WAVES TCC 1 sum", "SQ_LEVEL_WAVES_ACCUM"),
    ("counter SQ_LEVEL_WAVES SQ 1 sum SQ_LEVEL_WAVES", "SQ_LEVEL_WAVES"),
    ("counter A SQ 1 sum SQ_WAVES_max\nmetric SQ_WAVES = 2 * SQ_CYCLES", "A"),
    ("metric A = TCC_HIT_sum\nmetric TCC_HIT = TCC_MISS", "A"),
    ("group A = TCC_HIT_sum\nmetric TCC_HIT = TCC_MISS", "A")],
    ids=["level-derived", "level-moved", "own-level", "level-gone", "input-gone", "member-gone"])
def test_a_name_that_needs_what_was_later_redefined_is_refused(iprof, lines, name):
    (iprof.cwd / "own.conf").write_text(f"[gfx942]\n{lines}\n")
    process = iprof("--metrics", "own.conf", "--counters", name, "touch", "ran")
    assert process.returncode == 125 and "redefined" in process.stderr and not (iprof.cwd / "ran").exists()


@pytest.mark.parametrize("options, said", [
    (["--counters", "NOPE"], "--list-counters"), (["--counters", "sq_waves"], "Did you mean SQ_WAVES"),
    (["--counters", "TCC_HIT[16]"], "the instances 0 to 15"), (["--counters", ","], "needs names"),
    (["--counters", "SQ_WAVES", "--no-profile"], "--no-profile"),
    (["--counters", "BYTES", "--delay", "1"], "2 passes")])
def test_what_cannot_be_counted_is_refused_before_the_program_runs(iprof, options, said):
    process = iprof(*options, "touch", "ran", env=VirtualGpu(ROCM6, iprof.cwd).variables())
    assert process.returncode == 125 and said in process.stderr and not (iprof.cwd / "ran").exists()


def test_without_the_library_one_line_says_so_and_the_program_runs_once(iprof):
    result = profile(iprof, ROCM6, "hsa-app dispatch 3", "--counters", "BYTES", gpus=2)
    warning, = result.report["warnings"]
    assert "libhsa-amd-aqlprofile64.so" in warning and not result.report["complete"]
    assert len(result.log.kernels) == sum(result.kernel_counts.values()) == 3 and not result.report["counters"]


def test_counter_of_one_architecture_is_never_read_on_another(iprof):
    (iprof.cwd / "own.conf").write_text("[gfx942]\ncounter MINE SQ 4 sum\n")
    gpu = VirtualGpu(ROCM7, iprof.cwd, model="mi350x", aqlprofile=True)
    process = iprof("--metrics", "own.conf", "--counters", "MINE", gpu.program("hsa-app"), "long", 1,
                    env=gpu.variables())
    assert "gfx950" in process.stderr and "Complete" not in process.stderr and not gpu.log().counts


@pytest.mark.parametrize("second_run, status", [('exec "$0" dispatch 3', 0), ("exit 7", 7)], ids=["differs", "fails"])
def test_passes_that_do_not_match_are_not_mixed(iprof, second_run, status):
    gpu = VirtualGpu(ROCM7, iprof.cwd, aqlprofile=True)
    script = f'if [ -e once ]; then {second_run}; fi; touch once; exec "$0" dispatch 2'
    recording = iprof.record("--counters", "SQ_WAVES,BYTES", "sh", "-c", script, gpu.program("hsa-app"),
                             env=gpu.variables(), status=status)
    assert recording.row("counters", name="BYTES")["value"] is None
    assert recording.row("counters", name="SQ_WAVES")["value"]
    assert any("not launched equally often" in warning for warning in recording.report["warnings"])


def test_rocprofs_pmc_lines_become_columns(iprof):
    gpu = VirtualGpu(ROCM7, iprof.cwd, aqlprofile=True)
    (iprof.cwd / "in.txt").write_text("pmc: Wavefronts\npmc: TCC_HIT_sum\n")
    process = iprof("--rocprof", "-i", "in.txt", "-o", "out.csv", gpu.program("hsa-app"), "signals", 2,
                    env=gpu.variables())
    assert process.returncode == 0, process.stderr
    with (iprof.cwd / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    for column, counter in (("Wavefronts", "SQ_WAVES"), ("TCC_HIT_sum", "TCC_HIT")):
        logged = [sum(one.sums) for one in gpu.log().counts if one.counter == counter]
        assert len(logged) == 2 and [int(row[column]) for row in rows] == logged


def test_all_three_work_together(iprof):
    result = count(iprof, "hip-app managed 200", BASIC, "--pc-sampling", "--page-faults", env={"HSA_XNACK": "1"})
    assert truth(result) and reported(result.report) == truth(result)
    assert result.report["pc_sampling"]["samples"] == len(result.log.samples) > 0
    result.recording.row("page_faults", kernel="timed_touch", faults=200)


def test_range_keeps_the_dispatches_launched_in_it_and_a_damaged_formula_is_left_out(iprof):
    part = Part(flags=RECORD_DETAIL | RECORD_DEVICES | RECORD_COUNTERS)
    process = part.process()
    thread = process.thread()
    for dispatch, name in enumerate(("warm-up", "solve", "solve"), 1):
        with thread.range(name), thread.call("hipLaunchKernel", 5000):
            thread.launch("k", delay_ns=100, duration_ns=1000)
            process.detail[-1][1]["dispatch"] = dispatch
        process.emit("counts", key=dispatch, dispatch=dispatch, values=[10 ** dispatch], **{"pass": 1})
    metrics = [("iprof:metric", {"process": part.id, "architecture": "gfx942", "place": place, "name": name,
                                 "formula": formula})
               for place, (name, formula) in enumerate((("A", "A@1.0"), ("B", "A@1.0 +"), ("C", "A@1.9")))]
    recording = iprof.replay(part.write(iprof.cwd / "run", part.summary() + metrics), "--range", "solve")
    assert {row["name"]: row["value"] for row in recording.report["counters"]} == {"A": 1100, "C": None}
    assert any("damaged" in warning for warning in recording.report["warnings"])
