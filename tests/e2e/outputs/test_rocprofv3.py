"""rocprofv3's command lines and input files work as typed, and give its files."""
import json
import re
import socket
import time
from collections import Counter

import pytest

from support import pftrace
from support.exports import columns, header, query, read_csv
from support.product import IPROF, app, run
from support.virtual_gpu import ROCM6, VirtualGpu

SAXPY = "saxpy(int, float, float const*, float*)"
TIMES = "Correlation_Id,Start_Timestamp,End_Timestamp"
ROCPD_COLUMNS = {
    "metadata": "id,tag,value",
    "string": "id,guid,string",
    "info_node": "id,guid,hash,machine_id,system_name,hostname,release,version,hardware_name,domain_name",
    "info_process": "id,guid,nid,ppid,pid,init,fini,start,end,command,environment,extdata",
    "info_thread": "id,guid,nid,ppid,pid,tid,name,start,end,extdata",
    "info_queue": "id,guid,nid,pid,name,extdata",
    "event": "id,guid,category_id,stack_id,parent_stack_id,correlation_id,call_stack,line_info,extdata",
    "region": "id,guid,nid,pid,tid,start,end,name_id,event_id,extdata",
    "pmc_event": "id,guid,event_id,pmc_id,value,extdata",
    "kernel_dispatch": "id,guid,nid,pid,tid,agent_id,kernel_id,dispatch_id,queue_id,stream_id,start,end,"
                       "private_segment_size,group_segment_size,workgroup_size_x,workgroup_size_y,workgroup_size_z,"
                       "grid_size_x,grid_size_y,grid_size_z,region_name_id,event_id,extdata",
    "memory_copy": "id,guid,nid,pid,tid,start,end,name_id,dst_agent_id,dst_address,src_agent_id,src_address,size,"
                   "queue_id,stream_id,region_name_id,event_id,extdata",
}
# Every key of a dispatch, followed as scripts do it.
DISPATCHES = """
    SELECT display_name, p.pid, a.name, k.grid_size_x, k."end" - k.start, category.string, call.string
    FROM rocpd_kernel_dispatch k
    JOIN rocpd_info_kernel_symbol s ON s.id = k.kernel_id AND s.guid = k.guid
    JOIN rocpd_info_agent a ON a.id = k.agent_id AND a.guid = k.guid
    JOIN rocpd_info_queue q ON q.id = k.queue_id AND q.guid = k.guid
    JOIN rocpd_info_stream st ON st.id = k.stream_id
    JOIN rocpd_info_thread t ON t.id = k.tid
    JOIN rocpd_info_process p ON p.id = q.pid
    JOIN rocpd_string region ON region.id = k.region_name_id
    JOIN rocpd_event e ON e.id = k.event_id
    JOIN rocpd_string category ON category.id = e.category_id
    JOIN rocpd_region r ON r.event_id = e.stack_id
    JOIN rocpd_string call ON call.id = r.name_id
    ORDER BY dispatch_id"""


def rocprofv3(directory, *words, status=0, **options):
    """Through a link of that name."""
    if not (directory / "rocprofv3").exists():
        (directory / "rocprofv3").symlink_to(IPROF)
    process = run(["./rocprofv3", *words], cwd=directory, **options)
    assert process.returncode == status, process.stderr
    return process


def on_gpu(directory, options, command, **settings):
    gpu = VirtualGpu(ROCM6, directory, aqlprofile=True, **settings)
    program, *arguments = command.split()
    process = rocprofv3(directory, *options.split(), "--", gpu.program(program), *arguments, env=gpu.variables())
    process.log = gpu.log()
    return process


def on_opencl(directory, options, steps=2, **more):
    """The program launches scale and shift in each step, inside the ranges solve and step."""
    return rocprofv3(directory, *options.split(), "--", app("exports/cl-exports"), steps, **more)


def written(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*")
            if path.is_file() and "iprof-c-runs" not in path.parts}


def calls(path):
    return {row["Name"]: int(row["Calls"]) for row in read_csv(path)}


@pytest.fixture(scope="module")
def traced(new_iprof):
    iprof = new_iprof()
    iprof.process = on_gpu(iprof.cwd, "--runtime-trace --stats -S -u usec -f csv rocpd pftrace -d out -o run", "saxpy")
    iprof.out, iprof.db = iprof.cwd / "out", iprof.cwd / "out/run_results.db"
    return iprof


