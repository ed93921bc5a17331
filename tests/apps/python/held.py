"""held.py: waits for a line, computes in a new thread, and waits there for the end of its input. Prints for how many
nanoseconds it waited for the line."""
import sys
import threading
import time


def wait_for_line():
    start_ns = time.monotonic_ns()
    sys.stdin.readline()
    return time.monotonic_ns() - start_ns


def compute():
    while time.thread_time() < 0.15:
        sum(range(20000))


def wait_for_end():
    print(waited_ns, flush=True)
    sys.stdin.read()


waited_ns = wait_for_line()
threading.Thread(target=lambda: (compute(), wait_for_end())).start()
