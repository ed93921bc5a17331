"""Level Zero's device times, against the log of a stand-in driver under the real loaders."""
import signal
from collections import Counter

import pytest

from support import timeline
from support.product import run
from support.ze import LOADERS, built, on_stand_in, read_log

COUNT = 20


def profile(iprof, scene, *options, program="ze-app", loader="system", status=0, **env):
    log = iprof.cwd / "driver.log"
    recording = iprof.record("--profile", *options, built(program), *scene.split(), status=status,
                             env={**on_stand_in(loader), "STAND_IN_LOG": log, **env})
    return recording, read_log(log)


def kernels_of(recording):
    return timeline.load(recording.timeline).find(category="kernel")


def assert_exact(recording, log):
    """Every kernel has the duration that the driver logged, to the nanosecond."""
    assert recording.report["complete"] and recording.report["detail_complete"], recording.report["warnings"]
    kernels = sorted(kernels_of(recording), key=lambda each: each.args["dispatch"])
    truth = [each for each in log if each.name in ("spin", "store")]
    assert [(each.name, each.duration_ns) for each in kernels] == [(each.name, each.duration_ns) for each in truth]
    return kernels, truth


def assert_placed(kernels, truth):
    """An alignment of the clocks that may be off by half a millisecond is not taken."""
    offsets = [real.start_ns - kernel.start_ns for kernel, real in zip(kernels, truth)]
    assert max(offsets) - min(offsets) < 1_000_000
    assert all(kernel.start_ns >= kernel.launch.start_ns for kernel in kernels)


EVENTS = ["", "plain host-reset", "plain device-reset", "plain destroyed", "plain", "stamps host-reset",
          "stamps device-reset", "stamps destroyed", "stamps", "ipc host-reset"]
COUNTER_EVENTS = ["counter", "counter awaited", "counter zex destroyed", "counter stamps", "counter stamps awaited",
                  "counter stamps zex destroyed"]


@pytest.mark.parametrize("loader, events", [(LOADERS[i % 2], each) for i, each in enumerate(EVENTS)]
                         + [("newest", each) for each in COUNTER_EVENTS])
def test_immediate_list_is_timed_whatever_becomes_of_its_events(iprof, loader, events):
    recording, log = profile(iprof, f"immediate {COUNT} {events}", loader=loader)
    kernels, truth = assert_exact(recording, log)
    assert len(kernels) == COUNT
    assert_placed(kernels, truth)
    told = [line.split() for line in recording.process.stdout.splitlines()]
    if told:
        assert [int(words[0]) for words in told] == list(range(100, 100 + COUNT))
    if told and "stamps" in events:
        assert [int(words[1]) for words in told] == [each.duration_ns for each in truth]


REGULAR = ["", "synchronized", "rerecorded", "double", "on-immediate", "plain host-reset", "plain device-reset",
           "plain twice", "stamps host-reset", "stamps twice device-reset", "ipc host-reset"]


@pytest.mark.parametrize("loader, how", [(LOADERS[i % 2], each) for i, each in enumerate(REGULAR)]
                         + [("newest", "counter"), ("newest", "counter stamps")])
def test_each_execution_of_a_regular_list_is_timed(iprof, loader, how):
    recording, log = profile(iprof, f"regular {COUNT} {how}", loader=loader)
    kernels, truth = assert_exact(recording, log)
    assert len(kernels) == COUNT * (4 if how == "double" else 2)
    assert_placed(kernels, truth)
    assert {kernel.launch.name for kernel in kernels} == {
        "zeCommandListImmediateAppendCommandListsExp" if how == "on-immediate" else "zeCommandQueueExecuteCommandLists"}
    if "stamps host-reset" in how:
        assert recording.process.stdout == "".join(f"100 {each.duration_ns}\n" for each in truth if each.name == "spin")


def test_kernels_have_their_geometry_and_device(iprof):
    recording, _ = profile(iprof, "immediate 1")
    kernel, = kernels_of(recording)
    assert (kernel.args["grid"], kernel.args["group"]) == ("24x2x1", "8x2x1") and "Stand-in GPU" in kernel.group


def test_newest_functions_are_timed_and_a_pools_flags_look_unchanged(iprof):
    recording, log = profile(iprof, "newest", loader="newest")
    (kernel,), _ = assert_exact(recording, log)
    assert (kernel.args["grid"], kernel.args["group"]) == ("10x18x28", "5x6x7")
    assert "sizes 2 3 4 5 6 7\n" in (iprof.cwd / "driver.log").read_text()
    assert recording.process.stdout == "stored 55, flags 1\n"
    assert (recording.calls("zeInitDrivers"), recording.calls("zeInit")) == (1, 0)


