"""SQLite, CSV and the timeline formats hold what the tally says, and what the programs are known to do."""
import gzip
import os
import re
import resource
import shlex
import shutil
import statistics
from collections import Counter

import pytest

from support import pftrace, timeline
from support.exports import columns, header, query, read_csv, sums
from support.product import IPROF, PLUGIN_DIR, SOURCE, app, run
from support.skips import needs_perfetto
from support.synthetic import Part
from support.virtual_gpu import SYSTEM, VirtualGpu

STEPS = 200
HOSTILE = [b"=cmd|' /C calc'!A0", b"+1", b"-1", b"@SUM(A1)", b"\t=1", b'a "quoted", name', b"two\r\nlines",
           b"'); DROP TABLE calls; --", "ядро 🚀".encode(), b"bad \xff byte", b"x" * 70_000]
FORMULAS = 5  # the first of those
EXPORTS = ["--sqlite", "run.db", "--csv", "csv"]
COPY_NAMES = {"H2D": "MEMORY_COPY_HOST_TO_DEVICE", "D2H": "MEMORY_COPY_DEVICE_TO_HOST",
              "D2D": "MEMORY_COPY_DEVICE_TO_DEVICE", "H2H": "MEMORY_COPY_HOST_TO_HOST"}


class Exported:
    """A run, exported in every form while it was recorded or from its directory."""

    def __init__(self, iprof, *command, **options):
        self.iprof = iprof
        self.recording = iprof.record(*EXPORTS, *command, **options)
        self.db, self.csv, self.protobuf = (iprof.cwd / name for name in ("run.db", "csv", "out.pftrace"))
        iprof.replay(self.recording.directory, "-l", self.protobuf)
        self.json = timeline.load(self.recording.timeline, perfetto=False)

    def query(self, sql, *parameters):
        return query(self.db, sql, *parameters)

    def rows(self, *names):
        return [row for name in names for row in read_csv(self.csv / f"{name}.csv")]

    def tally(self, table, **where):
        return sums((row["name"], row["calls"], row["time_ns"]) for row in self.recording.rows(table, **where))


@pytest.fixture(scope="module")
def opencl(new_iprof):
    return Exported(new_iprof(), app("exports/cl-exports"), STEPS)


@pytest.fixture(scope="module")
def hip(new_iprof):
    """Two processes: one launches graphs of three kernels, and one copies in every way."""
    iprof = new_iprof()
    gpu = VirtualGpu(SYSTEM, iprof.cwd)
    exported = Exported(iprof, "sh", "-c", '"$0" graph && "$0" copies', gpu.program("hip-app"), env=gpu.variables())
    exported.log = gpu.log()
    return exported


@pytest.fixture(scope="module")
def detailed(new_iprof):
    return Exported(new_iprof(), "--args", "--stacks", "--sample", app("exports/cl-exports"), 3,
                    *map(os.fsdecode, HOSTILE))


@pytest.fixture(params=["opencl", "hip"])
def exported(request):
    return request.getfixturevalue(request.param)


def duration(row):
    return int(row["End_Timestamp"]) - int(row["Start_Timestamp"])


def stats(rows):
    return sums((row["Name"], row["Calls"], row["TotalDurationNs"]) for row in rows)


def slices(read, categories):
    return sums((each.name, 1, each.duration_ns) for each in read.slices if each.category in categories)


def described(each):
    return each and (each.pid, each.tid, each.start_ns, each.duration_ns, each.name)


def contents(read):
    return (read.groups, read.tracks,
            [(described(each), each.category, each.args, described(each.parent), described(each.launch))
             for each in read.slices],
            {key: [(time_ns, float(value)) for time_ns, value in values] for key, values in read.counters.items()})


