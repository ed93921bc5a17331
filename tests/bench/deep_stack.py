"""deep_stack.py calls|loop COUNT: works 30 Python frames deep. Prints its CPU nanoseconds for each call or turn, and
the CPU time of the launcher's sampler as a share of its own."""
import ctypes
import os
import sys
import time
from pathlib import Path

release = ctypes.CDLL("libOpenCL.so.1").clReleaseMemObject


def sampler_ns():
    threads = Path(f"/proc/{os.getppid()}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads
               if (thread / "comm").read_text() == "iprof-cpu\n")


def descend(depth, mode, count):
    if depth:
        return descend(depth - 1, mode, count)
    release(None)
    sampler_start_ns, start_ns = sampler_ns(), time.thread_time_ns()
    for _ in range(count):
        if mode == "calls":
            release(None)
    spent_ns = time.thread_time_ns() - start_ns
    print("result", spent_ns / count, 0, 0)
    print("sampler", (sampler_ns() - sampler_start_ns) / spent_ns, file=sys.stderr)


descend(28, sys.argv[1], int(sys.argv[2]))
