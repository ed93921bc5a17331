"""Programs that write their own AQL packets: every kernel and copy is timed, and they cannot tell."""
import re
import shutil
from collections import Counter

import pytest

from support import timeline
from support.product import LIBRARY_DIR, app, run
from support.rocm import blocks_of, gpu_of, kernel_counts, profile
from support.virtual_gpu import (EVERY_MISBEHAVIOUR, MISBEHAVIOURS, MODELS, ROCM6, ROCM7, SYSTEM, Facts, VirtualGpu,
                                 on_both_stacks, on_every_stack)

TOUR = "hsa-app dispatch restart signals restart batch restart chain restart late-doorbell 5 restart producers 800"


@on_every_stack
@pytest.mark.parametrize("misbehaviour", [None, *MISBEHAVIOURS])
def test_every_packet_is_timed_once_across_restarts_of_the_runtime(iprof, stack, misbehaviour):
    result = profile(iprof, stack, TOUR, **MISBEHAVIOURS.get(misbehaviour, {}))
    assert result.kernel_counts == result.facts.launched == {"timed_raw": 10 + 10 + 1000 + 10 + 1 + 800}
    result.assert_kernels_are_the_logs()
    assert {gpu_of(kernel) for kernel in result.kernels} == {0}


@on_every_stack
@pytest.mark.parametrize("settings", [{}, EVERY_MISBEHAVIOUR], ids=["well-behaved", "misbehaving"])
def test_packets_of_eight_producers_on_one_queue_belong_to_the_threads_that_wrote_them(iprof, stack, settings):
    result = profile(iprof, stack, "hsa-app producers 8000", "-m", "full", "--include", "*add_write_index*",
                     "--include", "timed_*", **settings)
    result.assert_kernels_are_the_logs()
    pairs = Counter((blocks_of(kernel), kernel.launch.tid) for kernel in result.kernels)
    assert sorted(pairs.values()) == 8 * [1000] and len({tid for _, tid in pairs}) == 8


@on_every_stack
def test_program_sees_its_signals_complete_in_order_and_reads_the_kernels_times(iprof, stack):
    result = profile(iprof, stack, "hsa-app signals 10")
    assert result.facts.values["out_of_order"] == [0]
    assert result.facts.event_ns["timed_raw"] == pytest.approx([100_000 * i for i in range(1, 11)], abs=1000)


# On a queue of 64. ROCr 5 cannot hold back more than fits in the GPU's queue, where a kernel takes two packets.
@pytest.mark.parametrize("stack, count", [(SYSTEM, 32), (ROCM6, 100), (ROCM7, 100)], ids=str)
def test_kernels_and_copies_that_count_down_one_signal_are_each_timed(iprof, stack, count):
    result = profile(iprof, stack, f"hsa-app shared-signal {count}")
    result.assert_kernels_are_the_logs()
    copies = sorted(result.timeline.find(category="copy"), key=lambda copy: copy.args["bytes"])
    logged = [each for each in result.log.transfers if each.engine == "sdma" and 1024 <= each.bytes < 1124]
    assert [copy.args["bytes"] for copy in copies] == list(range(1024, 1024 + count))
    result.assert_same_times(copies, sorted(logged, key=lambda copy: copy.bytes))
    assert result.facts.values == result.gpu.run("hsa-app", "shared-signal", count).values


@on_every_stack
@pytest.mark.parametrize("sdma", ["1", "0"])
def test_copies_have_the_times_that_the_program_reads(iprof, stack, sdma):
    result = profile(iprof, stack, "hsa-app copies 1048576", env={"HSA_ENABLE_SDMA": sdma}, gpus=2)
    result.assert_complete()
    copies = result.timeline.find(category="copy")
    assert [(copy.args["direction"], copy.args["bytes"], gpu_of(copy)) for copy in copies] == [
        ("H2D", 1 << 20, 0), ("D2D", 1 << 20, 0), ("D2H", 1 << 20, 1)]
    assert [copy.duration_ns for copy in copies] == pytest.approx([ns for _, _, ns in result.facts.moved[:3]], abs=1000)
    assert {(row["name"], row["direction"]): row["bytes"] for row in result.report["traffic"]} == {
        **{("hsa_amd_memory_async_copy", direction): 1 << 20 for direction in ("H2D", "D2D", "D2H")},
        ("hsa_amd_memory_fill", "fill"): 1 << 20, ("hsa_memory_copy", "D2H"): 1 << 20}
    tracks = [[value for _, value in track] for track in result.timeline.counters.values()]
    assert tracks == 3 * [[1 << 20, 0]]  # the host and two GPUs


