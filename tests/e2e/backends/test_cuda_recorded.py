"""The analysis, on runs that were recorded on an H200 with driver 580 and CUDA 13.0. In tests/recorded/nvidia:

    port, port-static   examples/saxpy.hip with "cuda" for "hip", on the shared runtime and the static one
    graph               cuda-app-static graph 10 7
    managed             --page-faults cuda-app-shared managed 4
    fault               cuda-app-shared fault 50 5
    steps               cu-app steps=300
"""
import json
from collections import Counter

import pytest

from support import timeline
from support.product import SOURCE
from support.virtual_gpu import SYSTEM, VirtualGpu

SAXPY = "saxpy(int, float, float const*, float*)"
SAXPY_BYTES = 4 << 20


def recorded(name):
    return SOURCE / "tests/recorded/nvidia" / name / "run"


@pytest.fixture(scope="module")
def hip_run(new_iprof):
    iprof = new_iprof()
    gpu = VirtualGpu(SYSTEM, iprof.cwd)
    return iprof.record(gpu.program("saxpy"), env=gpu.variables()).directory


def test_runtime_calls_have_the_bytes_and_kernels_of_the_driver_calls_inside_them(iprof):
    run = iprof.replay(recorded("port"), "-l", "trace.json")
    assert run.report["complete"] and run.report["detail_complete"] and run.report["warnings"] == []
    assert run.calls("cudaLaunchKernel") == run.calls("cuLaunchKernel", "cudart") == 20
    assert {(row["name"], row["direction"], row["bytes"]) for row in run.report["traffic"]} == {
        ("cudaMemcpy", "H2D", SAXPY_BYTES), ("cudaMemcpy", "D2H", SAXPY_BYTES), ("cudaMemset", "fill", SAXPY_BYTES)}
    arrows = Counter((launch.name, each.name) for launch, each in timeline.load(iprof.cwd / "trace.json").arrows)
    assert arrows == {("cudaLaunchKernel", SAXPY): 20, ("cudaMemcpy", "Copy H2D"): 1, ("cudaMemcpy", "Copy D2H"): 1,
                      ("cudaMemset", "Fill"): 1}


def test_report_says_that_the_runtime_is_static(iprof):
    run = iprof.replay(recorded("port-static"))
    (warning,) = run.report["warnings"]
    assert warning.startswith("saxpy-static has the CUDA runtime linked in statically") and run.report["complete"]
    assert run.calls("cuLaunchKernel") == run.row("device", name=SAXPY)["calls"] == 20


@pytest.mark.parametrize("name, pairs", [
    ("port", {"hipMalloc": "cudaMalloc", "hipMemcpy": "cudaMemcpy", "hipLaunchKernel": "cudaLaunchKernel",
              "hipMemset": "cudaMemset", "hipFree": "cudaFree", "__hipRegisterFunction": "__cudaRegisterFunction"}),
    ("port-static", {"hipMalloc": "cuMemAlloc", "hipMemcpy": "cuMemcpy", "hipLaunchKernel": "cuLaunchKernel",
                     "hipMemset": "cuMemsetD8", "hipFree": "cuMemFree"}),
])
@pytest.mark.parametrize("cuda, hip", ["ab", "ba"])
def test_diff_lines_a_port_up_with_its_original(iprof, hip_run, name, pairs, cuda, hip):
    runs = [recorded(name), hip_run][::1 if cuda == "a" else -1]
    report = json.loads(iprof("--diff", *runs, "-j").stdout)
    rows = {row.get(f"name_{hip}"): row for row in report["api"]}
    for theirs, ours in pairs.items():
        assert rows[theirs][f"name_{cuda}"].startswith(ours)
        assert rows[theirs]["calls_a"] == rows[theirs]["calls_b"] > 0
    copies = [(row["bytes_a"], row["bytes_b"]) for row in report["traffic"] if row["name"] == "hipMemcpy"]
    assert copies == 2 * [(SAXPY_BYTES, SAXPY_BYTES)]
    assert [(row["calls_a"], row["calls_b"]) for row in report["device"] if row["name"] == SAXPY] == [(20, 20)]
    names = [pairs["hipMalloc"], "hipMalloc"][::1 if cuda == "a" else -1]
    assert " / ".join(names) in iprof("--diff", *runs, "--all-rows").stdout


def test_diff_of_two_cuda_runs_translates_nothing(iprof):
    report = json.loads(iprof("--diff", recorded("port"), recorded("fault"), "-j").stdout)
    assert {row["backend"] for row in report["api"]} == {"cuda", "cudart"}
    assert not any("name_a" in row for row in report["api"])


def test_every_node_of_a_graph_has_an_arrow_from_its_launch(iprof):
    run = iprof.replay(recorded("graph"), "-l", "trace.json")
    assert run.report["complete"] and run.report["dispatches"] == {"seen": 455, "timed": 455}
    nodes = Counter(launch for launch, _ in timeline.load(iprof.cwd / "trace.json").arrows)
    assert sorted(nodes.values()) == [21] * 7 + [22] * 14


def test_migrations_are_charged_to_their_kernel_and_allocation(iprof):
    run = iprof.replay(recorded("managed"))
    assert {row["kernel"]: row["migrated_bytes"] for row in run.report["page_faults"]} == {
        "void touch<float>(float*, unsigned int)": 4 << 20, "(CPU fault)": 4 << 20}
    assert run.row("page_faults_by_allocation", memory="managed")["migrated_bytes"] == 8 << 20


def test_kernel_that_faulted_is_counted_and_has_no_time(iprof):
    run = iprof.replay(recorded("fault"))
    assert run.report["dispatches"] == {"seen": 56, "timed": 55} and not run.report["complete"]
    assert [row["name"] for row in run.report["device"]] == ["count(unsigned int*)"]
    assert run.row("failures", name="cudaDeviceSynchronize")["status"] == "cudaErrorIllegalAddress"


@pytest.mark.parametrize("name, is_advised", [("steps", True), ("graph", False), ("port", False)])
def test_graphs_are_advised_for_a_sequence_that_is_launched_one_by_one(iprof, name, is_advised):
    findings = iprof.replay(recorded(name), "--from", "first-kernel", "--to", "last-kernel").rows(
        "advice", rule="use-graphs")
    assert len(findings) == is_advised
    assert all(850 < each["count"] < 900 and "cudaGraphLaunch" in each["text"] for each in findings)
