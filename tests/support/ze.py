"""Level Zero without a GPU: two loaders, Intel's driver in its capture mode, and a stand-in driver."""
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from support.cache import cached
from support.programs import built_in
from support.skips import skip_with_asan

built = partial(built_in, "ze")
LOADERS = ("system", "newest")
VALIDATION = {"ZE_ENABLE_VALIDATION_LAYER": 1, "ZE_ENABLE_PARAMETER_VALIDATION": 1}
HOW_TO_TIME = "Level Zero's kernels and copies were not timed. To time them, add --profile."


def library_path(loader, *more):
    folders = [cached("level-zero") / "lib"] if loader == "newest" else []
    return ":".join(filter(None, map(str, [*folders, *more, os.environ.get("LD_LIBRARY_PATH", "")])))


def on_intel_driver(loader):
    """It compiles kernels and checks what it is given, but nothing runs."""
    skip_with_asan("refuses RTLD_DEEPBIND")
    folder = cached("intel-driver") / "lib"
    return {**VALIDATION, "LD_LIBRARY_PATH": library_path(loader, folder),
            "ZE_ENABLE_ALT_DRIVERS": folder / "libze_intel_gpu.so.1", "NEOReadDebugKeys": 1,
            "SetCommandStreamReceiver": 1, "ProductFamilyOverride": "tgllp", "AUBDumpCaptureFileName": os.devnull}


def on_stand_in(loader="system"):
    return {**VALIDATION, "LD_LIBRARY_PATH": library_path(loader), "ZE_ENABLE_ALT_DRIVERS": built("libze_stand_in.so")}


@dataclass(frozen=True)
class Command:
    name: str
    start_ns: int
    duration_ns: int
    size: int  # bytes, or groups in x


def read_log(path: Path):
    """The commands that the stand-in ran, which must have seen no misuse."""
    lines = [line.split() for line in path.read_text().splitlines()]
    assert [" ".join(words) for words in lines if words[0] == "misuse"] == []
    return [Command(words[1], *map(int, words[2:])) for words in lines if words[0] == "ran"]