def test_copies_and_fills_are_timed_with_their_bytes(iprof):
    recording, log = profile(iprof, "transfers")
    operations = sorted(timeline.load(recording.timeline).operations, key=lambda each: each.args["dispatch"])
    assert [each.duration_ns for each in operations] == [each.duration_ns for each in log]
    assert [each.args["bytes"] for each in operations] == [1000, 200, 30, 4, 50, 4096, 512, 32]
    assert recording.report["complete"]


@pytest.mark.parametrize("event", ["", "plain", "stamps"])
def test_copy_engine_is_timed_without_a_query_on_the_device(iprof, event):
    recording, log = profile(iprof, f"copy-engine 5 synchronized {event}")
    assert [each.duration_ns for each in timeline.load(recording.timeline).find(category="copy")] == [
        each.duration_ns for each in log]
    assert len(log) == 5 and recording.report["complete"]


def test_times_that_a_copy_engine_overwrites_are_reported_lost(iprof):
    recording, log = profile(iprof, "copy-engine 5")
    assert [each.duration_ns for each in timeline.load(recording.timeline).operations] == [log[-1].duration_ns]
    assert not recording.report["complete"] and "on a copy engine" in " ".join(recording.report["warnings"])


def test_1024_executions_in_flight_are_timed_and_later_ones_reported_lost(iprof):
    recording, log = profile(iprof, "backlog 1030")
    assert recording.report["dispatches"] == {"seen": 1030, "timed": 1024} and not recording.report["complete"]
    assert recording.row("device", name="store")["time_ns"] == sum(each.duration_ns for each in log[:1024])


def test_times_that_another_queue_overwrites_are_reported_lost(iprof):
    recording, _ = profile(iprof, "backlog 2 two-queues")
    assert recording.report["dispatches"] == {"seen": 2, "timed": 0}
    assert "on another queue" in " ".join(recording.report["warnings"])


def test_a_forked_child_leaves_its_parents_commands_alone(iprof):
    assert len(assert_exact(*profile(iprof, "backlog 3 fork"))[0]) == 3


def test_kernels_are_timed_across_the_wrap_of_the_clock(iprof):
    """The stamps wrap every 2.8 s, for the first time 50 ms after the start. The last kernel is queued for longer."""
    recording, log = profile(iprof, "immediate 16 in-order", loader="newest", STAND_IN_BITS=25, SPIN=200_000)
    assert_placed(*assert_exact(recording, log))


def test_a_kernel_that_outlasts_the_clock_gets_no_time(iprof):
    recording, _ = profile(iprof, "immediate 1", STAND_IN_BITS=20, SPIN=150_000)
    assert kernels_of(recording) == [] and not recording.report["complete"]
    assert "wraps every 0.0874 s" in " ".join(recording.report["warnings"])


def test_an_interrupted_alignment_of_the_clocks_costs_no_time(iprof):
    recording, log = profile(iprof, "immediate 5 plain host-reset", STAND_IN_INTERRUPTED=1)
    assert_placed(*assert_exact(recording, log))


def test_durations_are_exact_without_the_devices_clock(iprof):
    recording, log = profile(iprof, "immediate 5", STAND_IN_NO_CLOCK=1)
    assert_exact(recording, log)
    assert "could not be aligned" in recording.report["warnings"][0]


@pytest.mark.parametrize("scene", ["immediate 10 exit", "regular 5 exit"])
def test_commands_in_flight_at_exit_are_collected(iprof, scene):
    assert len(assert_exact(*profile(iprof, scene, SPIN=5000))[0]) == 10


def test_commands_that_were_waited_for_survive_sigkill(iprof):
    recording, log = profile(iprof, "immediate 10 kill", status=-signal.SIGKILL)
    row = recording.row("device", name="spin")
    assert (row["calls"], row["time_ns"]) == (10, sum(each.duration_ns for each in log))


def test_kernels_from_four_threads_are_all_timed(iprof):
    recording, log = profile(iprof, "threads 2000")
    row = recording.row("device", name="store")
    assert (row["calls"], row["time_ns"]) == (8000, sum(each.duration_ns for each in log))
    assert recording.report["complete"]


def test_calls_that_fail_fail_as_untraced_and_launch_nothing(iprof):
    recording, log = profile(iprof, "failures")
    assert len(assert_exact(recording, log)[0]) == 2
    assert recording.process.stdout == run([built("ze-app"), "failures"], env=on_stand_in()).stdout
    assert sum(row["errors"] for row in recording.report["api"]) == 2


def test_an_execution_during_a_pause_is_left_out(iprof):
    recording, log = profile(iprof, "regular 3 paused")
    assert_exact(recording, log[:2] + log[4:])


