"""Runs the C unit tests, and checks what the analysis makes of random events."""
import json

import pytest

from support import timeline
from support.product import BUILD, run


@pytest.mark.parametrize("program", ["sorter-test", "totals-test", "text-test", "block-codec-test",
                                     "total-list-test", "packed-test"])
def test_unit(program):
    process = run([BUILD / "tests/unit" / program])
    assert process.returncode == 0 and "\nok 1 " in process.stdout, process.stdout + process.stderr


def test_any_events_give_valid_json_and_a_timeline_within_the_rules(tmp_path):
    process = run([BUILD / "tests/unit/random-run", 0, 300], cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    arrows = merged = 0
    for line in process.stdout.splitlines():
        seed, max_slices = map(int, line.split())
        assert max_slices >= 0, f"seed {seed} failed"
        report = json.loads((tmp_path / f"{seed}-report.json").read_bytes().decode())
        drawn = timeline.load(tmp_path / f"{seed}-timeline.json", perfetto=False)
        assert len(drawn.slices) == max(report["timeline"]["slices"], 1)
        assert not max_slices or len(drawn.slices) <= max_slices
        arrows += len(drawn.arrows)
        merged += report["timeline"]["merged"]
    assert arrows > 100 and merged > 100, "the random runs no longer reach these paths"
