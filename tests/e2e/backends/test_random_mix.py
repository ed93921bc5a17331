"""Threads, forks, dlopen, first calls and exits, mixed at random: the program sees what it sees untraced.

IPROF_MIX_SEEDS=1000 runs more seeds. A recording covers several, and a failure names the one whose line differs.
"""
import os

import pytest

from support.product import app, run

MIX = app("guest/random-mix")
SEEDS_PER_RUN = 10
OPTIONS = [[], ["--no-timeline"], ["--stacks"], ["--args"], ["--args", "--stacks"]]
FIRST = int(os.environ.get("IPROF_MIX_FIRST", 0))


def own_counts(process):
    """The calls of each function that were begun, and those that returned."""
    lines = [line.split() for line in process.stderr.splitlines() if line.startswith("calls cl")]
    return {name: (int(begun), int(returned)) for _, name, begun, returned in lines}


@pytest.mark.parametrize("first", range(FIRST, FIRST + int(os.environ.get("IPROF_MIX_SEEDS", 40)), SEEDS_PER_RUN))
def test_program_sees_the_same_and_every_call_is_counted(iprof, first):
    options = OPTIONS[first // SEEDS_PER_RUN % len(OPTIONS)]
    command = [MIX, first, SEEDS_PER_RUN]
    untraced = run(command).stdout.splitlines()
    assert len(untraced) == SEEDS_PER_RUN and all("ended" in line and " 0 orphans" in line for line in untraced)

    recording = iprof.record(*options, *([] if "--no-timeline" in options else ["--max-slices", 1000]), *command)
    assert recording.process.stdout.splitlines() == untraced
    counts = own_counts(recording.process)
    assert len(counts) == 16
    for name, (begun, returned) in counts.items():
        assert returned <= recording.calls(name) <= begun, name
    assert recording.report["complete"], recording.report["warnings"]


def test_first_call_beside_a_thread_that_lists_libraries_does_not_hang(iprof):
    """In this seed they race, and a wrong order of locks hangs about one process in ten."""
    untraced = run([MIX, 12, 1]).stdout
    assert untraced.startswith("seed 12: ended") and untraced.count("\n") == 1
    recording = iprof.record("--no-timeline", "sh", "-c", 'for i in $(seq 60); do "$0" 12 1 || exit; done', MIX)
    assert recording.process.stdout == 60 * untraced
