"""ROCTx and iprof/markers.h in programs that start no GPU runtime."""
import shutil
import signal

import pytest

from support import timeline
from support.markers import SOURCES, built, marker_counts
from support.product import SOURCE, run

AWKWARD = '"quoted"\n\x1b[31m\ufffd'


@pytest.fixture(scope="module", params=["old", "new"])
def library(request):
    return request.param


@pytest.fixture(scope="module")
def marked(new_iprof, library):
    return new_iprof().record(built(f"marked-{library}"), "all", 3)


def test_results_and_errno_stay_the_librarys(marked, library):
    assert "id = 7001" in marked.process.stdout
    assert marked.process.stdout == run([built(f"marked-{library}"), "all", 3]).stdout


def test_ranges_and_marks_are_counted_despite_extra_pops_and_stops(marked, library):
    expected = {"outer": 1, "inner": 3, "tick": 3, "handed over": 1, "left by its thread": 1, "(unnamed)": 1,
                AWKWARD: 1, "never stopped": 1, "never popped": 1}
    assert marker_counts(marked) == {**expected, **({"loading": 1} if library == "old" else {})}
    assert marked.report["complete"] and marked.report["detail_complete"]
    assert marked.report["warnings"] == []


def test_call_from_an_early_constructor_does_not_wait_for_lttng_to_give_up(iprof):
    """With no time limit, LTTng would wait for good."""
    recording = iprof.record("env", "LTTNG_UST_REGISTER_TIMEOUT=-1", built("marked-old"), "timed", 1)
    assert marker_counts(recording) == {"loading": 1, "sleep": 1} and recording.report["detail_complete"]


def test_marker_calls_are_not_rows_of_an_api_table(marked):
    assert marked.report["api"] == []


def test_ranges_left_open_end_with_their_thread_or_process(marked):
    time_ns = {row["name"]: row["time_ns"] for row in marked.report["markers"]}
    assert 20_000_000 <= time_ns["never popped"] <= time_ns["never stopped"] <= marked.report["wall_ns"]
    assert 0 < time_ns["left by its thread"] < time_ns["outer"]
    assert time_ns["tick"] == 0


def test_timeline_nests_ranges_and_agrees_with_the_table(marked, library):
    drawn = timeline.load(marked.timeline)
    assert [each.parent.name for each in drawn.find(name="inner")] == ["outer"] * 3
    assert [each.parent.name for each in drawn.find(name="tick")] == ["inner"] * 3
    for name in ("outer", "inner", "handed over", "never popped", "never stopped"):
        assert sum(each.duration_ns for each in drawn.find(name=name)) == marked.row("markers", name=name)["time_ns"]
    assert ("conductor" in drawn.find(name="outer")[0].track) == (library == "new")


def test_text_report_has_a_markers_table_that_cannot_drive_the_terminal(marked, iprof):
    text = iprof("-r", marked.directory).stdout
    assert "Markers |" in text and "never popped" in text and "\x1b" not in text


def test_range_time_lies_within_the_programs_own_clock_readings(iprof):
    recording = iprof.record(built("marked-new"), "timed", 10)
    least_ns, most_ns = map(int, recording.process.stdout.split())
    assert least_ns <= recording.row("markers", name="sleep")["time_ns"] <= most_ns


def test_forked_child_goes_on_with_the_open_ranges_as_its_own(iprof):
    recording = iprof.record(built("marked-new"), "fork", 5)
    assert marker_counts(recording) == {"both": 2, "started": 2, "parent": 1, "child": 5, "spawning": 1}
    assert recording.report["processes"] == 2 and recording.report["detail_complete"]
    assert [each.parent.name for each in timeline.load(recording.timeline).find(name="child")] == ["both"] * 5


def test_a_range_is_recorded_if_any_of_it_is_outside_the_pauses(iprof):
    recording = iprof.record(built("marked-new"), "pauses", 100)
    assert marker_counts(recording) == {"ends paused": 1, "started paused": 1, "begins paused": 1, "window": 100,
                                        "after": 1}
    drawn = timeline.load(recording.timeline)
    assert {each.parent.name for each in drawn.find(name="window")} == {"begins paused"}
    assert drawn.find(name="after")[0].parent is None


def test_ranges_of_racing_threads_are_all_counted(iprof):
    recording = iprof.record(built("marked-new"), "threads", 1000)
    assert marker_counts(recording) == dict.fromkeys(["request", "own request", "work", "own work"], 4000)
    assert recording.report["detail_complete"]
    assert len(timeline.load(recording.timeline).slices) == 16000


def test_ranges_nest_deeper_than_a_timeline_can_show(iprof):
    recording = iprof.record(built("marked-new"), "deep", 2000)
    assert marker_counts(recording) == {"level": 2000}
    timeline.load(recording.timeline)


def test_range_open_at_sigkill_is_reported(iprof):
    recording = iprof.record(built("marked-new"), "killed", 3, status=-signal.SIGKILL)
    assert marker_counts(recording) == {"level": 3, "fatal": 1}
    assert recording.row("markers", name="fatal")["time_ns"] >= 20_000_000


def test_names_beyond_the_limit_share_a_row(iprof):
    recording = iprof.record("--no-timeline", built("marked-new"), "numbered", 100_007)
    counts = marker_counts(recording)
    assert counts.pop("(other markers)") == 7
    assert counts == {f"step {i}": 1 for i in range(100_000)}
    assert any("marker names" in warning for warning in recording.report["warnings"])


@pytest.mark.parametrize("name", ["libroctx64.so.4", "librocprofiler-sdk-roctx.so.1"])
def test_functions_looked_up_on_a_handle_are_traced(iprof, name):
    command = [built("finds-roctx"), built(name)]
    recording = iprof.record(*command)
    assert recording.process.stdout == run(command).stdout
    assert marker_counts(recording) == {"found": 3}


def test_a_program_that_probes_for_roctx_finds_none(iprof):
    assert iprof(built("finds-roctx")).stdout == "push 0, pop 0, pause 0\n"


@pytest.mark.parametrize("command", [
    "gcc -std=c89 -fno-pie -no-pie",
    "clang -std=c11 -O2",
    "g++ -x c++ -std=c++98 -Wold-style-cast",
    "clang++ -x c++ -std=c++20 -O2 -Wold-style-cast -Wzero-as-null-pointer-constant",
    "gcc -std=c99 -static -DSTATIC",
])
def test_header_needs_no_library_and_changes_nothing(iprof, command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    program = iprof.cwd / "program"
    compiled = run([*command.split(), "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror",
                    "-I", SOURCE / "include", SOURCES / "header_user.c", "-o", program, "-ldl"])
    assert compiled.returncode == 0, compiled.stderr
    untraced = run([program]).stdout
    assert "errno kept: 1" in untraced and "bad descriptor: 1" in untraced
    if "-static" in command:
        return
    assert "/no/such/library" in untraced
    recording = iprof.record("--no-timeline", program)
    assert recording.process.stdout == untraced
    scoped = {"scoped": 1, "caught": 1} if "++" in command else {}
    assert marker_counts(recording) == {"started": 1, "pushed": 1, "mark": 1, **scoped}
