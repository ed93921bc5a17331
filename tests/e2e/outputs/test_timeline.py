"""The layout of the timeline, and properties of the whole analysis on generated programs."""
import signal
import subprocess
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from support import pftrace, timeline
from support.product import IPROF, TIMEOUT_S
from support.synthetic import Part


def draw(iprof, directory, *options, perfetto=True):
    report = iprof.replay(directory, "-l", "t.json", *options).report
    return report, timeline.load(iprof.cwd / "t.json", perfetto)


def test_calls_nest_kernels_get_lanes_and_arrows_and_memory_a_counter(iprof):
    part = Part()
    thread = part.process().thread(block_slots=4)
    with thread.call("hipMalloc", 100):
        thread.allocate(4096, device=1)
    thread.sleep(1000)
    with thread.range("step"), thread.call("hipGraphLaunch", 500):
        thread.sleep(10)
        thread.calls("hsa_signal_store", 50, count=6, caller="hip")
        thread.launch("long", 1000, 9000)
        thread.launch("inside", 2000, 1000)
        thread.launch("touching", 10_000, 1000)
        thread.launch("early", -700, 300, device=1, stream=2)
    with thread.call("hipFree", 100):
        thread.allocate(-4096, device=1)
    _, drawn = draw(iprof, part.write(iprof.cwd / "run"))

    (launch,) = drawn.find(name="hipGraphLaunch")
    assert launch.parent.name == "step" and launch.duration_ns == 870
    assert [each.parent for each in drawn.find(category="hsa")] == [launch] * 6
    kernels = {each.name: each for each in drawn.operations}
    assert [each.launch for each in kernels.values()] == [launch] * 4
    assert kernels["long"].tid == kernels["touching"].tid != kernels["inside"].tid
    assert (kernels["inside"].group, kernels["inside"].track) == ("GPU 0 (gfx942, 6 XCCs, SPX)", "Default stream")
    assert (kernels["long"].args["xccs"], kernels["long"].args["grid"]) == (6, "64x1x1")
    assert (kernels["early"].track, kernels["early"].duration_ns) == ("Stream 2", 300)
    assert drawn.counters == {("GPU 1 (gfx942, 6 XCCs, SPX)", "Allocated memory"): [(1000, 4096), (2970, 0)]}


def test_ranges_that_cross_calls_or_threads_get_lanes_and_samples_get_counters(iprof):
    part = Part()
    process = part.process()
    thread = process.thread()
    with thread.range("ends inside a call"):
        thread.sleep(10_000)
        thread.enter("hipStreamSynchronize")
        thread.sleep(10_000)
    thread.sleep(10_000)
    thread.leave()
    for number, (kind, start_ns) in enumerate([(1, 2000), (1, 3000), (2, 5000)], start=50):
        process.emit("range_begin", thread=1, id=number, kind=kind, time_ns=part.start_ns + start_ns,
                     name=process.intern("name", text=f"range{number}"))
    process.emit("range_end", id=50, time_ns=part.start_ns + 9000)
    process.detail.append(("iprof:sample", {"process": part.id, "pid": 100, "name": "CPU (%)", "value": 12.5,
                                            "time_ns": part.start_ns + 7}))
    report, drawn = draw(iprof, part.write(iprof.cwd / "run"))
    assert {each.name: (each.track, each.duration_ns) for each in drawn.slices} == {
        "ends inside a call": ("worker1", 20_000), "hipStreamSynchronize": ("worker1", 20_000),
        "range50": ("Ranges", 7000), "range51": ("Ranges", report["wall_ns"] - 3000), "range52": ("worker1", 0)}
    assert drawn.counters == {("app", "CPU (%)"): [(7, 12.5)]}


def test_both_formats_mark_time_zero_sort_the_ranks_and_give_streams_ids_that_no_thread_has(iprof):
    for number, rank in enumerate([2, 0, 1], start=1):
        part = Part(number, rank=rank, ranks=3)
        thread = part.process(pid=900 - rank).thread()
        with thread.call("hipLaunchKernel", 100):
            thread.launch("kernel", 500, 100, device=rank, stream=3)
        part.write(iprof.cwd / "run")
    iprof.replay(iprof.cwd / "run", "-l", "t.pftrace")
    for drawn in draw(iprof, iprof.cwd / "run")[1], pftrace.load(iprof.cwd / "t.pftrace"):
        assert drawn.marks_origin
        assert [drawn.groups[pid][:6] for pid in sorted(drawn.groups, key=drawn.order.get)] == [
            "Rank 0", "Rank 1", "Rank 2", "GPU 0 ", "GPU 1 ", "GPU 2 "]
        assert {(each.track[8:], each.tid) for each in drawn.operations} == {
            ("Stream 3", 5_000_000), ("Stream 3", 5_000_100), ("Stream 3", 5_000_200)}


def test_a_kernel_that_starts_together_with_a_later_launch_is_not_moved(iprof):
    part = Part()
    thread = part.process().thread()
    for _ in range(2):
        with thread.call("hipLaunchKernel", 5000):
            thread.launch("kernel", 5000, 100)
    _, drawn = draw(iprof, part.write(iprof.cwd / "run"), perfetto=False)
    assert [(launch.start_ns, kernel.start_ns) for launch, kernel in drawn.arrows] == [(1000, 6000), (6000, 11_000)]