def test_calls_agree_everywhere(exported):
    tally = exported.tally("api")
    apis = ["hip_api", "hsa_api", "opencl_api"]
    assert tally and exported.recording.report["detail_complete"]
    assert sums(exported.query("SELECT name, 1, duration FROM regions WHERE category NOT LIKE 'MARKER%'")) == tally
    assert sums(exported.query("SELECT name, calls, time_ns FROM totals WHERE kind = 'call'")) == tally
    assert sums((row["Function"], 1, duration(row))
                for row in exported.rows(*(f"{api}_trace" for api in apis))) == tally
    assert stats(exported.rows(*(f"{api}_stats" for api in apis))) == tally
    assert slices(exported.json, ("hip", "hsa", "cl")) == tally


def test_kernels_agree_everywhere(exported):
    tally = exported.tally("device", kind="kernel")
    assert tally
    assert sums(exported.query("SELECT name, 1, duration FROM kernels")) == tally
    for view in ("top_kernels", "top"):
        in_view = sums(exported.query(f"SELECT name, total_calls, round(total_duration * 1000) FROM {view}"))
        assert {name: in_view[name] for name in tally} == tally
        assert exported.query(f"SELECT sum(percentage) FROM {view}") == [(pytest.approx(100),)]
    assert sums((row["Kernel_Name"], 1, duration(row)) for row in exported.rows("kernel_trace")) == tally
    assert stats(exported.rows("kernel_stats")) == tally
    assert slices(exported.json, ["kernel"]) == tally


def test_copies_and_bytes_agree_everywhere(exported):
    assert sums(exported.query("SELECT name, 1, duration_ns FROM device_operations")) == exported.tally("device")
    assert slices(exported.json, timeline.DEVICE_KINDS) == exported.tally("device")
    copies = sums(exported.query("SELECT name, 1, duration, size FROM memory_copies"))
    assert len(copies) >= 3
    assert sums((row["Direction"], 1, duration(row), row["Bytes"])
                for row in exported.rows("memory_copy_trace")) == copies
    assert stats(exported.rows("memory_copy_stats")) == {name: figures[:2] for name, figures in copies.items()}
    assert sums((COPY_NAMES[each.args["direction"]], 1, each.duration_ns, each.args["bytes"])
                for each in exported.json.find(category="copy")) == copies
    others = {**exported.tally("device", kind="fill"), **exported.tally("device", kind="map"),
              **exported.tally("device", kind="other")}
    assert sums((row["Name"], 1, duration(row)) for row in exported.rows("other_operation_trace")) == others
    assert stats(exported.rows("other_operation_stats")) == others

    traffic = sums((row["name"], row["calls"], row["bytes"]) for row in exported.recording.rows("traffic"))
    assert sums(exported.query("SELECT name, 1, bytes FROM transfers JOIN regions ON id = call_id")) == traffic
    assert sums((row["Function"], 1, row["Bytes"]) for row in exported.rows("transfer_trace")) == traffic


def test_operations_link_to_the_calls_that_the_arrows_come_from(exported):
    arrows = Counter((launch.name, launch.start_ns, operation.start_ns) for launch, operation in exported.json.arrows)
    assert arrows
    assert Counter(exported.query(
        "SELECT r.name, r.start, o.start_ns FROM operations o JOIN regions r ON r.id = o.call_id")) == arrows
    calls = {row["Correlation_Id"]: row for row in exported.rows("hip_api_trace", "hsa_api_trace", "opencl_api_trace")}
    assert Counter((call["Function"], int(call["Start_Timestamp"]), int(row["Start_Timestamp"]))
                   for row in exported.rows("kernel_trace", "memory_copy_trace", "other_operation_trace")
                   if (call := calls.get(row["Correlation_Id"]))) == arrows
    assert exported.query("PRAGMA foreign_key_check") == [] and exported.query("PRAGMA integrity_check") == [("ok",)]


def test_protobuf_is_the_json_in_a_third_of_the_size(exported):
    assert exported.json.counters
    assert contents(pftrace.load(exported.protobuf)) == contents(exported.json)
    assert exported.protobuf.stat().st_size * 3 <= exported.recording.timeline.stat().st_size


