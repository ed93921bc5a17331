"""split.py MS: as split.c's processes, with three threads in Python, and then a sleep."""
import sys
import threading
import time

budget_ns = int(sys.argv[1]) * 1_000_000
spent = {"heavy": [], "light": []}
together = threading.Barrier(3)


def heavy(end_ns):
    while time.thread_time_ns() < end_ns:
        for _ in range(20000):
            pass


def light(end_ns):
    while time.thread_time_ns() < end_ns:
        for _ in range(20000):
            pass


def work():
    for function, tenths in (heavy, 7), (light, 3):
        start_ns = time.thread_time_ns()
        function(start_ns + budget_ns * tenths // 10)
        spent[function.__name__].append(time.thread_time_ns() - start_ns)
        together.wait()


def nap():
    time.sleep(0.3)


threads = [threading.Thread(target=work) for _ in range(together.parties)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
nap()
print(sum(spent["heavy"]), sum(spent["light"]))
