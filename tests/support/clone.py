"""Makes a job of many hosts from one recorded rank, by changing the bytes that say who it is."""
import struct
import uuid
import zlib

from support.ctf import PACKET_HEAD

PACKED_HEAD = struct.Struct("<8sII16sQQ")
PACKED_RECORD = struct.Struct("<II")
CONTENT_SIZE, PACKET_SIZE = 6, 7  # in a PACKET_HEAD
TRACE_BYTES = 4  # in a PACKED_HEAD


def seal(packed):
    """A packed copy with its checksum put right."""
    return packed[:12] + struct.pack("<I", zlib.crc32(packed[16:])) + packed[16:]


def host_of(rank):
    return f"node{rank:05}"


def _vary(identifier, rank):
    return (int.from_bytes(identifier, "little") ^ rank).to_bytes(len(identifier), "little")


def _spell(identifier):
    return str(uuid.UUID(bytes=identifier)).encode()


class Rank:
    """A recorded `rank-N` directory. The first event of its packed copy is `part`."""

    def __init__(self, directory):
        self.files = {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}
        packed = (directory / "summary/totals.packed").read_bytes()
        self.uuids = {data[4:20] for path, data in self.files.items() if path.match("events_*[0-9]") and data}
        fields = packed[PACKED_HEAD.size + PACKED_RECORD.size:]
        self.part_id = fields[3:8]
        self.start = fields[:12]  # process and format
        self.identity = fields[:fields.index(b"\0", 12) + 9]  # and host, rank and ranks

    def clone(self, run, rank, ranks, detail=True):
        identity = self.start + host_of(rank).encode() + b"\0" + struct.pack("<iI", rank, ranks)
        files = {path: data for path, data in self.files.items() if detail or path.parts[0] != "detail"}
        for path, data in list(files.items()):
            if path.suffix == ".packed":
                files[path] = self._rename_in_packed(data, identity)
            elif self.identity in data:
                files[path] = self._rename_in_stream(data, identity)

        changes = [(old, _vary(old, rank)) for old in (self.part_id, *self.uuids)]
        changes += [(_spell(old), _spell(new)) for old, new in changes[1:]]
        for parent in {path.parent for path in files}:
            (run / f"rank-{rank}" / parent).mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            for old, new in changes:
                data = data.replace(old, new)
            (run / f"rank-{rank}" / path).write_bytes(seal(data) if path.suffix == ".packed" else data)

    def _rename_in_packed(self, data, identity):
        data = bytearray(data.replace(self.identity, identity))
        head = list(PACKED_HEAD.unpack_from(data))
        head[TRACE_BYTES] += len(identity) - len(self.identity)
        PACKED_HEAD.pack_into(data, 0, *head)
        kind, size = PACKED_RECORD.unpack_from(data, PACKED_HEAD.size)
        PACKED_RECORD.pack_into(data, PACKED_HEAD.size, kind, size + len(identity) - len(self.identity))
        return bytes(data)

    def _rename_in_stream(self, data, identity):
        """A summary's packets have no padding, so the one that names the rank changes its size."""
        head = list(PACKET_HEAD.unpack_from(data))
        head[CONTENT_SIZE] = head[PACKET_SIZE] = head[PACKET_SIZE] + 8 * (len(identity) - len(self.identity))
        return PACKET_HEAD.pack(*head) + data[PACKET_HEAD.size:].replace(self.identity, identity, 1)
