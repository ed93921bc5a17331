"""What came with ROCm 7, on the real runtime; what came later, on a stand-in; and what "Complete" proves."""
import re
import signal
import sys
from collections import Counter

import pytest

from support.product import BUILD, LIBRARY_DIR, SOURCE, app, run
from support.rocm import Profile, blocks_of, profile
from support.virtual_gpu import ROCM7, VirtualGpu, on_every_stack

INVALID_ARGUMENT, HSA_ERROR = 0x1001, 0x1000
LOW, NORMAL, HIGH = range(3)


def on_newer_rocr(iprof, command, *options, env=None, status=0):
    """The stand-in is in tests/apps/rocm/newer_rocr.c. It has to be loaded before iprof-c."""
    gpu = VirtualGpu(ROCM7, iprof.cwd)
    program, *arguments = command.split()
    tools = f"HSA_TOOLS_LIB={app('rocm/libnewer-rocr.so')} {LIBRARY_DIR / 'libiprof-hsa.so'}"
    return Profile(iprof.record(*options, "env", tools, gpu.program(program), *arguments,
                                env={**gpu.variables(), **(env or {})}, status=status), gpu)


def traffic(result):
    return {f"{row['name']}:{row['direction']}": [row["bytes"]] for row in result.report["traffic"]}


def test_launches_that_take_a_configuration_are_on_its_stream(iprof):
    result = profile(iprof, ROCM7, "hip7-app configured 3")
    result.assert_kernels_are_the_logs()
    assert Counter((kernel.launch.name, kernel.args["stream"]) for kernel in result.kernels[:6]) == {
        ("hipLaunchKernelExC", 2): 3, ("hipDrvLaunchKernelEx", 3): 3}


def test_hips_batches_of_copies_have_their_bytes_and_times(iprof):
    result = profile(iprof, ROCM7, "hip7-app batches")
    result.assert_complete()
    assert traffic(result) == result.facts.values and len(result.facts.values) == 6
    copies = [each for each in result.timeline.find(category="copy") if each.launch.name == "hipMemcpyBatchAsync"]
    copies.sort(key=lambda copy: copy.start_ns)
    first_ns = copies[0].launch.start_ns + result.origin_ns
    logged = [each for each in result.log.transfers if each.start_ns > first_ns and each.bytes % 65536 in (0, 65535)]
    result.assert_same_times(copies, logged[:4])
    assert {copy.args["stream"] for copy in copies} == {2}


def test_2d_fills_of_wide_elements_have_the_bytes_that_the_gpu_wrote(iprof):
    result = profile(iprof, ROCM7, "hip7-app fills")
    written = [each.bytes for each in result.log.transfers if each.engine == "hip-blit"]
    assert traffic(result) == {f"hipMemsetD2D{name}:fill": [size]
                               for name, size in zip(("8", "16", "32Async"), written, strict=True)}


def parameter_counts(header):
    declarations = re.findall(r"^[\w *]+?\b(\w+)\((.*)\);$", header.read_text(), re.M)
    return {name: 0 if words == "void" else re.sub(r"__typeof__\(.*?\)\)", "", words).count(",") + 1
            for name, words in declarations}


@pytest.mark.parametrize("api", ["hip", "hsa"])
def test_wrappers_build_on_the_newest_headers_and_take_the_same_arguments(tmp_path, api):
    folder = SOURCE / "interceptors/backends" / api
    flags = ["-D_GNU_SOURCE", f"-I{SOURCE / 'interceptors'}", f"-I{SOURCE / 'include'}", f"-I{folder.parent}",
             "-isystem", ROCM7.prefix / "include"]
    generated = run([sys.executable, "-B", SOURCE / "interceptors/generator/generate.py", "--output", tmp_path,
                     "--number", 1, folder, "--clang", "clang", *flags])
    assert generated.returncode == 0, generated.stderr
    compiled = run(["cc", "-fsyntax-only", *flags, f"-I{folder}", f"-I{tmp_path}", *tmp_path.glob("*.c"),
                    *folder.rglob("*.c")])
    assert compiled.returncode == 0, compiled.stderr[:2000]
    newest, ours = (parameter_counts(place / f"generated-{api}.h") for place in (tmp_path, BUILD / "interceptors"))
    assert len(ours.keys() & newest.keys()) > 200
    assert {name: count for name, count in ours.items() if newest.get(name, count) != count} == {}


@pytest.mark.parametrize("way", ["descriptor", "counted"])
def test_hips_kernels_are_timed_on_queues_of_the_newer_kinds(iprof, way):
    result = on_newer_rocr(iprof, "hip-app launch graph streams", env={"NEWER_ROCR_QUEUES": way})
    result.assert_kernels_are_the_logs()
    assert result.kernel_counts == result.facts.launched and all(kernel.launch for kernel in result.kernels)


def test_each_descriptor_gets_its_size_priority_and_mask_though_one_fails(iprof):
    result = on_newer_rocr(iprof, "newer-app descriptors 5")
    result.assert_kernels_are_the_logs()
    assert result.facts.values == {"status": [INVALID_ARGUMENT], "size": [256, 0, 1024, 64], "mask": [0xf0f0],
                                   "priority": [HIGH, NORMAL, NORMAL, LOW]}
    assert Counter((blocks_of(kernel), kernel.args["queue"]) for kernel in result.kernels) == {(1, 1): 5, (2, 2): 5}