@pytest.mark.parametrize("bias_ns", [-200_000, 20_000_000])
def test_kernels_stamped_by_a_wrong_clock_stay_between_launch_and_wait_with_their_length(iprof, bias_ns):
    result = profile(iprof, SYSTEM, "hsa-app dispatch 20", "-m", "full", stamp_bias_ns=bias_ns)
    assert [kernel.duration_ns for kernel in result.kernels] == pytest.approx(20 * [20_000], abs=1000)
    assert all(kernel.start_ns >= kernel.launch.end_ns for kernel in result.kernels)
    assert result.kernels[-1].end_ns < result.timeline.find(name="hsa_shut_down")[0].start_ns + 20 * 20_000
    assert len({kernel.track for kernel in result.kernels}) == 1


@pytest.mark.parametrize("stack, model", [(SYSTEM, "mi250x"), *((ROCM6, model) for model in MODELS),
                                          (ROCM7, "mi300a"), (ROCM7, "mi300x-cpx")], ids=str)
def test_each_gpu_is_described_and_gets_its_own_kernels(iprof, stack, model):
    result = profile(iprof, stack, "hsa-app gpus 4", "--metadata", model=model, gpus=3)
    result.assert_kernels_are_the_logs()
    devices, truth = result.report["metadata"]["devices"], MODELS[model]
    assert len({device["identity"] for device in devices}) == 3
    for device in devices:
        assert re.fullmatch(r"00a1:[0-9a-f]{2}:00\.[0-7]", device["identity"])
        assert (device["name"], device["product"], device["compute_units"]) == (truth.arch, truth.product, truth.cus)
        assert (device.get("compute_partition") or None) == truth.partition
        if stack is not SYSTEM:
            assert (device["xccs"], device["apu"], device["xnack"]) == (truth.xccs, truth.apu, False)
    if truth.partition:
        assert {(each.args["xccs"], each.args["partition"]) for each in result.kernels} == {
            (truth.xccs, truth.partition)}


def test_xnack_is_reported_when_it_is_on(iprof):
    result = profile(iprof, ROCM6, "hsa-app dispatch 1", "--metadata", env={"HSA_XNACK": 1})
    assert [device["xnack"] for device in result.report["metadata"]["devices"]] == [True]


@on_every_stack
def test_kernel_running_at_exit_is_waited_for(iprof, stack):
    result = profile(iprof, stack, "hsa-app exit 100")
    assert result.kernel_counts == result.facts.launched
    result.assert_kernels_are_the_logs()


@on_every_stack
def test_kernel_that_never_finishes_is_listed_and_hangs_nothing(iprof, stack):
    result = profile(iprof, stack, "hsa-app exit", hang="timed_raw_long")
    assert result.kernel_counts == {"timed_raw": 1}
    assert [(row["kind"], row["name"]) for row in result.report["unfinished"]] == [("kernel", "timed_raw_long")]
    assert result.report["dispatches"] == {"seen": 2, "timed": 1} and not result.report["complete"]


@on_every_stack
@pytest.mark.parametrize("mode", ["nested", "cooperative"])
def test_shutdown_loses_no_kernel_and_ends_well(iprof, stack, mode):
    result = profile(iprof, stack, f"hsa-app {mode} restart {mode}")
    assert result.kernel_counts == result.facts.launched
    result.assert_kernels_are_the_logs()


@on_every_stack
def test_slots_reserved_without_rocrs_functions_are_timed(iprof, stack):
    result = profile(iprof, stack, "hsa-app direct 50")
    assert result.kernel_counts == {"timed_raw": 100}
    result.assert_kernels_are_the_logs()


def test_forked_child_exits_without_touching_its_parents_kernel(iprof):
    result = profile(iprof, SYSTEM, "hsa-app fork")
    assert result.facts.values["child_status"] == [0]
    result.assert_kernels_are_the_logs()


@on_every_stack
def test_queue_that_our_hook_never_saw_is_warned_of(iprof, tmp_path, stack):
    gpu = VirtualGpu(stack, tmp_path)
    recording = iprof.record("env", "-u", "HSA_TOOLS_LIB", gpu.program("hsa-app"), "dispatch", env=gpu.variables())
    assert not recording.report["complete"] and not recording.report["device"]
    assert any("HSA_TOOLS_LIB" in warning for warning in recording.report["warnings"])


