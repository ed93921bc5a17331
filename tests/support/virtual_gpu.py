"""Run the ROCm test programs on the virtual GPU, and read what it and they report (docs/develop/virtual-gpu.md).

    gpu = VirtualGpu(ROCM6, tmp_path, gpus=2, overlap_ns=300)
    facts = gpu.run("hip-app", "streams")     # or run gpu.program("hip-app") yourself, in gpu.environment()
    assert Counter(kernel.name for kernel in gpu.log().kernels) == facts.launched
"""

import json
import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

import pytest

from support.product import BUILD
from support.programs import build_option

LIBRARY = BUILD / "tests/virtual-gpu/libvirtual-gpu.so"
AQLPROFILE = BUILD / "tests/virtual-gpu/aqlprofile/libhsa-amd-aqlprofile64.so"
APPS = BUILD / "tests/apps/rocm"
HOST = -1


@dataclass(frozen=True)
class Model:
    product: str
    arch: str
    xccs: int
    cus: int
    partition: Optional[str]
    apu: bool = False


MODELS = {
    "mi300a": Model("AMD Instinct MI300A", "gfx942", 6, 228, "SPX", apu=True),
    "mi300x": Model("AMD Instinct MI300X", "gfx942", 8, 304, "SPX"),
    "mi300x-cpx": Model("AMD Instinct MI300X", "gfx942", 1, 38, "CPX"),
    "mi250x": Model("AMD Instinct MI250X", "gfx90a", 1, 110, None),
}
# Only ROCM7 knows it, and no compiler at hand does: hsa-app runs a relabelled code object on it.
NEWER_MODELS = {"mi350x": Model("AMD Instinct MI350X", "gfx950", 8, 256, "SPX")}

# Settings of VirtualGpu under which a finished kernel must still be reported right.
MISBEHAVIOURS = {
    "eager": {"eager": 1},
    "clock": {"clock_offset_ns": 86_400 * 10**9, "clock_skew_ppm": 500},
    "touching": {"overlap_ns": 0},
    "overlapping": {"overlap_ns": 500},
}
EVERY_MISBEHAVIOUR = {key: value for settings in MISBEHAVIOURS.values() for key, value in settings.items()}


@dataclass(frozen=True)
class Stack:
    """A ROCm installation, and the model that it runs on unless a test says otherwise."""

    name: str
    model: str
    remedy: str

    def __str__(self):
        return self.name

    def program(self, name):
        """hip-app, hsa-app, saxpy, rocrand-app (SYSTEM), zero-copy (ROCM6), hip7-app or newer-app (ROCM7).

        Skips if it was not built.
        """
        path = APPS / f"{name}-{self.name}"
        if not path.exists():
            pytest.skip(f"{path.name} was not built: {self.remedy}")
        return path

    @property
    def is_hip_5_2(self):
        """It does some things differently from 5.7 and later."""
        libraries = subprocess.check_output(["ldd", self.program("hip-app")], text=True).split()
        return any("libamdhip64.so.5.2." in os.path.realpath(word) for word in libraries)

    def environment(self):
        """What makes any program, such as rocminfo, use this stack."""
        assert self is not ROCM7, "it needs its own C library, which only programs linked against it get"
        self.program("hsa-app")
        return {} if self is SYSTEM else {"LD_LIBRARY_PATH": f"{self.prefix}/lib"}

    @property
    def prefix(self):
        """Where a stack other than the system's is."""
        self.program("hsa-app")
        return Path(build_option(f"test_{self.name}"))


SYSTEM = Stack("system", "mi250x", "it needs hipcc, clang and the ROCm libraries that it uses")
ROCM6 = Stack("rocm6", "mi300a", "it needs hipcc, LLVM 19 and ROCm 6.3.3 (meson option test_rocm6)")
ROCM7 = Stack("rocm7", "mi300a", "it needs hipcc, LLVM 19 and the ROCm of Debian's experimental suite, which "
              "tools/setup fetches (meson option test_rocm7)")
STACKS = (SYSTEM, ROCM6, ROCM7)
on_every_stack = pytest.mark.parametrize("stack", STACKS, ids=str)
# For programs that were not linked against a stack, such as rocminfo and Python, which ROCM7 cannot serve.
on_both_stacks = pytest.mark.parametrize("stack", (SYSTEM, ROCM6), ids=str)


