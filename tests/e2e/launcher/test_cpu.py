"""--cpu, against the CPU time that the kernel measures for the program's threads."""
import json
import os
import signal
import time
from pathlib import Path

import pytest

from support import timeline
from support.exports import query
from support.launch import Running, eventually, has_ended, in_namespaces, state_of
from support.load import Load, is_near
from support.product import IPROF, SOURCE, Recording, run
from support.pythons import PREFIXES, SCRIPTS, python

PERIOD_NS = 10 ** 9 // 199


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Optimised, and without frame pointers."""
    directory = tmp_path_factory.mktemp("programs")
    for name in "split", "forbid_perf":
        process = run(["gcc", "-O2", "-g", "-pthread", "-I", SOURCE / "include", SCRIPTS / f"{name}.c", "-o", name],
                      cwd=directory)
        assert process.returncode == 0, process.stderr
    return directory


def record_under(before, iprof, *args):
    process = run([*before, IPROF, "--cpu", "-j", "--analysis-output", "report.json", "--trace-output", "run", *args],
                  cwd=iprof.cwd)
    assert process.returncode == 0, process.stderr
    return Recording(process, json.loads((iprof.cwd / "report.json").read_text()), iprof.cwd / "run")


def total_ns(recording, function):
    return sum(row["total_ns"] for row in recording.rows("cpu", function=function))


def truth(output):
    return [sum(map(int, column)) for column in zip(*(line.split() for line in output.splitlines()))]


def check_split(recording, missed_ns, output=None):
    """What was missed may have been either function's."""
    heavy_ns, light_ns = truth(output or recording.process.stdout)
    sampled = total_ns(recording, "heavy"), total_ns(recording, "light")
    least, most = (ns / (sum(sampled) + missed_ns) for ns in (sampled[0], sampled[0] + missed_ns))
    assert least - 0.03 <= heavy_ns / (heavy_ns + light_ns) <= most + 0.03
    assert is_near(sum(sampled), heavy_ns + light_ns, 0.2, missed_ns)


@pytest.fixture
def load():
    return Load()


def read_folded(path):
    lines = [line.rpartition(" ") for line in path.read_text().splitlines()]
    return {tuple(frames.split(";")): int(time_ns) for frames, _, time_ns in lines}


@pytest.fixture(scope="module")
def threads(new_iprof, programs):
    """In a user namespace even root has no right to perf but an ordinary user's."""
    iprof, load = new_iprof(), Load()
    recording = record_under(in_namespaces(":"), iprof, "--sqlite", "run.db", "--folded", "out.folded",
                             programs / "split", "threads", 500)
    return iprof, recording, load.missed_ns(recording)


def test_split_between_two_functions_of_several_threads(threads):
    _, recording, missed_ns = threads
    check_split(recording, missed_ns)
    heavy, work = recording.row("cpu", function="heavy"), recording.row("cpu", function="work")
    assert heavy["file"] == str(SCRIPTS / "split.c") and heavy["self_ns"] > 0.9 * heavy["total_ns"]
    assert work["total_ns"] >= heavy["total_ns"] + total_ns(recording, "light") and work["self_ns"] < 3 * PERIOD_NS
    least_ns = max(400e6 - missed_ns, 50e6)
    assert len([row for row in recording.report["cpu_threads"] if row["sampled_ns"] > least_ns]) == 3
    assert recording.report["cpu_sampling"]["method"] == "perf" and recording.report["complete"]
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    assert recording.report["cpu_sampling"]["includes_kernel"] == (paranoia < 2)