def test_gzip_holds_the_same_json(opencl):
    opencl.iprof.replay(opencl.recording.directory, "-l", "out.json.gz")
    assert gzip.decompress((opencl.iprof.cwd / "out.json.gz").read_bytes()) == opencl.recording.timeline.read_bytes()


@needs_perfetto
def test_perfetto_reads_the_protobuf(exported):
    command = [*shlex.split(os.environ["IPROF_PERFETTO_QUERY"]), exported.protobuf]
    assert run(command).returncode == 0
    answer = run([*command, "select count(*), sum(dur), (select count(*) from flow), (select count(*) from counter) "
                            "from slice"])
    read = exported.json
    assert [int(word) for word in answer.stdout.split()[-4:]] == [
        len(read.slices) + read.marks_origin, sum(each.duration_ns for each in read.slices), len(read.arrows),
        sum(map(len, read.counters.values()))]


def test_hip_kernels_are_those_that_the_gpu_ran(hip):
    assert Counter(hip.query("""SELECT pid, symbol.text, o.grid_x, o.workgroup_x FROM device_operations o
                                JOIN operations USING (id) JOIN shapes ON shapes.id = shape_id
                                JOIN names symbol ON symbol.id = symbol_id WHERE o.kind = 'kernel'""")) == Counter(
        (kernel.pid, kernel.name, kernel.grid[0], kernel.workgroup[0]) for kernel in hip.log.kernels)


def test_nested_calls_have_the_timelines_parents(hip):
    nested = Counter((each.name, each.start_ns, each.parent.start_ns) for each in hip.json.slices if each.parent)
    assert nested and nested == Counter(hip.query(
        "SELECT r.name, r.start, p.start_ns FROM regions r JOIN calls p ON p.id = r.parent_stack_id"))


def test_tables_hold_what_the_opencl_program_did(opencl):
    assert opencl.query("""SELECT name, region, queue_id, grid_x, grid_y, workgroup_x, count(*)
                           FROM kernels GROUP BY 1, 2, 3, 4, 5, 6""") == [("scale", "step", 1, 64, 1, 16, STEPS),
                                                                          ("shift", "step", 2, 64, 3, 16, STEPS)]
    assert opencl.query("SELECT direction, sum(bytes) FROM device_operations WHERE bytes GROUP BY 1") == [
        ("D2D", 2048), ("D2H", 512), ("H2D", 4096 * STEPS), ("fill", 1024)]
    assert opencl.query("SELECT name, bytes FROM allocations a JOIN regions r ON r.id = call_id ORDER BY a.id") == [
        ("clCreateBuffer", 4096), ("clCreateBuffer", 4096), ("clReleaseMemObject", -4096)]
    assert opencl.query("SELECT name, error FROM calls JOIN regions USING (id) WHERE error NOT NULL") == [
        ("clSetKernelArg", "CL_INVALID_ARG_INDEX")]
    assert opencl.query("""SELECT child.name, parent.name, count(*) FROM markers m JOIN regions child USING (id)
                           LEFT JOIN regions parent ON parent.id = m.parent_id GROUP BY 1, 2""") == [
        ("solve", None, 1), ("solved", "solve", 1), ("step", "solve", STEPS)]
    assert opencl.query("SELECT count(*) FROM calls WHERE marker_id GROUP BY marker_id") == [(7,)] * STEPS
    assert opencl.query("SELECT GpuTime FROM busy") == [(sum(time for _, time in opencl.tally("device").values()),)]


def test_exports_say_what_they_cover(opencl):
    wall_ns = opencl.recording.report["wall_ns"]
    assert opencl.query("PRAGMA user_version") == [(1,)]
    assert opencl.query("SELECT start_ns, end_ns, complete, detail_complete FROM run") == [(0, wall_ns, 1, 1)]
    info = {row["Key"]: row["Value"] for row in opencl.rows("run_info")}
    assert (info["end_ns"], info["detail_complete"]) == (str(wall_ns), "1")
    assert shlex.split(info["command"]) == opencl.recording.report["command"]


