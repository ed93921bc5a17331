"""The mpi back end, on real MPI libraries, against what the programs know that they did."""
import json
import re
import sqlite3
import time
from collections import Counter, defaultdict

import pytest

from support import timeline
from support.launch import eventually
from support.mpi import MPICH, MPICH5, MPICH_5, OPEN_MPI, QUIET_MPI, SOURCES, STANDARD_ABI, built, compiled
from support.product import IPROF, run

RANKS = 3
on_both = pytest.mark.parametrize("mpi", [MPICH, OPEN_MPI], ids=str)
RING = {"MPI_Irecv": (10, 400), "MPI_Send": (10, 400), "MPI_Wait": (10, 0), "MPI_Allreduce": (3, 48),
        "MPI_Barrier": (1, 0)}


def communication(recording):
    return {row["name"]: (row["calls"], row["bytes"]) for row in recording.report["communication"]}


def noted(directory):
    sums = defaultdict(lambda: (0, 0))
    for path in directory.glob("notes-*"):
        for name, calls, size in map(str.split, path.read_text().splitlines()):
            sums[name] = (sums[name][0] + int(calls), sums[name][1] + int(size))
    return dict(sums)


def assert_whole(recording):
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]


def assert_ring(recording):
    assert communication(recording) == {name: (2 * calls, 2 * size) for name, (calls, size) in RING.items()}
    assert_whole(recording)