def test_every_output_has_the_same_samples(threads):
    iprof, recording, _ = threads
    whole_ns = sum(row["self_ns"] for row in recording.report["cpu"])
    assert whole_ns == recording.report["cpu_sampling"]["samples"] * PERIOD_NS
    stacks = {frames: ns for frames, ns in read_folded(iprof.cwd / "out.folded").items() if frames[0] == "cpu"}
    assert sum(stacks.values()) == whole_ns
    assert sum(ns for frames, ns in stacks.items() if frames[-2:] == ("work", "heavy")) \
        == recording.row("cpu", function="heavy")["self_ns"]
    for table, condition in ("cpu_samples", "NOT waiting"), ("cpu_totals", "1"):
        assert query(iprof.cwd / "run.db", f"""
            SELECT sum(time_ns) FROM {table} JOIN stacks ON stacks.id = stack_id JOIN frames ON frames.id = frame_id
            WHERE function = 'light' AND {condition}""") == [(total_ns(recording, "light"),)]
    slices = [each for each in timeline.load(recording.timeline).find(category="cpu") if "waiting" not in each.name]
    assert sum(each.args["samples"] for each in slices) * PERIOD_NS == whole_ns
    assert len({each.tid for each in slices if each.name == "heavy"}) == 3
    assert iprof.replay(recording.directory).report["cpu"] == recording.report["cpu"]
    assert "heavy (split.c) |" in iprof("-r", recording.directory).stdout


@pytest.mark.parametrize("version", PREFIXES)
def test_split_between_two_python_functions_of_several_threads(iprof, load, version):
    recording = iprof.record("--cpu", "--no-timeline", python(version), SCRIPTS / "split.py", 500)
    check_split(recording, load.missed_ns(recording))
    assert recording.row("cpu", function="heavy")["file"] == str(SCRIPTS / "split.py")
    assert total_ns(recording, "work") >= total_ns(recording, "heavy") + total_ns(recording, "light")
    assert is_near(recording.row("cpu", function="nap")["waiting_ns"], 300e6, 0.5, load.others_ns(), load.others_ns())


def test_without_perf_there_are_threads_python_stacks_and_what_to_ask_for(iprof, load, programs):
    recording = record_under([programs / "forbid_perf"], iprof, "sh", "-c", '"$0" "$1" 700; "$2" threads 400 >&2',
                             python("system"), SCRIPTS / "split.py", programs / "split")
    check_split(recording, load.missed_ns(recording))
    assert recording.report["cpu_sampling"]["method"] == "polling"
    assert ["Ask the administrator" in warning for warning in recording.report["warnings"]] == [True]
    assert len([row for row in recording.rows("cpu_threads", name="split") if 200e6 < row["user_ns"] < 450e6]) == 3
    assert "Thread | Process |" in iprof("-r", recording.directory).stdout


def test_perf_trampolines_do_not_cut_a_sampled_stack(iprof):
    script = """import os, sys, time
sys.activate_stack_trampoline("perf")
os.remove(f"/tmp/perf-{os.getpid()}.map")
def heavy():
    while time.thread_time() < 0.4:
        sum(range(20000))
heavy()"""
    iprof.record("--cpu", "--no-timeline", "--folded", "out.folded", python("3.12"), "-c", script)
    stacks = {frames: ns for frames, ns in read_folded(iprof.cwd / "out.folded").items() if "heavy" in frames}
    whole_ns = sum(ns for frames, ns in stacks.items() if "libc_start" in " ".join(frames[:frames.index("<module>")]))
    assert whole_ns > 0.9 * sum(stacks.values())


def test_children_are_followed_through_fork_and_exec(iprof, load, programs):
    recording = iprof.record("--cpu", "--no-timeline", "sh", "-c", '"$0" fork 500; true', programs / "split")
    check_split(recording, load.missed_ns(recording))
    assert len({row["pid"] for row in recording.rows("cpu_threads", name="split")}) == 2


def test_stack_goes_on_through_a_signal_handler(iprof, programs):
    recording = iprof.record("--cpu", "--no-timeline", programs / "split", "handler", 100)
    assert total_ns(recording, "main") >= total_ns(recording, "heavy") > 0


def test_blocked_thread_has_a_native_stack_and_is_not_interrupted(iprof, load, programs):
    recording = iprof.record("--cpu", "--cpu-rate", 1000, "--folded", "out.folded", programs / "split", "nap", 400)
    assert is_near(recording.row("cpu", function="nap")["waiting_ns"], 400e6, 0.5, load.others_ns(), load.others_ns())
    assert any(frames[0] == "waiting" and "main" in frames and "nap" in frames
               for frames in read_folded(iprof.cwd / "out.folded"))