@dataclass
class Kernel:
    pid: int
    name: str  # mangled, without ".kd"
    gpu: int
    queue: int
    index: int  # of the packet on its queue
    grid: list  # in work-items
    workgroup: list
    lds_bytes: int
    scratch_bytes: int
    has_signal: bool
    early: bool  # started before its doorbell
    start_ns: int
    end_ns: Optional[int]  # None if it never finished

    @property
    def duration_ns(self):
        return self.end_ns - self.start_ns


@dataclass
class Transfer:
    pid: int
    engine: str  # sdma, rocr-blit or hip-blit
    gpu: int
    queue: int
    source: int  # 0 for a fill
    source_gpu: int  # or HOST
    target: int
    target_gpu: int
    bytes: int
    start_ns: int
    end_ns: int

    @property
    def duration_ns(self):
        return self.end_ns - self.start_ns

    @property
    def direction(self):
        if not self.source:
            return "fill"
        if HOST not in (self.source_gpu, self.target_gpu):
            return "d2d" if self.source_gpu == self.target_gpu else "p2p"
        return "2".join("h" if gpu == HOST else "d" for gpu in (self.source_gpu, self.target_gpu))


@dataclass
class DuringKernel:
    """Something that happened in the Kernel with the same pid, queue and index."""

    pid: int
    name: str
    gpu: int
    queue: int
    index: int


@dataclass
class Fault(DuringKernel):
    address: int  # of the page
    access: str  # R or W
    migrated: bool
    dropped: int  # lines about it, of two for each reader, that found the FIFO full
    start_ns: int
    end_ns: int


@dataclass
class Eviction(DuringKernel):
    dropped: int
    start_ns: int
    end_ns: int


@dataclass
class Migration:
    pid: int
    gpu: int  # whose readers were told
    address: int
    bytes: int
    source_gpu: int  # or HOST
    target_gpu: int
    trigger: str  # prefetch or fault
    failed: bool
    dropped: int
    start_ns: int
    end_ns: int


@dataclass
class Sample(DuringKernel):
    time_ns: int
    xcc: int
    address: int  # in the code object's ELF file
    # Of a stochastic sample. `kind` counts if it issued, and `reason` if not.
    issued: Optional[bool] = None
    kind: Optional[int] = None
    reason: Optional[int] = None
    waves: Optional[int] = None


@dataclass
class Count(DuringKernel):
    """One kernel's own part of one hardware counter."""

    counter: str  # such as SQ_WAVES; SQ_200 for an event without a name
    event: int
    slot: int  # of its block
    units: int  # how many values each XCC has
    sums: list  # for each XCC, over its shader engines and instances
    maxima: list  # likewise
    minima: list
    instances: list  # for each instance, its sum over shader engines and XCCs


class Log:
    """What the virtual GPU executed. Times are CLOCK_MONOTONIC; kernels and transfers are in order of start.

    kernels          finished, and the program's own
    runtime_kernels  finished, and HIP's (__amd_rocclr_*); those that move data are in `transfers` too
    unfinished       begun only
    transfers        copies and fills, the runtimes' own (such as code uploads) included
    faults, migrations, evictions
    samples          valid PC samples that were stored; `invalid_samples` and `lost_samples` count the others
    counts           for each kernel that ran while counters were counting
    records          every line as a dict, by type
    """

    def __init__(self, path):
        self.records = defaultdict(list)
        for line in path.read_text().splitlines() if path.exists() else []:
            record = json.loads(line)
            self.records[record.pop("type")].append(record)

        finished = self._by_start(Kernel, self.records["kernel"])
        self.kernels = [kernel for kernel in finished if not kernel.name.startswith("__amd_rocclr_")]
        self.runtime_kernels = [kernel for kernel in finished if kernel.name.startswith("__amd_rocclr_")]
        ended = {(kernel.pid, kernel.queue, kernel.index) for kernel in finished}
        begun = self._by_start(Kernel, [{**record, "end_ns": None} for record in self.records["begin"]])
        self.unfinished = [one for one in begun if (one.pid, one.queue, one.index) not in ended]
        self.transfers = self._by_start(Transfer, self.records["copy"] + self.records["fill"])
        self.faults = self._by_start(Fault, self.records["fault"])
        self.migrations = self._by_start(Migration, self.records["migration"])
        self.evictions = self._by_start(Eviction, self.records["eviction"])
        self.counts = [Count(**record) for record in self.records["counter"]]
        self.lost_samples = sum(trap["lost"] for trap in self.records["samples"])
        self.invalid_samples = sum(trap["invalid"] for trap in self.records["samples"])
        self.samples = [
            Sample(trap["pid"], trap["name"], trap["gpu"], trap["queue"], trap["index"], trap["time_ns"], *at)
            for trap in self.records["samples"] for at in trap["stored"]
        ]

    @staticmethod
    def _by_start(kind, records):
        return sorted((kind(**record) for record in records), key=lambda item: item.start_ns)


