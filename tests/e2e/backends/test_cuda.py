"""The CUDA driver's back end, on a stand-in driver and CUPTI. What needs a real GPU is in tests/hardware."""
import csv
import re
import shutil
import signal
import sqlite3

import pytest

from support import cuda, timeline
from support.product import run
from support.programs import built_in


@pytest.fixture
def record(iprof):
    def record_steps(steps, *options, status=0, **env):
        return iprof.record(*options, cuda.program("cu-app"), *steps.split(), status=status,
                            env=cuda.stand_in_env(**env))

    return record_steps


def timed(recording):
    return {row["name"]: row["calls"] for row in recording.report["device"]}


def warning(recording, part):
    (found,) = (text for text in recording.report["warnings"] if part in text)
    return found


def assert_complete(recording):
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]
    assert recording.report["unfinished"] == []


def test_every_route_and_form_counts_under_the_plain_name(record):
    recording = record("launch=1 dlsym=20 lookup=300 per-thread=4000 refused", "-k")
    assert_complete(recording)
    row = recording.row("api", name="cuLaunchKernel")
    assert (row["backend"], row["calls"], row["errors"]) == ("cuda", 4322, 1)
    assert recording.row("failures", name="cuLaunchKernel")["status"] == "CUDA_ERROR_INVALID_VALUE"
    kernel = recording.row("device", name="tick")
    assert (kernel["calls"], kernel["time_ns"], kernel["grid"], kernel["vgprs"]) == (4321, 4321_000, [96, 1, 1], 16)
    trace = timeline.load(recording.timeline)
    assert len(trace.arrows) == 4321
    streams = [each.track.partition(" (")[0] for each in trace.operations]
    assert {name: streams.count(name) for name in streams} == {"Stream 2": 21, "Default stream": 300, "Stream 3": 4000}


def test_captured_launches_run_only_when_their_graph_does(record):
    recording = record("graph=7")
    assert_complete(recording)
    assert timed(recording) == {"tick": 35}
    assert {launch.name for launch, _ in timeline.load(recording.timeline).arrows} == {"cuGraphLaunch"}


def test_copies_have_bytes_directions_and_kinds_of_memory(iprof, record):
    recording = record("copies", "--sqlite", "run.db")
    assert_complete(recording)
    assert {(row["name"], row["direction"]): row["bytes"] for row in recording.report["traffic"]} == {
        ("cuMemcpyHtoD", "H2D"): 1001, ("cuMemcpyDtoHAsync", "D2H"): 2005, ("cuMemsetD32", "fill"): 1004}
    assert {row["name"]: row["bytes"] for row in recording.report["device"]} == {
        "Copy H2D": 1001, "Copy D2H": 2005, "Fill": 1004}
    database = sqlite3.connect(iprof.cwd / "run.db")
    assert database.execute("select bytes, async, pageable from transfers order by bytes").fetchall() == [
        (1001, 0, 1), (1002, 1, 0), (1003, 1, 1), (1004, 0, 0)]
    assert database.execute("select memory, bytes from allocations order by time_ns").fetchall() == [
        ("device", 4096), ("pinned", 2048), ("pinned", -2048), ("device", -4096)]


def test_kernels_of_several_threads_are_numbered_in_order_of_submission(iprof, record):
    record("in-turn=100", "--results", "run.csv")
    with open(iprof.cwd / "run.csv", encoding="utf-8") as file:
        kernels = [(int(row["Index"]), row["KernelName"]) for row in csv.DictReader(file)]
    assert kernels == list(enumerate(["tick", "tock"] * 100))


def test_two_devices_and_a_copy_between_them(record):
    recording = record("launch=3 peer")
    assert_complete(recording)
    assert recording.row("device", name="Copy between devices")["bytes"] == 1005
    assert [each.group.split(" (")[0] for each in timeline.load(recording.timeline).find(name="tick")] == [
        "GPU 0", "GPU 0", "GPU 0", "GPU 1"]


@pytest.mark.parametrize("options, kernels", [(["--exclude", "tick"], {}), (["--no-profile"], {}),
                                              (["--exclude", "cuLaunchKernel"], {"tick": 13})])
def test_what_is_left_out_by_choice_leaves_the_report_complete(record, options, kernels):
    recording = record("launch=3 graph=2", *options)
    assert_complete(recording)
    assert timed(recording) == kernels


def test_profiler_start_and_stop_switch_the_recording(record):
    recording = record("launch=100 start launch=7 stop launch=100 graph=3", "--start-paused")
    assert_complete(recording)
    assert timed(recording) == {"tick": 7} and recording.calls("cuLaunchKernel") == 7


