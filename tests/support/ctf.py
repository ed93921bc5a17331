"""Writes iprof events as a CTF trace, laid out like LTTng's, for runs that no program here could record."""
import re
import struct

from support.product import SOURCE

TYPES = {"u32": ("uint32_t", "<I"), "i32": ("int32_t", "<i"), "u64": ("uint64_t", "<Q"), "hex": ("uint64_t", "<Q"),
         "i64": ("int64_t", "<q"), "real": ("real_t", "<d"), "text": ("string", None), "words": (None, None)}
PACKET_HEAD = struct.Struct("<I16sIQQQQQQQI")
PACKET_BYTES = 16384
PREAMBLE = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := uint8_t;
typealias integer { size = 32; align = 8; signed = false; } := uint32_t;
typealias integer { size = 32; align = 8; signed = true; } := int32_t;
typealias integer { size = 64; align = 8; signed = false; } := uint64_t;
typealias integer { size = 64; align = 8; signed = true; } := int64_t;
typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real_t;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct {
    uint32_t magic; uint8_t unused[16]; uint32_t stream_id; uint64_t stream_instance_id; }; };
clock { name = monotonic; freq = 1000000000; absolute = true; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time_t;
stream { id = 0; event.header := struct { uint32_t id; time_t timestamp; }; packet.context := struct {
    time_t timestamp_begin; time_t timestamp_end; uint64_t content_size; uint64_t packet_size;
    uint64_t packet_seq_num; uint64_t events_discarded; uint32_t cpu_id; }; };
"""


def schemas():
    """{"iprof:EVENT": [(type, field)]}, as include/iprof/events.h declares them."""
    header = (SOURCE / "include/iprof/events.h").read_text().replace("\\\n", "")
    return {f"iprof:{event}": [("hex", "process"), *re.findall(r"F\((\w+), (\w+)\)", fields)]
            for event, fields in re.findall(r"#define IPROF_FIELDS_(\w+)\(F\)(.*)", header)}


SCHEMAS = schemas()


def _declare(kind, name):
    if kind == "words":
        return f"uint32_t __{name}_length; uint64_t _{name}[__{name}_length];"
    return f"{TYPES[kind][0]} _{name};"


def _encode(kind, value):
    if kind == "text":
        return (value if isinstance(value, bytes) else (value or "").encode()) + b"\0"
    if kind == "words":
        return struct.pack(f"<I{len(value or [])}Q", len(value or []), *(value or []))
    return struct.pack(TYPES[kind][1], value or 0)


def write_trace(directory, events, classes=None):
    """`events` are (name, {field: value}); a field that is not given is zero. `classes` replace or add schemas."""
    classes = {**SCHEMAS, **(classes or {})}
    ids = {name: index for index, name in enumerate(dict.fromkeys(name for name, _ in events))}
    directory.mkdir(parents=True)
    (directory / "metadata").write_text(PREAMBLE + "".join(
        f'event {{ name = "{name}"; id = {index}; stream_id = 0; fields := struct {{ '
        f'{" ".join(_declare(*each) for each in classes[name])} }}; }};\n' for name, index in ids.items()))

    packets = [(0, bytearray())]
    for time, (name, fields) in enumerate(events):
        if len(packets[-1][1]) > PACKET_BYTES:
            packets.append((time, bytearray()))
        packets[-1][1].extend(struct.pack("<IQ", ids[name], time))
        packets[-1][1].extend(b"".join(_encode(kind, fields.get(field)) for kind, field in classes[name]))
    ends = [begin for begin, _ in packets[1:]] + [len(events)]
    with open(directory / "stream_0", "wb") as stream:
        for number, ((begin, body), end) in enumerate(zip(packets, ends)):
            bits = (PACKET_HEAD.size + len(body)) * 8
            stream.write(PACKET_HEAD.pack(0xC1FC1FC1, b"", 0, 0, begin, end, bits, bits, number, 0, 0) + body)