def test_runtime_trace_writes_rocprofv3s_files(traced):
    assert written(traced.out) == {f"run_{name}" for name in (
        "agent_info.csv", "domain_stats.csv", "hip_api_trace.csv", "hip_api_stats.csv", "kernel_trace.csv",
        "kernel_stats.csv", "memory_copy_trace.csv", "memory_copy_stats.csv", "memory_allocation_trace.csv",
        "results.db", "results.pftrace")}
    assert not list(traced.cwd.rglob("trace.json"))
    assert header(traced.out / "run_memory_copy_trace.csv").replace('"', "") == (
        f"Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,{TIMES}")
    assert calls(traced.out / "run_kernel_stats.csv") == {SAXPY: 20}
    assert set(calls(traced.out / "run_domain_stats.csv")) == {"HIP_API", "KERNEL_DISPATCH", "MEMORY_COPY"}
    assert {row["Domain"] for row in read_csv(traced.out / "run_hip_api_trace.csv")} == {"HIP_RUNTIME_API"}
    assert len(pftrace.load(traced.out / "run_results.pftrace").find(name=SAXPY)) == 20


def test_timestamps_are_the_hosts_clock(traced):
    starts = [int(row["Start_Timestamp"]) for row in read_csv(traced.out / "run_kernel_trace.csv")]
    assert starts == [start for start, in query(traced.db, "SELECT start FROM kernels ORDER BY id")]
    assert starts == pytest.approx([kernel.start_ns for kernel in traced.process.log.kernels], abs=5e6)


def test_summary_is_the_statistics_as_a_table(traced):
    title, heading, _, *rows = re.findall(r"^ROCPROFV3.*|^\|.*", traced.process.stderr, re.MULTILINE)
    cells = {row[1].strip(): [cell.strip() for cell in row[2:-1]] for row in (row.split("|") for row in rows)}
    stats, = read_csv(traced.out / "run_kernel_stats.csv")
    assert title == "ROCPROFV3 SUMMARY:" and "DURATION (usec)" in heading
    assert cells[SAXPY][:2] == ["KERNEL_DISPATCH", "20"]
    assert float(cells[SAXPY][2]) == int(stats["TotalDurationNs"]) / 1000
    assert sum(float(row[4]) for row in cells.values()) == pytest.approx(100)


@pytest.mark.parametrize("option", ["--rocprofv3", "--sqlite"])
def test_rocpd_tables_join_as_in_rocprofv3s_database(traced, option):
    db = traced.db
    if option == "--sqlite":
        db = traced.cwd / "own.db"
        assert traced("-r", *traced.out.glob("iprof-c-runs/*"), "--sqlite", db).returncode == 0
    assert {table: columns(db, f"rocpd_{table}") for table in ROCPD_COLUMNS} == ROCPD_COLUMNS
    assert query(db, DISPATCHES) == [
        (SAXPY, kernel.pid, "gfx942", 1 << 20, pytest.approx(kernel.duration_ns, abs=100), "KERNEL_DISPATCH",
         "hipLaunchKernel") for kernel in traced.process.log.kernels]
    assert query(db, "SELECT sum(size), min(type) FROM rocpd_memory_copy m JOIN rocpd_string s ON s.id = name_id "
                     "JOIN rocpd_info_agent a ON a.id = dst_agent_id WHERE string LIKE '%TO_HOST'") == [
        (4 << 20, "CPU")]
    assert query(db, "SELECT count(*) FROM kernels k JOIN kernel_symbols s ON s.id = k.kernel_id "
                     "AND s.guid = k.guid WHERE kernel_name = '_Z5saxpyifPKfPf.kd'") == [(20,)]
    for view, in query(db, "SELECT name FROM sqlite_master WHERE type = 'view'"):
        query(db, f"SELECT * FROM {view}")


def test_tables_are_found_by_the_runs_id(traced):
    (suffix,), = query(traced.db, "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'")
    table, = query(traced.db, "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_kernel_disp%'")
    assert table == (f"rocpd_kernel_dispatch{suffix}",) and re.fullmatch("_[0-9a-f_]{36}", suffix)
    assert query(traced.db, "SELECT hostname, pid FROM processes") == [
        (socket.gethostname(), traced.process.log.kernels[0].pid)]