@pytest.mark.parametrize("ending", ["_exit", "quick_exit", "exec"])
def test_process_that_ends_without_exit_handlers_loses_nothing(record, ending):
    recording = record(f"launch=50 {ending}")
    assert_complete(recording)
    assert timed(recording) == {"tick": 50}


def test_kernel_in_flight_at_sigkill_is_named(record):
    recording = record("hang launch=9 kill", status=-signal.SIGKILL)
    assert recording.report["dispatches"]["seen"] == recording.calls("cuLaunchKernel") == 10
    assert recording.row("unfinished", name="hang")["count"] == 1
    assert not recording.report["complete"]


def test_dropped_records_are_counted(record):
    recording = record("launch=100", STAND_IN_FAULT="drop")
    assert timed(recording) == {"tick": 90} and not recording.report["complete"]
    assert "dropped 10 records" in warning(recording, "dropped")


def test_records_that_a_graph_lacks_are_missed_without_being_told(record):
    recording = record("graph=20", STAND_IN_FAULT="silent")
    assert timed(recording) == {"tick": 90} and not recording.report["complete"]
    assert warning(recording, "never seen").startswith("10 of the 100 kernels that cuGraphLaunch launched")


def test_invalid_stamps_are_counted_and_never_shown_as_times(record):
    recording = record("launch=100", STAND_IN_FAULT="stamps")
    row = recording.row("device", name="tick")
    assert (row["calls"], row["min_ns"], row["max_ns"]) == (70, 1000, 1000)
    assert warning(recording, "gave no times").startswith("30 device operations")
    assert not recording.report["complete"] and recording.report["unfinished"] == []


@pytest.mark.parametrize("env, remedy", [
    ({"STAND_IN_FAULT": "future"}, "reads those of CUDA 12 and 13"),
    ({"STAND_IN_FAULT": "refuse"}, "fits this driver (CUDA 13.0) in IPROF_C_CUPTI"),
    ({"STAND_IN_FAULT": "held"}, "another profiler or debugger holds CUPTI"),
    ({"IPROF_C_CUPTI": "/no/such/libcupti.so"}, "/no/such/libcupti.so, which IPROF_C_CUPTI names, cannot be loaded"),
    ({"IPROF_C_CUPTI": "libm.so.6"}, "is not CUPTI"),
])
def test_without_a_cupti_that_fits_calls_are_traced_and_the_report_says_what_to_do(record, env, remedy):
    recording = record("launch=5 copies", **env)
    assert recording.calls("cuLaunchKernel") == 5 and len(recording.report["traffic"]) == 3
    assert timed(recording) == {} and not recording.report["complete"]
    assert remedy in warning(recording, "have no device times")
    assert warning(recording, "never seen").endswith("are not in the tally.")


def test_page_faults_that_cannot_be_had_are_missed(record):
    recording = record("launch=5", "--page-faults")
    assert timed(recording) == {"tick": 5} and not recording.report["complete"]
    assert warning(recording, "CUPTI does not report page faults")


@pytest.mark.parametrize("steps, ours, gaps", [
    ("launch=1 OPEN subscribe record launch=20 flush unsubscribe launch=300", 301, 1),
    ("OPEN subscribe record launch=20 flush unsubscribe launch=300", 300, 1),
    ("launch=1 OPEN subscribe record launch=20 flush launch=300 copies record launch=4 flush launch=5 unsubscribe",
     306, 2),
    ("launch=1 OPEN subscribe launch=20 graph=2 unsubscribe", 31, 0),
    ("launch=1 OPEN subscribe record launch=20 flush unsubscribe finalize launch=300", 301, 1),
    ("launch=1 OPEN subscribe record launch=20", 1, 1),
])
def test_programs_own_profiler_gets_what_it_would_untraced(record, steps, ours, gaps):
    steps = steps.replace("OPEN", "open=libcupti.so.13")
    recording = record(steps)
    untraced = run([cuda.program("cu-app"), *steps.split()], env=cuda.stand_in_env())
    assert recording.process.stdout == untraced.stdout and untraced.returncode == 0
    assert timed(recording)["tick"] == ours
    intervals = [text for text in recording.report["warnings"] if re.search(r"no device times from .* to ", text)]
    assert len(intervals) == gaps and recording.report["complete"] == (not gaps)


def test_programs_own_copy_of_cupti_is_the_one_that_is_used(record, tmp_path):
    own = shutil.copy(cuda.stand_in("libcupti.so.13"), tmp_path / "libcupti-1234abcd.so.13")
    recording = record(f"open={own} launch=1 subscribe record launch=20 flush unsubscribe launch=300")
    assert timed(recording) == {"tick": 301} and "kernels 20 " in recording.process.stdout


