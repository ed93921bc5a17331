"""The locks of CUDA's timing, against forks, constructors and signal handlers, on the stand-in driver."""
import pytest

from support import cuda
from support.product import app


def record(iprof, scene, *options):
    recording = iprof.record(*options, app("guest/cuda-hazards"), scene, env=cuda.stand_in_env())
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


def test_handler_may_exit_during_the_wait_at_exit(iprof):
    assert not record(iprof, "exit-twice").report["complete"]
