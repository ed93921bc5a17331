"""HIP programs on every runtime, against the virtual GPU's log."""
import signal
from collections import Counter

import pytest

from support import timeline
from support.rocm import blocks_of, gpu_of, profile
from support.virtual_gpu import MISBEHAVIOURS, ROCM6, ROCM7, STACKS, SYSTEM, on_every_stack

ROUTES = "hip-app launch module reload ext cooperative graph"
LAUNCHED_BY = {
    "timed_short": "hipLaunchKernel",
    "void demo::transpose<float>(float*)": "hipLaunchKernel",
    "timed_module": "hipModuleLaunchKernel",
    "timed_reload": "hipModuleLaunchKernel",
    "timed_ext_module": "hipExtModuleLaunchKernel",
    "timed_ext": "hipExtLaunchKernel",
    "timed_cooperative": "hipLaunchCooperativeKernel",
    **{f"timed_graph_{letter}": "hipGraphLaunch" for letter in "abc"},
}


@pytest.fixture(scope="module", params=STACKS, ids=str)
def routes(request, new_iprof):
    return profile(new_iprof(), request.param, ROUTES + " events poll last-error", "-k", "--metadata")


def test_every_route_to_the_gpu_is_timed_once(routes):
    assert routes.kernel_counts == routes.facts.launched
    routes.assert_kernels_are_the_logs()


def test_each_kernel_has_an_arrow_from_the_call_that_launched_it(routes):
    expected = {**LAUNCHED_BY, "timed_long": "hipLaunchKernel"}
    assert {(kernel.name, kernel.launch.name) for kernel in routes.kernels} == set(expected.items())
    per_call = Counter(kernel.launch for kernel in routes.kernels)
    assert all(count == (3 if call.name == "hipGraphLaunch" else 1) for call, count in per_call.items())


def test_hsa_calls_nest_in_hip_calls_and_are_not_the_programs(routes):
    loaded = timeline.load(routes.recording.timeline)
    assert [call.parent.name for call in loaded.find(name="hsa_init")] == ["hipInit"]
    assert {row["caller"] for row in routes.recording.rows("api", backend="hsa")} == {"hip"}
    assert {row["caller"] for row in routes.recording.rows("api", backend="hip")} == {"program"}


def test_calls_are_counted_once_though_the_runtime_calls_its_own_exports(routes):
    launched = routes.facts.launched
    assert routes.recording.calls("hipModuleLaunchKernel") == launched["timed_module"] + launched["timed_reload"]
    assert routes.recording.calls("hipExtModuleLaunchKernel") == launched["timed_ext_module"]
    assert routes.recording.calls("hipGetDevice") == routes.recording.calls("hipMemcpyAsync") == 0


def test_kernel_has_its_geometry_and_resources(routes):
    row = routes.recording.row("device", symbol="_ZN4demo9transposeIfEEvPT_")
    assert (row["grid"], row["workgroup"]) == ([64, 24, 4], [16, 8, 2])
    assert (row["lds_bytes"], row["scratch_bytes"], row["wave_size"]) == (1024 + 512, 0, 64)


def test_events_give_the_kernels_times(routes):
    """Events that are tied to a launch are exact in HIP 6; the others are barriers around the kernel."""
    for name in ("timed_ext", "timed_ext_module", "timed_long"):
        measured = routes.facts.event_ns[name]
        logged = [kernel.duration_ns for kernel in routes.log.kernels if kernel.name == name][:len(measured)]
        assert measured and all(event >= kernel - 1000 for event, kernel in zip(measured, logged))
        if routes.gpu.stack is ROCM6 and name != "timed_long":
            assert measured == pytest.approx(logged, abs=1000)


def test_last_error_is_untouched_and_only_the_failed_call_is_an_error(routes):
    values = routes.facts.values
    assert [values[key] for key in ("after_launch", "bad_device", "peeked", "taken", "cleared")] == [
        [0], [101], [101], [101], [0]]
    assert routes.recording.calls("hipEventQuery") == values["queries"][0]
    assert {row["name"]: row["errors"] for row in routes.recording.rows("api", backend="hip") if row["errors"]} == {
        "hipSetDevice": 1}


def test_probes_of_the_runtime_that_fail_draw_no_advice(routes):
    probes = sum(row["errors"] for row in routes.recording.rows("api", caller="hip"))
    assert probes or routes.gpu.stack is not ROCM6
    assert not [finding for finding in routes.report["advice"] if "hsa_" in finding["text"]]


@on_every_stack
def test_hiprtc_through_dlsym_is_counted_without_its_own_calls_and_its_rebuilds_are_found(iprof, stack):
    result = profile(iprof, stack, "hip-app compile 4")
    assert result.recording.calls("hiprtcCompileProgram") == 7
    assert result.recording.calls("hipGetDevice") == result.recording.calls("hipGetDeviceProperties") == 0
    if stack is not ROCM7:  # whose compiler has a cache, which makes a rebuild too cheap to mention
        assert result.recording.row("advice", rule="rebuilt-program")["text"].startswith("3 of 7 builds")