def test_second_copy_of_cupti_that_comes_later_gets_the_driver(record, tmp_path):
    own = shutil.copy(cuda.stand_in("libcupti.so.13"), tmp_path / "libcupti-1234abcd.so.13")
    recording = record(f"launch=1 open={own} subscribe record launch=20 flush unsubscribe launch=300")
    assert timed(recording) == {"tick": 1} and "kernels 20 on_own_clock 20 " in recording.process.stdout
    assert f"IPROF_C_CUPTI={own}" in warning(recording, "second copy of CUPTI")


def test_cupti_of_a_python_environment_is_preferred_to_the_systems(record, tmp_path):
    packages = tmp_path / "site-packages"
    (packages / "nvidia/cu13/lib").mkdir(parents=True)
    wheels = shutil.copy(cuda.stand_in("libcupti.so.13"), packages / "nvidia/cu13/lib")
    module = shutil.copy(cuda.stand_in("libnvidia-ml.so.1"), packages / "module.so")
    recording = record(f"open={module} launch=1 open={wheels} subscribe record launch=20 flush unsubscribe launch=300")
    assert timed(recording) == {"tick": 301}


def test_gpu_gauges_come_from_nvml(record, tmp_path):
    trace = timeline.load(record("launch=1 peer gauges", "-s", STAND_IN_NVML_ASKED=tmp_path / "asked").timeline)
    gauges = {(group[:5], name): {value for _, value in values} for (group, name), values in trace.counters.items()
              if name.startswith("GPU")}
    assert gauges == {("GPU 0", "GPU load (%)"): {41}, ("GPU 0", "GPU memory used (bytes)"): {1 << 20},
                      ("GPU 0", "GPU power (W)"): {71.5},
                      ("GPU 1", "GPU load (%)"): {42}, ("GPU 1", "GPU memory used (bytes)"): {2 << 20}}


def test_pytorchs_backward_thread_works_inside_the_main_threads_ranges(record):
    recording = record("backward=7 launch=100")
    assert timed(recording) == {"tick": 114}
    assert {row["name"]: row["device_ns"] for row in recording.report["markers"]} == {"step": 7000, "backward": 7000}


def test_library_calls_are_tallied_apart(iprof, tmp_path):
    shutil.copy(built_in("conformance", "libsubject-cuda.so"), tmp_path / "libcublas.so.13")
    recording = iprof.record(built_in("conformance", "driver"), tmp_path / "libcublas.so.13", "plain", 5,
                             env=cuda.stand_in_env())
    assert recording.calls("cuDeviceGetAttribute", "libraries") == 5 == len(recording.report["api"]) * 5
    assert "BACKEND_CUDA called by libraries" in iprof("-r", recording.directory).stdout


def test_kernels_are_described_in_cudas_terms(iprof, record):
    recording = record("launch=1")
    heading, row = (line.replace(" ", "") for line in iprof("-r", recording.directory, "-k").stdout.splitlines()
                    if "Threads |" in line and "Name" in line or line.lstrip().startswith("tick"))
    assert heading.endswith("|Threads|Block|Registers|Shared|Local|") and row.endswith("|96x1x1|32x1x1|16|0B|0B|")
    (kernel,) = timeline.load(recording.timeline).operations
    assert (kernel.args["block"], kernel.args["registers"]) == ("32x1x1", 16) and "sgprs" not in kernel.args


def rows_of(recording):
    keys = ("name", "calls", "bytes", "time_ns", "grid", "workgroup", "vgprs")
    return sorted(tuple(map(str, map(row.get, keys))) for row in recording.report["device"])


def test_sampling_gives_the_counts_bytes_and_geometry_of_a_fully_timed_run(record):
    """The stand-in's operations all take as long, so the estimates must be exact too."""
    steps = 2 * ("steps=700 graph=90 backward=300 refused " + "copies " * 40 + "sleep=25 ") + "peer"
    whole, sampled = record(steps, "-k"), record(steps, "-k", "--sample-kernels", 0.01)
    assert_complete(sampled)
    assert rows_of(sampled) == rows_of(whole)
    assert all(8 <= row["timed"] < row["calls"] for row in sampled.report["device"] if row["calls"] > 1)
    assert len(timeline.load(sampled.timeline).arrows) == sampled.report["dispatches"]["timed"]
    assert re.search(r"For \d+ launches", warning(sampled, "graph's nodes cannot be counted"))


