"""The CUDA test program on a real GPU, against what it counts itself."""
import shutil
import signal
import sqlite3
from collections import Counter, defaultdict

import pytest

from support import timeline
from support.product import IPROF, app, run

COUNT = "count(unsigned int*)"
SPIN = "spin(unsigned long long, unsigned int*)"


def program(linking):
    path = app(f"cuda/cuda-app-{linking}")
    if not path.exists() or run([path, "spin", 1, 1]).returncode:
        pytest.skip(f"needs {path.name}, and a driver and a runtime on which it runs untraced")
    return path


@pytest.fixture(scope="module")
def shared(nvidia_gpu):
    return program("shared")


@pytest.fixture(scope="module", params=["static", "shared"])
def either(nvidia_gpu, request):
    return program(request.param)


def facts_of(recording):
    facts = defaultdict(list)
    for key, *values in map(str.split, recording.process.stdout.splitlines()):
        facts[key].append(values if len(values) > 1 else int(values[0]) if values[0].isdigit() else values[0])
    return facts


def kernels_of(recording):
    return {row["name"]: row["calls"] for row in recording.rows("device", kind="kernel")}


def assert_complete(recording):
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]
    assert recording.report["unfinished"] == []


def test_counts_are_exact(iprof, either):
    recording = iprof.record("-k", either, "launch", 1000)
    assert recording.process.stdout == run([either, "launch", 1000]).stdout
    assert_complete(recording)
    facts = facts_of(recording)
    assert facts["counted"] == [3000] and facts["refused"] == [1]
    row = recording.row("device", name=COUNT)
    assert (row["calls"], row["vgprs"], row["lds_bytes"]) == (3000, max(16, *facts["registers"]), 128)  # as allotted
    assert (row["grid"], row["workgroup"]) == ([256, 1, 1], [64, 1, 1])

    is_static = either.name.endswith("static")
    caller = "program" if is_static else "cudart"
    assert recording.calls("cuLaunchKernel", caller) == recording.calls("cuLaunchCooperativeKernel", caller) == 1000
    assert recording.calls("cudaLaunchKernel") == (0 if is_static else 1000)
    assert recording.calls("cudaLaunchKernelExC") == (0 if is_static else 1001)
    assert any("statically" in warning for warning in recording.report["warnings"]) == is_static
    arrows = Counter(launch.name for launch, _ in timeline.load(recording.timeline).arrows)
    assert arrows["cuLaunchKernel" if is_static else "cudaLaunchKernel"] == 1000 and sum(arrows.values()) == 3000


def test_kernels_that_spin_100_us_read_within_2_percent(iprof, either):
    recording = iprof.record(either, "spin", 200, 100)
    assert_complete(recording)
    trace = timeline.load(recording.timeline)
    durations = sorted(each.duration_ns for each in trace.operations)
    assert len(durations) == 200
    assert durations[0] >= 98_000 and durations[100] <= 102_000  # another process can take the GPU for a while
    wait = next(each for each in trace.slices if each.name in ("cudaDeviceSynchronize", "cuCtxSynchronize"))
    assert abs(max(each.end_ns for each in trace.operations) - wait.end_ns) < 1_000_000


def test_every_node_of_replayed_graphs_is_timed_and_tied_to_its_launch(iprof, either):
    recording = iprof.record(either, "graph", 10, 7)
    assert_complete(recording)
    assert kernels_of(recording) == {COUNT: 3 * 7 * 20 - 7} == {COUNT: facts_of(recording)["counted"][0]}
    assert recording.row("device", name="Fill")["calls"] == recording.row("device", name="Copy D2H")["calls"] == 21
    assert recording.report["traffic"] == []
    nodes = Counter(launch for launch, _ in timeline.load(recording.timeline).arrows)
    assert sorted(nodes.values()) == [21] * 7 + [22] * 14
    assert all(launch.name.endswith("GraphLaunch") for launch in nodes)


def test_copies_and_fills_have_their_bytes_direction_and_kind_of_memory(iprof, either):
    recording = iprof.record("--sqlite", "run.db", either, "copies")
    assert_complete(recording)
    moved = facts_of(recording)["moved"]
    wanted, asked, timed = Counter(), Counter(), Counter()
    for _, direction, size, _ in moved:
        wanted[direction] += int(size)
    for table, sums in ("traffic", asked), ("device", timed):
        for row in recording.report[table]:
            sums[row["direction"]] += row["bytes"]
    assert asked == timed == wanted
    transfers = sqlite3.connect(iprof.cwd / "run.db").execute("select bytes, pageable from transfers").fetchall()
    assert sorted(transfers) == sorted((int(size), host == "pageable") for _, _, size, host in moved)
    if either.name.endswith("shared"):
        assert {row["name"] for row in recording.report["traffic"]} == {function for function, *_ in moved}


