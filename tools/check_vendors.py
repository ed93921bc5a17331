#!/usr/bin/env python3
"""Checks that the code which all back ends share names no vendor's API. Comments may."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SHARED = ["include", "analysis", "tools/iprof-c", "interceptors/core", "interceptors/lttng"]
# Whose job is one vendor's hardware or tools, or to tell users which APIs there are.
EXEMPT = re.compile(r"/(amd|nvidia|rocprof\w*)[/.]|/cli/(help|manual|option_table)\.c")
ALLOWED = {
    ("analysis/model/frame_owner.c", "cuda"),  # among the directories that hold no user's code
    ("analysis/model/frame_owner.c", "rocm"),
    ("analysis/export/timeline/slices.c", "roctx"),  # the category of every range, as released
    ("tools/iprof-c/doctor/doctor.c", "roctx"),  # the back end that serves markers.h, for the self-test
}
VENDOR_WORD = re.compile(r"(?<![A-Za-z])(?:(?i:hip|hsa|rocm|roctx|opencl|openmp|omp|ompt|cuda|cudart|cupti|nvtx"
                         r"|kokkos|nccl|rccl)(?![A-Za-z])|(?:hip|cuda|cu|cl|ze|roctx|nvtx|nccl)(?=[A-Z][a-z])"
                         r"|CL_|(?<=\")cl(?=\"))")
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\')', re.S)


def faults(root: Path) -> Iterator[str]:
    for path in sorted(path for folder in SHARED for path in (root / folder).rglob("*.[ch]")):
        name = path.relative_to(root).as_posix()
        if EXEMPT.search(name):
            continue
        code = COMMENT_OR_STRING.sub(lambda found: found[1] or "\n" * found[0].count("\n"), path.read_text("utf-8"))
        for number, line in enumerate(code.splitlines(), 1):
            if (word := VENDOR_WORD.search(line)) and (name, word[0]) not in ALLOWED:
                yield f"{name}:{number}: names {word[0]}. Move that to the back end's annotations or advice file."


def main() -> int:
    found = list(faults(Path(sys.argv[1])))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
