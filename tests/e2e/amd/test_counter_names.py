"""The names that rocprof's and rocprofv3's users give to counters, against the virtual GPU's log."""
import csv
import re

import pytest

from support.rocm import profile
from support.virtual_gpu import ROCM6, VirtualGpu

on_both_gpus = pytest.mark.parametrize("model", ["mi250x", "mi300a"])


def count(iprof, model, names, *options):
    """Our value for each name, and the log's entries in order, of a program with one kernel."""
    result = profile(iprof, ROCM6, "hsa-app long 1", "--counters", ",".join(names), *options, aqlprofile=True,
                     model=model)
    return {row["name"]: row["value"] for row in result.report["counters"]}, result.log.counts


def by_event(counts):
    return {(one.counter.split("_")[0], one.event): one for one in counts}


@on_both_gpus
def test_reductions_and_instances_share_one_slot(iprof, model):
    names = [f"{counter}{form}" for counter in ("TCC_HIT", "TA_TA_BUSY")
             for form in ("_sum", "_max", "_min", "_avr", "[0]", "[1]", "[15]")]
    ours, counts = count(iprof, model, [*names, "SQ:4", "SQ_WAVES", "TA_BUSY_avr"], "--results", "out.csv")
    assert len({one.pid for one in counts}) == 1 and len(counts) == 3
    logged = {one.counter: one for one in counts}
    expected = dict.fromkeys(["SQ:4", "SQ_WAVES"], sum(logged.pop("SQ_WAVES").sums))
    for name, one in logged.items():
        expected |= {f"{name}_sum": sum(one.sums), f"{name}_max": max(one.maxima), f"{name}_min": min(one.minima),
                     f"{name}_avr": pytest.approx(sum(one.sums) / one.units / len(one.sums), abs=1 / 2048),
                     **{f"{name}[{index}]": one.instances[index] for index in (0, 1, 15)}}
    assert ours == expected | {"TA_BUSY_avr": expected["TA_TA_BUSY_avr"]}
    with (iprof.cwd / "out.csv").open() as file:
        row, = csv.DictReader(file)
    assert {name: float(row[name]) for name in ours} == ours


@on_both_gpus
def test_derived_metrics_of_the_tutorials(iprof, model):
    ours, counts = count(iprof, model, [
        "SFetchInsts", "MemUnitBusy", "MemUnitStalled", "WriteUnitStalled", "VFetchInsts", "ALUStalledByLDS",
        "TCC_EA_RDREQ_32B_sum", "CpUtil", "SPI_CSN_WAVE", "TD_TD_BUSY_sum", "CPC_CPC_STAT_BUSY", "CPF_CPF_STAT_BUSY",
        "TCA_BUSY_sum"])
    events, old = by_event(counts), model == "mi250x"

    def total(block, event):
        return sum(events[block, event].sums)

    def largest(block, event):
        return max(events[block, event].maxima)

    waves, active = total("SQ", 4), largest("GRBM", 2)
    assert ours == pytest.approx({
        "SFetchInsts": total("SQ", 57 if old else 61) / waves,
        "MemUnitBusy": 100 * largest("TA", 15 if old else 13) / active,
        "MemUnitStalled": 100 * largest("TCP", 6) / active / (8 if old else 24),
        "WriteUnitStalled": 100 * largest("TCC", 30) / active,
        "VFetchInsts": (total("SQ", 54 if old else 58) - total("TA", 101 if old else 52)) / waves,
        "ALUStalledByLDS": 400 * total("SQ", 91 if old else 96) / waves / active,
        "TCC_EA_RDREQ_32B_sum": total("TCC", 39), "CpUtil": 100 * largest("GRBM", 3) / active,
        "SPI_CSN_WAVE": total("SPI", 52), "TD_TD_BUSY_sum": total("TD", 1), "CPC_CPC_STAT_BUSY": total("CPC", 25),
        "CPF_CPF_STAT_BUSY": total("CPF", 23), "TCA_BUSY_sum": total("TCA", 2)}, rel=1e-12)


