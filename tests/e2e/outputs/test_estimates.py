"""What each output makes of --sample-kernels, on made-up runs whose every nanosecond is known."""
import json
import re

import pytest

from support.synthetic import Part


def sampled(timed_ns=1000, **begin):
    """Ten launches of a kernel, of which two were timed. Gives the part and its thread."""
    part = Part(**begin)
    thread = part.process().thread()
    for _ in range(2):
        with thread.call("hipLaunchKernel", 100):
            thread.launch("kernel", 10, timed_ns)
    thread.pass_over("kernel", 8)
    return part, thread


def text_of(iprof, *arguments):
    process = iprof(*arguments)
    assert process.returncode == 0, process.stderr
    return " ".join(process.stdout.split())


@pytest.mark.parametrize("graph, processes, are_exact", [(False, 1, True), (True, 1, False), (False, 2, False)],
                         ids=["kernels", "a graph", "a lost process"])
def test_counts_are_called_exact_only_if_they_are(iprof, graph, processes, are_exact):
    part, thread = sampled()
    part.end["processes"] = processes
    if graph:
        thread.pass_over("Graph", 3, kind="other", turned_out="kernel")
    text = text_of(iprof, "-r", part.write(iprof.cwd / "run"))
    assert "marked ~ are estimates" in text and ("nodes cannot be counted" in text) == graph
    assert ("counts are exact" in text) == are_exact


def test_copies_and_fills_that_were_never_timed_have_their_usual_names(iprof):
    part, thread = sampled()
    thread.pass_over(None, 3, kind="copy", direction="D2H")
    thread.pass_over(None, 2, kind="fill")
    recording = iprof.replay(part.write(iprof.cwd / "run"))
    assert [(row["name"], row["calls"], row["timed"]) for row in recording.report["device"]] == [
        ("kernel", 10, 2), ("Copy D2H", 3, 0), ("Fill", 2, 0)]
    assert "| Copy D2H | never timed |" in text_of(iprof, "-r", recording.directory)


def test_times_of_ranks_are_the_estimates_and_are_marked(iprof):
    for rank in range(2):
        sampled(1000 * (rank + 1), number=rank + 1, rank=rank, ranks=2)[0].write(iprof.cwd / "run")
    row = iprof.replay("run").row("spread", name="kernel")
    assert (row["min_ns"], row["mean_ns"], row["max_ns"]) == (10_000, 15_000, 20_000)
    assert "kernel | kernel | ~10.00us | ~15.00us | ~20.00us |" in text_of(iprof, "-r", "run", "--html", "page.html")
    assert re.findall(r'"rank": \d.*"kernels_ns": (\d+)', (iprof.cwd / "page.html").read_text()) == ["10000", "20000"]


@pytest.mark.parametrize("options, sayings", [
    ([], ["was recorded with --sample-kernels: its device times are estimates"]),
    (["--to", 1], ["was recorded with --sample-kernels: only the operations that were timed are compared",
                   "is incomplete: its report says what is missing"])])
def test_a_comparison_says_that_it_rests_on_samples(iprof, options, sayings):
    run = sampled()[0].write(iprof.cwd / "run")
    assert json.loads(iprof("--diff", run, run, "-j", *options).stdout)["warnings"] == [
        f"Run {side} {saying}." for side in "AB" for saying in sayings]


def test_part_of_a_sampled_run_does_not_pass_a_gate_for_lacking_most_times(iprof):
    whole = Part()
    thread = whole.process().thread()
    for _ in range(10):
        with thread.call("hipLaunchKernel", 100):
            thread.launch("kernel", 10, 500)
    runs = whole.write(iprof.cwd / "a"), sampled(1000)[0].write(iprof.cwd / "b")
    process = iprof("--diff", *runs, "--to", 1, "--fail-over", 5)
    assert process.returncode == 1 and "incomplete" in process.stdout
