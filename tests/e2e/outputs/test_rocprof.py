"""rocprof's command lines work as typed, and give its files."""
import json
import re
import shutil
import sys
from collections import Counter

import pytest

from support import timeline
from support.exports import columns, header, query, read_csv, sums
from support.product import IPROF, app, run
from support.virtual_gpu import SYSTEM, VirtualGpu

SAXPY = "saxpy(int, float, float const*, float*)"
KERNEL_COLUMNS = ("Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,arch_vgpr,accum_vgpr,sgpr,"
                  "wave_size,sig,obj")
TIME_COLUMNS = ",DispatchNs,BeginNs,EndNs,CompleteNs"
STATS_HEADER = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"'
STATS_FILES = {"csv", "stats.csv", "db", "json", "sysinfo.txt"}


def rocprof(directory, *words, **options):
    """Through a link of that name."""
    (directory / "rocprof").symlink_to(IPROF)
    process = run(["./rocprof", *words], cwd=directory, **options)
    assert process.returncode == 0, process.stderr
    return process


def on_gpu(directory, options, program, *arguments, **settings):
    gpu = VirtualGpu(SYSTEM, directory, **settings)
    rocprof(directory, *options, gpu.program(program), *arguments, env=gpu.variables())
    return gpu.log()


def files(directory, stem="results"):
    return {path.name.removeprefix(f"{stem}.") for path in directory.glob(f"{stem}.*")}


def calls(path):
    return {row["Name"]: int(row["Calls"]) for row in read_csv(path)}


@pytest.fixture(scope="module")
def traced(new_iprof):
    iprof = new_iprof()
    iprof.log = on_gpu(iprof.cwd, ["--stats", "--hip-trace"], "saxpy")
    return iprof


def test_hip_trace_writes_rocprofs_files(traced):
    here = traced.cwd
    assert files(here) == STATS_FILES | {"hip_stats.csv", "copy_stats.csv"}
    assert {header(path) for path in here.glob("results.*stats.csv")} == {STATS_HEADER}
    assert calls(here / "results.stats.csv") == {SAXPY: 20}
    assert calls(here / "results.hip_stats.csv").items() >= {"hipLaunchKernel": 20, "hipMemcpy": 2}.items()
    assert set(calls(here / "results.copy_stats.csv")) == {"CopyHostToDevice", "CopyDeviceToHost", "FillBuffer"}
    assert len(timeline.load(here / "results.json", perfetto=False).find(name=SAXPY)) == 20
    assert re.match(r"CMD: rocminfo\n.*gfx90a", (here / "results.sysinfo.txt").read_text(), re.S)


def test_stats_are_the_tally_spelt_as_rocprof_does(traced):
    (directory,) = (traced.cwd / "iprof-c-runs").iterdir()
    tally = sums((row["name"], row["calls"], row["time_ns"]) for row in traced.replay(directory).rows("api"))
    whole_ns = sum(time_ns for _, time_ns in tally.values())
    assert (traced.cwd / "results.hip_stats.csv").read_text().splitlines()[1:] == [
        f'"{name}",{count},{time_ns},{time_ns // count},{time_ns * 100 / whole_ns}'
        for name, (count, time_ns) in sorted(tally.items(), key=lambda item: (-item[1][1], item[0]))]
    assert (traced.cwd / "results.stats.csv").read_text().endswith(",100.0\n")


def test_results_have_a_row_for_each_dispatch(traced):
    path = traced.cwd / "results.csv"
    assert header(path) == ",".join(f'"{name}"' for name in f"{KERNEL_COLUMNS}{TIME_COLUMNS},DurationNs".split(","))
    rows = read_csv(path)
    assert [(int(row["Index"]), row["KernelName"], int(row["pid"]), int(row["grd"]), int(row["wgr"]))
            for row in rows] == [(index, SAXPY, kernel.pid, 1 << 20, 256)
                                 for index, kernel in enumerate(traced.log.kernels)]
    assert all(int(row["DispatchNs"]) <= int(row["BeginNs"]) == int(row["EndNs"]) - int(row["DurationNs"])
               for row in rows)
    assert sum(int(row["DurationNs"]) for row in rows) == int(
        read_csv(traced.cwd / "results.stats.csv")[0]["TotalDurationNs"])


