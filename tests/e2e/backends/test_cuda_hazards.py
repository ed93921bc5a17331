"""The locks of CUDA's timing, against forks, constructors and signal handlers, on the stand-in driver."""
import pytest

from support import cuda
from support.product import app


def record(iprof, scene, *options, status=0):
    recording = iprof.record(*options, app("guest/cuda-hazards"), scene, status=status, env=cuda.stand_in_env())
    assert recording.calls("cuLaunchKernel") == int(recording.process.stdout) > 0
    return recording


@pytest.mark.parametrize("options", [[], ["--sample-kernels", 5]], ids=["timed", "sampled"])
def test_children_of_launching_threads_end_as_untraced(iprof, options):
    recording = record(iprof, "forks", *options)
    assert recording.calls("cuDriverGetVersion") == 40
    assert recording.row("device", name="tick")["calls"] == recording.calls("cuLaunchKernel")
    assert recording.report["complete"], recording.report["warnings"]


def test_constructor_may_wait_for_the_first_launch(iprof):
    recording = record(iprof, "constructor")
    assert (recording.calls("cuLaunchKernel"), recording.row("device", name="tick")["calls"]) == (2, 1)
    assert not recording.report["complete"]
    assert any("too busy to load CUPTI" in warning for warning in recording.report["warnings"])


def test_constructor_may_instantiate_a_graph(iprof):
    assert record(iprof, "graph-in-constructor").calls("cuGraphInstantiateWithFlags") == 1


def test_constructor_may_instantiate_a_graph_while_another_thread_does(iprof):
    assert record(iprof, "graphs-beside-constructor", "--no-timeline").calls("cuGraphInstantiateWithFlags") >= 1000


def test_fault_on_a_dangling_graph_reaches_the_programs_handler(iprof):
    assert record(iprof, "dangling-graph", status=7).report["complete"]


@pytest.mark.parametrize("scene", ["cancelled-exec", "cancelled-exit"])
def test_wait_for_the_last_records_is_no_cancellation_point(iprof, scene):
    assert record(iprof, scene, status=7).report["complete"]


def test_exec_of_a_missing_file_does_not_wait_for_kernels(iprof):
    assert [row["name"] for row in record(iprof, "failed-execs").report["unfinished"]] == ["hang"]


def test_handler_may_exit_during_the_wait_at_exit(iprof):
    assert not record(iprof, "exit-twice").report["complete"]
