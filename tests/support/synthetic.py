"""Builds runs whose every nanosecond is known: a model of the recorder that shares no code with the product.

    part = Part()
    thread = part.process().thread()
    with thread.call("hipLaunchKernel", 500):
        thread.launch("_Z1kv", delay_ns=2000, duration_ns=7000)
    part.write(tmp_path / "run")
"""
import random
from collections import defaultdict
from contextlib import contextmanager

from support.ctf import SCHEMAS, write_trace

APIS = {"hip": 1, "hsa": 2}
KINDS = {"kernel": 0, "copy": 1, "fill": 2, "other": 4}
DIRECTIONS = {None: 0, "H2D": 1, "D2H": 2}
CALLS, HISTOGRAM, ERRORS, SUBMITTED, DEVICE, TRAFFIC, MARKERS, CONTEXT, _, EVENTS = range(1, 11)
DURATIONS, PASSED_OVER, SAMPLED, _, PLACEHOLDER = range(17, 22)
COUNT, TIME, THIRD, FAILED, MAX, NOT_MIN = 0, 1, 2, 3, 6, 7
DONE, FAILED_FLAG, LATE = 1, 2, 4
ALL_ONES = 2 ** 64 - 1


def _add(values, sample, into=TIME):
    values[COUNT] += 1
    values[into] += sample
    values[MAX] = max(values[MAX], sample)
    values[NOT_MIN] = max(values[NOT_MIN], ALL_ONES - sample)


