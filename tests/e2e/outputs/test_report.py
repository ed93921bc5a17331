"""The tally, as text and as JSON, of runs whose contents are known to the nanosecond."""
import json
import os
import re
import subprocess
import time

import pytest

from support import timeline
from support.product import IPROF, PLUGIN_DIR, app, run
from support.synthetic import Part
from support.terminal import Terminal
from support.virtual_gpu import SYSTEM, VirtualGpu

SAXPY = "_Z5saxpyIfEviPT_"


def sample_part(**begin):
    part = Part(**begin)
    process = part.process()
    main, helper = process.thread(block_slots=16), process.thread()
    main.calls("hipMalloc", 3000, status=2)
    with main.call("hipMemcpy", 1000):
        main.transfer("H2D", 4_000_000)
        main.calls("hsa_amd_memory_async_copy", 8990, caller="hip")
    with main.range("solve"):
        for step in range(10):
            with main.range("step", skew_ns=80 if step % 2 else -80):
                with main.call("hipLaunchKernel", 2000):
                    main.launch(SAXPY, 5000, 10_000, grid=64 if step < 7 else 128)
            main.calls("hipDeviceSynchronize", 20_000)
    with main.call("hipLaunchKernel", 2000):
        main.launch("tail", 5000, 1000)
    helper.calls("hipEventQuery", 100, count=98)
    helper.calls("hipEventQuery", 50_000, count=2)
    return part


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return sample_part().write(tmp_path_factory.mktemp("sample") / "run")


def text_report(iprof, directory, *options):
    process = iprof("-r", directory, *options)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def test_text_has_iprofs_layout(iprof, sample):
    text = text_report(iprof, sample)
    assert text.startswith("""\
BACKEND_HIP | 1 Hostnames | 1 Processes | 2 Threads |

                Name |     Time | Time(%) | Calls | Average |     Min |     Max | Error |
hipDeviceSynchronize | 200.00us |  58.00% |    10 | 20.00us | 20.00us | 20.00us |     0 |
       hipEventQuery | 109.80us |  31.84% |   100 |  1.10us |   100ns | 50.00us |     0 |
     hipLaunchKernel |  22.00us |   6.38% |    11 |  2.00us |  2.00us |  2.00us |     0 |
           hipMemcpy |  10.00us |   2.90% |     1 | 10.00us | 10.00us | 10.00us |     0 |
           hipMalloc |   3.00us |   0.87% |     1 |  3.00us |  3.00us |  3.00us |     1 |
               Total | 344.80us | 100.00% |   123 |                                   1 |

BACKEND_HSA called by hip | 1 Hostnames | 1 Processes | 1 Threads |
""")
    for line in ["hipMalloc | hipErrorOutOfMemory |     1 | 3.00us |",
                 "Device profiling | 1 Hostnames | 1 Processes | 1 Threads | 1 Devices |",
                 "hipMemcpy (H2D) | 4.00MB | 100.00% |     1 |  4.00MB | 4.00MB | 4.00MB |",
                 "solve | 220.10us |  91.29% |     1 | 220.10us | 220.10us | 220.10us | 100.00us |",
                 "Wall 241.11us | GPU 0 (gfx942, 6 XCCs) busy 41.9%",
                 "Complete: 124 calls, 11 of 11 dispatches timed, nothing dropped"]:
        assert line in text.splitlines()


def test_json_has_exact_times_and_every_list(iprof, sample):
    result = iprof.replay(sample)
    report = result.report
    assert (report["format"], report["command"], report["exit"]) == (1, ["./app"], {"code": 0})
    assert (report["complete"], report["detail_complete"], report["warnings"]) == (True, True, [])
    assert all(report[key] == [] for key in ("unfinished", "callsites", "page_faults", "pc_samples", "counters"))
    copy = result.row("api", name="hipMemcpy")
    assert (copy["backend"], copy["time_ns"], copy["self_ns"]) == ("hip", 10_000, 1010)
    assert result.calls("hsa_amd_memory_async_copy", caller="hip") == 1
    query = result.row("api", name="hipEventQuery")
    assert (query["p50_ns"], query["p99_ns"]) == pytest.approx((100, 50_000), rel=0.05)
    assert result.row("device", symbol=SAXPY) == {
        "kind": "kernel", "name": "void saxpy<float>(int, float*)", "symbol": SAXPY, "calls": 10, "timed": 10,
        "time_ns": 100_000, "min_ns": 10_000, "max_ns": 10_000, "p50_ns": 10_000, "p99_ns": 10_000}
    assert result.row("traffic", direction="H2D")["bytes"] == 4_000_000
    assert {row["name"]: (row["calls"], row["time_ns"], row["device_ns"]) for row in report["markers"]} == {
        "solve": (1, 220_100, 100_000), "step": (10, 20_000, 100_000)}