def test_columns_are_those_of_rocprofv3(hip):
    summary = "name,total_calls,total_duration,average,percentage"
    assert columns(hip.db, "top") == columns(hip.db, "top_kernels") == summary
    assert columns(hip.db, "busy") == "agent_id,type,GpuTime,WallTime,Busy"
    assert columns(hip.db, "regions") == ("id,guid,category,name,nid,pid,tid,start,end,duration,event_id,stack_id,"
                                          "parent_stack_id,corr_id,extdata,call_stack,line_info")
    assert columns(hip.db, "kernels") == (
        "id,guid,tid,category,region,name,nid,pid,agent_abs_index,agent_log_index,agent_type_index,agent_type,"
        "code_object_id,kernel_id,dispatch_id,stream_id,queue_id,queue,stream,start,end,duration,grid_x,grid_y,grid_z,"
        "workgroup_x,workgroup_y,workgroup_z,lds_size,scratch_size,vgpr_count,accum_vgpr_count,sgpr_count,"
        "static_lds_size,static_scratch_size,stack_id,parent_stack_id,corr_id")
    for name, expected in {
        "hip_api_trace": "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp",
        "kernel_stats": "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev",
        "memory_copy_trace": "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,"
                             "Start_Timestamp,End_Timestamp,Bytes",
        "kernel_trace": "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,"
                        "Start_Timestamp,End_Timestamp,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,"
                        "SGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,"
                        "Grid_Size_Z",
    }.items():
        assert header(hip.csv / f"{name}.csv") == ",".join(f'"{column}"' for column in expected.split(","))
    assert [(row["Logical_Node_Id"], row["Name"]) for row in hip.rows("agent_info")] == [("0", "host"), ("1", "gfx90a")]


def test_statistics_are_those_of_the_trace(opencl):
    durations = [duration(row) for row in opencl.rows("kernel_trace") if row["Kernel_Name"] == "scale"]
    (row,) = (row for row in opencl.rows("kernel_stats") if row["Name"] == "scale")
    share = 100 * sum(durations) / sum(map(duration, opencl.rows("kernel_trace")))
    assert [float(row[key]) for key in ("AverageNs", "MinNs", "MaxNs", "StdDev")] == pytest.approx(
        [statistics.mean(durations), min(durations), max(durations), statistics.stdev(durations)])
    assert float(row["Percentage"]) == pytest.approx(share, abs=0.005)
    assert stats(opencl.rows("domain_stats"))["KERNEL_DISPATCH"][0] == 2 * STEPS


def test_arguments_stacks_and_samples_are_exported(detailed):
    assert detailed.query("""SELECT value FROM arguments a JOIN regions r ON r.id = call_id
                             WHERE r.name = 'clEnqueueReadBuffer' AND a.name = 'size'""") == [("512",)]
    assert detailed.query("""SELECT DISTINCT function FROM operations o JOIN shapes s ON s.id = shape_id
                             JOIN stacks ON stacks.id = o.stack_id JOIN frames f ON f.id = frame_id
                             WHERE kind = 'kernel' AND file LIKE '%cl-exports.c' ORDER BY depth""") == [
        ("launch",), ("main",)]
    sampled = {name for name, in detailed.query("SELECT text FROM samples JOIN names ON id = name_id")}
    assert sampled and sampled <= {name for _, name in detailed.json.counters}


