"""--page-faults, against the virtual GPU's log and ROCr's own."""
import csv
import re
import sqlite3
from collections import Counter

import pytest

from support import timeline
from support.product import app
from support.rocm import START_TOLERANCE_NS, profile
from support.synthetic import Part
from support.virtual_gpu import ROCM6, ROCM7, VirtualGpu

XNACK = {"HSA_XNACK": "1"}
PAGES = 3000
MS = 10 ** 6
RECORD_DETAIL, RECORD_DEVICES, RECORD_PAGE_FAULTS = 1, 2, 16


def faults_by_kernel(recording):
    return {row["kernel"]: row["faults"] for row in recording.report["page_faults"] if row["faults"]}


@pytest.fixture(scope="module", params=[("mi300a", 1), ("mi300x", 2), ("mi300x-cpx", 1)], ids=lambda p: p[0])
def managed(request, new_iprof):
    iprof = new_iprof()
    model, gpus = request.param
    result = profile(iprof, ROCM6, f"hip-app managed {PAGES}", "--page-faults", "--metadata", "--sqlite", "run.db",
                     "--csv", "csv", env={**XNACK, "HSA_SVM_PROFILE": iprof.cwd / "rocr.log"}, model=model, gpus=gpus,
                     evictions=1)
    result.iprof = iprof
    return result


def test_each_kernel_and_allocation_has_the_logs_events(managed):
    log = managed.log
    assert len(log.faults) == PAGES and bool(log.migrations) != managed.gpu.model.apu
    expected = {"faults": PAGES, "time_ns": sum(one.end_ns - one.start_ns for one in log.faults),
                "migrations": len(log.migrations), "migrated_bytes": sum(one.bytes for one in log.migrations)}
    kernel = managed.recording.row("page_faults", kernel="timed_touch", **expected)
    assert (kernel["evictions"], kernel["eviction_ns"]) == (1, log.evictions[0].end_ns - log.evictions[0].start_ns)
    values = managed.facts.values
    managed.recording.row("page_faults_by_allocation", address=values["buffer"][0], bytes=values["buffer_bytes"][0],
                          memory="managed", **expected)
    managed.recording.row("page_faults_by_device", device=0, **expected)
    assert len(managed.report["page_faults"]) == len(managed.report["page_faults_by_allocation"]) == 1
    managed.assert_kernels_are_the_logs()


def test_timeline_has_each_event_on_a_track_of_its_gpu(managed):
    for name, logged in (("Page fault", managed.log.faults), ("Migration", managed.log.migrations),
                         ("Queues evicted", managed.log.evictions)):
        drawn = managed.timeline.find(name=name)
        assert [one.duration_ns for one in drawn] == [one.end_ns - one.start_ns for one in logged]
        assert all(one.group.startswith("GPU 0") for one in drawn)
        assert all(abs(ours.start_ns + managed.origin_ns - theirs.start_ns) <= START_TOLERANCE_NS
                   for ours, theirs in zip(drawn, logged))


