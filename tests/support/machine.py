"""Finds the GPUs of this machine, for the hardware suite and the GPU benchmark.

    IPROF_ALLOW_CPU=1   OpenCL devices that are not GPUs count too, to rehearse without one
"""
import ctypes
import os
import platform
import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Optional

from support.product import SOURCE, app, run

BUNDLED = SOURCE / "bundled"  # only in a bundle: what a machine with just a driver may lack
NVIDIA_OPENCL = "libnvidia-opencl.so.1"
ROCM_STACKS = ("system", "rocm7", "rocm6")


@dataclass(frozen=True)
class OpenClDevice:
    platform: str  # indices, for clpeak
    device: str
    is_gpu: bool
    name: str
    driver: str

    @property
    def env(self) -> dict[str, str]:
        """What makes the test programs use it."""
        return {"TEST_OPENCL_DEVICE": self.name}

    def __str__(self) -> str:
        return f"{self.name}, driver {self.driver}{'' if self.is_gpu else ' (not a GPU)'}"


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def list_opencl_devices() -> list[OpenClDevice]:
    lister = app("opencl/cl-devices")
    rows = (line.split("\t") for line in run([lister]).stdout.splitlines()) if lister.exists() else ()
    return [OpenClDevice(row[0], row[1], row[2] == "gpu", row[3], row[4]) for row in rows if len(row) == 5]


def prepare_environment(scratch: Path) -> None:
    """Changes this process's environment so that the test programs find the drivers that are there."""
    if BUNDLED.exists():
        os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{BUNDLED / 'bin'}"
        if not can_load("libOpenCL.so.1"):
            paths = [os.environ.get("LD_LIBRARY_PATH"), str(BUNDLED / "lib")]
            os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
    # Containers get NVIDIA's OpenCL driver without the file that tells the loader of it.
    if not any(device.is_gpu for device in list_opencl_devices()) and can_load(NVIDIA_OPENCL):
        (scratch / "nvidia.icd").write_text(NVIDIA_OPENCL + "\n")
        os.environ["OCL_ICD_VENDORS"] = f"{scratch}/"


@lru_cache(maxsize=None)
def opencl_devices() -> list[OpenClDevice]:
    """The first GPU of each model and driver."""
    first: dict[str, OpenClDevice] = {}
    for device in list_opencl_devices():
        if device.is_gpu or os.environ.get("IPROF_ALLOW_CPU"):
            first.setdefault(str(device), device)
    return list(first.values())


@lru_cache(maxsize=None)
def nvidia_gpus() -> list[str]:
    """The model and driver of each."""
    if not shutil.which("nvidia-smi"):
        return []
    process = run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"])
    return [", driver".join(line.rsplit(",", 1)) for line in process.stdout.splitlines() if not process.returncode]


@lru_cache(maxsize=None)
def rocm_program(name: str) -> Optional[Path]:
    """A build of hip-app or hsa-app that runs a kernel here, untraced."""
    mode = {"hip-app": "launch", "hsa-app": "dispatch"}[name]
    builds = (app(f"rocm/{name}-{stack}") for stack in ROCM_STACKS)
    return next((path for path in builds if path.exists() and run([path, mode, 1]).returncode == 0), None)


@lru_cache(maxsize=None)
def level_zero_gpu() -> Optional[str]:
    """The first one's model and driver."""
    process = run([app("ze/ze-app"), "name"]) if app("ze/ze-app").exists() else None
    return process.stdout.strip() if process and process.returncode == 0 else None


def gpus() -> list[str]:
    """A line for each way in which a GPU can be reached."""
    lines = [f"OpenCL: {device}" for device in opencl_devices()] + [f"CUDA: {gpu}" for gpu in nvidia_gpus()]
    lines += [f"Level Zero: {level_zero_gpu()}"] if level_zero_gpu() else []
    programs = filter(None, map(rocm_program, ("hsa-app", "hip-app")))
    return lines + [f"ROCm: {program.name} runs" for program in programs]


def describe() -> list[str]:
    return [f"Linux {platform.release()} on {platform.machine()}, {os.cpu_count()} CPUs, "
            f"{os.confstr('CS_GNU_LIBC_VERSION')}, Python {platform.python_version()}", *gpus()]