def test_allocations_are_followed_asynchronous_ones_too(iprof, shared):
    iprof.record("--sqlite", "run.db", shared, "copies")
    rows = sqlite3.connect(iprof.cwd / "run.db").execute("select memory, bytes from allocations").fetchall()
    made = [("device", 1 << 20)] * 2 + [("pinned", 1 << 20), ("device", 300000), ("device", 64 * 32 * 4)]
    assert Counter(rows) == Counter(made + [(memory, -size) for memory, size in made])


def test_streams_of_threads_are_apart_and_have_their_names(iprof, shared):
    recording = iprof.record(shared, "threads", 2000)
    assert_complete(recording)
    assert kernels_of(recording) == {COUNT: 10_000}
    assert recording.calls("cudaMemsetAsync") == recording.calls("cuMemsetD8Async", "cudart") == 4
    operations = timeline.load(recording.timeline).operations
    tracks = Counter(each.track.partition(" (")[0] for each in operations)
    assert tracks.pop("solver") == 2000 and list(tracks.values()) == [2001] * 4
    assert '"first"' in operations[0].group
    assert kernels_of(iprof.replay(recording.directory, "--range", "named")) == {COUNT: 2000}


@pytest.mark.parametrize("kernel_us, queued", [(20, 1), (20, 500), (1000, 8), (1000, 500), (20_000, 4)])
def test_sigkill_loses_at_most_100_ms_of_times_and_no_launch(iprof, shared, kernel_us, queued):
    recording = iprof.record(shared, "killed", kernel_us, queued, status=-signal.SIGKILL)
    facts = facts_of(recording)
    (launched,), (finished,) = facts["launched"], facts["finished"]
    timed = kernels_of(recording)[SPIN]
    assert recording.calls("cudaLaunchKernel") == recording.report["dispatches"]["seen"] == launched
    print(f"{finished - timed} of {finished} finished kernels have no time")
    assert finished - timed <= max(finished // 10, 100_000 // kernel_us * (queued > 1))
    assert recording.row("unfinished", name=SPIN)["count"] == launched - timed
    assert not recording.report["complete"]


def test_faulting_kernel_gives_no_false_times(iprof, shared):
    recording = iprof.record(shared, "fault", 500, 20)
    assert facts_of(recording)["error"] == ["cudaErrorIllegalAddress"]
    assert recording.calls("cudaLaunchKernel") == recording.report["dispatches"]["seen"] == 521
    timed = recording.report["dispatches"]["timed"]
    assert 500 <= timed <= 520 and recording.row("device", name=COUNT)["max_ns"] < 50_000_000
    assert not recording.report["complete"]
    assert any(warning.startswith(f"{521 - timed} device operation") for warning in recording.report["warnings"])


@pytest.mark.parametrize("reset", [0, 1])
def test_work_queued_at_the_end_is_collected(iprof, either, reset):
    recording = iprof.record(either, "leave", 100, reset)
    assert_complete(recording)
    assert kernels_of(recording) == {SPIN: 200}


@pytest.mark.parametrize("ending", ["_exit", "exec"])
def test_process_that_ends_without_exit_handlers_loses_nothing(iprof, nvidia_gpu, ending):
    recording = iprof.record(app("cuda/cu-app"), "launch=500", ending)
    assert_complete(recording)
    assert kernels_of(recording) == {"tick": 500}


def growth_kib(iprof, program, mode, kernels, one_by_one_percent):
    recording = iprof.record("--no-timeline", program, mode, kernels, one_by_one_percent)
    assert recording.report["complete"], recording.report["warnings"]
    assert kernels_of(recording) == {"empty()": kernels}
    resident_kib = facts_of(recording)["resident_kib"]
    print("resident KiB after each tenth:", resident_kib)
    return max(resident_kib) - resident_kib[1]


def test_memory_is_flat_over_10_million_kernels(iprof, shared):
    assert growth_kib(iprof, shared, "many", 10_000_000, 10) < 10_000


def test_memory_is_flat_on_the_thread_that_instantiated_a_graph(iprof, shared):
    """Left to itself, CUPTI 13.0 keeps 32 bytes for each of that thread's launches."""
    assert growth_kib(iprof, shared, "many", 1_000_000, 90) < 10_000


def test_graphs_are_instantiated_and_refused_as_untraced(iprof, nvidia_gpu):
    recording = iprof.record("--start-paused", app("cuda/cu-app"),
                             *"abandon start graph=1 again=1 replay=2 again=2 update replay=4 wait".split())
    assert_complete(recording)
    assert kernels_of(recording) == {"tick": 35}
    assert recording.row("api", name="cuGraphInstantiateWithParams")["errors"] == 2


def test_ranks_under_mpirun_have_their_own_kernels(iprof, shared):
    mpirun = shutil.which("mpirun") or pytest.skip("needs mpirun")
    process = run([mpirun, "-np", 3, IPROF, "--trace-output", "run", shared, "launch", 500], cwd=iprof.cwd,
                  env={"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"})
    assert process.returncode == 0 and process.stderr.count("BACKEND_CUDART") == 1, process.stderr
    recording = iprof.replay("run", "-e")
    assert_complete(recording)
    assert sorted((row["rank"], row["calls"]) for row in recording.rows("device", name=COUNT)) == [
        (rank, 1500) for rank in range(3)]


@pytest.mark.parametrize("arguments", [("launch", 20_000), ("graph", 10, 400), ("threads", 20_000), ("copies",)],
                         ids=lambda arguments: arguments[0])
def test_sampling_gives_the_counts_and_bytes_of_a_fully_timed_run(iprof, shared, arguments):
    whole, sampled = (iprof.record("-k", *options, shared, *arguments) for options in ([], ["--sample-kernels", 5]))
    assert_complete(sampled)
    assert sampled.process.stdout == whole.process.stdout
    whole_rows, sampled_rows = (sorted((row["name"], row["calls"], row.get("bytes"))
                                       for row in each.report["device"]) for each in (whole, sampled))
    assert sampled_rows == whole_rows
    dispatches = sampled.report["dispatches"]
    assert dispatches["timed"] == dispatches["seen"] if arguments == ("copies",) else (
        dispatches["timed"] < dispatches["seen"] / 2)


def test_sampling_loses_nothing_while_five_threads_launch(iprof, shared):
    recording = iprof.record("--sample-kernels", 50, "--no-timeline", shared, "threads", 80_000)
    assert recording.report["complete"], recording.report["warnings"]
    row = recording.row("device", name=COUNT)
    assert row["calls"] == 400_000 and 100_000 < row["timed"] < 300_000


def test_sampling_estimates_a_busy_gpu_as_busy(iprof, shared):
    recording = iprof.record("--sample-kernels", 5, shared, "spin", 15_000, 100)
    assert_complete(recording)
    row = recording.row("device", name=SPIN)
    assert row["calls"] == 15_000 > 3 * row["timed"] and row["time_ns"] == pytest.approx(15_000 * 100_000, rel=0.02)
    (device,) = recording.report["breakdown"]
    assert device["idle"]["launching"] + device["idle"]["waiting"] < device["kernels_ns"] / 5


def test_managed_memory_faults_and_migrates(iprof, shared):
    recording = iprof.record("--page-faults", shared, "managed", 16)
    assert facts_of(recording)["sum"] == [4096]
    assert_complete(recording)
    (device,) = (row for row in recording.report["page_faults_by_device"] if row["faults"])
    assert device["migrated_bytes"] == 2 * (16 << 20)
    assert max(recording.report["page_faults"], key=lambda row: row["faults"])["kernel"].startswith("void touch<float>")


def test_profiler_start_and_stop_select_what_is_recorded(iprof, either):
    recording = iprof.record("--start-paused", either, "profiler", 50, 7)
    assert_complete(recording)
    assert kernels_of(recording) == {COUNT: 7} and facts_of(recording)["counted"] == [107]


def test_forked_workers_that_end_at_once_lose_nothing(iprof, shared):
    recording = iprof.record(shared, "workers", 300)
    assert_complete(recording)
    assert kernels_of(recording) == {COUNT: 600} and facts_of(recording)["status"] == [0, 0]


def test_children_forked_after_cuda_has_started_exit_as_untraced(iprof, shared):
    recording = iprof.record(shared, "forks", 30)
    assert recording.process.stdout == run([shared, "forks", 30]).stdout
    assert_complete(recording)
    assert kernels_of(recording) == {COUNT: 3000}


def test_arguments_and_stacks(iprof, shared):
    recording = iprof.record("--args", "--stacks", shared, "copies")
    assert_complete(recording)
    first = timeline.load(recording.timeline).find(name="cudaMemcpy")[0]
    assert (first.args["count"], first.args["kind"]) == ("1001", "cudaMemcpyHostToDevice")
    sites = [site for site in recording.report["callsites"] if site["device_ns"]]
    assert len(sites) == 11 and {site["function"] for site in sites} == {"copies"}


def test_gpu_load_memory_and_power_are_sampled(iprof, shared):
    recording = iprof.record("-s", shared, "spin", 150, 10_000)
    trace = timeline.load(recording.timeline)
    gauges = {name: max(value for _, value in values) for (group, name), values in trace.counters.items()
              if group == trace.operations[0].group}
    assert gauges["GPU load (%)"] > 50 and gauges["GPU memory used (bytes)"] > 1e7 and gauges["GPU power (W)"] > 5
