"""PyTorch, JAX and CuPy on a real GPU: the same results as untraced, and the counts of their own profilers."""
import importlib.util
import json
import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.product import SOURCE, run

pytestmark = pytest.mark.usefixtures("nvidia_gpu")

SCRIPT = [sys.executable, SOURCE / "tests/hardware/frameworks.py"]
WORKLOADS = ["compiled", "eager", "graph", "libraries", "triton_kernel", "loader"]
# The package, and the script's arguments when traced and when not.
PAIRS = [*(("torch", workload, f"{workload} --profile") for workload in WORKLOADS),
         ("torch", "twice --profile", "twice --profile"), ("jax", "in_jax", "in_jax"),
         ("jax", "in_jax --profile", "in_jax --profile"), ("cupy", "in_cupy", "in_cupy")]


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"needs {package}")


def facts_of(process):
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def both_ways(iprof, traced, untraced):
    """The recording of one run of the script, and the facts of it and of an untraced one."""
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(run, [*SCRIPT, *untraced.split()])
        recording = iprof.record(*SCRIPT, *traced.split())
        return recording, facts_of(recording.process), facts_of(plain.result())


@pytest.fixture(scope="module")
def pairs(new_iprof):
    """The futures of both_ways(), by the traced run's arguments. Several run at once: most of the time is imports."""
    with ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // 4, 1)) as pool:
        yield {traced: pool.submit(both_ways, new_iprof(), traced, untraced) for package, traced, untraced in PAIRS
               if importlib.util.find_spec(package)}
        pool.shutdown(cancel_futures=True)


def kernels_in(iprof, recording, marker):
    counts = Counter()
    for row in iprof.replay(recording.directory, "--range", marker).rows("device", kind="kernel"):
        counts[row["name"]] += row["calls"]
    return counts


def assert_complete(recording):
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]
    assert recording.report["dispatches"]["timed"] == recording.report["dispatches"]["seen"] > 0


@needs("torch")
@pytest.mark.parametrize("workload", WORKLOADS)
def test_pytorch_has_its_results_and_the_kernels_of_its_own_profiler(iprof, pairs, workload):
    recording, traced, untraced = pairs[workload].result()
    assert traced["result"] == untraced["result"]
    assert_complete(recording)
    print(f"{sum(untraced['measured'].values())} kernels")
    # Unless CUPTI is there when a graph is instantiated, the driver turns its small copies into kernels of its own.
    kernels = {name: count for name, count in untraced["measured"].items() if not re.fullmatch(r"memcpy\d+_post", name)}
    assert dict(kernels_in(iprof, recording, "measured")) == kernels != {}


@needs("torch")
def test_torch_profiler_gets_its_events_and_timing_resumes_after_it(iprof, pairs):
    recording, traced, untraced = pairs["twice --profile"].result()
    assert traced == untraced and traced["first"]
    for marker in "before", "between", "after":
        assert kernels_in(iprof, recording, marker) == untraced["first"]
    assert not recording.report["complete"]
    assert sum("own profiler" in warning for warning in recording.report["warnings"]) == 2


@needs("torch")
def test_forked_and_spawned_workers_are_followed(iprof):
    recording = iprof.record(*SCRIPT, "workers")
    assert facts_of(recording.process)["result"] == [0, 0]
    assert_complete(recording)
    assert [row["calls"] for row in recording.rows("device", kind="kernel") if "cos_kernel" in row["name"]] == [22]


@needs("jax")
def test_jax_has_its_results(pairs):
    recording, traced, untraced = pairs["in_jax"].result()
    assert traced == untraced
    assert_complete(recording)


@needs("jax")
def test_jax_profiler_gets_its_events(pairs):
    recording, traced, untraced = pairs["in_jax --profile"].result()
    assert traced == untraced and traced["measured"]
    assert any("own profiler" in warning for warning in recording.report["warnings"])


@needs("cupy")
def test_cupy_has_its_results(pairs):
    recording, traced, untraced = pairs["in_cupy"].result()
    assert traced == untraced
    assert_complete(recording)
    assert recording.row("device", name="square")["calls"] == 3
