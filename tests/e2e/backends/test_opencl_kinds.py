"""Every way of putting work on an OpenCL queue is timed, or reported as untimed."""
import re

from support.product import BUILD, app, run
from support.timeline import load as load_timeline

KINDS = app("opencl/cl-kinds")
TITLE = "command buffer: add_one, double_it"
ONLY_ORDER = {"clEnqueueMarker", "clEnqueueBarrier", "clEnqueueMarkerWithWaitList", "clEnqueueBarrierWithWaitList",
              "clEnqueueWaitForEvents", "clEnqueueWaitSemaphoresKHR", "clEnqueueSignalSemaphoresKHR"}


def spying(roles):
    return {"LD_PRELOAD": app("opencl/libcl-spy.so"), "CL_SPY": roles}


def test_every_enqueue_function_of_the_headers_is_timed_unless_it_only_orders():
    source = "".join(path.read_text() for path in BUILD.glob("interceptors/generated-cl-[0-9]*.c"))
    wrappers = dict(re.findall(r"^INTERPOSED [^(]*\b(clEnqueue\w+)\(.*?\n(.*?)^}", source, re.M | re.S))
    assert len(wrappers) > 55
    assert {name for name, body in wrappers.items() if not re.search("cl_(command|replay)_after", body)} == ONLY_ORDER


def test_enqueue_function_that_we_do_not_know_is_reported(iprof):
    recording = iprof.record(KINDS, "find", 0, "clEnqueueSomethingNewXYZ", env=spying(""))
    assert not recording.report["complete"]
    assert any("clEnqueueSomethingNewXYZ" in warning for warning in recording.report["warnings"])


def test_replay_whose_event_is_only_a_marker_is_reported_as_untimed(iprof):
    recording = iprof.record(KINDS, "replays", 4)
    assert recording.process.stdout == "62\n"
    assert not recording.report["complete"] and not recording.rows("device", kind="kernel")
    warnings = "\n".join(recording.report["warnings"])
    assert TITLE in warnings and "5 device operations" in warnings


def test_replay_on_another_driver_is_timed_as_a_whole(iprof):
    recording = iprof.record(KINDS, "replays", 4, env=spying("renamed"))
    assert recording.row("device", name=TITLE)["calls"] == 5 and recording.report["complete"]


def test_queues_that_differ_only_in_profiling_stay_incompatible(iprof):
    assert run([KINDS, "other-queues"]).stdout == "0\n-1140\n-1140\n0\n"
    recording = iprof.record(KINDS, "other-queues")
    assert recording.process.stdout == "0\n-1140\n-1140\n0\n"
    assert recording.row("api", name="clEnqueueCommandBufferKHR")["errors"] == 2


def test_queue_without_the_profiling_that_a_device_requires_stays_incompatible(iprof):
    assert iprof.record(KINDS, "plain-queue").process.stdout == "0 1\n"
    assert iprof.record(KINDS, "plain-queue", env=spying("needs-profiling")).process.stdout == "-1140 0\n"


def test_function_whose_parameters_changed_is_not_wrapped(iprof):
    command = KINDS, "find", 0, "clCommandCopyBufferKHR"
    recordings = [iprof.record(*command, env=spying(roles)) for roles in ("", "other-version")]
    outcomes = {("libiprof" in each.process.stdout, bool(each.report["warnings"])) for each in recordings}
    assert outcomes == {(True, False), (False, True)}


def test_local_memory_is_the_kernels_and_its_arguments(iprof):
    recording = iprof.record(KINDS, "local-memory")
    rows = iprof.replay(recording.directory, "-k").rows("device", name="tiled")
    assert sorted(row["lds_bytes"] for row in rows) == [3072 + 1024, 3072 + 2048]


def test_copies_of_buffers_in_host_memory_have_their_direction(iprof):
    recording = iprof.record(KINDS, "host-buffers")
    moved = {row["direction"]: row["bytes"] for row in recording.rows("traffic", name="clEnqueueCopyBuffer")}
    assert moved == {"H2D": 1 + 16, "D2H": 2, "H2H": 4, "D2D": 8}


def test_buffer_over_shared_virtual_memory_is_counted_once(iprof):
    recording = iprof.record(KINDS, "buffer-over-svm", 1 << 20)
    (track,) = load_timeline(recording.timeline).counters.values()
    assert [value for _, value in track] == [1 << 20, 0]


def test_compilations_with_different_headers_are_not_repeats(iprof):
    recording = iprof.record(KINDS, "headers", 3)
    first, second, third = re.findall(r"digest = (\w+)", run(["babeltrace2", recording.directory]).stdout)
    assert first == third != second
