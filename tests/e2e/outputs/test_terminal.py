"""The report on a terminal: about one screen, with medians, in lines that fit."""
import re
from statistics import median

import pytest

from support.exports import query
from support.faults import record_opencl
from support.synthetic import Part
from support.terminal import Terminal


@pytest.fixture(scope="module")
def large(new_iprof):
    """Forty functions and forty kernels with long names, of which the first has one outlier."""
    part = Part()
    thread = part.process().thread()
    for number in range(40):
        for duration_ns in [10_000, 10_000, 9_980_000] if not number else [500_000 // number]:
            with thread.call(f"hipFunction{number}", duration_ns):
                thread.launch(f"kernel{number}_" + "x" * 300, 10, duration_ns - 10)
                thread.transfer("H2D", 1000)
                thread.calls(f"hsa_call{number}", 5, caller="hip")
    iprof = new_iprof()
    return iprof, part.write(iprof.cwd / "run")


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_long_tails_are_folded_and_lines_fit(large, columns):
    iprof, run = large
    lines = Terminal("-r", run, columns=columns).screen().splitlines()
    assert len(lines) <= 46 < 100 < len(iprof("-r", run).stdout.splitlines())
    assert max(len(line) for line in lines if str(run) not in line) <= columns
    assert re.search(r"Total ?\|[^|]+\| *100.00% ?\| +42 ?\|", "\n".join(lines))
    assert any("BACKEND_HSA called by hip: 42 calls, 210ns" in line for line in lines)
    assert any("H2D 42.00kB in 42 calls" in line for line in lines)
    assert len(re.findall(r"\(\d+ more(: --all-rows)?\) ?\|", "\n".join(lines))) == 2
    assert any("Min" in line for line in lines) == (columns > 80)


def test_the_conclusion_comes_last_on_a_terminal_only(large):
    iprof, run = large
    conclusion = iprof.replay(run).report["conclusion"]
    assert conclusion[0].startswith("GPU 0 was busy") and "kernel0_" in conclusion[1]
    assert Terminal("-r", run, columns=200).screen().splitlines()[-len(conclusion):] == conclusion
    assert conclusion[0] not in iprof("-r", run).stdout


def test_median_stands_beside_the_average_on_a_terminal_only(large):
    iprof, run = large
    screen = Terminal("-r", run).screen()
    for name in "hipFunction0", r"kernel0_x+\.\.\.":
        assert re.search(rf"{name} \|[^|]+\|[^|]+\| +3 \| +3\.33ms \| +(9\.99|10\.0\d)us \|", screen)
    assert "Median" not in iprof("-r", run).stdout


def test_recorded_percentiles_of_kernels_are_those_of_their_durations(iprof):
    recording = record_opencl(iprof, "tiny-kernels", "faulty", 2, options=["--sqlite", "run.db"])
    durations = [row[0] for row in query(iprof.cwd / "run.db", "select end - start from kernels")]
    assert len(durations) == 401
    assert recording.row("device", name="advance")["p50_ns"] == pytest.approx(median(durations), rel=0.032)


def test_a_long_kernel_name_loses_its_namespaces_before_its_end(iprof):
    part = Part()
    thread = part.process().thread()
    with thread.call("hipLaunchKernel", 100):
        thread.launch("_ZN2at6native12_GLOBAL__N_18max_poolINS0_7functorEEEvPT_", 10, 10)
    screen = Terminal("-r", part.write(iprof.cwd / "run")).screen()
    assert "\nmax_pool<functor>(functor*) |" in screen
