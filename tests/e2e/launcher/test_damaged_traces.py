"""A trace that is not whole gives a partial report that says so, or one clear error."""
import json
import random
import shutil
import struct

import pytest

from support import timeline
from support.ctf import SCHEMAS, write_trace
from support.product import IPROF, app
from support.synthetic import Part

CALLS = 20_000
ABANDONS_MEMORY = "detect_leaks=0:allocator_may_return_null=1"  # a graph that crashed is never freed


@pytest.fixture
def part():
    """Two processes of 100 launches, eight to a block."""
    part = Part()
    for pid in (100, 200):
        thread = part.process(pid).thread(block_slots=8)
        for _ in range(100):
            with thread.call("hipLaunchKernel", 1000):
                thread.launch("kernel", 2000, 500)
    return part


@pytest.fixture(scope="module")
def recorded(new_iprof):
    return new_iprof().record(app("opencl/cl-calls"), CALLS).directory


def assert_one_error(process, *words):
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (125, "", 1), process
    assert all(word in process.stderr for word in words), process.stderr


def largest_stream(directory, under):
    streams = [path for path in directory.glob(f"*/{under}/**/*")
               if path.is_file() and path.name != "metadata" and path.parent.name != "index"]
    return max(streams, key=lambda path: path.stat().st_size)


def test_a_lost_block_leaves_the_totals_exact_and_no_dangling_arrow(iprof, part):
    directory = part.write(iprof.cwd / "run", keep=lambda name, fields: name != "iprof:block" or fields["number"] != 3)
    result = iprof.replay(directory, "-l", "t.json")
    assert (result.calls("hipLaunchKernel"), result.report["complete"], result.report["detail_complete"]) == (
        200, True, False)
    assert "2 of 26 blocks" in result.report["warnings"][0]
    drawn = timeline.load(iprof.cwd / "t.json")
    assert (len(drawn.operations), len(drawn.arrows)) == (200, 184)


def test_a_lost_kernel_event_is_counted_and_busy_time_is_withheld(iprof, part):
    part.processes[0].detail.pop()
    report = iprof.replay(part.write(iprof.cwd / "run")).report
    assert (report["complete"], report["detail_complete"], report["busy"]) == (True, False, [])
    assert report["warnings"] == ["1 device_op event did not reach the trace."]


def test_a_block_that_comes_twice_counts_once(iprof, part):
    process = part.processes[0]
    name, block = process.threads[0].block_events()[2]
    process.detail += [(name, {**block, "slots": block["slots"][:4]}), (name, block)]
    assert iprof.replay(part.write(iprof.cwd / "run", seed=1), "-l", "t.json").report["detail_complete"]
    assert len(timeline.load(iprof.cwd / "t.json", perfetto=False).arrows) == 200


def test_the_report_says_where_the_budget_ended_the_detail(iprof, part):
    part.end["detail_end_ns"] = part.start_ns + 41_000
    directory = part.write(iprof.cwd / "run", keep=lambda name, fields: name != "iprof:block" or fields["number"] < 5)
    text = iprof("-r", directory).stdout
    assert "Complete: 200 calls, 200 of 200 dispatches timed; per-call detail until 41.00us" in text
    assert text.count("Warning") == 1 and "--budget" in text


def test_without_a_summary_the_totals_are_folded_from_the_detail(iprof, part):
    whole = iprof.replay(part.write(iprof.cwd / "whole")).report
    report = iprof.replay(part.write(iprof.cwd / "run", summary=part.head())).report
    assert (report["api"], report["device"]) == (whole["api"], whole["device"])
    assert (report["complete"], report["exit"]) == (False, {}) and "no final summary" in report["warnings"][0]


def test_a_missing_total_is_noticed(iprof, part):
    summary = part.summary()
    summary.remove(next(event for event in summary if event[0] == "iprof:total"))
    result = iprof.replay(part.write(iprof.cwd / "run", summary=summary))
    assert not result.report["complete"] and "process 100" in result.report["warnings"][0]
    assert result.calls("hipLaunchKernel") == 200


def test_a_newer_format_is_one_error(iprof, part):
    part.begin["format"] = 2
    assert_one_error(iprof("-r", part.write(iprof.cwd / "run")), "format 2", "newer iprof-c")


def test_new_events_and_fields_are_skipped_and_missing_fields_are_zero(iprof, part):
    classes = {"iprof:future": [("hex", "process"), ("text", "what")],
               "iprof:total": [*SCHEMAS["iprof:total"], ("text", "future")],
               "iprof:device_op": SCHEMAS["iprof:device_op"][:-1]}
    part.processes[0].define("future", what="anything")
    result = iprof.replay(part.write(iprof.cwd / "run", classes=classes))
    assert (result.calls("hipLaunchKernel"), result.report["detail_complete"]) == (200, True)


