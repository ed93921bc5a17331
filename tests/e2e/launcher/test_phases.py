"""Device time per range, --range, windows and filters, on PoCL and on both ROCm runtimes."""
import json
import os
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from support import timeline
from support.markers import RUNTIMES, Phases, kernel_counts, marker_counts, site_lines
from support.product import IPROF, TIMEOUT_S, Recording

on_every_runtime = pytest.mark.parametrize("runtime", RUNTIMES)
ALL_KERNELS = {"timed_outside": 3, "timed_outer": 3, "timed_inner": 6, "timed_late": 1, "timed_shared": 3}


@pytest.fixture(scope="module", params=RUNTIMES)
def ranges(request, new_iprof):
    iprof = new_iprof()
    phases = Phases(request.param, iprof.cwd)
    recording = iprof.record("--stacks", phases.program, "ranges", env=phases.variables)
    return SimpleNamespace(phases=phases, recording=recording, truth=phases.durations(recording.process.stdout),
                           replay=lambda *options: iprof.replay(recording.directory, *options))


def test_each_range_has_the_device_time_launched_inside_it(ranges):
    recording, truth, about = ranges.recording, ranges.truth, ranges.phases.about
    assert kernel_counts(recording) == ALL_KERNELS
    assert marker_counts(recording) == {"outer": 1, "inner": 6, "late": 1, "waiting": 1, "shared": 1, "joining": 1}
    assert {row["name"]: row["device_ns"] for row in recording.report["markers"]} == {
        "outer": about(truth["timed_outer"] + truth["timed_inner"]), "inner": about(truth["timed_inner"]),
        "late": about(truth["timed_late"]), "shared": about(truth["timed_shared"]), "waiting": 0, "joining": 0}
    assert recording.report["complete"] and recording.report["detail_complete"]


@pytest.mark.parametrize("name, kernels, waits", [
    ("outer", {"timed_outer": 3, "timed_inner": 6}, 1),
    ("inner", {"timed_inner": 6}, 0),
    ("late", {"timed_late": 1}, 0),
    ("waiting", {}, 1),
    ("shared", {"timed_shared": 3}, 0),
    ("joining", {}, 0),
])
def test_range_selects_what_was_called_and_launched_inside(ranges, name, kernels, waits):
    selected = ranges.replay("--range", name)
    assert kernel_counts(selected) == kernels
    assert selected.calls(ranges.phases.launch) == sum(kernels.values())
    assert selected.calls(ranges.phases.wait) == waits
    for kernel in kernels:
        assert selected.row("device", name=kernel)["time_ns"] == ranges.phases.about(ranges.truth[kernel])
    whole = ranges.recording.row("markers", name=name)
    assert {key: selected.row("markers", name=name)[key] for key in whole} == whole
    sites = selected.rows("callsites", name=ranges.phases.launch)
    assert sum(site["calls"] for site in sites) == sum(kernels.values())
    assert sum(site["device_ns"] for site in sites) == whole["device_ns"]


def test_missed_pops_among_started_ranges_keep_every_device_time(iprof):
    """A context for each level in each step would be half a million, and beyond the limit."""
    phases = Phases("cl", iprof.cwd)
    recording = iprof.record("--no-timeline", phases.program, "unpopped")
    truth = phases.durations(recording.process.stdout)
    pushing, popping = truth["timed_inner"], truth["timed_outer"]
    assert {row["name"]: row["device_ns"] for row in recording.report["markers"]} == {
        "early": sum(pushing + popping), "late": sum(pushing[500:] + popping[:500]), "popping": sum(popping),
        **{f"step {number}": time_ns for number, time_ns in enumerate(pushing)}}
    assert recording.report["complete"]


def test_an_unknown_range_selects_nothing_and_says_so(ranges):
    selected = ranges.replay("--range", "missing")
    assert selected.report["api"] == selected.report["device"] == []
    assert any('"missing"' in warning for warning in selected.report["warnings"])


def test_timeline_has_launches_inside_their_ranges(ranges):
    drawn = timeline.load(ranges.recording.timeline)
    assert [each.launch.parent.name for each in drawn.find(name="timed_inner")] == ["inner"] * 6
    assert [each.launch.parent.name for each in drawn.find(name="timed_outer")] == ["outer"] * 3
    (kernel,) = drawn.find(name="timed_late")
    assert kernel.launch.parent.name == "late"
    if ranges.phases.gpu:
        assert "compute" in kernel.track and "workhorse" in kernel.group
    else:
        assert kernel.end_ns > kernel.launch.parent.end_ns


@pytest.mark.parametrize("ranges", RUNTIMES[1:], indirect=True)
def test_call_site_of_a_hip_launch_is_its_line_and_not_the_kernels(ranges):
    sites = {site["line"]: site for site in ranges.recording.rows("callsites", name="hipLaunchKernel")}
    assert {line: (os.path.basename(site["file"]), site["calls"], site["device_ns"])
            for line, site in sites.items()} == {
        line: ("gpu_hip.hip", ALL_KERNELS[kernel], ranges.phases.about(ranges.truth[kernel]))
        for kernel, line in site_lines("gpu_hip.hip").items()}