def test_hostile_names_stay_text(detailed):
    names = [name.decode(errors="replace") for name in HOSTILE]
    assert [name for name, in detailed.query("SELECT region FROM kernels WHERE region != 'step' ORDER BY id")] == names
    guarded = ["'" + name for name in names[:FORMULAS]] + names[FORMULAS:]
    assert [row["Function"] for row in detailed.rows("marker_api_trace")][-len(names):] == guarded
    assert set(guarded) < {row["Name"] for row in detailed.rows("marker_api_stats")}
    assert contents(pftrace.load(detailed.protobuf)) == contents(detailed.json)


DOCUMENTED = re.findall(r"```sql\n(.*?)```", (SOURCE / "docs/use/exports.md").read_text(), re.S)


def test_the_manual_has_ten_queries():
    assert len(DOCUMENTED) == 10


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="sqlite3 is not installed")
@pytest.mark.parametrize("sql", DOCUMENTED, ids=range(1, len(DOCUMENTED) + 1))
def test_documented_query_finds_something(detailed, sql):
    answer = run(["sqlite3", "-readonly", "-bail", detailed.db], input=sql)
    assert (answer.returncode, answer.stderr) == (0, "") and answer.stdout.strip("|\n")


def test_range_narrows_the_totals_and_the_detail_alike(opencl, iprof):
    iprof.replay(opencl.recording.directory, "--range", "step", "--exclude", "scale", *EXPORTS)
    db = iprof.cwd / "run.db"
    assert query(db, "SELECT selection FROM run") == [("--exclude scale --range step",)]
    assert query(db, "SELECT name, total_calls FROM top_kernels") == [("shift", STEPS)]
    assert query(db, "SELECT count(*), (SELECT sum(calls) FROM totals WHERE kind = 'call') FROM calls") == [
        (7 * STEPS, 7 * STEPS)]
    assert stats(read_csv(iprof.cwd / "csv/opencl_api_stats.csv"))["clFinish"][0] == 2 * STEPS


@pytest.mark.parametrize("limit", [["--no-timeline"], ["--budget", "64K"]], ids=lambda limit: limit[0])
def test_totals_stay_exact_and_the_export_says_so_when_detail_is_missing(iprof, limit):
    recording = iprof.record(*limit, *EXPORTS, app("opencl/cl-calls"), 100_000)
    db = iprof.cwd / "run.db"
    ((end_ns, complete, detail_complete, calls),) = query(
        db, "SELECT end_ns, complete, detail_complete, (SELECT count(*) FROM calls) FROM run")
    assert (complete, detail_complete) == (1, 0) and end_ns < recording.report["wall_ns"] and calls < 100_000
    assert query(db, "SELECT name, total_calls FROM top") == [("clGetPlatformIDs", 100_000)]
    assert [(row["Calls"], row["StdDev"]) for row in read_csv(iprof.cwd / "csv/opencl_api_stats.csv")] == [
        ("100000", "")]


def test_ranks_stay_apart(iprof):
    mpirun = shutil.which("mpirun.mpich") or pytest.skip("MPICH is not installed")
    job = run([mpirun, "-n", 2, IPROF, *EXPORTS, "sh", "-c", 'exec "$0" $((PMI_RANK + 1))',
               app("exports/cl-exports")], cwd=iprof.cwd)
    assert job.returncode == 0, job.stderr
    assert query(iprof.cwd / "run.db", """SELECT o.rank, count(*) FROM device_operations o
                                          JOIN regions r ON r.id = call_id AND r.pid = o.pid
                                          WHERE kind = 'kernel' GROUP BY 1""") == [(0, 2), (1, 4)]
    assert Counter(row["Rank"] for row in read_csv(iprof.cwd / "csv/kernel_trace.csv")) == {"0": 2, "1": 4}