def test_listing_only_adds_to_the_json_report(iprof, sample):
    listed = iprof.replay(sample, "-t").report
    assert len([row for row in listed.pop("trace") if row["kind"] == "call"]) == 124
    assert listed == iprof.replay(sample).report and listed["breakdown"]


def test_options_split_and_rename_rows(iprof, sample):
    result = iprof.replay(sample, "-e", "-k", "--basenames")
    assert {row["grid"][0]: row["calls"] for row in result.rows("device", name="saxpy", device=0)} == {64: 7, 128: 3}
    assert result.row("api", name="hipEventQuery", host="node1", pid=100)["tid"] == 101
    text = text_report(iprof, sample, "-e", "-k", "--max-name-size", "12", "--metadata")
    assert "void saxp... |  70.00us |" in text and "|  64x1x1 |    64x1x1 |    24 |" in text
    assert "| node1 | 100 | 101 |" in text
    assert "  Command: ./app\n" in text and "compute partition SPX" in text


def test_range_keeps_what_was_called_or_launched_inside_though_clocks_disagree(iprof, sample):
    result = iprof.replay(sample, "--range", "step")
    assert [(row["name"], row["calls"]) for row in result.report["api"]] == [("hipLaunchKernel", 10)]
    assert [(row["symbol"], row["time_ns"]) for row in result.report["device"]] == [(SAXPY, 100_000)]
    assert [row["name"] for row in result.report["markers"]] == ["step"] and result.report["complete"]
    assert "No marker range is named" in iprof.replay(sample, "--range", "stop").report["warnings"][0]


def test_include_and_exclude_apply_to_functions_kernels_and_the_timeline(iprof, sample):
    result = iprof.replay(sample, "--include", "hipM*", "--include", "saxpy", "--exclude", "*alloc", "-l", "t.json")
    assert [row["name"] for row in result.report["api"]] == ["hipMemcpy"]
    assert [row["symbol"] for row in result.report["device"]] == [SAXPY]
    drawn = timeline.load(iprof.cwd / "t.json", perfetto=False)
    assert (len(drawn.find(category="hip")), len(drawn.operations), drawn.arrows) == (1, 10, [])


def test_filters_of_the_recording_hold_for_cpp_kernels_in_every_later_report(iprof):
    gpu = VirtualGpu(SYSTEM, iprof.cwd)
    recording = iprof.record("--exclude", "saxpy", "--exclude", "Copy*", gpu.program("saxpy"), env=gpu.variables())
    assert [row["name"] for row in recording.report["device"]] == ["Fill"]
    later = iprof.replay(recording.directory, "-l", "t.json")
    assert later.report["device"] == recording.report["device"]
    assert len(timeline.load(iprof.cwd / "t.json", perfetto=False).operations) == 1
    assert iprof.replay(recording.directory, "--include", "saxpy").report["device"] == []


def test_long_tables_fold_into_a_row_that_keeps_the_sum(iprof):
    part = Part()
    thread = part.process().thread()
    for number in range(40):
        thread.calls(f"hipCall{number}", 1000)
    directory = part.write(iprof.cwd / "run")
    assert "(16 more: --all-rows) | 16.00us |  40.00% |    16 |" in text_report(iprof, directory)
    assert text_report(iprof, directory, "--all-rows").count("hipCall") == 40