class Thread:
    def __init__(self, process, number, tid, block_slots):
        self.process, self.id, self.tid, self.block_slots = process, number, tid, block_slots
        self.now = process.part.start_ns + 1000
        self.blocks = []  # (start_ns, slots)
        self.frames = []
        self.ranges = []
        process.define("thread", thread=number, tid=tid, name=f"worker{number}")

    def sleep(self, duration_ns):
        self.now += duration_ns

    def _room(self, slots):
        if (not self.blocks or len(self.blocks[-1][1]) + slots > self.block_slots
                or self.now - self.blocks[-1][0] > 2 ** 31):
            self.blocks.append((self.now, []))
        return self.blocks[-1]

    def _next_call(self):
        return (len(self.blocks) - 1) * 1024 + len(self.blocks[-1][1]) if self.blocks else 0

    def _total(self, *key):
        return self.process.totals[(self.id, *key, 0, 0)[:5]]

    def _count_in_bucket(self, kind, key, duration_ns):
        shift = max(duration_ns.bit_length() - 5, 0)
        bucket = shift * 16 + (duration_ns >> shift)
        self._total(kind, *key, bucket - bucket % 8)[bucket % 8] += 1

    def enter(self, name, caller=None):
        block_ns, slots = self._room(1)
        frame = {"call": self._next_call(), "function": self.process.function(name), "start_ns": self.now,
                 "caller": APIS.get(caller, 0), "depth": len(self.frames), "nested_ns": 0}
        self.frames.append(frame)
        slots.append([self.now - block_ns, frame["function"] | frame["depth"] << 16 | frame["caller"] << 28])

    def leave(self, status=0):
        frame = self.frames.pop()
        duration_ns = self.now - frame["start_ns"]
        result = (DONE | (FAILED_FLAG if status else 0)) << 24 | status << 32
        slot = self.blocks[frame["call"] // 1024][1][frame["call"] % 1024]
        if frame["call"] // 1024 == len(self.blocks) - 1 and self.now - self.blocks[-1][0] < 2 ** 32:
            slot[0] |= (self.now - self.blocks[-1][0]) << 32
            slot[1] |= result
        else:
            self._room(3)[1].extend([[0, slot[1] | result | LATE << 24], [frame["call"], frame["start_ns"]],
                                     [self.now, frame["nested_ns"]]])
        if self.frames:
            self.frames[-1]["nested_ns"] += duration_ns

        key = frame["function"], frame["caller"]
        _add(self._total(CALLS, *key), duration_ns)
        self._total(CALLS, *key)[THIRD] += frame["nested_ns"]
        self._count_in_bucket(HISTOGRAM, key, duration_ns)
        if status:
            self._total(CALLS, *key)[FAILED] += 1
            _add(self._total(ERRORS, *key, status), duration_ns)

    @contextmanager
    def call(self, name, duration_ns, status=0, caller=None):
        """A call that does what the block does, and then takes `duration_ns` more."""
        self.enter(name, caller)
        yield
        self.sleep(duration_ns)
        self.leave(status)

    def calls(self, name, duration_ns, count=1, **options):
        for _ in range(count):
            with self.call(name, duration_ns, **options):
                pass
            self.sleep(10)

    def transfer(self, direction, size):
        frame = self.frames[-1]
        self.process.emit("transfer", thread=self.id, call=frame["call"], direction=DIRECTIONS[direction], bytes=size)
        _add(self._total(TRAFFIC, frame["function"], frame["caller"], DIRECTIONS[direction]), size, into=THIRD)

    def allocate(self, size, device=0):
        self.process.emit("allocation", thread=self.id, call=self.frames[-1]["call"], bytes=size, time_ns=self.now,
                          device=self.process.device(device), address=4096)

    def launch(self, name, delay_ns, duration_ns, device=0, stream=1, kind="kernel", direction=None, grid=64):
        """An operation of the call in progress. With a duration of None it never ends."""
        process = self.process
        operation = process.operation(name, kind, direction, grid)
        self._total(SUBMITTED, operation)[COUNT] += 1
        if duration_ns is None:
            return
        queue = process.intern("queue", device=process.device(device), number=1, stream=stream)
        context = self.ranges[-1] if self.ranges else 0
        _add(self._total(DEVICE, operation, queue, self.id), duration_ns)
        self._count_in_bucket(DURATIONS, (operation, 0), duration_ns)
        if context:
            _add(self._total(CONTEXT, context), duration_ns)
        process.emit("device_op", thread=self.id, call=self.frames[-1]["call"], operation=operation, queue=queue,
                     context=context, submit_ns=self.now, start_ns=self.now + delay_ns,
                     end_ns=self.now + delay_ns + duration_ns)
        process.latest_ns = max(process.latest_ns, self.now + delay_ns + duration_ns)

    def pass_over(self, name, count, kind="kernel", direction=None, turned_out=None):
        """Launches that --sample-kernels only counted. Those of that name so far count as timed in its windows.
        `turned_out` is the kernel that a timed launch of this placeholder ran."""
        process = self.process
        operation = process.operation(name, kind, direction)
        queue = process.intern("queue", device=process.device(0), number=1, stream=1)
        process.define("property", key="sample-period", value=str(200 * 10 ** 6))
        self._total(PASSED_OVER, operation, queue)[COUNT] += count
        timed = process.totals.get((self.id, DEVICE, operation, queue, self.id))
        if timed:
            self._total(SAMPLED, operation)[:2] = timed[:2]
        if turned_out:
            self._total(PLACEHOLDER, operation)[COUNT] = 1
            self._total(PLACEHOLDER, operation, process.operation(turned_out))[COUNT] = 1

    @contextmanager
    def range(self, name, skew_ns=0):
        """A pushed range, timed by a clock that is `skew_ns` ahead of the calls'."""
        process, start_ns = self.process, self.now
        name_id, number = process.intern("name", text=name), len(process.detail) + 1
        self.ranges.append(process.intern("context", parent=self.ranges[-1] if self.ranges else 0, name=name_id))
        process.emit("range_begin", thread=self.id, id=number, name=name_id, time_ns=self.now + skew_ns,
                     call=self._next_call())
        yield
        self.ranges.pop()
        process.emit("range_end", id=number, time_ns=self.now + skew_ns, call=self._next_call())
        _add(self._total(MARKERS, name_id), self.now - start_ns)

    def block_events(self):
        return [self.process.event("block", thread=self.id, number=number, start_ns=start_ns, scale=1 << 32,
                                   slots=[word for slot in slots for word in slot])
                for number, (start_ns, slots) in enumerate(self.blocks)]


class Process:
    def __init__(self, part, number, pid):
        self.part, self.id, self.pid = part, part.id | number, pid
        self.definitions, self.detail, self.threads = [], [], []
        self.totals = defaultdict(lambda: [0] * 8)
        self.ids = {}
        self.latest_ns = part.start_ns
        self.define("process", pid=pid, name="app", start_ns=part.start_ns)
        self.define("status", api=APIS["hip"], status=2, name="hipErrorOutOfMemory")

    def event(self, kind, /, **fields):
        return f"iprof:{kind}", {"process": self.id, **fields}

    def define(self, kind, /, **fields):
        self.definitions.append(self.event(kind, **fields))

    def emit(self, kind, /, **fields):
        self.detail.append(self.event(kind, **fields))
        self.totals[0, EVENTS, list(SCHEMAS).index(f"iprof:{kind}"), 0, 0][COUNT] += 1

    def intern(self, kind, /, **fields):
        key = (kind, *fields.items())
        if key not in self.ids:
            self.ids[key] = len(self.ids) + 1
            self.define(kind, id=self.ids[key], **fields)
        return self.ids[key]

    def function(self, name):
        if name not in self.ids:
            self.ids[name] = APIS[name[:3]] << 10 | len(self.ids)
            self.define("function", function=self.ids[name], name=name)
        return self.ids[name]

    def operation(self, name, kind="kernel", direction=None, grid=64):
        name_id = 0 if name is None else self.intern("name", text=name)
        return self.intern("operation", kind=KINDS[kind], name=name_id, direction=DIRECTIONS[direction], grid_x=grid,
                           grid_y=1, grid_z=1, workgroup_x=64, workgroup_y=1, workgroup_z=1, vgprs=24, sgprs=16)

    def device(self, index):
        return self.intern("device", api=APIS["hsa"], index=index, identity=f"0000:0{index}:00.0", name="gfx942",
                           is_gpu=1, xccs=6, compute_partition="SPX")

    def thread(self, block_slots=1024):
        self.threads.append(Thread(self, len(self.threads) + 1, self.pid + len(self.threads), block_slots))
        return self.threads[-1]

    def summary(self, end_ns):
        events = list(self.definitions)
        for thread in self.threads:
            events.append(self.event("thread_end", thread=thread.id, blocks=len(thread.blocks)))
            events += [self.event("unfinished", thread=thread.id, **frame) for frame in thread.frames]
        events += [self.event("total", **dict(zip(("thread", "kind", "a", "b", "c"), key)), values=values)
                   for key, values in self.totals.items()]
        return events + [self.event("process_end", end_ns=end_ns, totals=len(self.totals))]

    def all_detail(self):
        return self.definitions + self.detail + [each for thread in self.threads for each in thread.block_events()]


class Part:
    """`begin` and `end` hold fields of the `part` and `part_end` events."""

    def __init__(self, number=1, start_ns=10 ** 12, **begin):
        self.number, self.id, self.start_ns = number, number << 24, start_ns
        self.begin = {"format": 1, "host": "node1", "rank": -1, "flags": 3, "start_ns": start_ns, **begin}
        self.end = {}
        self.apis = APIS
        self.events = []  # more of the part's own: (kind, fields)
        self.processes = []

    def process(self, pid=100):
        self.processes.append(Process(self, len(self.processes) + 1, pid))
        return self.processes[-1]

    @property
    def end_ns(self):
        ends = [thread.now for process in self.processes for thread in process.threads]
        return max([self.start_ns, *ends, *(process.latest_ns for process in self.processes)]) + 1000

    def head(self):
        events = [("part", self.begin), ("property", {"key": "argv", "value": "./app"})]
        events += [("api", {"api": api, "name": name, "heading": f"BACKEND_{name.upper()}"})
                   for name, api in self.apis.items()]
        return [(f"iprof:{kind}", {"process": self.id, **fields}) for kind, fields in events + self.events]

    def summary(self):
        end_ns = self.end_ns
        end = {"process": self.id, "end_ns": end_ns, "processes": len(self.processes), **self.end}
        return self.head() + [event for each in self.processes for event in each.summary(end_ns)] + [
            ("iprof:part_end", end)]

    def write(self, run, summary=None, keep=lambda name, fields: True, seed=None, classes=None):
        """Adds the part to a run directory. `keep` filters the detail, and `seed` shuffles all events."""
        traces = {"summary": summary or self.summary()}
        for process in self.processes:
            traces[f"detail/{process.id}"] = [event for event in process.all_detail() if keep(*event)]
        for name, events in traces.items():
            if seed is not None:
                random.Random(seed).shuffle(events)
            if events:
                write_trace(run / f"part{self.number}" / name, events, classes)
        return run