def test_printed_tally_of_a_sampled_run_has_no_placeholders(iprof, record):
    recording = record("graph=90 steps=50 " + "copies " * 40, "--sample-kernels", 0.01)
    text = iprof("-r", recording.directory, "-k").stdout
    table = text.partition("Device profiling")[2].split("\n\n")[1]
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines()[1:-1]]
    assert sorted((row[0], int(row[3])) for row in rows) == [
        ("Copy D2H", 80), ("Copy H2D", 40), ("Fill", 40), ("tick", 550), ("tock", 50)]
    assert "never timed" not in text


def test_sampling_times_the_first_launches_of_each_of_many_kinds(record):
    rows = record("grids=3000", "-k", "--sample-kernels", 0.01, "--no-timeline").report["device"]
    assert len(rows) == 3000 and {row["calls"] for row in rows} == {10}
    assert min(row["timed"] for row in rows) >= 8


def test_sampling_counts_the_kernels_of_every_graph_after_more_kinds_than_it_remembers(record):
    recording = record("grids=20000 " + "graph=9 " * 500, "--sample-kernels", 0.01, "--no-timeline")
    assert timed(recording) == {"tick": 20000 * 10 + 500 * 9 * 5} and recording.report["complete"]


@pytest.mark.parametrize("later", [0, 1])
def test_graph_that_finds_the_records_held_off_is_timed_later_or_missed(record, later):
    """The records cannot be switched on while another thread is inside a launch."""
    recording = record(f"graph=0 launch=20 sleep=5 block replay=30 unblock sleep=5 replay={later}",
                       "--sample-kernels", 0.01)
    calls = timed(recording)
    if "Graph" in calls:
        assert not later and not recording.report["complete"]
        assert warning(recording, "30 launches of graphs that were never timed")
    else:  # without a later launch, a window must have come by chance
        assert calls == {"tick": 21 + (30 + later) * 5} and recording.report["complete"]


def test_sampling_times_whole_windows_while_threads_launch(record):
    """The pauses make the launches span several windows and the gaps between, however fast the machine is."""
    recording = record("crowd=10000 sleep=3 " * 20, "--sample-kernels", 50, "--no-timeline")
    assert recording.report["complete"], recording.report["warnings"]
    row = recording.row("device", name="tick")
    assert (row["calls"], row["time_ns"]) == (800_000, 800_000_000) and 8 < row["timed"] < row["calls"]


@pytest.mark.parametrize("option, names", [("--include", {"tock": 600}), ("--exclude", {"tick": 1600})])
def test_sampling_obeys_filters(record, option, names):
    recording = record("steps=300 graph=40 sleep=25 " * 2, "--sample-kernels", 0.01, option, "tock")
    assert_complete(recording)
    assert timed(recording) == names


@pytest.mark.parametrize("steps, places", [
    ("graph=1 again=1", [("another", 0, 0), ("another", 0, 1), ("another", 0, 1)]),
    ("peer graph=1", [("another", 1, 0)]),
    ("graph=1 again=2", [("another", 0, 0), ("main", 0, 2), ("main", 0, 2)]),
    ("open=libcupti.so.13 subscribe graph=1", [("main", 0, 0)]),
], ids=["flags", "context", "upload", "profiler"])
def test_graphs_are_instantiated_apart_where_the_thread_does_not_matter(record, steps, places):
    recording = record(steps + " replay=2", STAND_IN_TELLS=1)
    assert_complete(recording)
    assert recording.process.stdout.splitlines() == [
        f"instantiated on {thread} thread, device {device}, flags {flags}" for thread, device, flags in places]
    assert sum(recording.calls(f"cuGraphInstantiateWith{form}") for form in ("Flags", "Params")) == len(places)
    assert recording.calls("cuGraphLaunch") == 3 and not recording.rows("api", name="cuCtxGetCurrent")


@pytest.mark.parametrize("steps, warns", [
    ("graph=1 launch=2000000", False), ("graph=1 update launch=2000000", True),
    ("graph=1 again=2 launch=2000000", True), ("launch=2000000 graph=1 update", False)])
def test_memory_that_cupti_13_keeps_after_a_graph_is_owned_up_to(record, steps, warns):
    report = record(steps, "--no-timeline").report
    assert any("keeps 32 bytes" in text and "64 MB" in text for text in report["warnings"]) == warns


def test_no_memory_is_blamed_on_a_cupti_that_is_not_in_use(record):
    report = record("graph=1 update launch=2000000", "--no-timeline", STAND_IN_FAULT="held").report
    assert not any("keeps 32 bytes" in text for text in report["warnings"])


def test_capture_ends_with_its_stream(record):
    recording = record("abandon start launch=7", "--start-paused")
    assert_complete(recording)
    assert timed(recording) == {"tick": 7}
