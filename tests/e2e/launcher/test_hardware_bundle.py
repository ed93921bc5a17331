"""The bundle of hardware tests, run by a Python that has no pytest. PoCL and other stand-ins serve as GPUs."""
import os
import re
import sys

import pytest

from support.product import BUILD, SOURCE, run
from support.virtual_gpu import ROCM6, VirtualGpu
from support.skips import skip_with_asan
from support.ze import on_stand_in


@pytest.fixture(scope="module")
def run_tests(tmp_path_factory):
    skip_with_asan("makes a build unfit to ship")
    directory = tmp_path_factory.mktemp("bundle")
    packed = run([SOURCE / "tools/package", "--hardware-tests", directory], env={"IPROF_BUILD": BUILD})
    assert packed.returncode == 0, packed.stderr
    root = directory / "unpacked"
    root.mkdir()
    run(["tar", "xf", packed.stdout.strip(), "--strip-components=1", "-C", root], check=True)
    run([sys.executable, "-m", "venv", "--without-pip", directory / "bare"], check=True)
    (directory / "bare/bin/nvidia-smi").symlink_to("/bin/false")
    bare = {"PATH": f"{directory}/bare/bin:{os.defpath}", "IPROF_BUILD": None, "PYTHONPATH": None}

    def start(*arguments, env=None):
        process = run([root / "run-tests", *arguments], env={**bare, **(env or {})}, cwd=directory)
        assert process.stdout.startswith((directory / "iprof-c-hardware.txt").read_text())
        return process

    return start


def test_machine_without_a_gpu_does_not_pass(run_tests, tmp_path):
    hidden = {"OCL_ICD_VENDORS": f"{tmp_path}/", "CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": "",
              "ZE_ENABLE_ALT_DRIVERS": tmp_path / "none.so"}
    process = run_tests("-k", "doctor", env=hidden)
    assert process.returncode == 1 and "nothing was tested" in process.stdout


def test_tests_run_on_what_is_there_and_name_what_is_not(run_tests):
    process = run_tests("--allow-cpu", "-k", "kernel_times_equal or bytes_are_counted_once")
    assert process.returncode == 0, process.stdout
    assert "2 passed, 1 skipped" in process.stdout and "needs an AMD GPU" in process.stdout
    assert re.search(r"^OpenCL: .*, driver .* \(not a GPU\)$", process.stdout, re.M)


def test_rocm_programs_use_the_machines_rocm(run_tests, tmp_path):
    process = run_tests("-k", "bytes_are_counted_once", env=VirtualGpu(ROCM6, tmp_path).variables(any_program=True))
    assert process.returncode == 0 and "1 passed" in process.stdout, process.stdout


def test_level_zero_tests_run_on_the_machines_loader(run_tests):
    process = run_tests("-k", "level_zero_times or level_zero_copies", env=on_stand_in("newest"))
    assert process.returncode == 0 and "6 passed" in process.stdout, process.stdout
    assert "Level Zero: Stand-in GPU" in process.stdout
