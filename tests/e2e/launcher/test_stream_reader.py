"""The launcher decodes the usual trace itself, and must make of it exactly what Babeltrace2 does."""
import json
import random
import re
import shutil
import struct

import pytest

from support.ctf import PACKET_HEAD
from support.product import BUILD, IPROF, SOURCE, app, run

RELEASED = SOURCE / "tests/recorded/format-1"
BENCH = BUILD / "tests/bench/bench-opencl"


def detail_traces(directory):
    return [metadata.parent for metadata in directory.glob("*/detail/**/metadata")]


def outputs(iprof, directory):
    """The report and the timeline, and whether Babeltrace2 read any of the detail."""
    process = iprof("--debug", "-r", directory, "-j", "-e", "-l", "t.json")
    assert process.returncode == 0, process.stderr
    by_babeltrace = any("Babeltrace2 reads" in line and "/summary/" not in line for line in process.stderr.splitlines())
    return (json.loads(process.stdout), (iprof.cwd / "t.json").read_bytes()), by_babeltrace


def outputs_by_babeltrace(iprof, directory):
    """Metadata in plain text says the same, and is left to Babeltrace2."""
    for trace in detail_traces(directory):
        (trace / "metadata").write_text(run(["babeltrace2", "-o", "ctf-metadata", trace]).stdout)
    result, by_babeltrace = outputs(iprof, directory)
    assert by_babeltrace
    return result


def packet_offsets(data):
    offsets = [0]
    while offsets[-1] < len(data):
        offsets.append(offsets[-1] + PACKET_HEAD.unpack_from(data, offsets[-1])[7] // 8)
    return offsets


def largest_stream(directory):
    return max(directory.glob("*/detail/**/events_?"), key=lambda path: path.stat().st_size)


@pytest.mark.parametrize("name", ["opencl", "two-hosts"])
def test_a_released_run_reads_the_same_both_ways(iprof, name):
    directory = shutil.copytree(RELEASED / name / "run", iprof.cwd / "run")
    assert outputs(iprof, directory) == (outputs_by_babeltrace(iprof, directory), False)


@pytest.mark.parametrize("command", [[BENCH, "calls", 30_000, 3], ["--stacks", BENCH, "kernels", 500],
                                     [app("opencl/heat")], [IPROF.with_name("iprof-self-test")]],
                         ids=["threads", "stacks", "copies", "markers"])
def test_a_new_run_reads_the_same_both_ways(iprof, command):
    directory = iprof.record(*command).directory
    is_newer_lttng = (detail_traces(directory)[0] / "metadata").read_bytes().startswith(b"/* CTF")
    assert outputs(iprof, directory) == (outputs_by_babeltrace(iprof, directory), is_newer_lttng)


def test_events_that_tie_come_in_the_same_order_from_many_files(iprof):
    directory = shutil.copytree(RELEASED / "opencl/run", iprof.cwd / "run")
    stream = largest_stream(directory)
    data = stream.read_bytes()
    magic, uuid, _, _, begin_ns, *_ = PACKET_HEAD.unpack_from(data)
    process = int(re.search(r"process = (\w+)", run(["babeltrace2", stream.parent]).stdout)[1], 16)
    sample_id = int(re.search(rb'"iprof:sample";\s*id = (\d+)', (stream.parent / "metadata").read_bytes())[1])
    for cpu in range(5, 15):
        event = struct.pack("<HIQI4s4sQd", sample_id, begin_ns % 2 ** 32, process, 0, b"gpu", b"tie", begin_ns, cpu)
        bits = 8 * (PACKET_HEAD.size + len(event))
        head = PACKET_HEAD.pack(magic, uuid, 0, cpu, begin_ns, begin_ns, bits, bits, 0, 0, cpu)
        stream.with_name(f"events_{cpu}").write_bytes(head + event)
    ours, by_babeltrace = outputs(iprof, directory)
    assert ours[1].count(b'"ph":"C"') >= 10 and not by_babeltrace
    assert ours == outputs_by_babeltrace(iprof, directory)


def test_arguments_are_left_to_babeltrace(iprof):
    (report, drawn), by_babeltrace = outputs(iprof, iprof.record("--args", app("opencl/cl-calls"), 10).directory)
    assert by_babeltrace and report["detail_complete"] and b"num_entries" in drawn


def test_a_packet_that_lttng_dropped_is_reported(iprof):
    directory = iprof.record(BENCH, "calls", 400_000).directory
    stream = largest_stream(directory)
    data = stream.read_bytes()
    offsets = packet_offsets(data)
    stream.write_bytes(data[:offsets[1]] + data[offsets[2]:])
    shutil.rmtree(stream.parent / "index")
    (report, _), by_babeltrace = outputs(iprof, directory)
    assert by_babeltrace and any("LTTng dropped events" in warning for warning in report["warnings"])


def test_damaged_metadata_is_reported_although_no_event_needs_that_part(iprof):
    directory = shutil.copytree(RELEASED / "opencl/run", iprof.cwd / "run")
    metadata = detail_traces(directory)[0] / "metadata"
    metadata.write_bytes(metadata.read_bytes().replace(b"_wall_offset_ns;", b"_wall_offset_ns!"))
    (report, _), _ = outputs(iprof, directory)
    assert any("damaged" in warning for warning in report["warnings"])


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_stream_reads_the_same_both_ways(iprof, seed):
    chance = random.Random(seed)
    directory = shutil.copytree(RELEASED / "opencl/run", iprof.cwd / "run")
    stream = largest_stream(directory)
    data = bytearray(stream.read_bytes())
    content_bytes = PACKET_HEAD.unpack_from(data)[6] // 8
    struct.pack_into("<H", data, chance.randrange(min(content_bytes - 2, 120 if seed % 2 else len(data))),
                     chance.choice([0, 0xffff, chance.randrange(1 << 16)]))
    stream.write_bytes(data)
    assert outputs(iprof, directory)[0] == outputs_by_babeltrace(iprof, directory)
