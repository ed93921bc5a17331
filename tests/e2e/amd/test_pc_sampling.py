"""--pc-sampling, against the virtual GPU's log and LLVM's tools."""
import csv
import re
import shutil
import sqlite3
import subprocess
from collections import Counter

import pytest

from support.rocm import profile
from support.synthetic import Part
from support.virtual_gpu import ROCM6, ROCM7, SYSTEM

RECORD_PC_SAMPLES, TOTAL_SAMPLER = 1 << 5, 12
CASES = {
    "6-xccs": ("hsa-app long 30", {"model": "mi300a"}),
    "8-xccs-streams": ("hip-app streams 3", {"model": "mi300x"}),
    "1-xcc": ("hsa-app long 30", {"model": "mi300x-cpx"}),
    "two-gpus": ("hsa-app gpus 40", {"gpus": 2}),
    "gfx90a": ("hsa-app long 30", {"model": "mi250x"}),
}


def logged(result):
    return Counter((one.name, one.gpu, one.address, one.xcc) for one in result.log.samples)


def reported(report):
    counts = Counter()
    for row in report["pc_samples"]:
        counts[row["symbol"], row["device"], row["address"], row["xcc"]] += row["samples"]
    return counts


def sample(iprof, command, *options, **settings):
    result = profile(iprof, ROCM6, command, "--pc-sampling", "--pc-interval", 100, "--per-xcc", *options, **settings)
    result.iprof = iprof
    return result


@pytest.mark.parametrize("case", CASES)
def test_samples_are_the_logs_by_kernel_instruction_and_xcc(iprof, case):
    command, settings = CASES[case]
    result = sample(iprof, command, **settings)
    assert reported(result.report) == logged(result)
    assert {key[1::2] for key in logged(result)} == {(gpu, xcc) for gpu in range(settings.get("gpus", 1))
                                                     for xcc in range(result.gpu.model.xccs)}
    assert result.report["pc_sampling"]["lost_at_least"] == result.log.lost_samples == 0
    assert result.kernel_counts == Counter(kernel.name for kernel in result.log.kernels)


@pytest.fixture(scope="module")
def long_kernel(new_iprof):
    return sample(new_iprof(), "hsa-app long 30", "--sqlite", "run.db", "--csv", "csv")


def llvm(tool, *arguments):
    path = shutil.which(f"llvm-{tool}-15") or shutil.which(f"llvm-{tool}")
    if not path:
        pytest.skip(f"llvm-{tool} is not installed")
    return subprocess.check_output([path, *map(str, arguments)], text=True)


def test_instructions_and_lines_are_llvms_for_the_code_object_in_the_run(iprof):
    result = sample(iprof, "hsa-app long 20", model="mi250x")  # older LLVMs know no gfx942
    kept, = result.recording.directory.glob("part/code/*.hsaco")
    listing = llvm("objdump", "-d", "--mcpu=gfx90a", kept)
    texts = {int(address, 16): text.split() for text, address in re.findall(r"\t(.*?)\s*// ([0-9A-F]+):", listing)}
    start = int(re.search(r"([0-9a-f]+) <timed_raw_long>:", listing)[1], 16)
    rows = list({row["address"]: row for row in result.report["pc_samples"]}.values())
    places = llvm("symbolizer", "--no-inlines", "--functions=none", "--obj", kept,
                  *(hex(row["address"]) for row in rows)).split()
    assert len(rows) > 6 and any(row["line"] for row in rows)
    for row, place in zip(rows, places, strict=True):
        assert row["instruction"].split() == texts[row["address"]] and row["offset"] == row["address"] - start
        file, line, _ = place.rsplit(":", 2)
        assert row["line"] == int(line) and (not row["line"] or row["file"].endswith(file.split("/")[-1]))


def test_a_moved_run_reads_without_its_code_objects_and_accumulates(long_kernel, iprof):
    moved = shutil.copytree(long_kernel.recording.directory, iprof.cwd / "moved", ignore=shutil.ignore_patterns("code"))
    assert iprof.replay(moved, "--per-xcc").report["pc_samples"] == long_kernel.report["pc_samples"]
    rows = iprof.replay(moved).report["pc_samples"]
    assert {row["address"]: row["samples"] for row in rows} == Counter(one.address for one in long_kernel.log.samples)
    assert not any("xcc" in row for row in rows)
    text = iprof("-r", moved, "--per-xcc").stdout
    assert "PC samples (experimental: not yet run on hardware)" in text and "XCC 5 |" in text
    assert rows[0]["instruction"] in text


