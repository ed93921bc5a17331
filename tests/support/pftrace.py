"""Reads Perfetto's protobuf by its wire format, and fails on what Perfetto would drop or pair wrongly."""
import struct
import zlib
from collections import defaultdict

from support.timeline import Slice, Timeline

MAX_COMPRESSED_BYTES = 512 * 1024
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def _varint(data, offset):
    value = shift = 0
    while True:
        byte = data[offset]
        value, shift, offset = value | (byte & 0x7f) << shift, shift + 7, offset + 1
        if byte < 0x80:
            return value, offset


def _fields(data):
    """Field number: its values, as integers (varints) or bytes (all else)."""
    fields, offset = defaultdict(list), 0
    while offset < len(data):
        tag, offset = _varint(data, offset)
        assert tag & 7 in (0, 1, 2), f"unknown wire type in tag {tag}"
        value, offset = (8, offset) if tag & 7 == 1 else _varint(data, offset)
        if tag & 7:
            assert offset + value <= len(data), "a field is cut short"
            value, offset = data[offset:offset + value], offset + value
        fields[tag >> 3].append(value)
    return fields


def _packets(data):
    trace = _fields(data)
    assert set(trace) == {1}
    for packet in map(_fields, trace[1]):
        if packet[50]:
            assert len(packet[50][0]) < MAX_COMPRESSED_BYTES
            yield from _packets(zlib.decompress(packet[50][0]))
        else:
            yield packet


class _Reader:
    def __init__(self):
        self.timeline = Timeline([], [], defaultdict(list), {}, {})
        self.owners = {}  # uuid: a pid, a (pid, tid), a counter's (group name, name), or None for the origin
        self.interned = None
        self.events = []
        self.sorts_by_rank = False

    def describe(self, track):
        if track[1] == [0]:
            self.sorts_by_rank = track[19] == track[20] == [1]
            return
        if track[3]:
            process = _fields(track[3][0])
            owner = process[1][0]
            self.timeline.groups[owner] = process[6][0].decode()
            self.timeline.order[owner] = process[3][0]
            assert process[3] == track[12] and self.sorts_by_rank
        elif track[4]:
            thread = _fields(track[4][0])
            owner = thread[1][0], thread[2][0]
            self.timeline.tracks[owner] = thread[5][0].decode()
            self.timeline.order[owner] = thread[3][0]
            assert thread[3] == track[12] and self.sorts_by_rank
        elif not track[8]:
            owner = None
        else:
            owner = self.timeline.groups[self.owners[track[5][0]]], track[2][0].decode().rsplit(" ", 1)[0]
        assert self.owners.setdefault(track[1][0], owner) == owner

    def take(self, packet):
        assert packet[10] == [1], "a packet without a sequence is dropped"
        flags = sum(packet[13])
        if flags & 1:
            self.interned = {}
        for kind, entries in _fields(b"".join(packet[12])).items():
            for entry in map(_fields, entries):
                assert (kind, entry[1][0]) not in self.interned, "a name is interned twice"
                self.interned[kind, entry[1][0]] = entry[2][0].decode()
        if packet[69] and _fields(packet[69][0])[2] == [1]:
            self.timeline.opens_at_ns = packet[8][0]
        if packet[60]:
            self.describe(_fields(packet[60][0]))
        if packet[11]:
            assert flags & 2
            event = _fields(packet[11][0])
            owner = self.owners[event[11][0]]
            if owner is None:
                assert (event[9], packet[8]) == ([INSTANT], [0])
                self.timeline.marks_origin = True
                return
            begun = self.slice(event, owner, packet[8][0]) if event[9][0] in (BEGIN, INSTANT) else None
            self.events.append((packet[8][0], event, owner, begun))

    def slice(self, event, owner, time_ns):
        args = {}
        for annotation in map(_fields, event[4]):
            value = annotation[6][0].decode() if annotation[6] else (annotation[4][0] + 2 ** 63) % 2 ** 64 - 2 ** 63
            args[self.interned[3, annotation[1][0]]] = value
        name = event[23][0].decode() if event[23] else self.interned[2, event[10][0]]
        self.timeline.slices.append(Slice(name, self.interned[1, event[3][0]], *owner, time_ns, 0, args,
                                          self.timeline.groups[owner[0]], self.timeline.tracks[owner]))
        return self.timeline.slices[-1]

    def finish(self):
        stacks, flows = defaultdict(list), {}
        for time_ns, event, owner, begun in sorted(self.events, key=lambda item: item[0]):
            if event[9] == [COUNTER]:
                self.timeline.counters[owner].append((time_ns, *struct.unpack("<d", event[44][0])))
            elif event[9] == [END]:
                ended = stacks[owner].pop()
                ended.duration_ns = time_ns - ended.start_ns
            else:
                begun.parent = stacks[owner][-1] if stacks[owner] else None
                stacks[owner] += [begun] if event[9] == [BEGIN] else []
                for flow in event[47]:
                    assert flows.setdefault(flow, begun) is begun, "a flow id is used again"
                for flow in event[48]:
                    begun.launch = flows.pop(flow)
                    self.timeline.arrows.append((begun.launch, begun))
        assert not flows and not any(stacks.values()), "a slice or an arrow does not end"
        return self.timeline


def load(path):
    reader = _Reader()
    for packet in _packets(path.read_bytes()):
        reader.take(packet)
    return reader.finish()