@pytest.fixture(scope="module", params=[MPICH, OPEN_MPI, MPICH_5, STANDARD_ABI], ids=str)
def traffic(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("traffic")
    return request.param.record(directory, RANKS, "--sqlite", "run.db", request.param.program("traffic", directory))


def test_every_family_has_its_calls_and_bytes(traffic):
    expected = noted(traffic.directory.parent)
    assert len(expected) > 45 and communication(traffic) == expected
    assert traffic.row("communication", name="MPI_Sendrecv")["received_bytes"] == RANKS * 56
    assert traffic.report["warnings"] == []
    assert_whole(traffic)


@pytest.mark.parametrize("from_spans", [False, True], ids=["the run", "a window"])
def test_database_has_the_bytes_from_rank_to_rank(traffic, iprof, from_spans):
    if from_spans:
        iprof.replay(traffic.directory, "--from", 0, "--sqlite", "run.db")
    to_next = 200 * 40 + 12 + 56 + 16 + 4 * 100 + 3 * 64 + 24 + 160 + 320 + 3 * 80_000
    expected = Counter({(rank, (rank + 1) % RANKS): to_next for rank in range(RANKS)})
    expected += Counter({(rank, (rank - 1) % RANKS): 4 * 300 + 240 for rank in range(RANKS)})
    expected += Counter({(0, RANKS - 1): 1000, (RANKS - 1, 1): 2000, (0, 1): 1 + 2, (1, 2): 3})
    with sqlite3.connect((iprof.cwd if from_spans else traffic.directory.parent) / "run.db") as database:
        rows = database.execute("SELECT from_rank, to_rank, bytes FROM rank_traffic WHERE backend = 'mpi'").fetchall()
    assert {(source, target): size for source, target, size in rows} == expected


def test_an_arrow_leads_from_each_send_to_its_receipt(traffic):
    events = json.loads(traffic.timeline.read_text())["traceEvents"]
    ranks = {event["pid"]: int(found[1]) for event in events if event["name"] == "process_name"
             and (found := re.match(r"Rank (\d+)", event["args"]["name"]))}
    ends = [{event["bind_id"]: event for event in events if event.get(key)} for key in ("flow_out", "flow_in")]
    assert ends[0].keys() == ends[1].keys() and len(ends[0]) == RANKS * (200 + 3 + 8 + 3 + 1 + 3) + 2 + 3
    for arrow, sent in ends[0].items():
        got = ends[1][arrow]
        assert (sent["name"], got["name"]) == (f"to rank {ranks[got['pid']]}", f"from rank {ranks[sent['pid']]}")
        assert sent["ts"] < got["ts"] and all(sent["args"][key] == got["args"][key] for key in ("bytes", "tag"))
    sends = [event["args"] for event in events if event["name"] == "MPI_Ssend"]
    assert sorted((args["bytes"], args["peer"], args["tag"]) for args in sends) == [(1000, 2, 11), (2000, 1, 12)]
    timeline.load(traffic.timeline)


def test_totals_alone_give_the_same_bytes(tmp_path):
    recording = OPEN_MPI.record(tmp_path, RANKS, "--no-timeline", OPEN_MPI.program("traffic", tmp_path))
    assert communication(recording) == noted(tmp_path)


@pytest.mark.parametrize("mpi", [MPICH, OPEN_MPI, MPICH_5, STANDARD_ABI], ids=str)
def test_a_type_with_the_handle_of_a_freed_one_has_its_own_size(tmp_path, mpi):
    no_quarantine = QUIET_MPI.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0:thread_local_quarantine_size_kb=0"
    recording = mpi.record(tmp_path, 1, mpi.program("scenes", tmp_path), "types", 200,
                           env={"ASAN_OPTIONS": no_quarantine})
    size, reused = map(int, recording.process.stdout.split())
    assert reused and communication(recording)["MPI_Send"] == (400, size)


def test_threads_that_end_keep_their_messages_and_hand_on_their_batch(tmp_path):
    threads, batch_bytes = 1000, 128 * 40
    recording = OPEN_MPI.record(tmp_path, 1, OPEN_MPI.program("scenes", tmp_path), "tasks", threads)
    assert 0 < int(recording.process.stdout) < threads * batch_bytes
    assert_whole(recording)
    events = json.loads(recording.timeline.read_text())["traceEvents"]
    sends = Counter(event["tid"] for event in events if event["name"] == "MPI_Send" and event["args"]["bytes"] == 4)
    assert sorted(sends.values()) == threads * [2]


@on_both
def test_children_of_sending_threads_leave_their_parents_messages_alone(tmp_path, mpi):
    recording = mpi.record(tmp_path, 1, mpi.program("scenes", tmp_path), "forks", 20)
    sends = 20 * 301
    assert recording.process.stdout == f"{sends} 0\n"
    assert communication(recording)["MPI_Send"] == (sends, 4 * sends)
    assert_whole(recording)
    events = json.loads(recording.timeline.read_text())["traceEvents"]
    assert [event["args"]["bytes"] for event in events if event["name"] == "MPI_Send"] == sends * [4]


def test_arguments_and_stacks_change_nothing(tmp_path):
    recording = MPICH.record(tmp_path, RANKS, "--args", "--stacks", MPICH.program("traffic", tmp_path))
    assert communication(recording) == noted(tmp_path)
    listing = run([IPROF, "-r", tmp_path / "run", "-t"]).stdout
    assert re.search(r"MPI_Ssend\(buf=0x\w+, count=1000, .*dest=0, tag=11", listing)


@on_both
@pytest.mark.parametrize("binding", ["F08", "MODULE", "HEADER"])
def test_fortran(tmp_path, mpi, binding):
    program = compiled([mpi.tool(f"mpif90.{mpi}"), "-w", "-fallow-argument-mismatch", f"-D{binding}",
                        SOURCES / "ring.F90"], tmp_path / "ring")
    assert_ring(mpi.record(tmp_path, 2, program))


@pytest.mark.parametrize("mpi, python", [(OPEN_MPI, "/usr/bin/python3"), (MPICH_5, MPICH5 / "bin/python")],
                         ids=["openmpi", "mpich5"])
def test_mpi4py(tmp_path, mpi, python):
    assert_ring(mpi.record(tmp_path, 2, mpi.tool(python), SOURCES / "ring.py"))


@on_both
def test_another_pmpi_tool_works_and_its_calls_are_not_counted(tmp_path, mpi):
    preload = f"LD_PRELOAD=$LD_PRELOAD:{built(f'libpmpi-tool-{mpi}.so')}"
    recording = mpi.record(tmp_path, RANKS, "sh", "-c", f"{preload} exec {mpi.program('traffic', tmp_path)}")
    assert recording.process.stdout == RANKS * f"tool: {RANKS * 201 + 1} sends\n"
    assert communication(recording) == noted(tmp_path)


@on_both
def test_a_weak_reference_finds_only_what_this_mpi_has(tmp_path, mpi):
    recording = mpi.record(tmp_path, 1, mpi.program("scenes", tmp_path), "probe")
    assert recording.process.stdout == f"large counts: {'yes' if mpi is MPICH else 'no'}\n"


def test_a_library_that_probes_before_all_others_is_told_that_mpi_has_not_started(iprof):
    preload = f"LD_PRELOAD=$LD_PRELOAD:{built('libweak-user.so')}"
    assert iprof.record("sh", "-c", f"{preload} exec /bin/true").process.stdout == "serial\n"


@pytest.mark.parametrize("library, is_complete", [("mpiseq", True), ("mpi_cray", False)])
def test_a_serial_stub_or_an_unknown_mpi_is_counted_without_bytes(iprof, library, is_complete):
    recording = iprof.record(built(f"stub-{library}"))
    assert recording.process.stdout == "42 0\n"
    assert communication(recording) == {"MPI_Allreduce": (1, 0), "MPI_Recv": (1, 0)}
    assert recording.report["complete"] == is_complete and "without bytes" in recording.report["warnings"][0]


def record_lateness(directory, mpi, scene, count, *options):
    """Checks the wait against the program's sleeps, which go on until they outweigh what a busy machine adds."""
    preload = f"LD_PRELOAD=$LD_PRELOAD:{built(f'libpmpi-clock-{mpi}.so')}"
    script = f"SINCE={time.monotonic()} {preload} exec {mpi.program('scenes', directory)} {scene} {count}"
    recording = mpi.record(directory, 2, *options, "sh", "-c", script)
    late_ns, noise_ns = (1e9 * float(word) for word in recording.process.stdout.split()[1::2])
    row = recording.row("communication", name="MPI_Allreduce")
    assert late_ns >= 0.5e9 and noise_ns <= late_ns / 8 + 1e3
    assert abs(row["wait_ns"] - late_ns) <= noise_ns + 1e6
    return recording, row


@on_both
@pytest.mark.parametrize("options", [[], ["--traced-ranks", 0]], ids=["detail", "totals"])
def test_a_late_rank_is_named_with_the_wait_and_its_cause(tmp_path, mpi, options):
    recording, row = record_lateness(tmp_path, mpi, "late", 5, "--stacks", *options)
    assert row["wait_is"] == ("lower bound" if options else "measured")
    advice = recording.row("advice", rule="late-rank")
    assert re.match(r"Rank 1 was late: .* mostly in MPI_Allreduce\. It spent .* in the range assemble", advice["text"])


def test_ranks_that_are_late_in_turn_get_no_advice(tmp_path):
    recording, _ = record_lateness(tmp_path, OPEN_MPI, "in-turn", 3)
    assert not recording.rows("advice", rule="late-rank")


@on_both
def test_a_launcher_under_iprof_c_has_its_workers_labelled_by_rank(tmp_path, iprof, mpi):
    recording = mpi.record(tmp_path, RANKS, mpi.program("traffic", tmp_path), around=True)
    assert communication(recording) == noted(tmp_path)
    rows = iprof.replay(recording.directory, "-e").rows("api", name="MPI_Ssend")
    assert sorted(row["rank"] for row in rows) == [0, RANKS - 1]
    assert recording.row("spread", name="MPI_Ssend")["ranks"] == RANKS


@on_both
def test_after_mpi_abort_the_report_is_printed_or_one_line_says_how_to_get_it(tmp_path, iprof, mpi):
    process = run([*mpi.launcher(2), IPROF, "--trace-output", "run", mpi.program("scenes", tmp_path), "abort", 300],
                  cwd=tmp_path, env=QUIET_MPI)
    assert process.returncode != 0
    assert "BACKEND_MPI" in process.stderr or re.search(r"iprof-c: .*iprof-c -r \S*run", process.stderr), process.stderr
    eventually(lambda: len(list((tmp_path / "run").glob("rank-*"))) == 2, "both ranks are saved")
    recording = iprof.replay(tmp_path / "run", "-l")
    assert {name: communication(recording)[name] for name in ("MPI_Ssend", "MPI_Recv")} == {
        "MPI_Ssend": (300, 1200), "MPI_Recv": (300, 1200)}
    assert "MPI_Abort" in [row["name"] for row in recording.report["unfinished"]]
