"""Reads a JSON timeline, and fails on anything that some version of Perfetto would drop or draw wrongly.

With $IPROF_PERFETTO_QUERY set to a command, `load` also runs `COMMAND FILE`, which must succeed, and
`COMMAND FILE SQL`, whose counts of slices and arrows must be ours.
"""
import gzip
import json
import os
import re
import shlex
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Optional

MAX_NS = 2 ** 52  # times are read as doubles
MAX_DEPTH = 512
DEVICE_KINDS = ("kernel", "copy", "fill", "map", "other")


@dataclass(eq=False)
class Slice:
    name: str
    category: str
    pid: int
    tid: int
    start_ns: int
    duration_ns: int
    args: dict
    group: str  # the name of its process or device
    track: str  # the name of its thread, stream or queue
    parent: Optional["Slice"] = field(default=None, repr=False)
    launch: Optional["Slice"] = field(default=None, repr=False)  # where its arrow comes from

    @property
    def end_ns(self):
        return self.start_ns + self.duration_ns

    @property
    def spans(self):
        """How many calls or operations it stands for."""
        return self.args.get("merged", 1) + self.args.get("nested", 0)


@dataclass
class Timeline:
    slices: list  # in the order of the file
    arrows: list  # (launch, operation)
    counters: dict  # (group name, counter name): [(time_ns, value)]
    groups: dict  # pid: name
    tracks: dict  # (pid, tid): name
    marks_origin: bool = False  # it has an event at time 0, which Perfetto counts as a slice
    order: dict = field(default_factory=dict)  # pid or (pid, tid): sort index
    opens_at_ns: int = 0  # where the view begins

    def find(self, **where):
        """The slices with these attributes, in order of start."""
        found = [each for each in self.slices if all(getattr(each, key) == value for key, value in where.items())]
        return sorted(found, key=lambda each: each.start_ns)

    @property
    def operations(self):
        return [each for each in self.slices if each.category in DEVICE_KINDS]


def _refuse_constant(text):
    raise AssertionError(f"{text} is not JSON")


def _unique_keys(pairs):
    result = dict(pairs)
    assert len(result) == len(pairs), f"a key is repeated in {pairs}"
    return result


def _parse(data):
    text = data.decode("utf-8")
    for escape in re.findall(r"\\(?:u....|.)", text):
        assert not re.fullmatch(r"\\u(0000|[dD][89a-fA-F]..)", escape), f"Perfetto cannot read the escape {escape}"
    return json.loads(text, parse_float=Decimal, parse_constant=_refuse_constant, object_pairs_hook=_unique_keys)


def _nanoseconds(event, key):
    value = event[key] * 1000
    assert value == int(value) and 0 <= value < MAX_NS, f"bad {key} in {event}"
    return int(value)


def _id(event, key):
    assert type(event[key]) is int and 0 < event[key] < 2 ** 31, f"bad {key} in {event}"
    return event[key]


def _read_names(events):
    groups, tracks = {}, {}
    for event in events:
        if event["ph"] != "M" or event["name"].endswith("_sort_index"):
            continue
        assert event["args"]["name"], f"empty name in {event}"
        if event["name"] == "process_name":
            names, key = groups, _id(event, "pid")
        else:
            assert event["name"] == "thread_name", event
            names, key = tracks, (_id(event, "pid"), _id(event, "tid"))
        assert key not in names, f"{key} is named twice, so two things share it"
        names[key] = event["args"]["name"]
    return groups, tracks


def _nest(slices):
    by_track = defaultdict(list)
    for each in slices:
        by_track[each.pid, each.tid].append(each)
    for track in by_track.values():
        stack = []
        for each in sorted(track, key=lambda each: each.start_ns):  # stable: in a tie the parent must be first
            while stack and stack[-1].end_ns <= each.start_ns:
                stack.pop()
            if stack:
                each.parent = stack[-1]
                assert each.end_ns <= each.parent.end_ns, f"{each} overlaps {each.parent}"
                assert each.category not in DEVICE_KINDS, f"{each} looks like a child of {each.parent}"
            stack.append(each)
            assert len(stack) <= MAX_DEPTH, f"{each} is nested too deeply"


def _join_arrows(bound):
    launches = {}
    for event, each in bound:
        assert event.get("flow_out", False) != event.get("flow_in", False), event
        if event.get("flow_out"):
            assert launches.setdefault(event["bind_id"], each) is each, f"the id of {event} is used again"
    arrows = []
    for event, each in bound:
        if event.get("flow_in"):
            assert event["bind_id"] in launches, f"the arrow to {each} has no launch"
            each.launch = launches[event["bind_id"]]
            assert each.launch.start_ns < each.start_ns, f"{each} does not start after {each.launch}"
            arrows.append((each.launch, each))
    dangling = set(launches.values()) - {launch for launch, _ in arrows}
    assert not dangling, f"arrows lead nowhere from {dangling}"
    return arrows


def _ask_perfetto(command, path, timeline):
    def ask(*sql):
        process = subprocess.run([*shlex.split(command), str(path), *sql], capture_output=True, text=True,
                                 errors="replace")
        assert process.returncode == 0, f"Perfetto objects to {path}: {process.stdout}{process.stderr}"
        return process.stdout

    ask()
    counts = ask("select (select count(*) from slice) as slices, (select count(*) from flow) as arrows")
    assert [int(word) for word in counts.split()[-2:]] == [len(timeline.slices) + timeline.marks_origin,
                                                           len(timeline.arrows)]


def load(path, perfetto=True):
    """Checks a .json or .json.gz timeline and returns it. `perfetto=False` spares a loop the slow second opinion."""
    data = Path(path).read_bytes()
    events = _parse(gzip.decompress(data) if str(path).endswith(".gz") else data)["traceEvents"]
    groups, tracks = _read_names(events)
    slices, bound, counters = [], [], defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            pid, tid = _id(event, "pid"), _id(event, "tid")
            assert event["name"] and (pid, tid) in tracks and pid in groups, f"{event} lacks a name or a track"
            args = event.get("args", {})
            assert all(abs(value) < 2 ** 63 for value in args.values() if type(value) is int), event
            slices.append(Slice(event["name"], event["cat"], pid, tid, _nanoseconds(event, "ts"),
                                _nanoseconds(event, "dur"), args, groups[pid], tracks[pid, tid]))
            if "bind_id" in event:
                bound.append((event, slices[-1]))
        elif event["ph"] == "C":
            (value,) = event["args"].values()
            assert type(value) in (int, Decimal), event
            counters[groups[_id(event, "pid")], event["name"]].append((_nanoseconds(event, "ts"), value))
        elif event["ph"] == "i":
            assert (event["s"], event["ts"]) == ("t", 0) and (event["pid"], event["tid"]) in tracks, event
        else:
            assert event["ph"] == "M", event
    assert slices, "Perfetto shows nothing for a file without slices"
    _nest(slices)
    order = {(event["pid"], event["tid"]) if "tid" in event else event["pid"]: event["args"]["sort_index"]
             for event in events if event["ph"] == "M" and event["name"].endswith("_sort_index")}
    timeline = Timeline(slices, _join_arrows(bound), dict(counters), groups, tracks,
                        any(event["ph"] == "i" for event in events), order)
    if perfetto and os.environ.get("IPROF_PERFETTO_QUERY"):
        _ask_perfetto(os.environ["IPROF_PERFETTO_QUERY"], path, timeline)
    return timeline
