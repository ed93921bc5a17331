"""HIP's copies, fills and allocations, each counted once."""
import re
from collections import Counter

import pytest

from support.product import run
from support.rocm import gpu_of, profile
from support.virtual_gpu import ROCM6, SYSTEM, on_every_stack

MIB = 1 << 20


def bytes_by_direction(rows):
    total = Counter()
    for row in rows:
        total[row["direction"].lower()] += row["bytes"]
    return total


def moved_by_program(result):
    return bytes_by_direction({"direction": direction.replace("p2p", "d2d"), "bytes": size}
                              for direction, size, _ in result.facts.moved)


def traffic(result):
    return {f"{row['name']}:{row['direction']}": [row["bytes"]] for row in result.report["traffic"]}


@on_every_stack
@pytest.mark.parametrize("sdma", ["1", "0"])
def test_copies_and_fills_have_device_time_bytes_and_direction(iprof, stack, sdma):
    result = profile(iprof, stack, f"hip-app copies {MIB}", env={"HSA_ENABLE_SDMA": sdma})
    result.assert_complete()
    assert {row["backend"] for row in result.report["traffic"]} == {"hip"}
    assert bytes_by_direction(result.report["traffic"]) == moved_by_program(result)
    assert bytes_by_direction(result.report["device"]) == moved_by_program(result)
    assert {row["kind"] for row in result.report["device"]} == {"copy", "fill"}

    operations = sorted(result.timeline.operations, key=lambda each: each.start_ns)
    # ROCr uploads code too, while one of HIP's calls has it load some.
    loads = [(call.start_ns + result.origin_ns, call.end_ns + result.origin_ns)
             for call in result.timeline.find(name="hsa_executable_freeze")]
    logged = [each for each in result.log.transfers
              if not any(start_ns < each.start_ns < end_ns for start_ns, end_ns in loads)]
    result.assert_same_times(operations, logged)
    assert [each.args["direction"].lower() for each in operations] == [each.direction for each in logged]
    assert all(each.launch.name.startswith(("hipMemcpy", "hipMemset")) for each in operations)
    assert all(each.args["stream"] == (2 if "Async" in each.launch.name else 1) for each in operations)


def test_traffic_moves_to_hsa_when_hip_is_not_recorded(iprof):
    result = profile(iprof, SYSTEM, f"hip-app copies {MIB}", "-b", "hsa")
    assert {(row["backend"], row["caller"]) for row in result.report["traffic"]} == {("hsa", "hip")}
    assert sum(row["bytes"] for row in result.report["traffic"]) == sum(
        each.bytes for each in result.log.transfers if each.engine == "sdma")


@on_every_stack
def test_every_kind_of_call_counts_its_bytes_and_a_failed_one_none(iprof, stack):
    result = profile(iprof, stack, "hip-app shapes")
    result.assert_complete()
    assert result.facts.values.pop("failed_copy") != [0]
    assert traffic(result) == result.facts.values and len(result.facts.values) == 18


@on_every_stack
def test_copies_of_a_device_variable_count_their_bytes_once(iprof, stack):
    result = profile(iprof, stack, "hip-app symbols")
    result.assert_complete()
    assert traffic(result) == result.facts.values and len(result.facts.values) == 4
    by_gpu = {"d2h": 999, "d2d": 998 + 997, **({} if stack.is_hip_5_2 else {"h2d": 1000})}  # 5.2 uses the CPU
    assert bytes_by_direction(result.report["device"]) == by_gpu


def test_arrays_count_their_elements_bytes(iprof):
    """The MI300 has no images."""
    result = profile(iprof, SYSTEM, "hip-app arrays 16")
    result.assert_complete()
    assert traffic(result) == result.facts.values and len(result.facts.values) == 3
    assert bytes_by_direction(result.report["device"]) == {"h2d": 4 * 4096, "d2h": 4096}
    tracks = {name: [value for _, value in track] for (_, name), track in result.timeline.counters.items()}
    assert tracks["Allocated memory"] == [4096, 4 * 4096, 3 * 4096, 0]


@on_every_stack
def test_captured_calls_move_nothing_and_their_graph_does(iprof, stack):
    result = profile(iprof, stack, "hip-app capture 2")
    result.assert_complete()
    assert traffic(result) == result.facts.values == {"hipMemcpyAsync:H2D": [MIB]}
    assert Counter((each.launch.name, each.category) for each in result.timeline.operations) == {
        ("hipGraphLaunch", "fill"): 2, ("hipGraphLaunch", "copy"): 4, ("hipMemcpyAsync", "copy"): 1}


@on_every_stack
def test_copies_and_allocations_belong_to_their_gpus(iprof, stack):
    result = profile(iprof, stack, f"hip-app peer {MIB}", gpus=3, env={"HIP_VISIBLE_DEVICES": "1,2"})
    assert bytes_by_direction(result.report["device"]) == moved_by_program(result)
    assert [gpu_of(each) for each in result.timeline.find(category="copy")][::2] == [1, 2]
    peaks = {group.split(" (")[0]: max(value for _, value in track)
             for (group, name), track in result.timeline.counters.items() if name == "Allocated memory"}
    assert peaks == {"GPU 1": MIB, "GPU 2": MIB}


@on_every_stack
def test_allocations_feed_a_counter_once_and_end_with_a_reset(iprof, stack):
    result = profile(iprof, stack, f"hip-app allocations 3 reset {8 * MIB}")
    tracks = {name: [value / MIB for _, value in track] for (_, name), track in result.timeline.counters.items()}
    after_reset = [] if stack.is_hip_5_2 else [0]  # 5.2 frees nothing
    assert tracks == {"Allocated memory": [1, 3, 6, 5, 3, 0, 8, *after_reset], "Pinned host memory": [1, 0]}


def test_transfers_say_whether_they_were_asynchronous_and_pageable(iprof):
    """The program makes its round trips pageable and pinned in turn, two blocking and then two not."""
    result = profile(iprof, SYSTEM, "hip-app copies 4096")
    events = run(["babeltrace2", result.recording.directory]).stdout
    found = re.findall(r"iprof:transfer:.* direction = 1, flags = (\d+), bytes = (\d+)", events)
    is_async, pageable = 1, 2
    assert [int(flags) for flags, _ in sorted(found, key=lambda each: int(each[1]))] == 2 * [
        pageable, 0, is_async | pageable, is_async]


def test_a_free_that_fails_frees_nothing(iprof):
    result = profile(iprof, ROCM6, "hip-app failed-free 4")
    assert result.recording.row("api", name="hipFreeArray")["errors"] == 1
    (track,) = result.timeline.counters.values()
    assert [value / MIB for _, value in track] == [4, 5, 1, 0]
