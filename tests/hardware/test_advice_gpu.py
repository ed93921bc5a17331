"""What the advice says is at stake, against what its fix saves on a real GPU."""
import importlib.util
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("graph_steps.py")

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def steps(iprof, form):
    """The report on the steps, and their time by the script's own clock."""
    recording = iprof.record(sys.executable, SCRIPT, form)
    return iprof.replay(recording.directory, "--range", "measured"), int(recording.process.stdout.split()[-1])


def test_replaying_a_graph_saves_what_use_graphs_says(nvidia_gpu, iprof):
    (eager, eager_ns), (graph, graph_ns) = steps(iprof, "eager"), steps(iprof, "graph")
    stake_ns, saved_ns = eager.row("advice", rule="use-graphs")["cost_ns"], eager_ns - graph_ns
    print(f"{eager_ns / 1e6:.1f} ms one by one, {graph_ns / 1e6:.1f} ms as a graph; {stake_ns / 1e6:.1f} ms at stake")
    assert not graph.rows("advice", rule="use-graphs")
    assert stake_ns == pytest.approx(saved_ns, rel=0.25)