def test_an_agents_name_replaces_the_one_that_its_hip_device_had(iprof):
    phases = Phases("rocm6", iprof.cwd)
    recording = iprof.record(phases.program, "rename", "renamed", env=phases.variables)
    (kernel,) = timeline.load(recording.timeline).find(name="timed_outside")
    assert "renamed" in kernel.group and "workhorse" not in kernel.group


def test_filters_when_recording_and_when_reporting_agree(ranges, iprof):
    phases = ranges.phases
    for options, kernels, functions in [
        (["--include", "timed_out*", "--include", phases.wait], {"timed_outside": 3, "timed_outer": 3}, {phases.wait}),
        (["--exclude", "timed_inner", "--exclude", phases.launch], {**ALL_KERNELS, "timed_inner": None},
         {row["name"] for row in ranges.recording.rows("api", caller="program")} - {phases.launch}),
    ]:
        recorded = iprof.record(*options, phases.program, "ranges", env=phases.variables)
        for filtered in (recorded, ranges.replay(*options)):
            assert kernel_counts(filtered) == {name: count for name, count in kernels.items() if count}
            assert {row["name"] for row in filtered.rows("api", caller="program")} == functions
            assert filtered.calls(phases.wait) == 3 and filtered.report["complete"]


@pytest.mark.parametrize("runtime, how", [("cl", "header"), ("cl", "roctx"), ("system", "runtime"),
                                          ("rocm6", "runtime"), ("rocm6", "roctx")])
def test_a_hundred_windows_lose_nothing_and_take_nothing_from_the_pauses(iprof, runtime, how):
    phases = Phases(runtime, iprof.cwd)
    recording = iprof.record("--start-paused", phases.program, "windows", how, env=phases.variables)
    inside = phases.durations(recording.process.stdout)["timed_inner"]
    assert len(inside) == 99
    assert marker_counts(recording) == {"all windows": 1, "window": 66}
    for seen in (recording, iprof.replay(recording.directory, "--range", "all windows"),
                 iprof.replay(recording.directory, "--range", "window")):
        assert kernel_counts(seen) == {"timed_inner": 99}
        assert (seen.calls(phases.launch), seen.calls(phases.wait)) == (99, 0)
        assert seen.row("markers", name="window")["device_ns"] == phases.about(inside)
        assert seen.report["complete"] and seen.report["detail_complete"]
    assert len(timeline.load(recording.timeline).find(name="timed_inner")) == 99


@contextmanager
def service(iprof, phases, *options):
    """Yields the run directory, `request(kernels)`, and afterwards `recording`."""
    report = iprof.cwd / "report.json"
    served = SimpleNamespace(directory=iprof.cwd / "service")
    command = [IPROF, "-j", "--analysis-output", report, "--trace-output", served.directory, *options,
               phases.program, "serve"]
    with subprocess.Popen(command, cwd=iprof.cwd, env={**os.environ, **phases.variables}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        def request(kernels):
            print(kernels, file=process.stdin, flush=True)
            assert process.stdout.readline() == "ready\n"

        served.request = request
        assert process.stdout.readline() == "ready\n"
        yield served
        process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 0
    served.recording = Recording(process, json.loads(report.read_text()), served.directory)


@on_every_runtime
def test_a_service_is_paused_and_resumed_from_outside(iprof, runtime):
    phases = Phases(runtime, iprof.cwd)
    with service(iprof, phases, "--start-paused") as served:
        for kernels in (1, 2, 0, 4):
            served.request(10)
            assert iprof("--resume", served.directory).returncode == 0
            if kernels:
                served.request(kernels)
            assert iprof("--pause", served.directory).returncode == 0
    assert marker_counts(served.recording) == {"serving": 1, "loop": 1, "request": 3}
    for seen in (served.recording, *(iprof.replay(served.directory, "--range", name) for name in ("loop", "serving"))):
        assert kernel_counts(seen) == {"timed_inner": 7}
        assert (seen.calls(phases.launch), seen.calls(phases.wait)) == (7, 3)
    device_ns = served.recording.row("device", name="timed_inner")["time_ns"]
    assert [row["device_ns"] for row in served.recording.report["markers"]] == [device_ns] * 3


@pytest.mark.parametrize("runtime, options, launches", [("rocm6", ["--delay", "0.01", "--duration", "3600"], 5),
                                                        ("cl", ["--delay", "3600"], 0),
                                                        ("system", ["--duration", "0.01"], 0)])
def test_delay_and_duration_bound_the_recording(iprof, runtime, options, launches):
    phases = Phases(runtime, iprof.cwd)
    with service(iprof, phases, "--no-timeline", *options) as served:
        time.sleep(0.5)  # far beyond the short times above
        served.request(5)
    assert served.recording.calls(phases.launch) == sum(kernel_counts(served.recording).values()) == launches