def test_range_and_pause_leave_out_the_samples_outside(iprof, load, programs):
    recording = iprof.record("--cpu", programs / "split", "marked", 150)
    missed_ns = load.missed_ns(recording)
    assert is_near(total_ns(recording, "heavy"), 150e6, 0.5, missed_ns) and total_ns(recording, "light") > 0
    narrowed = iprof.replay(recording.directory, "--range", "wanted")
    assert is_near(total_ns(narrowed, "heavy"), 150e6, 0.5, missed_ns) and total_ns(narrowed, "light") == 0


def test_samples_survive_sigkill_of_the_program(iprof, load, programs):
    recording = iprof.record("--cpu", programs / "split", "killed", 600, status=-signal.SIGKILL)
    check_split(recording, load.missed_ns(recording), recording.process.stdout.partition("\n")[2])


def test_samples_survive_sigkill_of_the_launcher_too(iprof, load, programs):
    with Running(iprof.cwd, "--cpu", "sh", "-c", '"$0" fork 300; read line', programs / "split") as running:
        running.line(), running.line()
        keeper = running.pid_of("iprof-keeper")
        eventually(lambda: total_ns(iprof.replay(running.directory), "light"), "a live report has the samples")
        os.killpg(running.pid, signal.SIGKILL)
        eventually(lambda: has_ended(keeper), "the run is saved")
    saved = iprof.replay(running.directory)
    assert is_near(total_ns(saved, "heavy"), 420e6, 0.3, load.missed_ns(saved))


def test_samples_that_find_no_room_are_counted(iprof, programs):
    with Running(iprof.cwd, "--cpu", "--cpu-rate", 2000, programs / "split", "wait", 400) as running:
        running.ready()
        os.kill(running.pid, signal.SIGSTOP)
        eventually(lambda: state_of(running.pid) == "T", "the launcher has stopped")
        running.process.stdin.write(b"\n")
        spent_ns = sum(truth(running.line()))
        os.kill(running.pid, signal.SIGCONT)
        sampling = running.finish().report["cpu_sampling"]
    assert sampling["lost"] > 0 and sampling["samples"] + sampling["lost"] >= 0.8 * spent_ns / 500_000
    assert "lost, because iprof-c fell behind" in iprof("-r", running.directory).stdout


@pytest.fixture(scope="module")
def held_up(new_iprof):
    """The launcher stands still from the middle of one wait, through a new thread's work, into the next wait."""
    iprof = new_iprof()

    def is_seen_in(function):
        return lambda: (process := iprof("-r", running.directory, "-j")).returncode == 0 and any(
            row["function"] == function for row in json.loads(process.stdout).get("cpu", []))

    with Running(iprof.cwd, "--cpu", python("system"), SCRIPTS / "held.py") as running:
        eventually(is_seen_in("wait_for_line"), "the first wait is sampled")
        os.kill(running.pid, signal.SIGSTOP)
        eventually(lambda: state_of(running.pid) == "T", "the launcher has stopped")
        least_ns = iprof.replay(running.directory).row("cpu", function="wait_for_line")["waiting_ns"] + 300e6
        time.sleep(0.3)
        running.process.stdin.write(b"\n")
        most_ns = int(running.line())
        os.kill(running.pid, signal.SIGCONT)
        eventually(is_seen_in("wait_for_end"), "the second wait is sampled")
        return running.finish(), least_ns, most_ns


def test_wait_that_ends_while_the_launcher_is_held_up_counts_to_its_end(held_up):
    recording, least_ns, most_ns = held_up
    waiting_ns = recording.row("cpu", function="wait_for_line")["waiting_ns"]
    assert least_ns - 2 * PERIOD_NS <= waiting_ns <= most_ns + 2 * PERIOD_NS


def test_late_samples_of_a_new_thread_are_counted_and_not_given_to_a_later_function(held_up):
    recording = held_up[0]
    sampling = recording.report["cpu_sampling"]
    assert total_ns(recording, "wait_for_end") <= 6 * PERIOD_NS
    assert (sampling["late"] + sampling["lost"]) * PERIOD_NS >= 90e6


@pytest.mark.parametrize("options, complaint", [(["--cpu-rate", 99], "Add --cpu"),
                                                (["--cpu", "--cpu-rate", 0], "from 1"),
                                                (["--cpu", "--cpu-rate", 10001], "10000")])
def test_bad_rate_is_refused(iprof, options, complaint):
    process = iprof(*options, "true")
    assert process.returncode == 125 and complaint in process.stderr