def test_exports_have_the_faults_of_the_log_and_of_rocr(managed):
    database = sqlite3.connect(managed.iprof.cwd / "run.db")
    ours = database.execute("SELECT address, upper(substr(cause, 1, 1)) FROM paging WHERE kind = 'fault' "
                            "AND kernel = 'timed_touch' AND dispatch = 1 ORDER BY start_ns").fetchall()
    assert ours == [(fault.address, fault.access) for fault in managed.log.faults]
    rocr = re.findall(r"PAGE_FAULT_START (R|W)\w+ \S+ (\d+)", (managed.iprof.cwd / "rocr.log").read_text())
    assert rocr and [(int(address), access) for access, address in rocr] == ours[:len(rocr)]  # it skips the last
    with (managed.iprof.cwd / "csv/page_fault_trace.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["Kind"] == "fault"]
    assert [int(row["Address"], 16) for row in rows] == [address for address, _ in ours]


def test_text_says_lower_bounds_and_what_the_gpu_is(managed):
    text = managed.iprof("-r", managed.recording.directory, "--metadata").stdout
    model = managed.gpu.model
    assert "Page faults | lower bounds" in text and re.search(rf"timed_touch \| +{PAGES} \|", text)
    assert f"{model.xccs} XCC" in text
    assert f", {'APU' if model.apu else 'not an APU'}, XNACK on, compute partition {model.partition}, " \
           "memory partition NPS1" in text


def test_filters_take_the_faults_with_the_kernel(managed):
    assert not managed.iprof.replay(managed.recording.directory, "--exclude", "timed_touch").report["page_faults"]


def overlapping_kernels(directory, reach):
    """`first` runs from 1 to 9 ms and `second` from 5 ms on. Each millisecond has 50 faults, served in pairs."""
    part = Part(flags=RECORD_DETAIL | RECORD_DEVICES | RECORD_PAGE_FAULTS)
    process = part.process()
    thread = process.thread()
    with thread.call("hipMalloc", 0):
        thread.allocate(1 << 20)
    with thread.call("hipLaunchKernel", 100):
        thread.launch("first", delay_ns=MS, duration_ns=8 * MS)
        thread.launch("second", delay_ns=5 * MS, duration_ns=4 * MS, stream=2)
    for dispatch, (_, fields) in enumerate(process.detail[-2:], 1):
        fields["dispatch"] = dispatch
    for dispatch in reach:
        process.emit("reach", dispatch=dispatch, submit_ns=thread.now, allocations=[4096])
    for number in range(400):
        start_ns = thread.now + MS + number // 2 * 40_000
        process.emit("paging", device=process.device(0), address=8192, start_ns=start_ns, end_ns=start_ns + 10_000)
    return part.write(directory / "run", seed=1)


@pytest.mark.parametrize("reach, expected", [
    ([], {"first": 200, "(one of first; second)": 200}), ([1, 2], {"first": 200, "(one of first; second)": 200}),
    ([1], {"first": 400}), ([2], {"first": 200, "second": 200})])
def test_a_fault_among_several_kernels_goes_to_one_only_if_the_arguments_decide_it(iprof, reach, expected):
    assert faults_by_kernel(iprof.replay(overlapping_kernels(iprof.cwd, reach))) == expected


@pytest.mark.parametrize("reach, expected", [([1], {"first": 400}), ([2], {"(first, or a kernel left out)": 400})])
def test_a_kernel_does_not_inherit_the_faults_of_one_that_is_filtered_out(iprof, reach, expected):
    assert faults_by_kernel(iprof.replay(overlapping_kernels(iprof.cwd, reach), "--exclude", "second")) == expected


def test_advice_names_the_kernels_that_paid_and_counts_overlapping_faults_once(iprof):
    advice = iprof.replay(overlapping_kernels(iprof.cwd, [2])).row("advice", rule="first-touch-faults")
    assert (advice["count"], advice["cost_ns"]) == (400, 200 * 10_000)
    assert "first (200), second (200)" in advice["text"] and "hipMemPrefetchAsync" in advice["text"]


def test_a_prefetch_migrates_and_leaves_no_fault(iprof):
    cured = profile(iprof, ROCM6, "hip-app prefetched 600", "--page-faults", env=XNACK, model="mi300x")
    assert not cured.recording.rows("advice", rule="first-touch-faults") and not faults_by_kernel(cured.recording)
    cured.recording.row("page_faults", kernel="(prefetch)", migrated_bytes=600 * 4096)


def test_what_is_at_stake_is_the_kernel_time_that_a_prefetch_saves(iprof):
    faulty, cured = (profile(iprof, ROCM6, f"hip-app {mode} 10000", "--page-faults", env=XNACK)
                     for mode in ("managed", "prefetched"))
    saved_ns = sum(sign * (one.end_ns - one.start_ns) for sign, run in ((1, faulty), (-1, cured))
                   for one in run.log.kernels if one.name == "timed_touch")
    # Advice needs a share of the window, and on a busy machine the virtual GPU takes seconds to reach the next kernel.
    first = timeline.load(faulty.recording.timeline, perfetto=False).find(name="timed_touch")[0]
    kernels = iprof.replay(faulty.recording.directory, "--from", "first-kernel", "--to", first.end_ns / 1e9)
    # A fault stalls the virtual GPU's kernel for 10 us, of which its driver's two events span 8.
    assert kernels.row("advice", rule="first-touch-faults")["cost_ns"] == pytest.approx(0.8 * saved_ns, rel=0.05)


def overlaps(log, gpu):
    busy, = (one for one in log.kernels if (one.name, one.gpu) == ("timed_long", gpu))
    return any(busy.start_ns < one.start_ns < busy.end_ns for one in log.faults if one.gpu == gpu)


def test_fault_goes_to_the_kernel_that_was_given_the_memory_while_another_stream_is_busy(iprof):
    # A starved machine may run the two kernels apart. Such a run must be right too, but proves too little.
    for _ in range(10):
        result = profile(iprof, ROCM6, "hip-app overlapped 2000", "--page-faults", env=XNACK, gpus=2)
        assert Counter(fault.gpu for fault in result.log.faults) == {0: 2000, 1: 4000}
        for gpu in (0, 1):
            result.recording.row("page_faults_by_device", device=gpu, faults=2000 * (gpu + 1))
        assert faults_by_kernel(result.recording) == Counter(fault.name for fault in result.log.faults)
        if overlaps(result.log, 0) and overlaps(result.log, 1):
            break
    else:
        pytest.fail("the two kernels never ran side by side")
    assert list(faults_by_kernel(iprof.replay(result.recording.directory, "--exclude", "timed_touch"))) == [
        "(timed_long, or a kernel left out)"]


def test_openmp_zero_copy_faults_are_the_logs(iprof):
    gpu = VirtualGpu(ROCM6, iprof.cwd)
    recording = iprof.record("--page-faults", gpu.program("zero-copy"), env={**gpu.variables(True), **XNACK})
    logged = Counter(fault.name for fault in gpu.log().faults)
    assert logged and {row["symbol"]: row["faults"] for row in recording.report["page_faults"]} == logged
    recording.row("page_faults_by_allocation", allocation="(other memory, as from malloc)", faults=logged.total())


def test_totals_alone_still_count_the_faults(iprof):
    result = profile(iprof, ROCM6, "hip-app managed 50", "--page-faults", "--no-timeline", env=XNACK)
    assert faults_by_kernel(result.recording) == {"(beyond the per-call detail)": 50}


@pytest.mark.parametrize("env, settings, said, is_complete", [
    ({"HSA_XNACK": "0"}, {}, "XNACK is off", True), (XNACK, {"smi": 0, "gpus": 2}, "driver gives no stream", False)])
def test_what_is_missing_takes_one_line(iprof, env, settings, said, is_complete):
    result = profile(iprof, ROCM6, "hsa-app dispatch 3", "--page-faults", env=env, **settings)
    warning, = result.report["warnings"]
    assert said in warning and result.report["complete"] == is_complete and sum(result.kernel_counts.values()) == 3


def test_events_of_another_process_are_not_counted_by_a_privileged_program(iprof):
    """In a user namespace of its own, the program has every capability."""
    gpu = VirtualGpu(ROCM7, iprof.cwd, neighbour=1)
    recording = iprof.record("--page-faults", "unshare", "--map-root-user", gpu.program("hip-app"), "managed", 50,
                             env={**gpu.variables(), **XNACK})
    assert faults_by_kernel(recording) == {"timed_touch": len(gpu.log().faults)} == {"timed_touch": 50}


def test_failed_migrations_move_no_bytes(iprof):
    result = profile(iprof, ROCM7, "hip-app managed 30", "--page-faults", env=XNACK, model="mi300x",
                     failing_migration=3)
    moved = [each.bytes for each in result.log.migrations if not each.failed]
    assert len(moved) == 20
    result.recording.row("page_faults", kernel="timed_touch", migrations=30, migrated_bytes=sum(moved))


def test_without_an_amd_gpu_each_option_says_so(iprof):
    recording = iprof.record("--page-faults", "--pc-sampling", "--counters", "FETCH_SIZE,WRITE_SIZE",
                             app("opencl/cl-calls"))
    assert sorted(recording.report["warnings"]) == [f"{option}: it needs an AMD GPU, and the program used none."
                                                    for option in ("--counters", "--page-faults", "--pc-sampling")]
    assert recording.report["api"] and "again" not in recording.process.stderr and not recording.report["complete"]


def test_nothing_is_done_unless_asked(iprof):
    result = profile(iprof, ROCM6, "hip-app managed 20", env=XNACK, aqlprofile=True)
    assert result.log.faults and not result.log.samples and not result.log.counts
    assert not result.report["page_faults"] and not result.timeline.find(name="Page fault")
    assert not list(result.recording.directory.glob("*/code"))
