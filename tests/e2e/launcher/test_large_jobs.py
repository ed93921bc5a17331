"""A job of many hosts is reported from the packed copies of its summaries, exactly as from the traces."""
import os
import shutil
import struct

import pytest

from support.clone import PACKED_HEAD, PACKED_RECORD, Rank, host_of, seal
from support.product import PLUGIN_DIR, app, run

HOSTS = 30
CALLS = 1234


@pytest.fixture(scope="module")
def rank(new_iprof):
    iprof = new_iprof()
    process = iprof("--no-analysis", "--trace-output", "job", app("opencl/cl-calls"), CALLS,
                    env={"PMI_RANK": 0, "PMI_SIZE": 2})
    assert process.returncode == 0, process.stderr
    return Rank(iprof.cwd / "job/rank-0")


def make_job(iprof, rank, hosts, **options):
    for number in range(hosts):
        rank.clone(iprof.cwd / "job", number, hosts, **options)
    return iprof.cwd / "job"


def test_the_copies_and_the_traces_give_one_report(iprof, rank):
    job = make_job(iprof, rank, HOSTS)
    result = iprof.replay(job, "-e")
    assert result.report["complete"] and result.report["detail_complete"], result.report["warnings"]
    assert {row["host"]: row["calls"] for row in result.rows("api", name="clGetPlatformIDs")} == {
        host_of(number): CALLS for number in range(HOSTS)}
    tally = run(["babeltrace2", "--plugin-path", PLUGIN_DIR, job, "-c", "sink.iprof.tally"])
    assert f"Complete: {sum(row['calls'] for row in result.report['api'])} calls" in tally.stdout, tally.stderr
    for copy in job.glob("*/summary/totals.packed"):
        copy.unlink()
    assert iprof.replay(job, "-e").report == result.report


@pytest.fixture
def marked(iprof, rank):
    """The copy of a job of one rank. Unlike its trace it names the host "nodeCOPY!", to show which was read."""
    copy = make_job(iprof, rank, 1, detail=False) / "rank-0/summary/totals.packed"
    copy.write_bytes(seal(copy.read_bytes().replace(host_of(0).encode(), b"nodeCOPY!")))
    return copy


def host_in_report(iprof):
    result = iprof.replay("job", "-e")
    assert (result.report["complete"], result.calls("clGetPlatformIDs")) == (True, CALLS)
    return result.row("api", name="clGetPlatformIDs")["host"]


def test_new_events_and_fields_in_a_copy_are_skipped(iprof, marked):
    data = marked.read_bytes()
    kind, size = PACKED_RECORD.unpack_from(data, PACKED_HEAD.size)
    start = PACKED_HEAD.size + PACKED_RECORD.size
    marked.write_bytes(seal(data[:PACKED_HEAD.size] + PACKED_RECORD.pack(9999, 3) + b"new" +
                            PACKED_RECORD.pack(kind, size + 3) + data[start:start + size] + b"new" +
                            data[start + size:]))
    assert host_in_report(iprof) == "nodeCOPY!"


@pytest.mark.parametrize("damage", [
    pytest.param(lambda data: b"", id="empty"),
    pytest.param(lambda data: data[:-100], id="cut"),
    pytest.param(lambda data: data[:-1] + bytes([data[-1] ^ 1]), id="one bit"),
    pytest.param(lambda data: seal(data[:-1]), id="cut inside an event"),
    pytest.param(lambda data: data[:8] + struct.pack("<I", 2) + data[12:], id="newer"),
    pytest.param(lambda data: seal(data[:16] + bytes(16) + data[32:]), id="of another trace"),
])
def test_a_bad_copy_gives_way_to_the_trace(iprof, marked, damage):
    marked.write_bytes(damage(marked.read_bytes()))
    assert host_in_report(iprof) == host_of(0)


def test_a_pipe_in_place_of_the_copy_hangs_nothing(iprof, marked):
    marked.unlink()
    os.mkfifo(marked)
    assert host_in_report(iprof) == host_of(0)


def test_a_copy_does_not_hide_that_its_trace_is_cut_short_or_gone(iprof, rank):
    job = make_job(iprof, rank, 3, detail=False)
    os.truncate(max((job / "rank-1/summary/totals").glob("events*"), key=lambda path: path.stat().st_size), 1000)
    shutil.rmtree(job / "rank-2/summary/totals")
    report = iprof.replay(job).report
    warnings = " ".join(report["warnings"])
    assert not report["complete"] and "rank-1/summary/totals\" is damaged" in warnings
    assert "Rank 2 of 3 has not reported" in warnings