def test_a_hang_is_named_but_a_runtimes_idle_helper_is_not(iprof):
    part = Part()
    process = part.process()
    main, helper = process.thread(), process.thread()
    with main.call("hipLaunchKernel", 100):
        main.launch("stuck", 0, None)
    main.enter("hipDeviceSynchronize")
    main.enter("hsa_signal_wait", caller="hip")
    helper.enter("hsa_amd_signal_wait_any", caller="hip")
    part.end["signal"] = 9
    result = iprof.replay(part.write(iprof.cwd / "run"), "-l", "t.json")
    assert [(row["kind"], row["name"], row["pid"], row["tid"]) for row in result.report["unfinished"]] == [
        ("call", "hipDeviceSynchronize", 100, 100), ("call", "hsa_signal_wait", 100, 100), ("kernel", "stuck", 100, 0)]
    assert result.report["exit"] == {"signal": 9}
    assert "0 of 1 dispatches timed" in text_report(iprof, result.directory)
    (wait,) = timeline.load(iprof.cwd / "t.json", perfetto=False).find(name="hsa_signal_wait")
    assert "unfinished" in wait.args and wait.end_ns == result.report["wall_ns"]
    assert wait.parent.name == "hipDeviceSynchronize"


def test_a_hang_names_its_rank_where_the_ranks_share_a_launcher(iprof):
    part = Part()
    for rank in range(2):
        process = part.process(pid=100 + rank)
        process.define("property", key="rank", value=str(rank))
    process.thread().enter("hipDeviceSynchronize")
    assert "of process 101 (rank 1 on node1) had been inside" in text_report(iprof, part.write(iprof.cwd / "run"))


def test_hostile_names_stay_text(iprof):
    names = ['a"b,c\\', "line\nbreak", "\x1b]0;title\x07\x9b2J\u202e", b"\xff\xed\xa0\x80", "x" * 65536, "核函数😀"]
    part = Part(host="\x1b[31m")
    thread = part.process().thread()
    for name in names:
        with thread.range(name), thread.call("hipLaunchKernel", 100):
            thread.launch(name, 500, 100)
    directory = part.write(iprof.cwd / "run")
    expected = {name if isinstance(name, str) else "\ufffd" * 4 for name in names}
    assert {row["name"] for row in iprof.replay(directory, "-l", "t.json").report["device"]} == expected
    assert {each.name for each in timeline.load(iprof.cwd / "t.json").operations} == expected
    text = text_report(iprof, directory, "-e", "--metadata")
    assert all(line.isprintable() and len(line) < 250 for line in text.split("\n"))
    assert "line\\x0abreak" in text and "核函数😀" in text
    assert "x" * 65536 in text_report(iprof, directory, "--max-name-size", "-1")


def test_an_empty_run_gets_one_line(iprof):
    text = text_report(iprof, Part().write(iprof.cwd / "run"), "-l", "t.json")
    assert text.count("\n") == 1 and "no traced call" in text
    assert [each.name for each in timeline.load(iprof.cwd / "t.json").slices] == ["No traced calls"]


def test_unwrapped_exports_are_counted(iprof):
    part = sample_part()
    part.processes[0].define("property", key="unwrapped.hip", value="12")
    report = iprof.replay(part.write(iprof.cwd / "run")).report
    assert report["complete"] and "hip runtime exports 12 functions" in report["warnings"][0]


def test_an_exec_is_one_process_and_equal_pids_of_two_ranks_are_two(iprof):
    for rank in (0, 2):
        part = Part(number=rank + 1, rank=rank, ranks=5, host=f"node{rank}")
        for _ in range(2):
            part.process(pid=100).thread().calls("hipInit", 100)
        part.write(iprof.cwd / "run")
    report = iprof.replay(iprof.cwd / "run").report
    assert (report["hosts"], report["processes"], report["complete"]) == (2, 2, False)
    assert "Ranks 1, 3-4 of 5 have not reported" in report["warnings"][0]


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals_that_allow_it(sample, no_color, coloured):
    assert ("\x1b[" in Terminal("-r", sample, env={"NO_COLOR": no_color}).screen()) == coloured


def words(text):
    return text.replace("|", " ").split()


@pytest.mark.parametrize("columns", [90, 120])
def test_report_with_all_rows_fits_the_terminal_and_loses_nothing(iprof, sample, columns):
    screen = Terminal("-r", sample, "--basenames", "--all-rows", columns=columns).screen()
    assert max(len(line) for line in screen.splitlines() if str(sample) not in line) <= columns
    on_screen = iter(words(screen))  # it has medians too
    assert all(word in on_screen for word in words(text_report(iprof, sample, "--basenames", "--all-rows")))
    assert ("hipDeviceSynchronize | 200.00us |" in screen) == (columns == 120)


@pytest.mark.parametrize("option, expected", [("--all-rows", r"((\riprof-c: [\w :,%]+\x1b\[K)+\r\x1b\[K)+"),
                                              ("-t", "")], ids=["tally", "listing"])
