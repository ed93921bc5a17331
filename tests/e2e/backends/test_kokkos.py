"""The kokkos back end, with Debian's Kokkos."""
import csv
import re
from collections import Counter
from functools import partial

import pytest

from support import timeline
from support.markers import marker_counts
from support.product import run
from support.programs import built_in

built = partial(built_in, "kokkos")
STEPS = 7
NEW, OLD = "KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"
EVENTS = {"step": STEPS, "smooth": STEPS, "norm": STEPS, "prefix": 1, "whole": 1, "saved": 1,
          "deep_copy field (Host) to backup (Host)": 1,
          **{f"{what} {view} (Host, 8000 B)": 1 for what in ("allocate", "deallocate") for view in ("field", "backup")}}


@pytest.fixture(scope="module")
def solved(new_iprof):
    return new_iprof().record(built("solver"), STEPS)


def assert_all_events(recording):
    counts = marker_counts(recording)
    assert {name: counts.get(name) for name in EVENTS} == EVENTS
    assert recording.report["complete"] and not recording.report["warnings"]


def test_regions_kernels_allocations_and_copies_carry_their_labels(solved):
    assert_all_events(solved)
    timeline.load(solved.timeline)


def test_a_device_kernel_shows_under_its_label(iprof, solved):
    time_ns = solved.row("device", name="functor", calls=STEPS)["time_ns"]
    device_ns = {row["name"]: row["device_ns"] for row in solved.report["markers"] if row["device_ns"]}
    assert device_ns == {"smooth": time_ns, "step": time_ns, "whole": time_ns}
    assert iprof.replay(solved.directory, "--range", "smooth").row("device", name="functor")["calls"] == STEPS


def test_kokkos_adds_no_fence_for_us(solved):
    untraced = run([built("solver"), STEPS])
    assert (solved.process.stdout, solved.process.stderr) == (untraced.stdout, untraced.stderr)


@pytest.mark.parametrize("declines", [None, 1], ids=["fenced", "unfenced"])
def test_users_own_tool_gets_its_events_and_its_fences(iprof, solved, declines):
    env = {OLD: f"{built('libtool.so')};libnext.so", "TOOL_DECLINES_FENCES": declines}
    untraced = run([built("solver"), STEPS], env=env).stdout
    fences, without_tool = (int(re.search(r"fences (\d+)", text)[1]) for text in (untraced, solved.process.stdout))
    assert "tool: stop 77" in untraced and (fences == without_tool if declines else fences > without_tool + STEPS)
    recording = iprof.record(built("solver"), STEPS, env=env)
    assert recording.process.stdout == untraced
    assert_all_events(recording)


def test_users_tool_finds_the_next_one_of_its_list(iprof):
    env = {OLD: f"{built('libchain.so')};{built('libtool.so')}"}
    untraced = run([built("solver"), STEPS], env=env).stdout
    assert "tool: init 1 " in untraced and untraced.count("tool: begin smooth") == STEPS
    recording = iprof.record(built("solver"), STEPS, env=env)
    assert recording.process.stdout == untraced
    assert re.search(r"^chain: leaves [^;]*/libiprof-kokkos.so$", recording.process.stderr, re.M)
    assert_all_events(recording)


def test_a_tool_that_this_kokkos_would_not_load_stays_unloaded(iprof, solved):
    assert iprof.record(built("solver"), STEPS, env={NEW: built("libtool.so")}).process.stdout == solved.process.stdout


def test_a_tool_that_cannot_be_loaded_is_named(iprof):
    recording = iprof.record(built("solver"), STEPS, env={OLD: "libabsent.so"})
    assert marker_counts(recording)["smooth"] == STEPS and "libabsent.so" in recording.report["warnings"][0]


@pytest.mark.parametrize("given", [{}, {NEW: "libmine.so"}, {OLD: "libmine.so"}], ids=["neither", "new", "old"])
def test_current_kokkos_finds_nothing_to_warn_of_or_to_abort_on(iprof, given):
    """It warns if the old variable is set, and aborts if the two differ."""
    seen = dict(re.findall(r"^(KOKKOS_\w+)=(.*)", iprof.record("env", env=given).process.stdout, re.M))
    assert seen.keys() == {NEW, *given} and len(set(seen.values())) == 1 and seen[NEW].endswith("libiprof-kokkos.so")


def test_rocprofv3s_kokkos_trace_has_each_event(iprof, tmp_path):
    process = iprof("--rocprofv3", "--kokkos-trace", "-f", "csv", "-d", tmp_path, "-o", "k", "--", built("solver"),
                    STEPS)
    assert process.returncode == 0, process.stderr
    with open(tmp_path / "k_marker_api_trace.csv") as file:
        counts = Counter(row["Function"] for row in csv.DictReader(file))
    assert {name: counts[name] for name in EVENTS} == EVENTS