def test_json_has_the_times_in_its_arguments(traced):
    events = json.loads((traced.cwd / "results.json").read_text())["traceEvents"]
    times = ("BeginNs", "EndNs", "DurationNs")
    assert [[event["args"][key] for key in times] for event in events if event.get("name") == SAXPY and
            event["ph"] == "X"] == [[row[key] for key in times] for row in read_csv(traced.cwd / "results.csv")]


def test_database_has_rocprofs_tables(traced):
    db = traced.cwd / "results.db"
    api = "BeginNs,EndNs,pid,tid,Name,args,Index,Data,__section,__lane,DurationNs"
    assert {table: columns(db, table) for table in ("KERN", "HIP", "HSA", "COPY", "OPS", "rocTX")} == {
        "KERN": f"{KERNEL_COLUMNS}{TIME_COLUMNS},DurationNs", "HIP": api, "HSA": api,
        "COPY": "BeginNs,EndNs,Name,pid,tid,Index,Data,__section,__lane,DurationNs",
        "OPS": "BeginNs,EndNs,dev-id,queue-id,Name,pid,tid,roctx-range,stream-id,Index,Data,__section,__lane,"
               "DurationNs",
        "rocTX": "BeginNs,EndNs,pid,tid,Name,Index,__section,__lane"}
    assert query(db, 'SELECT HIP.Name, OPS.Name, count(*) FROM OPS JOIN HIP USING ("Index")') == [
        ("hipLaunchKernel", SAXPY, 20)]
    assert query(db, "SELECT sum(Data) FROM COPY WHERE Name = 'CopyDeviceToHost'") == [(4 << 20,)]


def test_basenames_shorten_the_stats(tmp_path):
    on_gpu(tmp_path, ["--stats", "--basenames", "on"], "saxpy")
    assert files(tmp_path) == STATS_FILES and calls(tmp_path / "results.stats.csv") == {"saxpy": 20}


def test_filters_are_anded_and_name_the_results(tmp_path):
    (tmp_path / "in.txt").write_text("gpu: 0 2\nrange: 1 : 9\nkernel: timed\n")
    log = on_gpu(tmp_path, ["--sys-trace", "-i", "in.txt", "-d", "data"], "hip-app", "gpus", 4, gpus=3)
    assert files(tmp_path, "in") == STATS_FILES | {"txt", "hip_stats.csv", "hsa_stats.csv", "copy_stats.csv"}
    gpu_of = {kernel.grid[0]: kernel.gpu for kernel in log.kernels}
    submitted = [gpu_of[grid] for grid, in query(tmp_path / "in.db", "SELECT grid_x FROM kernels ORDER BY dispatch_id")]
    chosen = [(index, gpu) for index, gpu in enumerate(submitted) if 1 <= index < 9 and gpu != 1]
    assert len(submitted) == 12 and chosen
    assert [(int(row["Index"]), int(row["gpu-id"])) for row in read_csv(tmp_path / "in.csv")] == chosen
    assert sum(calls(tmp_path / "in.stats.csv").values()) == len(chosen)
    assert calls(tmp_path / "in.hsa_stats.csv")["hsa_init"] >= 1
    assert len(list(tmp_path.glob("data/rpl_data_*"))) == 1 and not (tmp_path / "iprof-c-runs").exists()


@pytest.mark.parametrize("timestamp, times", [("off", ""), ("on", TIME_COLUMNS)])
def test_without_stats_there_is_one_file_with_a_bare_header(tmp_path, timestamp, times):
    rocprof(tmp_path, "--timestamp", timestamp, "-o", "my out.csv", "-t", "scratch", app("exports/cl-exports"), 2)
    assert files(tmp_path, "my out") == {"csv"} and not list(tmp_path.glob(".iprof*"))
    head, first, *rest = (tmp_path / "my out.csv").read_text().splitlines()
    assert head == KERNEL_COLUMNS + times and first.startswith('0,"scale",0,0,0,') and first.count('"') == 2
    assert len(rest) == 3 and len(list(tmp_path.glob("scratch/rpl_data_*"))) == 1