@on_every_stack
@pytest.mark.parametrize("intercepts", [None, 1])
def test_users_own_tool_keeps_working(iprof, stack, intercepts):
    env = {"HSA_TOOLS_LIB": app("rocm/libhsa-tool.so"), "HSA_TOOL_INTERCEPTS": intercepts}
    result = profile(iprof, stack, "hsa-app batch 1000", env=env)
    assert result.facts.values["tool_queues"] == [1]
    assert result.facts.values["tool_dispatches"] == [1000 if intercepts else 0]
    result.assert_kernels_are_the_logs()


@pytest.mark.parametrize("intercepts", [None, 1])
def test_tool_loaded_before_us_keeps_its_queues_and_we_join_in_or_say_that_we_cannot(iprof, tmp_path, intercepts):
    gpu = VirtualGpu(ROCM6, tmp_path)
    tools = f"HSA_TOOLS_LIB={app('rocm/libhsa-tool.so')} {LIBRARY_DIR / 'libiprof-hsa.so'}"
    recording = iprof.record("env", tools, gpu.program("hsa-app"), "dispatch", 10,
                             env={**gpu.variables(), "HSA_TOOL_INTERCEPTS": intercepts})
    assert Facts.parse(recording.process.stdout).values["tool_queues"] == [1]
    assert kernel_counts(recording) == ({"timed_raw": 10} if intercepts else {})
    assert recording.report["complete"] == bool(intercepts)


@pytest.mark.parametrize("backends, timed", [("hsa,cl", 0), ("hsa", 10)])
def test_queues_of_amds_opencl_are_left_to_the_opencl_wrappers_if_those_are_loaded(iprof, backends, timed):
    result = profile(iprof, SYSTEM, "hsa-in-opencl dispatch 10", "-b", backends)
    assert result.recording.calls("hsa_queue_create", caller="cl") == 1
    assert sum(kernel.has_signal for kernel in result.log.kernels) == result.kernel_counts["timed_raw"] == timed
    result.assert_complete()


@pytest.mark.parametrize("backends, devices", [("cl,hsa", ["GPU 1", "GPU 2"]), ("cl", ["Device 0", "Device 1"])])
def test_processes_on_amds_opencl_are_told_apart_by_their_gpus_bus(iprof, backends, devices):
    """Each sees its GPU as OpenCL's first device. The virtual GPUs are on buses 0x1b, 0x2b and 0x3b."""
    SYSTEM.program("hsa-app")
    env = VirtualGpu(SYSTEM, iprof.cwd, gpus=3).variables()
    env["LD_PRELOAD"] += f":{app('opencl/libcl-as-amd.so')}"
    script = 'for bus in 0x2b 0x3b 0x3b; do CL_AS_AMD_BUS=$bus "$0"; done'
    recording = iprof.record("-b", backends, "sh", "-c", script, app("markers/example"), env=env)
    kernels = timeline.load(recording.timeline).find(name="relax", category="kernel")
    assert Counter(" ".join(each.group.split()[:2]) for each in kernels) == {devices[0]: 20, devices[1]: 40}


def test_without_profiling_packets_are_left_alone(iprof):
    result = profile(iprof, SYSTEM, "hsa-app dispatch 10", "--no-profile")
    assert [kernel.has_signal for kernel in result.log.kernels] == 10 * [False]
    assert not result.report["device"] and result.recording.calls("hsa_queue_create") == 1
    result.assert_complete()


@pytest.mark.skipif(not shutil.which("rocminfo"), reason="rocminfo is not installed")
@on_both_stacks
def test_rocminfo_prints_the_same_and_its_calls_are_its_own(iprof, tmp_path, stack):
    env = VirtualGpu(stack, tmp_path, gpus=2).variables(any_program=True)
    plain, recording = run(["rocminfo"], env=env), iprof.record("rocminfo", env=env)
    assert (recording.process.stdout, recording.process.stderr) == (plain.stdout, plain.stderr)
    assert recording.calls("hsa_init") == recording.calls("hsa_iterate_agents") == 1
    assert recording.calls("hsa_amd_agent_iterate_memory_pools") == len(re.findall(r"^Agent \d", plain.stdout, re.M))
    assert {row["caller"] for row in recording.report["api"]} == {"program"} and recording.report["complete"]


@on_every_stack
def test_leaving_an_iteration_early_is_no_error(iprof, stack):
    row = profile(iprof, stack, "hsa-app dispatch 1").recording.row("api", name="hsa_amd_agent_iterate_memory_pools")
    assert (row["calls"], row["errors"]) == (2, 0)
