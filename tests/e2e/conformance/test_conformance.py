"""What every back end must do. To add one, see tests/support/subjects.py."""
import json
import re
import signal
from collections import Counter

import pytest

from support import timeline
from support.product import SOURCE, run
from support.subjects import SUBJECTS, built

COUNT = 1500  # more than a block
THREADS = 4
each_subject = pytest.mark.parametrize("subject", SUBJECTS, ids=str)


def each_with(condition):
    return pytest.mark.parametrize("subject", [subject for subject in SUBJECTS if condition(subject)], ids=str)


def record(iprof, subject, mode, *options, loading="linked", count=COUNT, status=0):
    return iprof.record(*options, *subject.command(mode, count, loading), env=subject.environment(), status=status)


def assert_whole(recording):
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]


def count_by_thread(recording, subject):
    events = json.loads(recording.timeline.read_text())["traceEvents"]
    return Counter((event["pid"], event["tid"]) for event in events if event.get("name") == subject.name)


def test_every_back_end_has_a_subject():
    names = {re.search(r"^@api (\w+)", path.read_text(), re.M)[1]
             for path in SOURCE.glob("interceptors/backends/*/annotations")}
    assert names == {subject.backend for subject in SUBJECTS}


@each_subject
@pytest.mark.parametrize("loading", ["linked", "dlopen"])
def test_count_is_exact_in_the_tally_and_the_timeline(iprof, subject, loading):
    recording = record(iprof, subject, "plain", loading=loading)
    assert subject.count(recording) == COUNT
    assert list(count_by_thread(recording, subject).values()) == [COUNT]
    assert_whole(recording)
    timeline.load(recording.timeline, perfetto=False)


@each_with(lambda subject: subject.library)
def test_calls_through_dlsym_are_counted(iprof, subject):
    recording = record(iprof, subject, "plain", loading="dlsym")
    assert subject.count(recording) == COUNT
    assert_whole(recording)


@each_subject
def test_it_works_as_the_only_back_end(iprof, subject):
    assert subject.count(record(iprof, subject, "plain", "-b", subject.backend)) == COUNT


@each_subject
def test_threads_are_each_counted(iprof, subject):
    recording = record(iprof, subject, "threads")
    assert subject.count(recording) == THREADS * COUNT
    assert list(count_by_thread(recording, subject).values()) == THREADS * [COUNT]
    assert_whole(recording)


@each_subject
def test_forked_child_counts_only_its_own(iprof, subject):
    recording = record(iprof, subject, "fork", "--extended")
    assert sorted(row["calls"] for row in recording.rows(subject.table, name=subject.name)) == [COUNT, 2 * COUNT]
    assert_whole(recording)


@each_subject
def test_count_is_exact_after_sigkill(iprof, subject):
    assert subject.count(record(iprof, subject, "kill", status=-signal.SIGKILL)) == COUNT


@each_subject
def test_a_pause_leaves_out_what_is_in_it(iprof, subject):
    recording = record(iprof, subject, "pause")
    assert subject.count(recording) == 2 * COUNT
    assert_whole(recording)


@each_subject
@pytest.mark.parametrize("option, matches, kept", [("--exclude", True, False), ("--exclude", False, True),
                                                   ("--include", True, True), ("--include", False, False)])
def test_filters_select_functions_and_leave_markers(iprof, subject, option, matches, kept):
    recording = record(iprof, subject, "plain", option, subject.name if matches else "another", count=5)
    assert subject.count(recording) == (5 if kept or subject.table == "markers" else 0)


@each_subject
@pytest.mark.parametrize("options", [[], ["--args", "--stacks"]], ids=["default", "detailed"])
def test_errno_is_as_untraced(iprof, subject, options):
    untraced = run(subject.command("errno", COUNT), env=subject.environment())
    assert untraced.stdout.startswith("errno changed")
    assert record(iprof, subject, "errno", *options).process.stdout == untraced.stdout


@each_with(lambda subject: subject.arguments)
def test_arguments_are_listed(iprof, subject):
    recording = record(iprof, subject, "plain", "--args", count=3)
    listed = re.findall(rf"\b{subject.name}\((.*)", iprof("-r", recording.directory, "-t").stdout)
    assert len(listed) == 3 and all(re.search(subject.arguments, each) for each in listed), listed


@each_subject
def test_a_program_without_the_runtime_finds_none(iprof, subject):
    probe = [built(f"probe-{subject.backend}"), subject.symbol]
    assert iprof.record(*probe).process.stdout == run(probe).stdout == "dlsym: absent\nweak: absent\n"