def test_a_field_of_the_wrong_type_is_refused(iprof, part):
    classes = {"iprof:process": [("hex", "process"), ("u32", "pid"), ("text", "parent_pid")]}
    report = iprof.replay(part.write(iprof.cwd / "run", classes=classes)).report
    assert not report["complete"] and '"parent_pid" has the wrong type' in report["warnings"][0]


def test_a_foreign_trace_is_one_error(iprof):
    write_trace(iprof.cwd / "other", [("sched_switch", {})], {"sched_switch": [("u32", "cpu")]})
    assert_one_error(iprof("-r", "other"), '"other"', "not a run")


def test_a_truncated_stream_gives_what_came_before_the_cut(iprof, recorded):
    directory = shutil.copytree(recorded, iprof.cwd / "run")
    stream = largest_stream(directory, "detail")
    data = stream.read_bytes().rstrip(b"\0")
    stream.write_bytes(data[:len(data) * 3 // 4])
    result = iprof.replay(directory, "-l", "t.json")
    assert (result.calls("clGetPlatformIDs"), result.report["complete"], result.report["detail_complete"]) == (
        CALLS, True, False)
    assert any("damaged or cut short" in warning for warning in result.report["warnings"])
    assert CALLS // 2 < len(timeline.load(iprof.cwd / "t.json", perfetto=False).slices) < CALLS


def test_a_zeroed_page_of_detail_leaves_the_tally_exact(iprof):
    good = iprof.record(IPROF.with_name("iprof-self-test"))
    stream = largest_stream(good.directory, "detail")
    data = stream.read_bytes()
    pages = [start for start in range(0, len(data), 4096) if any(data[start:start + 4096])]
    assert len(pages) > 10
    for start in pages:
        stream.write_bytes(data[:start] + bytes(4096) + data[start + 4096:])
        report = iprof.replay(good.directory, "-l", "t.json").report
        assert report["markers"] == good.report["markers"] and report["complete"]
        assert not report["detail_complete"] and "damaged" in " ".join(report["warnings"])


@pytest.mark.parametrize("copied", ["part", "part/summary/totals", "part/detail/ust"])
def test_a_copy_inside_the_run_is_left_out(iprof, recorded, copied):
    directory = shutil.copytree(recorded, iprof.cwd / "run")
    whole = iprof.replay(directory, "-l", "t.json").report
    shutil.copytree(directory / copied, directory / f"{copied}.bak")
    report = iprof.replay(directory, "-l", "t.json").report
    assert report["warnings"] and all(f"{copied}.bak" in text and "is a copy of" in text for text in report["warnings"])
    assert {**report, "warnings": []} == whole


@pytest.mark.parametrize("length", [2 ** 31 - 2, 2 ** 32 - 2])
def test_a_length_that_crashes_babeltrace_costs_only_its_own_trace(iprof, part, length):
    directory = part.write(iprof.cwd / "run")
    stream = largest_stream(directory, "detail")
    scale = struct.pack("<Q", 1 << 32)
    stream.write_bytes(stream.read_bytes().replace(scale + struct.pack("<I", 16), scale + struct.pack("<I", length)))
    process = iprof("-r", directory, "-j", "-l", "t.json", env={"ASAN_OPTIONS": ABANDONS_MEMORY})
    assert process.returncode == 0 and "damaged" in " ".join(json.loads(process.stdout)["warnings"])
    assert len(timeline.load(iprof.cwd / "t.json", perfetto=False).arrows) == 100


@pytest.mark.parametrize("seed", range(30))
def test_random_damage_is_never_a_crash(iprof, recorded, seed):
    chance = random.Random(seed)
    directory = shutil.copytree(recorded, iprof.cwd / "run")
    stream = largest_stream(directory, chance.choice(["summary", "detail"]))
    victim = chance.choice([stream, stream, stream.parent / "metadata", *stream.parent.glob(f"index/{stream.name}*")])
    data = bytearray(victim.read_bytes())
    if seed % 3 == 0:
        del data[chance.randrange(len(data)):]
    else:
        for _ in range(4):
            data[chance.randrange(min(len(data), chance.choice([100, 2000, len(data)])))] = chance.randrange(256)
    victim.write_bytes(data)

    process = iprof("-r", directory, "-j", "-l", "t.json", env={"ASAN_OPTIONS": ABANDONS_MEMORY})
    if process.returncode:
        assert_one_error(process)
    else:
        report = json.loads(process.stdout)
        assert report["detail_complete"] or report["warnings"]