def test_only_what_was_asked_for_is_written_under_the_hosts_name(tmp_path):
    on_opencl(tmp_path, "--kernel-trace")
    host = tmp_path / socket.gethostname()
    pid, = {name.split("_")[0] for name in written(host)}
    assert written(host) == {f"{pid}_agent_info.csv", f"{pid}_kernel_trace.csv", f"{pid}_results.db"}
    assert dict(query(host / f"{pid}_results.db", "SELECT name, total_calls FROM top")) == {"scale": 2, "shift": 2}
    assert query(host / f"{pid}_results.db", "SELECT * FROM regions") == []


def test_a_part_of_sys_trace_can_be_turned_off(tmp_path):
    on_gpu(tmp_path, "-s --hip-trace=false --hsa-core-trace off --memory-copy-trace False -f CSV -o x -M "
                     "-A type-relative", "saxpy")
    assert {path.name for path in tmp_path.glob("x_*")} == {
        "x_agent_info.csv", "x_hsa_api_trace.csv", "x_kernel_trace.csv", "x_memory_allocation_trace.csv"}
    assert {row["Domain"] for row in read_csv(tmp_path / "x_hsa_api_trace.csv")} == {"HSA_AMD_EXT_API"}
    assert {(row["Kernel_Name"], row["Agent_Id"]) for row in read_csv(tmp_path / "x_kernel_trace.csv")} == {
        ("_Z5saxpyifPKfPf", "GPU 0")}


def test_kernels_take_the_name_of_their_range(tmp_path):
    on_opencl(tmp_path, "--kernel-trace --marker-trace --kernel-rename --stats -o x -D "
                        "--summary-groups KERNEL.*|MARK.* --summary-output-file sum")
    assert calls(tmp_path / "x_kernel_stats.csv") == {"step": 4}
    assert [row["Kernel_Name"] for row in read_csv(tmp_path / "x_kernel_trace.csv")] == ["step"] * 4
    assert re.findall("ROCPROFV3 (.*) SUMMARY", (tmp_path / "x_sum.txt").read_text()) == [
        "KERNEL_DISPATCH", "MARKER_API", "KERNEL_DISPATCH + MARKER_API"]
    messages = query(tmp_path / "x_results.db", "SELECT e.extdata FROM rocpd_region r "
                                                "JOIN rocpd_event e ON e.id = r.event_id")
    assert Counter(json.loads(text)["message"] for text, in messages) == {"solve": 1, "step": 2, "solved": 1}


def test_placeholders(tmp_path):
    environment = {"SLURM_JOB_ID": "77", "WHO": "/a b", "ROCPROF_OUTPUT_PATH": "%cwd%/100%/{job}"}
    on_opencl(tmp_path, "--kernel-trace -f pftrace -o %tag%-%arg1%-%env{WHO}%-$ENV{WHO}-%q{NO}%r.%size%{nope}",
              env=environment)
    assert written(tmp_path / "100%") == {"77/cl-exports-2-a_b-a_b-0.1{nope}_results.pftrace"}


def counted(path):
    return [(row["Kernel_Name"], row["Counter_Name"], float(row["Counter_Value"])) for row in read_csv(path)]


def test_each_pmc_line_is_a_run_with_a_directory(tmp_path):
    (tmp_path / "in.txt").write_text("# two\npmc: SQ_WAVES GRBM_COUNT\npmc : TCC_HIT_sum\n")
    log = on_gpu(tmp_path, "-i in.txt -d out -o x -f csv", "hsa-app signals 2").log
    assert written(tmp_path / "out") == {f"pmc_{number}/x_{name}.csv" for number in (1, 2)
                                         for name in ("agent_info", "counter_collection")}
    assert counted(tmp_path / "out/pmc_2/x_counter_collection.csv") == [
        (one.name, "TCC_HIT_sum", sum(one.sums)) for one in log.counts if one.counter == "TCC_HIT"]
    assert len(counted(tmp_path / "out/pmc_1/x_counter_collection.csv")) == 4 == len(log.kernels)


