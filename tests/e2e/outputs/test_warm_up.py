"""What the report makes of warm-up: compilation at a first launch, and a first step that swamps a short run."""
import re
import shlex

import pytest

from support.terminal import Terminal
from support.toy_gpu import US, ToyGpu

MS = 1000 * US


def training(iprof, load_ns, steps=100):
    """Two seconds of imports, then steps of ten kernels of 30 us. Each takes `load_ns` more the first time."""
    gpu = ToyGpu(api="cudart")
    gpu.think(2000 * MS)
    for step in range(steps):
        for layer in range(10):
            gpu.think(95 * US + (0 if step else load_ns))
            gpu.launch(30 * US, f"layer{layer}")
    return iprof.replay(gpu.write(iprof.cwd / "my run"))


def follow(iprof, command):
    process = iprof(*shlex.split(command)[1:])
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_a_slow_first_step_is_told_from_the_main_loop_and_the_printed_command_gives_its_advice(iprof):
    recording = training(iprof, load_ns=50 * MS)
    loop = recording.row("breakdown")["after_warm_up"]
    assert (loop["kernels_ns"], loop["whole_ns"]) == (990 * 30 * US, 990 * 100 * US)
    assert loop["end_ns"] - loop["start_ns"] == loop["whole_ns"] and not recording.report["advice"]
    busy, cause, start_up, _, command = recording.report["conclusion"]
    assert busy == "GPU 0 was busy 1.2% of the run, and 30.0% of the 99.00ms after warm-up."
    assert cause == "For 65.0% of that time, it was idle while the host was in its own code (--cpu shows where)."
    assert start_up == "Start-up took 2.05s; for 2.05s of that, the host was in its own code."
    assert "1. use-graphs: at most 6" in follow(iprof, command)
    assert Terminal("-r", recording.directory, columns=60).screen().splitlines()[-1] == "  " + command
    window = re.search("--from .*", command)[0]
    assert f"busy 30.00% of the 99.00ms after warm-up ({window})" in iprof("-r", recording.directory).stdout


def test_without_warm_up_the_main_loop_is_from_the_first_kernel_to_the_last(iprof):
    recording = training(iprof, load_ns=0)
    command = recording.report["conclusion"][-1]
    assert "after_warm_up" not in recording.row("breakdown") and command.endswith("first-kernel --to last-kernel")
    assert "1. use-graphs" in follow(iprof, command)


def test_a_run_of_two_steps_has_no_main_loop(iprof):
    assert "after_warm_up" not in training(iprof, load_ns=50 * MS, steps=2).row("breakdown")


def slow_first_launch(iprof, api, wait):
    gpu = ToyGpu(api=api)
    gpu.copy("H2D", 64)
    for delay_ns in 300 * MS, 0, 40 * MS:  # only its first launch can be a compilation
        gpu.launch(100 * MS, compile_ns=delay_ns)
        wait(gpu)
    return iprof.replay(gpu.write(iprof.cwd / "run"))


@pytest.mark.parametrize("wait", [ToyGpu.wait, lambda gpu: gpu.copy("D2H", 64)], ids=["a wait", "a blocking read"])
def test_waiting_for_a_kernel_to_be_compiled_is_building(iprof, wait):
    recording = slow_first_launch(iprof, "cl", wait)
    idle = recording.row("breakdown")["idle"]
    assert (round(idle["building"] / MS), round(idle["waiting"] / MS)) == (300, 40)
    assert recording.row("launch_latency")["unqueued_calls"] == 2
    assert recording.report["conclusion"][2].startswith("Building programs took 300.00ms (46.9%).")
    assert "host mostly building programs, until step" in iprof("-r", recording.directory).stdout


def test_a_runtime_that_does_not_compile_at_a_launch_is_only_waited_for(iprof):
    idle = slow_first_launch(iprof, "hip", ToyGpu.wait).row("breakdown")["idle"]
    assert (idle["building"], round(idle["waiting"] / MS)) == (0, 340)