def test_equal_pids_of_two_hosts_stay_apart_and_a_hung_call_is_marked(iprof):
    name = '=kernel, "quoted"'
    for rank, host in enumerate(["node1", "node2"]):
        part = Part(rank + 1, host=host, rank=rank, ranks=2)
        thread = part.process(pid=100).thread()
        with thread.call("hipLaunchKernel", 500 + rank):
            thread.launch(name, delay_ns=2000, duration_ns=7000 + rank)
        thread.enter("hipDeviceSynchronize")
        part.write(iprof.cwd / "run")
    report = iprof("-r", "run", *EXPORTS, "--results", "out.csv")
    assert report.stdout.endswith("Database: run.db\nCSV files: csv/\nResults: out.*\n")

    db = iprof.cwd / "run.db"
    assert query(db, """SELECT h.name, k.pid, k.agent_abs_index, k.name, k.duration, r.duration FROM kernels k
                        JOIN regions r USING (stack_id, guid) JOIN hosts h ON h.id = k.nid ORDER BY 1""") == [
        ("node1", 100, 1, name, 7000, 500), ("node2", 100, 2, name, 7001, 501)]
    assert query(db, "SELECT name, ending FROM calls JOIN regions USING (id) WHERE ending NOT NULL") == [
        ("hipDeviceSynchronize", "unfinished")] * 2
    assert sorted((row["Host"], row["Rank"], row["Function"], duration(row))
                  for row in read_csv(iprof.cwd / "csv/hip_api_trace.csv")) == [
        ("node1", "0", "hipLaunchKernel", 500), ("node2", "1", "hipLaunchKernel", 501)]
    for path in ("csv/kernel_stats.csv", "out.stats.csv"):
        assert stats(read_csv(iprof.cwd / path)) == {"'" + name: (2, 14001)}


def test_an_earlier_runs_rows_do_not_stay_in_the_directory(hip, opencl, iprof):
    iprof.replay(hip.recording.directory, "--csv", "csv")
    (iprof.cwd / "csv/notes.csv").write_text("mine")
    iprof.replay(opencl.recording.directory, "--csv", "csv")
    assert read_csv(iprof.cwd / "csv/hip_api_trace.csv") == read_csv(iprof.cwd / "csv/hip_api_stats.csv") == []
    assert (iprof.cwd / "csv/notes.csv").read_text() == "mine"


def files_in(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("export", [["--sqlite", "run.db"], ["--csv", "csv"], ["--results", "results.csv"],
                                    ["-l", "out.pftrace"], ["-l", "out.json.gz"]], ids=lambda export: export[1])
def test_failed_write_leaves_the_earlier_files_whole(opencl, iprof, export):
    iprof.replay(opencl.recording.directory, "--exclude", "scale", *export)
    before = files_in(iprof.cwd)
    failed = iprof("-r", opencl.recording.directory, *export,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)))
    assert failed.returncode == 125 and "File too large" in failed.stderr
    assert files_in(iprof.cwd) == before


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_database_is_refused_where_it_cannot_be_a_file(opencl, iprof, path):
    failed = run(["sh", "-c", '"$@" >out', "sh", IPROF, "-r", opencl.recording.directory, "--sqlite", path],
                 cwd=iprof.cwd)
    assert failed.returncode == 125 and failed.stderr.endswith("must be a regular file.\n")
    assert failed.stderr.count("\n") == 1 and [str(name) for name in files_in(iprof.cwd)] == ["out"]


@pytest.mark.skipif(not shutil.which("babeltrace2"), reason="babeltrace2 is not installed")
def test_each_export_is_a_sink_of_its_own(opencl, tmp_path):
    for sink in ("sqlite", "csv", "results"):
        process = run(["babeltrace2", "--plugin-path", PLUGIN_DIR, opencl.recording.directory,
                       "--component", f"sink.iprof.{sink}"], cwd=tmp_path)
        assert (process.returncode, process.stdout) == (0, ""), process.stderr
    assert query(tmp_path / "iprof-c.db", "SELECT * FROM top") == opencl.query("SELECT * FROM top")
    assert read_csv(tmp_path / "iprof-c-csv/kernel_stats.csv") == opencl.rows("kernel_stats")
    assert len(read_csv(tmp_path / "results.csv")) == 2 * STEPS