def test_an_excluded_kernel_is_left_out(iprof):
    recording, log = profile(iprof, "regular 3", "--exclude", "store")
    assert_exact(recording, [each for each in log if each.name == "spin"])


@pytest.mark.parametrize("scene", ["immediate 600 plain host-reset", "regular 600 synchronized"])
def test_sampling_times_some_and_counts_all(iprof, scene):
    """The program waits for each kernel, which sleeps for 100 µs or more. So no two windows hold all launches."""
    recording, _ = profile(iprof, scene, "--sample-kernels", 1)
    row = recording.row("device", name="spin")
    assert row["calls"] == 600 and 0 < row["timed"] < 600 and recording.report["complete"]


def test_a_cloneable_list_is_left_alone_and_reported(iprof):
    recording, log = profile(iprof, "regular 2 cloneable", loader="newest")
    assert len(log) == 4 and kernels_of(recording) == [] and not recording.report["complete"]
    assert "cloneable" in " ".join(recording.report["warnings"])


@pytest.mark.parametrize("flag, timed", [("cloneable", 0), ("", 2)], ids=["cloneable", "unasked"])
def test_a_clone_has_the_bytes_of_its_original_and_is_reported_untimed(iprof, flag, timed):
    recording, log = profile(iprof, f"clones 3 {flag}", loader="newest")
    row = recording.row("traffic")
    assert (row["calls"], row["bytes"]) == (4, sum(each.size for each in log if each.name == "fill")) == (4, 400)
    assert recording.report["dispatches"] == {"seen": len(log), "timed": timed} and not recording.report["complete"]
    assert sum(row["time_ns"] for row in recording.report["device"]) == sum(each.duration_ns for each in log[:timed])


@pytest.mark.parametrize("how, commands", [("", 2), ("fill", 1)], ids=["execution", "fill"])
@pytest.mark.parametrize("wrapped", [None, 1], ids=["same", "other"])
def test_work_under_the_drivers_own_handles_is_timed_or_reported(iprof, how, commands, wrapped):
    recording, log = profile(iprof, f"translated {how}", ZE_ENABLE_LOADER_INTERCEPT=wrapped)
    assert len(log) == commands and recording.report["dispatches"]["timed"] == (0 if wrapped else commands)
    assert recording.report["complete"] == (not wrapped)
    assert ["whose creation was not seen" in each for each in recording.report["warnings"]] == [True] * bool(wrapped)


@pytest.mark.parametrize("loader", LOADERS)
def test_a_program_that_uses_only_some_dispatch_tables_is_timed(iprof, loader):
    recording, (fill,) = profile(iprof, "only", program="ze-tables", loader=loader)
    assert recording.row("device")["time_ns"] == fill.duration_ns and recording.report["complete"]


@pytest.mark.parametrize("seed", [0, 6, 21])
@pytest.mark.parametrize("racy", [None, 1], ids=["orderly", "racy"])
def test_in_a_random_program_each_time_is_true_or_reported_lost(iprof, seed, racy):
    """Only a host that resets events while the device still uses them may cost times."""
    recording, log = profile(iprof, f"{seed} 1500", program="ze-random", loader=LOADERS[seed % 2], RACY=racy)
    truth = Counter((f"{8 * each.size}x2x1", each.duration_ns) for each in log if each.name == "spin")
    timed = Counter((each.args["grid"], each.duration_ns) for each in kernels_of(recording))
    assert timed - truth == Counter() and sum(truth.values()) > 1000
    lost = sum((truth - timed).values())
    assert [int(each.split()[0].replace(",", "")) for each in recording.report["warnings"]] == ([lost] if lost else [])
    assert racy or not lost


@pytest.mark.parametrize("event", ["plain", "stamps"])
def test_an_event_that_another_list_resets_keeps_its_time(iprof, event):
    assert len(assert_exact(*profile(iprof, f"other-list {event}"))[0]) == 1


def test_what_is_captured_into_a_graph_is_left_alone_and_reported(iprof):
    recording, _ = profile(iprof, "capture")
    assert [kernel.name for kernel in kernels_of(recording)] == ["spin"] and not recording.report["complete"]
    assert ["captured a Level Zero graph" in each for each in recording.report["warnings"]] == [True]


def test_a_kernel_whose_event_goes_into_a_graph_gets_no_other_kernels_time(iprof):
    recording, log = profile(iprof, "capture counter stamps", loader="newest")
    assert [each.name for each in log] == ["spin", "store", "spin"]
    assert [kernel.duration_ns for kernel in kernels_of(recording)] == [log[2].duration_ns]
    assert recording.report["dispatches"] == {"seen": 2, "timed": 1}
