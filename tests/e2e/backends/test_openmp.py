"""The omp backend, with LLVM's runtime on the virtual MI300A."""
import json

import pytest

from support.faults import built, openmp_environment
from support.product import run
from support.virtual_gpu import ROCM6, VirtualGpu

BYTES = 1 << 16
CALLS = {"ompt_target": 5, "ompt_target_submit": 5, "ompt_target_enter_data": 1, "ompt_target_update": 1,
         "ompt_target_exit_data": 1, "ompt_target_data_alloc": 3, "ompt_target_data_delete": 3,
         "ompt_target_data_transfer_to_device": 1, "ompt_target_data_transfer_from_device": 3}


def omp_calls(recording):
    return {row["name"]: row["calls"] for row in recording.rows("api", backend="omp")}


@pytest.fixture(scope="module")
def regions(new_iprof):
    iprof = new_iprof()
    return iprof.record(built("omp-regions"), env=openmp_environment(iprof.cwd))


def test_every_construct_and_data_operation_is_counted(regions):
    assert omp_calls(regions) == CALLS
    assert regions.report["complete"]


def test_transfers_have_their_bytes_and_are_counted_once(regions):
    assert ({(row["backend"], row["direction"]): row["bytes"] for row in regions.report["traffic"]}
            == {("omp", "H2D"): BYTES, ("omp", "D2H"): BYTES + BYTES // 2, ("omp", "D2D"): BYTES // 4})


def test_hsa_calls_are_the_runtimes_and_lie_inside_the_constructs(regions):
    assert {row["caller"] for row in regions.rows("api", backend="hsa")} == {"omp"}
    slices = [event for event in json.loads(regions.timeline.read_text())["traceEvents"] if event["ph"] == "X"]

    def inside(inner, outer):
        return sum(any(parent["name"] == outer and parent["tid"] == child["tid"]
                       and parent["ts"] <= child["ts"] <= parent["ts"] + parent["dur"] for parent in slices)
                   for child in slices if child["name"] == inner)

    assert inside("ompt_target_submit", "ompt_target") == 5
    assert inside("hsa_amd_memory_pool_allocate", "ompt_target_data_alloc") >= 3


def test_kernels_are_timed(regions):
    assert sum(row["calls"] for row in regions.rows("device", kind="kernel")) == 5


@pytest.mark.parametrize("program, variable, mode", [
    ("omp-regions-tool-linked", None, "newer"),
    ("omp-regions", "LD_PRELOAD", "older"),
    ("omp-regions", "OMP_TOOL_LIBRARIES", "newer"),
])
def test_a_users_tool_sees_what_it_sees_alone(iprof, program, variable, mode):
    environment = openmp_environment(iprof.cwd, TOOL=mode)
    if variable:
        environment[variable] = f"{environment.get(variable, 'libmissing.so')}:{built('libompt-tool.so')}"
    alone = run([built(program)], env=environment)
    assert "constructs 16" in alone.stdout and "strays 0" in alone.stdout and "finalized with 42" in alone.stdout
    recording = iprof.record(built(program), env=environment)
    assert recording.process.stdout == alone.stdout
    assert omp_calls(recording) == CALLS


def test_a_tool_that_declines_is_not_called(iprof):
    environment = openmp_environment(iprof.cwd, TOOL="declines")
    recording = iprof.record(built("omp-regions-tool-linked"), env=environment)
    assert "parallels 0, constructs 0, data ops 0" in recording.process.stdout
    assert "finalized" not in recording.process.stdout
    assert omp_calls(recording) == CALLS


def test_a_tool_inside_the_executable_works_and_the_report_says_what_is_missing(iprof):
    recording = iprof.record(built("omp-regions-tool-inside"), env=openmp_environment(iprof.cwd))
    assert "constructs 16" in recording.process.stdout
    assert not recording.report["complete"]
    assert any("OMPT tool of its own" in warning for warning in recording.report["warnings"])


def test_regions_are_recorded_with_libomp_off_the_library_path(iprof):
    environment = VirtualGpu(ROCM6, iprof.cwd).variables(any_program=True)
    recording = iprof.record(built("omp-regions"), env=environment)
    assert omp_calls(recording) == CALLS and recording.report["complete"] and not recording.report["warnings"]


def test_data_operations_of_openmp_6_have_their_bytes(iprof):
    recording = iprof.record(built("omp-6"), 1)
    assert {(row["name"].removeprefix("ompt_target_data_"), row["direction"]): row["bytes"]
            for row in recording.report["traffic"]} == {
        ("transfer", "H2D"): 1000, ("transfer", "D2H"): 200, ("transfer", "D2D"): 30, ("memset", "fill"): 4000,
        ("transfer_rect", "H2D"): 500}
    assert recording.report["complete"]


def test_kernel_that_never_reaches_an_amd_gpu_is_missed(iprof):
    report = iprof.record(built("omp-6"), 0).report
    assert not report["complete"] and report["warnings"][0].startswith("1 of the 1 kernel that ompt_target_submit")


@pytest.mark.parametrize("with_tool", [False, True])
def test_host_openmp_is_left_as_it_is(iprof, with_tool):
    environment = {"OMP_TOOL_LIBRARIES": built("libompt-tool.so") if with_tool else None}
    recording = iprof.record(built("omp-host"), env=environment)
    assert recording.process.stdout == run([built("omp-host")], env=environment).stdout
    assert ("parallels 1" if with_tool else "tool -2") in recording.process.stdout
    assert recording.report["api"] == [] and recording.report["warnings"] == []


def test_zero_copy_makes_the_copies_and_the_allocations_collapse(iprof):
    copying, zero_copy = [iprof.record(ROCM6.program("zero-copy"), env=openmp_environment(iprof.cwd, HSA_XNACK=xnack))
                          for xnack in (0, 1)]
    report = json.loads(iprof("--diff", copying.directory, zero_copy.directory, "-j").stdout)
    calls = {row["name"]: (row["calls_a"], row["calls_b"]) for row in report["api"]}
    assert calls["ompt_target"] == (100, 100)
    for name, saved in ("hsa_amd_memory_async_copy", 200), ("hsa_amd_memory_pool_allocate", 100):
        assert calls[name][0] >= saved + calls[name][1] and calls[name][1] < 30
        assert name in iprof("--diff", copying.directory, zero_copy.directory).stdout
    assert "copy-on-apu" not in [finding["rule"] for finding in zero_copy.report["advice"]]
    assert "HSA_XNACK=1" in copying.row("advice", rule="copy-on-apu")["text"]