def test_roctx_trace_fills_its_table(tmp_path):
    rocprof(tmp_path, "--roctx-trace", app("exports/cl-exports"), 2)
    assert Counter(name for name, in query(tmp_path / "results.db", "SELECT Name FROM rocTX")) == {
        "solve": 1, "step": 2, "solved": 1}


def test_trace_start_off_records_nothing_unasked(tmp_path):
    rocprof(tmp_path, "--stats", "--trace-start", "off", app("exports/cl-exports"), 2)
    assert read_csv(tmp_path / "results.csv") == [] and header(tmp_path / "results.stats.csv") == STATS_HEADER


CTYPES = """import ctypes, sys
tracer, markers = map(ctypes.CDLL, sys.argv[1:])
for step, name in ((int, b"before"), (tracer.roctracer_start, b"during"), (tracer.roctracer_stop, b"after")):
    step()
    markers.roctxMarkA(name)
"""


@pytest.mark.parametrize("start, command, marks", [
    ("off", [app("exports/pulse")], ["during"]), ("on", [app("exports/pulse")], ["before", "during"]),
    ("off", [sys.executable, "-c", CTYPES, app("exports/libroctracer64.so.4"), app("markers/libroctx64.so.4")],
     ["during"])], ids=["off", "on", "ctypes"])
def test_roctracer_switches_recording_and_is_still_called(tmp_path, start, command, marks):
    assert rocprof(tmp_path, "--roctx-trace", "--trace-start", start, *command).stdout == "started\nstopped\n"
    assert [name for name, in query(tmp_path / "results.db", "SELECT Name FROM rocTX ORDER BY BeginNs")] == marks


@pytest.mark.parametrize("options, kernels", [
    ("--obj-tracking on --flush-rate 10ms --ctx-wait off --heartbeat 1 --parallel-kernels --tool-version 1",
     {"scale": 2, "shift": 2}),
    ("--roctx-rename", {"step": 4}), ("--trace-period 10m:1s:2s", {}),
    ("--trace-period 0s:9m:9m", {"scale": 2, "shift": 2})])
def test_options_of_job_scripts(tmp_path, options, kernels):
    rocprof(tmp_path, "--stats", *options.split(), app("exports/cl-exports"), 2)
    assert calls(tmp_path / "results.stats.csv") == kernels


def test_input_chooses_the_functions_and_rpl_rc_the_defaults(tmp_path):
    (tmp_path / "in.txt").write_text("hip: hipMalloc\nhip: hipFree\n")
    (tmp_path / "rpl_rc.xml").write_text("<defaults\n  basenames=on\n></defaults>\n")
    on_gpu(tmp_path, ["--hip-trace", "-i", "in.txt"], "saxpy")
    assert set(calls(tmp_path / "in.hip_stats.csv")) == {"hipMalloc", "hipFree"}
    assert calls(tmp_path / "in.stats.csv") == {"saxpy": 20}


@pytest.mark.parametrize("output, expected", [("out.csv", {"out.csv": 6}),
                                              ("out%r.csv", {"out0.csv": 2, "out1.csv": 4})])
def test_ranks_share_the_results_unless_they_are_named_by_rank(tmp_path, output, expected):
    mpirun = shutil.which("mpirun.mpich") or pytest.skip("MPICH is not installed")
    job = run([mpirun, "-n", 2, IPROF, "--rocprof", "-o", output, "sh", "-c", 'exec "$0" $((PMI_RANK + 1))',
               app("exports/cl-exports")], cwd=tmp_path)
    assert job.returncode == 0, job.stderr
    assert {path.name: len(read_csv(path)) for path in tmp_path.glob("*.csv")} == expected


