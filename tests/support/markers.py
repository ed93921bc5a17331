"""What the tests of markers, windows and call stacks share."""
import re
from collections import defaultdict
from functools import partial

import pytest

from support.product import SOURCE
from support.programs import built_in
from support.virtual_gpu import STACKS, Facts, VirtualGpu

SOURCES = SOURCE / "tests/apps/markers"
RUNTIMES = ["cl", *map(str, STACKS)]
built = partial(built_in, "markers")


def marker_counts(recording):
    return {row["name"]: row["calls"] for row in recording.report["markers"]}


def kernel_counts(recording):
    return {row["name"]: row["calls"] for row in recording.rows("device", kind="kernel")}


def site_lines(file_name):
    """The line numbers of a test program's "site: NAME" comments."""
    lines = enumerate((SOURCES / file_name).read_text().splitlines(), 1)
    return {found[1]: number for number, line in lines if (found := re.search(r"// site: (\w+)", line))}


class Phases:
    """tests/apps/markers/phases.c on PoCL, or on a ROCm stack and the virtual GPU."""

    def __init__(self, runtime, directory):
        stack = next((stack for stack in STACKS if stack.name == runtime), None)
        self.gpu = stack and VirtualGpu(stack, directory)
        self.program = built(f"phases-{runtime}")
        self.variables = self.gpu.variables() if stack else {}
        self.launch, self.wait = (("hipLaunchKernel", "hipStreamSynchronize") if stack else
                                  ("clEnqueueNDRangeKernel", "clFinish"))

    def durations(self, output):
        """By kernel, in order of launch: from the virtual GPU's log, or from the program's own events."""
        if not self.gpu:
            return Facts.parse(output).event_ns
        found = defaultdict(list)
        for kernel in self.gpu.log().kernels:
            found[kernel.name].append(kernel.duration_ns)
        return found

    def about(self, durations):
        """Their sum. OpenCL's times are passed on as they are; ROCr's come from a clock that it calibrates."""
        if not self.gpu:
            return sum(durations)
        return pytest.approx(sum(durations), rel=0.002, abs=200 * len(durations))