def test_ranks_with_equal_pids_stay_apart_and_hosts_are_aligned(iprof):
    for rank, (host, uptime_ns, later_ns) in enumerate([("a", 10 ** 12, 0), ("b", 10 ** 16, 5000)]):
        part = Part(rank + 1, uptime_ns, rank=rank, ranks=2, host=host, wall_offset_ns=10 ** 18 - uptime_ns + later_ns)
        thread = part.process(pid=7).thread()
        with thread.call("hipLaunchKernel", 100):
            thread.launch(f"kernel{rank}", 500, 100)
        part.write(iprof.cwd / "run")
    _, drawn = draw(iprof, iprof.cwd / "run")
    assert [(launch.group, launch.start_ns, kernel.name, kernel.group) for launch, kernel in drawn.arrows] == [
        ("Rank 0: app on a", 1000, "kernel0", "GPU 0 on a (gfx942, 6 XCCs, SPX)"),
        ("Rank 1: app on b (pid 7)", 6000, "kernel1", "GPU 0 on b (gfx942, 6 XCCs, SPX)")]


def test_beyond_max_slices_short_neighbours_merge_and_long_slices_stay(iprof):
    part = Part()
    thread = part.process().thread()
    for _ in range(5):
        with thread.call("hipLaunchKernel", 200):
            thread.launch("big", 1000, 400_000)
        thread.calls("hipEventQuery", 30, count=10_342)
        thread.calls("hipDeviceSynchronize", 90_000)
    directory = part.write(iprof.cwd / "run")
    report, drawn = draw(iprof, directory, "--max-slices", "100")
    assert Counter(each.name for each in drawn.slices) == {
        "hipLaunchKernel": 5, "big": 5, "hipEventQuery x 10,342": 5, "hipDeviceSynchronize": 5}
    assert len(drawn.arrows) == 5 and report["timeline"]["merged"] == 51_710
    assert "51,710 short slices were merged" in iprof("-r", directory, "-l", "t.json", "--max-slices", "100").stdout


def test_many_short_threads_each_get_a_track(iprof):
    part = Part()
    process = part.process()
    for number in range(3000):
        thread = process.thread()
        thread.sleep(number * 50)
        thread.calls("hipInit", 100)
    _, drawn = draw(iprof, part.write(iprof.cwd / "run"), perfetto=False)
    assert [each.tid for each in drawn.slices] == list(range(100, 3100))


def test_ctrl_c_leaves_an_earlier_timeline_whole_and_no_stray_file(iprof):
    part = Part()
    thread = part.process().thread()
    for number in range(900):  # a tally too long for a pipe, which holds the analysis until the signal has come
        thread.calls(f"hipCall{number}" + "x" * 300, 100)
    directory = part.write(iprof.cwd / "run")
    (iprof.cwd / "t.json").write_text("earlier")
    with subprocess.Popen([IPROF, "-r", directory, "-l", "t.json", "--all-rows", "--max-name-size", "-1"],
                          cwd=iprof.cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode != 0 and b"interrupted" in errors
    assert sorted(path.name for path in iprof.cwd.iterdir()) == ["run", "t.json"]
    assert (iprof.cwd / "t.json").read_text() == "earlier"


durations = st.sampled_from([1, 30, 700, 5000, 80_000])
actions = st.recursive(
    st.tuples(st.just("call"), durations, st.just([])) | st.tuples(st.just("launch"), durations, durations),
    lambda inner: st.tuples(st.sampled_from(["call", "range"]), durations, st.lists(inner, max_size=6)),
    max_leaves=40)
programs = st.lists(st.lists(actions, min_size=1, max_size=12), min_size=1, max_size=3)


def perform(thread, action, truth):
    """Adds (name, start, duration) of everything that it does to `truth`."""
    what, duration_ns, rest = action
    thread.sleep(1)
    start_ns = thread.now
    name = f"hip_{what}{duration_ns}"
    with thread.range(name) if what == "range" else thread.call(name, 1, status=2 * (duration_ns == 30)):
        if what == "launch":
            thread.launch("kernel", duration_ns, rest, stream=1 + rest % 2)
            truth.append(("kernel", start_ns + duration_ns, rest))
        else:
            for child in rest:
                perform(thread, child, truth)
            thread.sleep(duration_ns)
    truth.append((name, start_ns, thread.now - start_ns))


def generate(program, block_slots):
    part, truth = Part(), []
    process = part.process()
    for thread_actions in program:
        thread = process.thread(block_slots)
        with thread.range("all"):
            for action in thread_actions:
                perform(thread, action, truth)
        truth.append(("all", part.start_ns + 1000, thread.now - part.start_ns - 1000))
    return part, sorted((name, start_ns - part.start_ns, duration_ns) for name, start_ns, duration_ns in truth)


@given(programs, st.sampled_from([3, 7, 1024]), st.integers(0, 999))
def test_every_span_is_drawn_exactly_and_refolds_to_the_totals_in_any_order_of_events(new_iprof, program, slots, seed):
    iprof = new_iprof()
    part, truth = generate(program, slots)
    directory = part.write(iprof.cwd / "run", seed=seed)
    report, drawn = draw(iprof, directory, perfetto=False)
    assert sorted((each.name, each.start_ns, each.duration_ns) for each in drawn.slices) == truth
    assert len(drawn.arrows) == len(drawn.operations) and report["detail_complete"]
    assert len({each.tid for each in drawn.slices if each.group == "app"}) == len(program)
    refolded = iprof.replay(directory, "--range", "all").report
    assert all(refolded[table] == report[table] for table in ("api", "device", "markers", "failures"))


@given(programs, st.integers(1, 60))
def test_merging_keeps_the_limit_and_accounts_for_every_span(new_iprof, program, limit):
    iprof = new_iprof()
    part, truth = generate(program, 7)
    report, drawn = draw(iprof, part.write(iprof.cwd / "run"), "--max-slices", limit, perfetto=False)
    assert len(drawn.slices) <= limit
    assert sum(each.spans for each in drawn.slices) + report["timeline"]["omitted"] == len(truth)
