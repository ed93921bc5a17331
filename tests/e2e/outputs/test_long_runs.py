"""The analysis takes short cuts through ordinary calls, which must change nothing."""
import random

import pytest

from support import timeline
from support.synthetic import Part

CALLS = 3000


def random_part(seed):
    """Three threads at once. Most calls are short, and many lie at the edge of what may be merged."""
    chance = random.Random(seed)
    part = Part()
    process = part.process(100)
    for _ in range(3):
        thread = process.thread(block_slots=chance.choice([50, 1024]))
        for _ in range(CALLS):
            launches = chance.random() < 0.05
            duration_ns = chance.choice([30, 30, 30, 30, 500, chance.randrange(990, 1100), chance.randrange(1, 9000)])
            with thread.call("hipLaunchKernel" if launches else chance.choice(["hipGetDevice", "hipSetDevice"]),
                             duration_ns):
                if launches:
                    thread.launch("kernel", 2000, chance.randrange(100, 3000))
    return part


@pytest.mark.parametrize("max_slices", [40, 3000, 8900, 100_000])
def test_the_timeline_is_the_same_as_when_every_call_is_looked_at(iprof, max_slices):
    directory = random_part(max_slices).write(iprof.cwd / "run")
    quick = iprof.replay(directory, "--max-slices", max_slices, "-l", "quick.json").report["timeline"]
    # A filter has to see each call, even one that matches none.
    iprof.replay(directory, "--max-slices", max_slices, "-l", "full.json", "--exclude", "noSuchFunction")
    assert (iprof.cwd / "quick.json").read_bytes() == (iprof.cwd / "full.json").read_bytes()
    assert len(timeline.load(iprof.cwd / "quick.json", perfetto=False).slices) == quick["slices"] <= max_slices
    assert bool(quick["merged"]) == (max_slices < 3 * CALLS)
