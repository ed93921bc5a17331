"""loader.py MODE: a training loop whose device waits for its data."""
import multiprocessing
import sys
import time


def collate():
    end_ns = time.thread_time_ns() + 100_000_000
    while time.thread_time_ns() < end_ns:
        sum(range(20000))  # site: collate


def read():
    time.sleep(0.1)  # site: read


def receive():
    pool.apply(collate)  # site: receive


pool = multiprocessing.get_context("fork").Pool(1) if sys.argv[1] == "receive" else None
from opencl import arguments, launch, library, queue  # noqa: E402  (a child must not inherit the runtime)

for step in range(7):
    if step:
        globals()[sys.argv[1]]()
    launch(*arguments)
    library.clFinish(queue)
