"""Profiles the ROCm test programs on the virtual GPU, and holds the result against its log."""
import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from support import timeline
from support.product import Recording
from support.virtual_gpu import Facts, VirtualGpu

DURATION_TOLERANCE_NS = 1_000
START_TOLERANCE_NS = 10_000


def unix_minus_monotonic_ns():
    readings = [(time.monotonic_ns(), time.time_ns(), time.monotonic_ns()) for _ in range(50)]
    before, unix, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return unix - (before + after) // 2


def gpu_of(operation):
    """The number in "GPU 1 (gfx942, ...)"."""
    return int(operation.group.split()[1])


def blocks_of(kernel):
    """The test programs put a stream's, thread's or packet's number into the size of the grid."""
    return int(kernel.args["grid"].split("x")[0]) // 64


@dataclass
class Profile:
    recording: Recording
    gpu: VirtualGpu

    @property
    def report(self):
        return self.recording.report

    @cached_property
    def facts(self):
        return Facts.parse(self.recording.process.stdout)

    @cached_property
    def log(self):
        return self.gpu.log()

    @cached_property
    def timeline(self):
        return timeline.load(self.recording.timeline, perfetto=False)

    @cached_property
    def origin_ns(self):
        """What to add to the timeline's times to get the log's."""
        with self.recording.timeline.open() as file:
            metadata = json.loads(file.readline().rstrip(",\n") + "}")["metadata"]
        return int(metadata["origin_unix_ns"]) - unix_minus_monotonic_ns()

    @cached_property
    def kernels(self):
        return self.timeline.find(category="kernel")

    @property
    def kernel_counts(self):
        return kernel_counts(self.recording)

    @property
    def warnings(self):
        """Without the one that the newest stack draws whenever Debian moves on."""
        return [text for text in self.report["warnings"] if "newer than any" not in text]

    def assert_complete(self):
        assert self.report["complete"] and self.report["detail_complete"], self.report["warnings"]
        assert self.report["dispatches"]["seen"] == self.report["dispatches"]["timed"]
        assert not self.report["unfinished"] and not self.warnings

    def assert_same_times(self, operations, logged):
        assert len(operations) == len(logged)
        for ours, theirs in zip(operations, logged):
            assert abs(ours.duration_ns - theirs.duration_ns) <= DURATION_TOLERANCE_NS, (ours, theirs)
            assert abs(ours.start_ns + self.origin_ns - theirs.start_ns) <= START_TOLERANCE_NS, (ours, theirs)

    def assert_kernels_are_the_logs(self):
        """Each once, with its name, GPU, geometry, duration and start."""
        assert self.log.kernels and self.kernel_counts == Counter(kernel.name for kernel in self.log.kernels)
        symbols = {row["name"]: row["symbol"] for row in self.report["device"]}
        ours, theirs = defaultdict(list), defaultdict(list)
        for each in self.kernels:
            ours[symbols[each.name], gpu_of(each), each.args["grid"], each.args["workgroup"]].append(each)
        for each in self.log.kernels:
            sizes = ("x".join(map(str, size)) for size in (each.grid, each.workgroup))
            theirs[(each.name, each.gpu, *sizes)].append(each)
        assert ours.keys() == theirs.keys()
        for key in ours:
            self.assert_same_times(ours[key], theirs[key])
        self.assert_complete()


def kernel_counts(recording):
    counts = Counter()
    for row in recording.rows("device", kind="kernel"):
        counts[row["symbol"]] += row["calls"]
    return counts


def profile(iprof, stack, command, *options, env=None, status=0, **settings):
    """`command` is a test program and its arguments, such as "hip-app launch 5". `settings` are VirtualGpu's."""
    directory = iprof.cwd / f"gpu{iprof.runs}"
    directory.mkdir()
    gpu = VirtualGpu(stack, directory, **settings)
    program, *arguments = command.split()
    environment = {**gpu.variables(), **(env or {})}
    return Profile(iprof.record(*options, gpu.program(program), *arguments, env=environment, status=status), gpu)