def test_long_analysis_shows_progress_on_a_terminal_unless_it_lists(iprof, option, expected):
    part = Part()
    thread = part.process().thread(block_slots=64)
    for number in range(800):
        thread.calls(f"hipCall{number}" + "x" * 60, 1000, count=25)
    directory = part.write(iprof.cwd / "run")
    # The report is more than a pipe holds, so the analysis cannot end before we read on.
    terminal = Terminal("-r", directory, option, stdout=subprocess.PIPE)
    first = terminal.process.stdout.read(1)
    time.sleep(1.1)
    assert (first + terminal.process.stdout.read()).decode() == text_report(iprof, directory, option)
    assert re.fullmatch(expected, terminal.screen())


def test_a_range_has_its_backend_as_category(iprof, sample):
    iprof.replay(sample, "-l", "t.json")
    ranges = timeline.load(iprof.cwd / "t.json", perfetto=False).find(category="roctx")
    assert sorted(each.name for each in ranges) == ["solve"] + ["step"] * 10


def test_a_runtimes_own_failures_are_explained_and_not_listed(iprof):
    part = Part()
    thread = part.process().thread()
    with thread.call("hipInit", 100):
        thread.calls("hsa_executable_symbol_get_info", 10, count=3, status=2, caller="hip")
    directory = part.write(iprof.cwd / "run")
    text = text_report(iprof, directory)
    assert "These errors went to hip, not to the program" in text and "Failed calls" not in text
    assert "hsa_executable_symbol_get_info called by hip" in text_report(iprof, directory, "--all-rows")


def test_a_closed_pipe_does_not_lose_the_timeline(tmp_path, sample):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([IPROF, "-r", sample, "-l", tmp_path / "t.json"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (0, b"")
    assert len(timeline.load(tmp_path / "t.json", perfetto=False).operations) == 11


def test_a_timeline_that_cannot_be_written_does_not_lose_the_tally(iprof, sample):
    (iprof.cwd / "full.json").symlink_to("/dev/full")
    process = iprof("-r", sample, "-l", "full.json")
    assert process.returncode == 125 and "Complete: 124 calls" in process.stdout
    assert process.stderr.count("\n") == 1 and '"full.json": No space left' in process.stderr


def test_babeltrace2_gives_the_same_tally_and_timeline_of_a_real_run(iprof):
    recording = iprof.record(app("opencl/cl-calls"), 3000, 2)
    assert recording.calls("clGetPlatformIDs") == 6000

    def babeltrace(*component):
        process = run(["babeltrace2", f"--plugin-path={PLUGIN_DIR}", recording.directory, "-c", *component],
                      cwd=iprof.cwd)
        assert process.returncode == 0, process.stderr
        return process.stdout

    # Only the launcher knows the run's directory.
    assert babeltrace("sink.iprof.tally") == text_report(iprof, recording.directory).replace(
        f"Run {recording.directory}:", "Run:")
    assert json.loads(babeltrace("sink.iprof.tally", "-p", "json=yes,extended=yes")) == iprof.replay(
        recording.directory, "-e").report | {"run": None}
    assert babeltrace("sink.iprof.timeline", "-p", 'timeline="own.json"') == ""

    def calls(path):
        return sorted((each.tid, each.start_ns, each.duration_ns) for each in timeline.load(path).slices)

    assert len(calls(recording.timeline)) == 6000 and calls(iprof.cwd / "own.json") == calls(recording.timeline)


def test_a_parameter_of_the_wrong_type_is_named(sample):
    process = run(["babeltrace2", f"--plugin-path={PLUGIN_DIR}", sample, "-c", "sink.iprof.tally", "-p", "json=3"])
    assert process.returncode != 0 and '"json" must be true or false' in " ".join(process.stderr.split())


def test_records_that_a_runtime_dropped_make_the_run_incomplete(iprof):
    part = Part()
    thread = part.process().thread()
    with thread.call("hipInit", 500):
        pass
    dropped, hip = 16, 1
    thread._total(dropped, hip)[0] += 7
    part.write(iprof.cwd / "run")
    report = iprof.replay("run").report
    assert not report["complete"] and len(report["warnings"]) == 1
    assert re.search(r"hip runtime .* dropped 7 records", report["warnings"][0])