@pytest.mark.parametrize("text, indices", [
    (b"\xef\xbb\xbf# chosen\r\n\r\nKERNEL\t:\tnone,hif \r\nPmc:\r\n  Range : 2 : 7 # two of them", [3, 5]),
    ("kernel: hif\rrange:\u00a03:\rgpu: 0,\r".encode("utf-16"), [3, 5, 7]),
    (b"kernel: shift\nkernel:\nrange: 0:2\nrange: 4\n", [4]),
    ("kernel: ‘shift’ 'no such'\nrange: 3\n".encode("cp1252"), [3]),
    (b'# XML\n<metric\n  # which\n  range="2:7" gpu_index="0,1" kernel="none,hif"\n></metric>\n', [3, 5]),
    (b"kernel: 'lambda#1',it's hif # isn't \"this\"\nrange: 2:7", [3, 5]),
    (b'<metric kernel="lambda#1,hif" range=2:7 /> # "both"', [3, 5]),
    (b"kernel: it's \"x') OR 1 --\" %\n", []),
])
def test_input_is_read_as_people_type_it(tmp_path, text, indices):
    (tmp_path / "in.txt").write_bytes(text)
    said = rocprof(tmp_path, "-i", "in.txt", app("exports/cl-exports"), 4).stderr
    assert ("No kernel of 8 passes the filters (kernel=" in said) == (not indices)
    assert header(tmp_path / "in.csv") == KERNEL_COLUMNS
    assert [int(row["Index"]) for row in read_csv(tmp_path / "in.csv")] == indices


def assert_refused(iprof, words, message):
    process = iprof(*words, "touch", "started")
    assert process.returncode == 125 and message in process.stderr, process.stderr
    assert {path.name for path in iprof.cwd.iterdir()} <= {"in.txt"}


@pytest.mark.parametrize("line, cause", [
    ("kernels: a", 'unknown key "kernels"'), ("pmc Wavefronts", '"pmc Wavefronts" has no colon'),
    ("range: 1-4", '"1-4" is not a range'), ("range: 1 2", '"1 2" is not a range'),
    ("range: 4:4", 'the range "4:4" is empty'), ("gpu: 0 x", '"x" is not the index'),
    ("pmc: A;B", '"A;B" is not the name'), ('kernel: "a', "a quote is not closed"),
    ("hip: hipMalloc()", '"hipMalloc()" is not the name'), ("<metric colour=A/>", "<metric> has no attribute"),
])
def test_bad_line_is_named_before_the_program_starts(iprof, line, cause):
    (iprof.cwd / "in.txt").write_bytes(f"# first\r\n\r\n{line}\r\ngpu: 0".encode())
    assert_refused(iprof, ["--rocprof", "-i", "in.txt"], f'"in.txt", line 3: {cause}')


@pytest.mark.parametrize("words, message", [
    ("--rocprof --trace-period 1:3:2", '--trace-period cannot be "1:3:2"'),
    ("--rocprof --stats --merge-traces", "--merge-traces is not supported. mpirun"),
    ("--rocprof --basenames", '--basenames cannot be "touch"'),
    ("--rocprof -o --stats", "-o needs a value"),
    ("--rocprof -o out.txt", "ends in .csv"),
    ("--rocprof -o absent/out.csv", "absent/out.csv"),
    ("--rocprof -i absent.txt", 'cannot read the input file "absent.txt"'),
    ("--rocprof -m absent.xml", "absent.xml"),
    ("-e --rocprof", "--rocprof must come first"),
    ("--results-filter gpu=0", "need --results"),
])
def test_what_cannot_be_done_is_refused_by_name(iprof, words, message):
    assert_refused(iprof, words.split(), message)


def test_help_lists_rocprofs_options(tmp_path):
    assert "--hip-trace" in rocprof(tmp_path, "-h").stdout


@pytest.mark.parametrize("option", ["--list-basic", "--list-derived"])
def test_listing_counters_is_our_listing(iprof, option):
    theirs, ours = iprof("--rocprof", option), iprof("--list-counters")
    assert (theirs.returncode, theirs.stdout, theirs.stderr) == (0, ours.stdout, ours.stderr)
    assert "TCC_HIT" in theirs.stdout
