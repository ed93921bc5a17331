"""The breakdown of made-up runs with several threads, processes and devices, against a count of every nanosecond."""
import random
from collections import Counter

import pytest

from support.synthetic import APIS, Part

# Name, class of call and activity, in the order in which activities win.
CALLS = [("hipModuleLoad", 7, "building"), ("hipStreamCreate", 11, "setting_up"), ("hipMalloc", 5, "allocating"),
         ("hipLaunchKernel", 1, "launching"), ("hipMemcpy", 2, "copying"), ("hipDeviceSynchronize", 8, "waiting"),
         ("hipGetDevice", 0, "other_calls")]
# The first two processes share device 1, which makes them one host. The third is on its own.
DEVICES_OF_PROCESS = [(0, 1), (1,), (2,)]
HOST_OF_DEVICE = {0: (0, 1), 1: (0, 1), 2: (2,)}


def play(process, devices, chance, doing, running, calls):
    """A thread of random calls. Notes every nanosecond of them in `doing`, and of its operations in `running`.
    Adds each call to `calls`, with the (start, end) of its operations."""
    thread = process.thread()
    for name, _, activity in chance.choices(CALLS, k=30) + [CALLS[3]] * 3:
        thread.sleep(chance.choice([0, 1, 40, 300]))
        start_ns, operations = thread.now, []
        with thread.call(name, chance.randint(1, 200)):
            for device in devices if activity in ("launching", "copying") else ():
                kind = "kernel" if activity == "launching" else "copy"
                delay_ns, duration_ns = chance.randint(1, 300), chance.randint(1, 400)
                thread.launch(kind, delay_ns, duration_ns, device=device, kind=kind)
                running[device][kind].update(range(start_ns + delay_ns, start_ns + delay_ns + duration_ns))
                operations.append((start_ns + delay_ns, start_ns + delay_ns + duration_ns))
        calls.append((start_ns, thread.id, thread.now, activity, operations))
        doing[activity].update(range(start_ns, thread.now))
    # A runtime's helper thread, which explains nothing.
    process.thread().calls("hsa_signal_wait", 3000, caller="hip")


def copy_waits(calls):
    """The nanoseconds in which a copy call waited: it outlasted all earlier work, and the start of its own."""
    waits, pending_until_ns = set(), 0
    for start_ns, _, end_ns, activity, operations in sorted(calls):
        if activity == "copying" and max(pending_until_ns, min(operations)[0]) <= end_ns:
            waits.update(range(start_ns, min(pending_until_ns, min(operations)[0])))
        pending_until_ns = max([pending_until_ns, *(end for _, end in operations)])
    return waits


@pytest.mark.parametrize("seed", range(8))
def test_every_nanosecond_is_in_the_right_part(iprof, seed):
    chance, part = random.Random(seed), Part()
    doing = [{activity: set() for _, _, activity in CALLS} for _ in DEVICES_OF_PROCESS]
    running = {device: {"kernel": set(), "copy": set()} for device in HOST_OF_DEVICE}
    for number, devices in enumerate(DEVICES_OF_PROCESS):
        process = part.process(pid=100 * (number + 1))
        for name, class_, _ in CALLS:
            process.ids[name] = APIS["hip"] << 10 | len(process.ids)
            process.define("function", function=process.ids[name], name=name, class_=class_)
        calls = []
        for _ in range(chance.randint(1, 3)):
            play(process, devices, chance, doing[number], running, calls)
        doing[number]["waiting in a copy"] = copy_waits(calls)
    recording = iprof.replay(part.write(iprof.cwd / "run"))

    for device, host in HOST_OF_DEVICE.items():
        def state(ns):
            busy = ns in running[device]["kernel"], ns in running[device]["copy"]
            if any(busy):
                return "both_ns" if all(busy) else "kernels_ns" if busy[0] else "copies_ns"
            first = next((activity for _, _, activity in CALLS
                          if any(ns in doing[number][activity] for number in host)), "own_code")
            is_wait = first == "copying" and any(ns in doing[number]["waiting in a copy"] for number in host)
            return "waiting" if is_wait else first

        row = recording.row("breakdown", device=device)
        reported = {**row["idle"], **{key: row[key] for key in ("kernels_ns", "copies_ns", "both_ns")}}
        assert +Counter(reported) == Counter(map(state, range(part.start_ns, part.end_ns)))