def test_exports_have_the_samples(long_kernel):
    cwd, expected = long_kernel.iprof.cwd, logged(long_kernel)
    database = sqlite3.connect(cwd / "run.db")
    rows = database.execute("SELECT kernel, device_id - 1, address, xcc, samples FROM pc_samples")
    assert {row[:4]: row[4] for row in rows} == expected
    by_xcc = Counter()
    with (cwd / "csv/pc_sampling_stats.csv").open() as file:
        for row in csv.DictReader(file):
            by_xcc[int(row["XCC"])] += int(row["Samples"])
    assert by_xcc == Counter(one.xcc for one in long_kernel.log.samples)


def test_modules_that_take_each_others_addresses_keep_their_samples(iprof):
    result = sample(iprof, "hip-app reload 6", "--pc-interval", 10)
    assert len({one.name for one in result.log.samples}) > 1 and reported(result.report) == logged(result)


def test_destroying_a_null_executable_costs_no_sample(iprof):
    result = sample(iprof, "hsa-app null-executable long 5")
    assert result.log.samples and reported(result.report) == logged(result)


def test_a_runtime_that_starts_again_is_sampled_again_also_without_timing(iprof):
    result = sample(iprof, "hsa-app long 20 restart 0 long 20", "--no-profile")
    assert len({one.queue for one in result.log.samples}) == 2 and reported(result.report) == logged(result)


def test_nothing_counts_while_paused(iprof):
    result = sample(iprof, "hsa-app long 20", "--start-paused")
    assert result.log.samples and not result.report["pc_samples"]


@pytest.mark.parametrize("stack, options", [
    (ROCM6, ["--no-timeline"]), (ROCM7, []), (ROCM7, ["--counters", "SQ_WAVES"])],
    ids=["rocm6-totals", "rocm7", "rocm7-counted"])
def test_samples_count_by_whether_their_kernel_was_launched_in_a_pause_however_late_it_runs(iprof, stack, options):
    count = 15 if "--counters" in options else 300  # beyond 64 counted kernels, the launching thread would wait
    result = profile(iprof, stack, f"hsa-app pauses {count} restart pauses 4", "--pc-sampling", "--pc-interval", 19,
                     "--per-xcc", *options, aqlprofile=True)
    assert {one.name for one in result.log.samples} == {"timed_raw", "timed_raw_long"}
    assert reported(result.report) == {key: hits for key, hits in logged(result).items() if key[0] == "timed_raw"}


@pytest.mark.parametrize("stack", (ROCM6, ROCM7), ids=str)
def test_samples_that_found_the_buffer_full_are_counted_as_far_as_rocr_tells(iprof, stack):
    result = profile(iprof, stack, "hsa-app long 50", "--pc-sampling", "--pc-interval", 100, "--per-xcc", pc_overflow=7)
    assert reported(result.report) == logged(result)
    assert 7 <= result.report["pc_sampling"]["lost_at_least"] <= result.log.lost_samples


def test_lost_samples_and_a_buffer_that_was_never_flushed_are_stated(iprof):
    part = Part(flags=RECORD_PC_SAMPLES)
    process = part.process()
    process.totals[0, TOTAL_SAMPLER, process.device(0), 0, 0][:4] = [1, 0, 0, 1234]
    report = iprof.replay(part.write(iprof.cwd / "run")).report
    assert report["pc_sampling"]["lost_at_least"] == 1234
    assert "still in its buffer" in report["warnings"][0] and "at least 1,234 samples" in report["warnings"][1]


@pytest.mark.parametrize("stack, settings, said", [
    (ROCM6, {"pc_sampling": 0, "gpus": 2}, "driver offers no"), (ROCM6, {"kfd_minor": 14}, "driver offers no"),
    (SYSTEM, {}, "HSA runtime has no PC sampling")], ids=["driver", "old-driver", "runtime"])
def test_what_is_missing_takes_one_line(iprof, stack, settings, said):
    result = profile(iprof, stack, "hsa-app long 5", "--pc-sampling", **settings)
    warning, = result.report["warnings"]
    assert said in warning and not result.report["complete"] and sum(result.kernel_counts.values()) == 1