def test_runtime_versions_are_recorded(routes):
    properties = {each["key"]: each["value"] for each in routes.report["metadata"]["properties"]}
    assert properties["runtime.hsa"].startswith("1.")
    if routes.gpu.stack is ROCM7:
        assert properties["runtime.hip"].split(".")[:2] == (ROCM7.prefix / "version").read_text().split(".")[:2]
    else:
        assert properties["runtime.hip"].startswith("6.3." if routes.gpu.stack is ROCM6 else ("5.", "6.", "7."))
    assert not [key for key in properties if key.startswith("unwrapped.")]


@on_every_stack
@pytest.mark.parametrize("misbehaviour", MISBEHAVIOURS)
def test_every_route_is_timed_on_a_gpu_that_misbehaves(iprof, stack, misbehaviour):
    profile(iprof, stack, ROUTES + " streams gpus", gpus=2, **MISBEHAVIOURS[misbehaviour]).assert_kernels_are_the_logs()


@on_every_stack
def test_kernels_submitted_by_hips_own_threads_are_timed_and_name_no_call(iprof, stack):
    result = profile(iprof, stack, ROUTES + " streams", env={"AMD_DIRECT_DISPATCH": 0})
    result.assert_kernels_are_the_logs()
    # From 6, HIP still writes a graph's packets on the calling thread.
    known = {(each.name, each.launch.name) for each in result.kernels if each.launch or "stream" in each.args}
    assert known == {pair for pair in LAUNCHED_BY.items() if pair[1] == "hipGraphLaunch" and stack is not SYSTEM}


@on_every_stack
def test_streams_that_share_hardware_queues_have_a_track_each(iprof, stack):
    result = profile(iprof, stack, "hip-app streams gpus", gpus=2)
    result.assert_kernels_are_the_logs()
    on_streams, on_gpus = result.kernels[:80], result.kernels[80:]
    assert {(blocks_of(kernel), kernel.args["stream"]) for kernel in on_streams} == {(i, i + 1) for i in range(1, 9)}
    assert len({kernel.tid for kernel in on_streams}) == 8 > len({kernel.args["queue"] for kernel in on_streams})
    assert {(gpu_of(each), blocks_of(each), each.args["stream"]) for each in on_gpus} == {(0, 1, 1), (1, 2, 1)}


@on_every_stack
def test_per_thread_streams_are_told_apart(iprof, stack):
    result = profile(iprof, stack, "hip-app per-thread 3")
    streams = Counter((blocks_of(kernel), kernel.args["stream"]) for kernel in result.kernels)
    assert sorted(streams.values()) == [6, 6] and {stream for _, stream in streams} == {2, 3}


def test_kernels_are_timed_when_only_hsa_is_recorded_and_can_be_filtered(iprof):
    result = profile(iprof, SYSTEM, "hip-app graph 5", "-b", "hsa", "--exclude", "timed_graph_b")
    assert result.kernel_counts == {"timed_graph_a": 5, "timed_graph_c": 5}
    assert not result.recording.rows("api", backend="hip")
    assert not any(kernel.has_signal for kernel in result.log.kernels if kernel.name == "timed_graph_b")


@on_every_stack
def test_profiler_start_and_stop_switch_recording_and_keep_their_results(iprof, stack):
    result = profile(iprof, stack, "hip-app profiler 3", "--start-paused")
    assert result.kernel_counts == {"timed_long": 3} and result.recording.calls("hipLaunchKernel") == 3
    assert result.facts.values == {"started": [801], "stopped": [801]}  # hipErrorNotSupported


@on_every_stack
def test_kernel_running_at_exit_is_waited_for(iprof, stack):
    result = profile(iprof, stack, "hip-app exit 100")
    assert result.kernel_counts == result.facts.launched
    result.assert_kernels_are_the_logs()


@pytest.mark.parametrize("stack, ending", [(SYSTEM, 0), (ROCM6, signal.SIGKILL)], ids=["_exit", "SIGKILL"])
def test_kernels_that_were_waited_for_survive_a_sudden_end(iprof, stack, ending):
    result = profile(iprof, stack, f"hip-app launch 20 die {int(ending)}", status=-ending)
    assert result.kernel_counts == result.facts.launched and not result.recording.rows("unfinished", kind="kernel")


@on_every_stack
def test_kernel_in_flight_at_sigkill_is_reported(iprof, stack):
    result = profile(iprof, stack, "hip-app exit die 9", hang="timed_long", status=-signal.SIGKILL)
    assert result.kernel_counts == {"timed_short": 1}
    assert [row["name"] for row in result.recording.rows("unfinished", kind="kernel")] == ["timed_long"]
    assert not result.report["complete"]
    assert result.recording.row("busy")["busy_ns"] == result.recording.row("device", kind="kernel")["time_ns"]


def test_rocrand_is_profiled(iprof):
    result = profile(iprof, SYSTEM, "rocrand-app uniform 5")
    result.assert_kernels_are_the_logs()
    assert sum(count for symbol, count in result.kernel_counts.items() if "generate_kernel" in symbol) == 5
    assert all(kernel.launch.name == "hipLaunchKernel" for kernel in result.kernels)