@dataclass
class Facts:
    """What a test program says that it did (tests/apps/rocm/app.h)."""

    launched: Counter = field(default_factory=Counter)  # kernel: count
    event_ns: dict = field(default_factory=lambda: defaultdict(list))  # kernel: [ns, ...]
    moved: list = field(default_factory=list)  # (direction, bytes, ns or 0)
    values: dict = field(default_factory=lambda: defaultdict(list))  # key: [number, ...]

    @classmethod
    def parse(cls, output):
        """Lines that are not the program's, such as a profiler's report, are passed over."""
        facts = cls()
        for kind, name, *numbers in (words for words in map(str.split, output.splitlines()) if len(words) > 2):
            if (kind, len(numbers)) == ("launched", 1):
                facts.launched[name] += int(numbers[0])
            elif (kind, len(numbers)) == ("event_ns", 1):
                facts.event_ns[name].append(int(numbers[0]))
            elif (kind, len(numbers)) == ("moved", 2):
                facts.moved.append((name, *map(int, numbers)))
            elif (kind, len(numbers)) == ("value", 1):
                facts.values[name].append(int(numbers[0]))
        return facts


class VirtualGpu:
    """One machine, logging into `directory`. Each setting is a VGPU_* variable, in lower case.

    With `aqlprofile`, ROCr finds the library that hardware counters need: AMD's own on ROCM7, else a stand-in.
    """

    def __init__(self, stack, directory, model=None, aqlprofile=False, **settings):
        self.stack = stack
        self.aqlprofile = aqlprofile
        self.model = (MODELS | NEWER_MODELS)[model or stack.model]
        self.log_path = Path(directory) / "virtual-gpu.log"
        self.settings = {"model": model or stack.model, "log": self.log_path, **settings}

    def program(self, name):
        return self.stack.program(name)

    def _aqlprofile_folder(self):
        if self.stack is not ROCM7:
            if not AQLPROFILE.exists():
                pytest.skip(f"{AQLPROFILE.name} was not built: it needs the ROCr headers")
            return AQLPROFILE.parent
        # ROCr asks for the name without a version, which Debian's package lacks.
        link = self.log_path.parent / "aqlprofile" / AQLPROFILE.name
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self.stack.prefix / "lib" / f"{AQLPROFILE.name}.1")
        return link.parent

    def variables(self, any_program=False):
        """Only what has to be added to an environment.

        The test programs find their stack by themselves. Others (rocminfo, zero-copy) need `any_program`,
        which puts all of the stack's libraries on LD_LIBRARY_PATH.
        """
        if not LIBRARY.exists():
            pytest.skip(f"{LIBRARY} was not built: configure with -Dtests=true")
        variables = {f"VGPU_{name.upper()}": str(value) for name, value in self.settings.items()}
        if any_program:
            variables.update(self.stack.environment())
        if self.aqlprofile:
            directories = [str(self._aqlprofile_folder()), variables.get("LD_LIBRARY_PATH")]
            variables["LD_LIBRARY_PATH"] = ":".join(filter(None, directories))
        return {"LD_PRELOAD": str(LIBRARY), **variables}

    def environment(self, any_program=False, **extra):
        return {**os.environ, **self.variables(any_program), **extra}

    def run(self, program, *arguments, **extra_environment):
        """Runs a test program, untraced, to a successful end."""
        command = [self.program(program), *map(str, arguments)]
        environment = self.environment(program == "zero-copy", **extra_environment)
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, f"{program} ended with {result.returncode}: {result.stderr}"
        return Facts.parse(result.stdout)

    def log(self):
        return Log(self.log_path)