def test_filters_choose_among_the_counters_and_leave_the_trace_whole(tmp_path):
    log = on_gpu(tmp_path, "--pmc SQ_WAVES --kernel-trace -T -o x --kernel-include-regex graph_[ab]$ "
                           "--kernel-exclude-regex _a --kernel-iteration-range [1,[3-4]] 9", "hip-app graph 5").log
    trace = read_csv(tmp_path / "x_kernel_trace.csv")
    wanted = [row["Dispatch_Id"] for row in trace if row["Kernel_Name"] == "timed_graph_b"]
    assert len(trace) == len(log.kernels) and len(wanted) >= 5
    assert [row["Dispatch_Id"] for row in read_csv(tmp_path / "x_counter_collection.csv")] == [
        wanted[0], wanted[2], wanted[3]]
    waves = next(sum(one.sums) for one in log.counts if one.name == "timed_graph_b")
    assert query(tmp_path / "x_results.db", "SELECT name, counter_name, counter_value FROM pmc_events") == [
        ("timed_graph_b", "SQ_WAVES", waves)] * 3


def test_a_filter_that_matches_nothing_warns(tmp_path):
    process = on_gpu(tmp_path, "--pmc SQ_WAVES --kernel-include-regex nope -o x", "hsa-app signals 1")
    assert "No dispatch passes --kernel-include-regex" in process.stderr


def test_a_warning_of_the_report_names_rocprofv3s_option(tmp_path):
    said = on_opencl(tmp_path, "--pmc SQ_WAVES --kfd-trace -o x").stderr
    assert "Warning: --pmc: " in said and "Warning: --kfd-trace: " in said and "--counters" not in said


def test_pc_sampling_has_a_row_for_each_sample(tmp_path):
    log = on_gpu(tmp_path, "--pc-sampling-beta-enabled --pc-sampling-method host_trap --pc-sampling-unit time "
                           "--pc-sampling-interval 100 -f csv -o x", "hip-app long 20").log
    rows = read_csv(tmp_path / "x_pc_sampling_host_trap.csv")
    assert len(rows) == len(log.samples) > 0 and all(row["Instruction"] for row in rows)


YAML = """\
# “two” jobs
common: &common
  output_file: x
  output_format: [csv]
jobs:
  - <<: *common
    kernel_trace: true
  - <<: *common
    marker-trace: Yes
    kernel_trace: off
    stats:
"""
JSON = json.dumps({"jobs": [{"output_file": "x", "output_format": ["csv"], key: True}
                            for key in ("kernel_trace", "marker_trace")]}, indent="\t")


@pytest.mark.parametrize("name, saved", [
    ("in.yml", YAML.encode()), ("in.YAML", YAML.replace("\n", "\r\n").encode("utf-16")),
    ("in.json", JSON.encode("utf-8-sig")), ("in.txt", JSON.replace("\n", "\r").encode())], ids=lambda name: name[:7])
def test_each_job_is_a_run_however_the_file_was_saved(tmp_path, name, saved):
    (tmp_path / name).write_bytes(saved)
    on_opencl(tmp_path, f"-i {name} -d out")
    assert written(tmp_path / "out") == {"pass_1/x_agent_info.csv", "pass_1/x_kernel_trace.csv",
                                         "pass_2/x_agent_info.csv", "pass_2/x_marker_api_trace.csv"}


def test_a_job_that_fails_is_the_last(tmp_path):
    (tmp_path / "in.json").write_text(JSON)
    rocprofv3(tmp_path, "-i", "in.json", "--", "sh", "-c", "echo >> runs; exit 7", status=7)
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize("options, kernels", [("-P 1000:1:1", 0), ("--selected-regions", 0),
                                              ("-P 0:1:1 0:9:0 --collection-period-unit hour", 4)])
def test_only_the_periods_are_recorded(tmp_path, options, kernels):
    on_opencl(tmp_path, f"--kernel-trace -o x {options}")
    assert len(read_csv(tmp_path / "x_kernel_trace.csv")) == kernels