def test_counted_queues_are_shared_by_rocrs_rules(iprof):
    result = on_newer_rocr(iprof, "newer-app counted 5", env={"GPU_MAX_HW_QUEUES": 3})
    result.assert_kernels_are_the_logs()
    values = result.facts.values
    assert values["users"] == [2, 2, 1, 2, 2, 1] and values["priority"] == 5 * [NORMAL] + [HIGH]
    assert [values["id"].index(each) for each in values["id"]] == [0, 1, 2, 0, 1, 5]
    assert (values["released_again"], values["bad_priority"]) == ([HSA_ERROR], [INVALID_ARGUMENT])


def test_each_operation_of_a_batch_copy_has_its_bytes_and_its_signals_times(iprof):
    unit = 1 << 16
    result = on_newer_rocr(iprof, f"newer-app batch-copy {unit}")
    result.assert_complete()
    assert traffic(result) == {"hsa_amd_memory_async_batch_copy:D2H": [unit],
                               "hsa_amd_memory_async_batch_copy:H2D": [13 * unit]}
    copies = sorted(result.timeline.find(category="copy"), key=lambda copy: copy.args["bytes"])
    assert [(copy.args["direction"], copy.args["bytes"] // unit) for copy in copies] == [
        ("D2H", 1), ("H2D", 5), ("H2D", 8)]
    last_of_its_size = {each.bytes: each for each in result.log.transfers}
    result.assert_same_times(copies, [last_of_its_size[size * unit] for size in (1, 3, 4)])


def test_clustered_dispatch_has_its_grid_in_work_items(iprof):
    result = on_newer_rocr(iprof, "newer-app clustered 3")
    result.assert_kernels_are_the_logs()
    assert {(kernel.args["grid"], kernel.args["workgroup"]) for kernel in result.kernels} == {("160x24x2", "16x4x1")}
    assert result.facts.event_ns["timed_raw"] == pytest.approx([300_000], abs=1000)


def test_kernels_have_their_times_both_here_and_in_an_sdk_tool(iprof):
    result = on_newer_rocr(iprof, "hip-app launch 20 large-graph 3", env={"SDK_STAND_IN": 1})
    result.assert_kernels_are_the_logs()
    assert Counter(kernel.launch.name for kernel in result.kernels) == {"hipLaunchKernel": 22, "hipGraphLaunch": 3000}
    logged = sorted(kernel.duration_ns for kernel in result.log.kernels + result.log.runtime_kernels)
    assert sorted(result.facts.event_ns["sdk"]) == pytest.approx(logged, abs=1000)


def test_kernels_are_timed_beside_an_sdk_tool_that_was_told_to_make_plain_queues(iprof):
    env = {"SDK_STAND_IN": 1, "ROCPROFILER_QUEUE_INTERPOSITION": 1}
    on_newer_rocr(iprof, "hip-app launch", env=env).assert_kernels_are_the_logs()


@pytest.mark.parametrize("direct", [1, 0])
def test_kernels_that_take_an_unknown_route_make_the_run_incomplete(iprof, direct):
    result = on_newer_rocr(iprof, "hip-app launch 10 graph 4 built-graphs 0",
                           env={"NEWER_ROCR_QUEUES": "hidden", "AMD_DIRECT_DISPATCH": direct})
    assert len(result.log.kernels) == 11 + 12 + 1 and not result.kernel_counts
    assert [text.partition(" were")[0] for text in result.warnings] == [
        "11 of the 11 kernels that hipLaunchKernel launched", "12 of the 12 kernels that hipGraphLaunch launched"]
    assert not result.report["complete"] and "\nIncomplete: " in iprof("-r", result.recording.directory).stdout


@pytest.mark.parametrize("option", ["--no-profile", "--start-paused"])
def test_kernels_that_nobody_asked_for_are_not_missed(iprof, option):
    on_newer_rocr(iprof, "hip-app launch", option, env={"NEWER_ROCR_QUEUES": "hidden"}).assert_complete()


@on_every_stack
def test_launches_that_run_nothing_and_kernels_that_are_filtered_out_are_not_missed(iprof, stack):
    result = profile(iprof, stack, "hip-app built-graphs capture launch", "--exclude", "timed_short")
    assert result.kernel_counts["timed_graph_b"] == result.facts.launched["timed_graph_b"] == 7
    assert "timed_short" not in result.kernel_counts
    result.assert_complete()


def test_runtime_newer_than_any_tested_takes_one_line(iprof):
    result = on_newer_rocr(iprof, "hip-app launch")
    warning, = result.report["warnings"]
    assert re.fullmatch(r"The program used .*ROCr .*, newer than any that iprof-c was tested on \(.*\)\.", warning)
    assert result.report["complete"]


def test_death_on_an_untested_runtime_names_no_profile_and_an_unknown_packet_is_reported(iprof):
    result = on_newer_rocr(iprof, "newer-app unknown-packet 77", status=-signal.SIGABRT)
    unknown, died = result.warnings
    assert "unknown format 77" in unknown and "--no-profile" in died and not result.report["complete"]
