"""The report finds a new trace in the page cache, yet a large trace does not fill it."""
import ctypes
import mmap
import os
import shutil

from support.product import BUILD

BENCH = BUILD / "tests/bench/bench-opencl"
LIBC = ctypes.CDLL(None)
MIB = 1 << 20
WRITE_AND_WAIT = 7


def cached_bytes(path):
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapping:
        pages = ctypes.create_string_buffer(-(-len(mapping) // mmap.PAGESIZE))
        start = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
        assert LIBC.mincore(ctypes.c_void_p(start), ctypes.c_size_t(len(mapping)), pages) == 0
    return sum(page & 1 for page in pages.raw) * mmap.PAGESIZE


def can_evict(directory):
    """Whether LTTng's way works on this file system. On tmpfs it does not."""
    probe = directory / "probe"
    with probe.open("wb", buffering=0) as file:
        file.write(bytes(MIB))
        LIBC.sync_file_range(file.fileno(), ctypes.c_int64(0), ctypes.c_int64(MIB), WRITE_AND_WAIT)
        os.posix_fadvise(file.fileno(), 0, MIB, os.POSIX_FADV_DONTNEED)
    return cached_bytes(probe) == 0


def test_only_the_first_256_mib_of_a_trace_stay_cached(iprof):
    directory = iprof.cwd / "run"
    process = iprof("--no-analysis", "--trace-output", directory, BENCH, "calls", 20_000_000)
    assert process.returncode == 0, process.stderr
    streams = list(directory.glob("*/detail/**/events_*[0-9]"))
    cached, whole = sum(map(cached_bytes, streams)), sum(path.stat().st_size for path in streams)
    shutil.rmtree(directory)
    assert whole > 300 * MIB and 128 * MIB < cached <= (280 * MIB if can_evict(iprof.cwd) else whole)
