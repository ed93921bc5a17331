"""Faults that show only under load, on every stack: backlogs, large graphs, and many threads on few queues.

IPROF_LOAD=10 makes the programs ten times as long.
"""
import os
from collections import Counter, defaultdict

import pytest

from support.rocm import blocks_of, profile
from support.virtual_gpu import EVERY_MISBEHAVIOUR, ROCM6, ROCM7, STACKS, on_every_stack

SCALE = int(os.environ.get("IPROF_LOAD", 1))
LEAN = ("-m", "minimal", "-b", "hip")  # HSA's calls would only slow the reading of the timeline


def assert_in_order_of_their_calls(kernels):
    starts = [kernel.launch.start_ns for kernel in sorted(kernels, key=lambda kernel: kernel.start_ns)]
    assert starts == sorted(starts)


@on_every_stack
def test_backlog_of_three_rings_has_each_kernel_with_its_own_call(iprof, stack):
    count = 50_000 * SCALE
    result = profile(iprof, stack, f"hip-app backlog {count}", *LEAN)
    result.assert_kernels_are_the_logs()
    assert result.kernel_counts == result.facts.launched
    assert "interceptor" not in result.recording.process.stderr  # ROCr would complain of a handler that rings
    assert len({kernel.launch for kernel in result.kernels}) == count + 1
    assert_in_order_of_their_calls(result.kernels)


@on_every_stack
def test_each_launch_of_a_large_graph_has_its_thousand_kernels(iprof, stack):
    launches = 36 * SCALE
    result = profile(iprof, stack, f"hip-app large-graph {launches}", *LEAN)
    result.assert_kernels_are_the_logs()
    per_call = Counter(kernel.launch for kernel in result.kernels if kernel.launch.name == "hipGraphLaunch")
    assert list(per_call.values()) == launches * [1000]
    assert_in_order_of_their_calls(result.kernels)


@pytest.mark.parametrize("stack, settings", [*((stack, {}) for stack in STACKS), (ROCM6, EVERY_MISBEHAVIOUR)],
                         ids=[*map(str, STACKS), "rocm6-misbehaving"])
def test_kernels_of_twelve_threads_on_two_queues_belong_to_their_thread_and_call(iprof, stack, settings):
    count = 36_000 * SCALE
    result = profile(iprof, stack, f"hip-app crowd {count}", *LEAN, env={"GPU_MAX_HW_QUEUES": 2}, **settings)
    result.assert_kernels_are_the_logs()
    by_owner = defaultdict(list)
    for kernel in result.kernels:
        by_owner[blocks_of(kernel), kernel.launch.tid, kernel.args["stream"]].append(kernel)
    assert list(map(len, by_owner.values())) == 12 * [count // 12]
    assert len({kernel.launch for kernel in result.kernels}) == count
    for kernels in by_owner.values():
        assert_in_order_of_their_calls(kernels)


@on_every_stack
def test_batch_of_4096_packets_across_the_rings_end_fits_a_small_stack(iprof, stack):
    profile(iprof, stack, "hsa-app small-stack 4096").assert_kernels_are_the_logs()


@pytest.mark.parametrize("stack", (ROCM6, ROCM7), ids=str)
def test_kernels_launched_before_a_pause_are_timed_however_late_they_reach_the_gpu(iprof, stack):
    result = profile(iprof, stack, "hip-app backlog-pause 20000", "--no-timeline")
    assert result.kernel_counts == {"timed_long": 1, "timed_short": 20_000} and result.report["complete"]