def test_a_period_repeats(tmp_path):
    """A starved program may miss the two short windows, but it waits for the last, which stays open."""
    started_ns = time.monotonic_ns()
    process = rocprofv3(tmp_path, "--marker-trace", "-o", "x", "-P", "100:50:2", "200:1e9:1",
                        "--collection-period-unit", "msec", "--", app("exports/pulse"), 6)
    lines = [line.split() for line in process.stdout.splitlines()]
    switches = [(word, int(time_ns) - started_ns) for word, time_ns in lines if word in ("pause", "resume")]
    assert [word for word, _ in switches] == ["pause", "resume"] * 3
    assert all(after_ns >= due_ms * 1e6 for (_, after_ns), due_ms in zip(switches, [0, 100, 150, 250, 300, 500]))
    on, both = ({name for word, name in lines if word == state} for state in ("on", "both"))
    assert {row["Function"] for row in read_csv(tmp_path / "x_marker_api_trace.csv")} - both == on != set()


def test_a_rank_that_is_not_profiled_keeps_the_users_preload(tmp_path):
    process = rocprofv3(tmp_path, "--kernel-trace", "--profile-mpi-ranks", "1", "--preload", "libm.so.6", "--",
                        "printenv", "LD_PRELOAD", env={"PMI_RANK": 0, "PMI_SIZE": 2, "LD_PRELOAD": None})
    assert process.stdout == "libm.so.6\n"


@pytest.mark.parametrize("words, text, message", [
    ("--kernel-trace --att-activity 8", "", "--att-activity is not supported. --pc-sampling-method"),
    ("--kernel-trace -f otf2", "", "-f otf2 is not supported. rocpd"),
    ("--scratch-memory-trace", "", "--scratch-memory-trace is not supported. --kernel-trace"),
    ("-f xml", "", '-f cannot be "xml"'),
    ("--kernel-trace maybe", "", '--kernel-trace cannot be "maybe"'),
    ("--kernel-trase", "", "--kernel-trase is not supported"),
    ("-d", "", "-d needs a value"),
    ("-r -d in/x", "", 'cannot write to "in/x/'),
    ("--pmc NOPE SQ_WAVES", "", '"NOPE" is no counter or metric. --list-avail names them'),
    ("--pmc SQ_WAVES --kernel-include-regex (", "", '--kernel-include-regex cannot be "("'),
    ("--pmc SQ_WAVES --kernel-iteration-range 3-1", "", 'cannot hold "3-1"'),
    ("-r -P 1:2", "", '-P cannot be "1:2"'),
    ("--pc-sampling-method host_trap --pc-sampling-interval x", "", '--pc-sampling-interval cannot be "x"'),
    ("-i in", "pmc: NOPE\npmc: SQ_WAVES\npmc: NEITHER", '"NOPE" and "NEITHER" are no counters'),
    ("-i in", "jobs:\n- stats: true\n- output_format: [json]", "output_format json is not supported"),
    ("-i in", "jobs:\n- stats: true\n  att: true", '"in", line 3: the rocprofv3 option att is not'),
    ("-i in", "jobs:\n- stats: [true\n", '"in", line 3: this is not JSON or YAML'),
    ("-i in", "jobs:\n\t- stats: true\n", '"in", line 2: it is indented with a tab'),
    ("-E in", "", "-E is not supported. Without --rocprofv3, --metrics FILE"),
    ("-i in", '{"job": []}', "there is no list of jobs"),
    ("-i in", "jobs:\n- pmc: &a [*a]", "pmc must be a value or a list"),
    ("-i in", "jobs:\n- stats: true\n---\njobs: []", "a second document"),
])
def test_what_cannot_be_done_is_refused_by_name_before_any_run(iprof, words, text, message):
    (iprof.cwd / "in").write_text(text)
    process = iprof("--rocprofv3", *words.split(), "--", "touch", "started")
    assert process.returncode == 125 and message in process.stderr, process.stderr
    assert not (iprof.cwd / "started").exists()


def test_what_is_left_out_is_named_and_the_job_runs(tmp_path):
    (tmp_path / "in.yaml").write_text("jobs:\n- kernel_trace: true\n  colour: red\n  log_level: env\n")
    said = on_opencl(tmp_path, "-i in.yaml --scratch-memory-trace -f csv json -o x --perfetto-buffer-size 9").stderr
    assert all(name in said for name in ('"colour"', "--scratch-memory-trace", "-f json"))
    assert len(read_csv(tmp_path / "x_kernel_trace.csv")) == 4


def test_help_and_the_list_of_counters(tmp_path):
    assert "--kernel-trace" in rocprofv3(tmp_path, "--help").stdout
    assert "TCC_HIT" in rocprofv3(tmp_path, "-L").stdout