def test_an_accumulator_has_the_slot_after_its_level(iprof):
    ours, counts = count(iprof, "mi300a", ["SQ_WAVES", "SQ_INST_LEVEL_LDS", "SQ_ACCUM_PREV_HIRES", "MeanOccupancyPerCU",
                                           "MeanOccupancyPerActiveCU", "VmemLatency"])
    slots = {(one.pid, one.slot): one.event for one in counts if one.counter.startswith("SQ_")}
    pairs = [(slots[pid, slot - 1], event) for (pid, slot), event in slots.items() if event in (1, 184)]
    assert sorted(pairs) == [(5, 1), (5, 184), (72, 184), (74, 184)]
    assert all(ours.values())


@on_both_gpus
def test_every_listed_name_can_be_planned(iprof, model):
    variables = VirtualGpu(ROCM6, iprof.cwd, model=model).variables()
    listed = re.findall(r"^  (\w+)", iprof("--list-counters", env=variables).stdout, re.MULTILINE)
    names = [name for name in listed if name != "SE_NUM" and not name.startswith("SQ_ACCUM_PREV")]
    process = iprof("--counters", ",".join(names), "--no-timeline", "touch", "ran", env=variables)
    assert len(names) > 350 and process.returncode == 0 and (iprof.cwd / "ran").exists(), process.stderr


@pytest.mark.parametrize("names, said", [
    ("NOPE,SQ_WAVES,tcc_hit_SUM,VALUBusy[0],NOPE,XX:1",
     '"NOPE", "tcc_hit_SUM", "VALUBusy[0]" and "XX:1" are no counters or metrics of gfx942. Did you mean TCC_HIT_sum? '
     'VALUBusy is derived'),
    ("SQ_ACCUM_PREV_HIRES", "List it right after one"),
    ("SQ_LEVEL_WAVES,SQ_ACCUM_PREV_HIRES,SQ_IFETCH_LEVEL,SQ_ACCUM_PREV_HIRES", "SQ_IFETCH_LEVEL_ACCUM"),
    ("FlatLDSInsts", "no counter or metric of gfx942")])
def test_all_bad_names_are_refused_at_once(iprof, names, said):
    process = iprof("--counters", names, "touch", "ran", env=VirtualGpu(ROCM6, iprof.cwd).variables())
    assert process.returncode == 125 and said in process.stderr and not (iprof.cwd / "ran").exists()


def test_a_name_of_another_gpu_is_left_out_and_named(iprof):
    result = profile(iprof, ROCM6, "hsa-app long 1", "--counters", "FlatLDSInsts,Wavefronts", aqlprofile=True)
    assert [row["name"] for row in result.report["counters"]] == ["Wavefronts"]
    assert "left out" in result.recording.process.stderr and "FlatLDSInsts" in result.recording.process.stderr


@pytest.mark.parametrize("saved", [
    lambda text: text.encode("utf-16"), lambda text: text.encode("utf-16-be"), lambda text: text.encode("utf-32"),
    lambda text: text.encode("utf-8-sig"), lambda text: text.encode("cp1252"),
    lambda text: text.replace("\n", "\r").encode(), lambda text: text.replace("\n", "\r\n").encode() + b"\x1a",
    lambda text: text.replace(" ", "\u00a0").encode(), lambda text: text.replace("gfx", "GFX").encode()],
    ids=["utf-16", "utf-16-unmarked", "utf-32", "mark", "windows", "cr", "dos", "no-break-spaces", "capitals"])
def test_a_file_of_metrics_is_read_however_it_was_saved(iprof, saved):
    (iprof.cwd / "own.conf").write_bytes(saved("# mine\n[gfx942]\nmetric Half = TCC_HIT[2] / 2  # moitié\n"))
    assert re.search(r"^  Half +moitié$", iprof("--list-counters", "--metrics", "own.conf").stdout, re.MULTILINE)
