"""Runs that earlier releases recorded must open whole, and give what they gave then.

Never change a file under tests/recorded/: a new format gets a new directory. Reports may gain keys, and sections that
give judgements (advice, warnings' wording) may change.
"""
import json
import lzma
import os
import re
import shlex
import sqlite3
from collections import Counter

import pytest

from support.product import SOURCE, run
from support.skips import needs_perfetto
from support.timeline import DEVICE_KINDS, load

RUNS = sorted(path.parent for path in SOURCE.glob("tests/recorded/format-*/*/report.json"))
# The version that wrote the database, and a marker's message, which was missing.
CHANGED_COLUMNS = {("run", "version"), ("regions", "extdata")}
PERFETTO_QUERIES = ["""
    SELECT pid, process.name, tid, thread.name, slice.name, category, ts, dur FROM slice
    JOIN thread_track ON thread_track.id = track_id JOIN thread USING (utid) JOIN process USING (upid)
    ORDER BY 1, 3, 4, 7, 8, 5""", """
    SELECT pid, process.name, track.name, ts, value FROM counter
    JOIN process_counter_track track ON track.id = track_id JOIN process USING (upid) ORDER BY 1, 3, 4, 5"""]
on_every_run = pytest.mark.parametrize("case", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")


def assert_holds(actual, expected, where="report"):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{where} has lost {key}"
            assert_holds(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, (mine, theirs) in enumerate(zip(actual, expected)):
            assert_holds(mine, theirs, f"{where}[{index}]")
    else:
        assert actual == expected, where


def test_the_runs_of_format_1_are_there():
    assert {path.name for path in RUNS if path.parent.name == "format-1"} == {"opencl", "hip", "two-hosts"}


@on_every_run
def test_report_is_what_it_was(iprof, case):
    report = iprof.replay(case / "run", "-e", "-k").report
    assert report["complete"] and report["detail_complete"]
    assert_holds(report, json.loads((case / "report.json").read_text()))


@on_every_run
def test_timeline_and_database_hold_every_call_and_operation(iprof, case):
    expected = json.loads((case / "report.json").read_text())
    iprof.replay(case / "run", "-l", "timeline.json", "--sqlite", "run.db")
    timeline = load(iprof.cwd / "timeline.json")
    calls = Counter()
    for row in expected["api"]:
        calls[row["backend"], row["name"]] += row["calls"]
    slices = Counter((each.category, each.name) for each in timeline.slices)
    assert {key: slices[key] for key in calls} == calls
    assert sum(each.duration_ns for each in timeline.operations) == sum(row["time_ns"] for row in expected["device"])
    with sqlite3.connect(iprof.cwd / "run.db") as database:
        assert database.execute("select count(*) from calls").fetchone() == (sum(calls.values()),)


@on_every_run
def test_every_table_and_view_of_the_releases_database_has_the_same_rows_today(iprof, case):
    (iprof.cwd / "then.db").write_bytes(lzma.decompress((case / "run.db.xz").read_bytes()))
    iprof.replay(case / "run", "--sqlite", "now.db")
    then, now = (sqlite3.connect(iprof.cwd / name) for name in ("then.db", "now.db"))
    assert now.execute("pragma user_version").fetchone() == then.execute("pragma user_version").fetchone()
    tables = [name for name, in then.execute("select name from sqlite_master where type in ('table', 'view')")]
    assert {"calls", "kernels", "regions"} < set(tables)
    for table in tables:
        old, new = ([row[1] for row in each.execute(f"pragma table_info({table})")] for each in (then, now))
        assert new[:len(old)] == old, table
        kept = ", ".join(f'"{name}"' for name in old if (table, name) not in CHANGED_COLUMNS)
        rows = [Counter(each.execute(f"select {kept} from {table}")) for each in (then, now)]
        assert rows[0] == rows[1], table


@needs_perfetto
@on_every_run
def test_queries_of_the_releases_pftrace_by_thread_and_process_give_the_same_rows_today(iprof, case):
    iprof.replay(case / "run", "-l", "now.pftrace")
    then, now = (run([*shlex.split(os.environ["IPROF_PERFETTO_QUERY"]), path, *PERFETTO_QUERIES])
                 for path in (case / "run.pftrace", iprof.cwd / "now.pftrace"))
    assert then.returncode == now.returncode == 0, then.stderr + now.stderr
    assert now.stdout.splitlines() == then.stdout.splitlines()
    operations = json.loads((case / "report.json").read_text())["device"]
    on_queues = re.findall(r"^5\d{6}\t[^\t]+\t5\d{6}\t", now.stdout, re.M)
    assert len(on_queues) == sum(row["calls"] for row in operations) > 0


@on_every_run
def test_timeline_has_every_event_of_the_releases_with_its_ids_and_names(iprof, case):
    iprof.replay(case / "run", "-l", "now.json")
    then = json.loads(lzma.decompress((case / "trace.json.xz").read_bytes()))["traceEvents"]
    now = json.loads((iprof.cwd / "now.json").read_text())["traceEvents"]
    assert now.pop()["name"] == "Start of the run"
    assert_holds(now, then, "traceEvents")
    assert min(event["tid"] for event in now if event.get("cat") in DEVICE_KINDS) >= 5_000_000


def test_arguments_are_listed_as_they_were(iprof):
    case = SOURCE / "tests/recorded/format-1/hip"
    listed = iprof.replay(case / "run", "-t").report["trace"]
    assert_holds(listed, json.loads((case / "listing.json").read_text()), "trace")
