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


def work(mode, count):
    release(None)
    sampler_start_ns, start_ns = sampler_ns(), time.thread_time_ns()
    for _ in range(count):
        if mode == "calls":
            release(None)
    spent_ns = time.thread_time_ns() - start_ns
    print("result", spent_ns / count, 0, 0)
    print("sampler", (sampler_ns() - sampler_start_ns) / spent_ns, file=sys.stderr)


def called_from_layer(number, inner):
    """As in a framework, each frame is another function, and every other one begins another file."""
    names = {"inner": inner}
    source = f"def forward_{number}(mode, count):\n    mode = str(mode)\n    return inner(mode, count)"
    exec(compile(source, f"/opt/env/lib/python3/site-packages/framework/layers_{number // 2}.py", "exec"), names)
    return names[f"forward_{number}"]


outermost = work
for layer in range(28):
    outermost = called_from_layer(layer, outermost)
outermost(sys.argv[1], int(sys.argv[2]))
