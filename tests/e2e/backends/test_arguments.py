"""--args and -t show what the programs passed, which they print themselves."""
import re
import signal
import sqlite3
from dataclasses import dataclass

import pytest

from support import timeline
from support.launch import CALL, Running, signal_each
from support.product import PLUGIN_DIR, Profiler, Recording, app, run
from support.virtual_gpu import STACKS, VirtualGpu

PROGRAM = app("arguments/cl-arguments")
SOURCE = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }"
LINE = re.compile(r" *(?P<start>\d+\.\d{9})  (?P<who>\S+(?: \d+)?) +(?P<duration>>?[\d.]+[num]?s| )  (?P<text>.*)")

pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="the test programs need OpenCL")


@dataclass
class Traced:
    iprof: Profiler
    recording: Recording

    @property
    def told(self):
        return dict(line.split(" ", 1) for line in self.recording.process.stdout.splitlines())

    def calls(self, function, **arguments):
        return [row for row in self.recording.rows("trace", kind="call", name=function)
                if arguments.items() <= row["arguments"].items()]

    def call(self, function, **arguments):
        """The arguments and results of the one such call."""
        (row,) = self.calls(function, **arguments)
        return {**row["arguments"], **row["results"]}

    def values(self, function, argument):
        return [row["arguments"][argument] for row in self.calls(function)]

    def listing(self, *options):
        process = self.iprof("-r", self.recording.directory, "-t", *options)
        assert process.returncode == 0, process.stderr
        return process.stdout


def trace(iprof, *command, **options):
    return Traced(iprof, iprof.record("-t", *command, **options))


def lines_of(listing):
    """Up to the first empty line, without the heading."""
    return [LINE.fullmatch(line).groupdict() for line in listing.partition("\n\n")[0].splitlines()[1:]]


def texts_of(listing):
    return [line["text"] for line in lines_of(listing)]


def has(call, **wanted):
    return {name: call.get(name) for name in wanted} == wanted


@pytest.fixture(scope="module")
def cl(new_iprof):
    return trace(new_iprof(), PROGRAM, "values")


def test_scalars_handles_and_enums_are_those_passed(cl):
    told = cl.told
    assert cl.call("clEnqueueReadBuffer") == {
        "command_queue": told["queue"], "buffer": told["buffer"], "blocking_read": "CL_TRUE", "offset": "4",
        "size": "100", "ptr": told["host"], "num_events_in_wait_list": "0", "event_wait_list": "NULL",
        "event": "NULL", "result": "CL_SUCCESS"}


def test_flags_are_named_and_unknown_bits_kept(cl):
    assert cl.values("clCreateBuffer", "flags") == ["CL_MEM_READ_WRITE|CL_MEM_COPY_HOST_PTR",
                                                    "CL_MEM_READ_ONLY|0x10000000000"]


def test_arguments_that_the_tracer_replaces_show_the_programs_own(cl):
    assert has(cl.call("clCreateCommandQueue"), properties="0", errcode_ret="NULL", result=cl.told["queue"])
    assert (cl.call("clCreateCommandQueueWithProperties")["properties"]
            == "[CL_QUEUE_PROPERTIES=CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0]")
    without_event = cl.call("clEnqueueNDRangeKernel", work_dim="1")
    assert without_event["event"] == "NULL" and "*event" not in without_event


def test_arrays_have_the_length_of_their_length_argument(cl):
    event = cl.told["*first"]
    first = cl.call("clEnqueueNDRangeKernel", work_dim="2")
    assert has(first, global_work_size="[64, 4]", local_work_size="[8, 2]", global_work_offset="NULL")
    assert first["*event"] == event
    assert has(cl.call("clEnqueueNDRangeKernel", work_dim="1"), global_work_size="[64]", event_wait_list=f"[{event}]")
    assert cl.call("clWaitForEvents")["event_list"] == f"[{', '.join([event] * 16)}, ...]"


def test_structs_are_shown_by_field(cl):
    call = cl.call("clCreateImage")
    assert call["image_format"] == "{image_channel_order=CL_RGBA, image_channel_data_type=CL_FLOAT}"
    assert call["image_desc"].startswith("{image_type=CL_MEM_OBJECT_IMAGE2D, image_width=16, image_height=8, ")


def test_untyped_values_are_shown_as_what_they_look_like(cl):
    assert cl.call("clGetDeviceInfo", param_name="CL_DEVICE_NAME")["*param_value"] == cl.told["name"]
    assert cl.call("clGetDeviceInfo", param_name="CL_DEVICE_MAX_COMPUTE_UNITS")["*param_value"] == cl.told["units"]
    assert [int(value, 0) for value in cl.values("clSetKernelArg", "arg_value")] == [int(cl.told["buffer"], 0),
                                                                                     0x40000000]


def test_a_failed_call_has_its_status_and_no_outputs(cl):
    (query,) = cl.calls("clGetDeviceInfo", param_name=str(0x7777))
    assert query["results"] == {"result": "CL_INVALID_VALUE"}
    assert has(cl.call("clCreateKernel", kernel_name='""'), result="NULL", **{"*errcode_ret": "CL_INVALID_PROGRAM"})


def test_strings_keep_to_their_lengths_and_are_cut_at_256_bytes(cl):
    assert cl.call("clCreateProgramWithSource")["strings"] == f'["{SOURCE}", "\\n// \\"two\\"\\n"]'
    assert has(cl.call("clBuildProgram"), options='"-DN=3 -w"', device_list=f"[{cl.told['setup.device']}]")
    assert cl.values("clCreateKernel", "kernel_name")[1:3] == [f'"{"k" * 256}"...', f'"{"k" * 256}"']


@pytest.mark.parametrize("size, shown", [(5, '"kkkkk"...'), (999, f'"{"k" * 999}"'), (10 ** 9, f'"{"k" * 999}"')],
                         ids=["less", "exact", "too much"])
def test_max_string_size_moves_the_cut(iprof, cl, size, shown):
    traced = Traced(iprof, iprof.record("-t", "--max-string-size", size, *cl.recording.report["command"]))
    assert traced.values("clCreateKernel", "kernel_name")[1] == shown
    assert (SOURCE in traced.call("clCreateProgramWithSource")["strings"]) == (size > 5)
    assert [int(value, 0) for value in traced.values("clSetKernelArg", "arg_value")] == [
        int(traced.told["buffer"], 0), 0x40000000]
    name = traced.told["name"]
    assert traced.call("clGetDeviceInfo", param_name="CL_DEVICE_NAME")["*param_value"] == (
        name if size > 5 else f'{name[:6]}"...')
    assert any("--max-string-size" in text for text in traced.recording.report["warnings"]) == (size > 999)


def test_hostile_strings_stay_text(cl):
    listing = cl.listing()
    assert r'kernel_name="\x1b[2J\n\"\\\xff café"' in listing
    assert "\033" not in listing


def test_the_listing_has_a_line_for_everything_in_order_of_time(cl):
    lines = lines_of(cl.listing())
    report = cl.recording.report
    assert len(lines) == sum(row["calls"] for row in report["api"] + report["device"])
    starts = [int(line["start"].replace(".", "")) for line in lines]
    assert starts == sorted(starts) == [row["start_ns"] for row in report["trace"]]
    assert lines[0]["who"] == str(report["trace"][0]["tid"])


def test_lines_name_results_kernels_and_device_operations(cl):
    texts = texts_of(cl.listing())
    assert f"clFinish(command_queue={cl.told['queue']}) = CL_SUCCESS" in texts
    assert sum(text.endswith(f" = CL_SUCCESS, *event={cl.told['*first']}  # scale") for text in texts) == 1
    assert sum(text.startswith("[kernel] scale, grid 64x4x1, workgroup 8x2x1, on Queue ") for text in texts) == 1
    assert sum(text.startswith("[copy] ") and ", 100 bytes, " in text for text in texts) == 1
    assert sum(bool(re.search(r"errcode_ret=NULL\) = NULL, failed with CL_INVALID_\w+$", text)) for text in texts) == 1


def test_a_call_from_a_callback_is_indented(cl):
    texts = texts_of(cl.listing())
    (index,) = [index for index, text in enumerate(texts) if text.startswith("clSetUserEventStatus(")]
    assert texts[index + 1].startswith("  clRetainEvent(")


def test_the_timeline_shows_arguments_on_slices(cl):
    first = timeline.load(cl.recording.timeline).find(name="clEnqueueNDRangeKernel")[0]
    assert has(first.args, global_work_size="[64, 4]", result="CL_SUCCESS", **{"*event": cl.told["*first"]})


def test_the_database_has_the_arguments(cl, tmp_path):
    cl.listing("--sqlite", tmp_path / "run.db")
    rows = sqlite3.connect(tmp_path / "run.db").execute("SELECT value FROM arguments WHERE name = 'global_work_size'")
    assert sorted(value for value, in rows) == ["[64, 4]", "[64]"]


def test_babeltrace_alone_prints_the_arguments(cl):
    process = run(["babeltrace2", cl.recording.directory])
    assert process.returncode == 0, process.stderr
    for wanted in [r"iprof_cl:clEnqueueNDRangeKernel_entry: .* global_work_size = \[ \[0\] = 64, \[1\] = 4 \]",
                   r'iprof_cl:clCreateBuffer_entry: .* flags = "CL_MEM_READ_WRITE\|CL_MEM_COPY_HOST_PTR", size = 1024',
                   r'iprof_cl:clGetDeviceInfo_exit: .* result = \( "CL_INVALID_VALUE" : container = -30 \)']:
        assert re.search(wanted, process.stdout), wanted


def test_the_listing_is_a_babeltrace_sink(cl):
    process = run(["babeltrace2", f"--plugin-path={PLUGIN_DIR}", cl.recording.directory, "-c", "sink.iprof.listing"])
    assert process.returncode == 0, process.stderr
    assert lines_of(process.stdout) == lines_of(cl.listing()) != []


def test_a_run_without_arguments_lists_names_and_failures(iprof):
    listing = Traced(iprof, iprof.record(PROGRAM, "wild")).listing()
    assert texts_of(listing)[:2] == ["clEnqueueNDRangeKernel(...) failed with CL_INVALID_COMMAND_QUEUE",
                                     "clCreateKernel(...) failed with CL_INVALID_PROGRAM"]
    assert "record it with --args" in listing


@pytest.mark.parametrize("mode", ["wild", "confined"])
def test_wild_pointers_are_shown_as_addresses(iprof, mode):
    """`confined` has a seccomp filter against process_vm_readv."""
    assert run([PROGRAM, mode]).returncode == 0
    traced = trace(iprof, PROGRAM, mode)
    forbidden = traced.told["forbidden"]
    addresses = ["NULL", "0x8", forbidden, "0xfffffffffffffff8"]
    for function, argument in [("clEnqueueNDRangeKernel", "global_work_size"), ("clCreateImage", "image_desc"),
                               ("clCreateSamplerWithProperties", "sampler_properties"),
                               ("clSetKernelArg", "arg_value"), ("clGetDeviceInfo", "param_value")]:
        assert traced.values(function, argument) == addresses
    assert traced.values("clCreateKernel", "kernel_name") == [*addresses, '"end"', '"xxxx"...']
    assert traced.values("clCreateProgramWithSource", "strings") == [
        text for address in addresses for text in (f"[{address}]", address)]
    assert traced.values("clEnqueueBarrierWithWaitList", "event_wait_list") == [hex(int(forbidden, 0) - 8)]


def test_a_call_that_never_returned_keeps_its_arguments(iprof):
    traced = trace(iprof, PROGRAM, "never-return", status=3)
    last = lines_of(traced.listing())[-1]
    assert last["text"] == (f"clSetUserEventStatus(event={traced.told['user']}, execution_status=CL_COMPLETE)"
                            " <unfinished>")
    assert last["duration"].startswith(">")


def test_marker_ranges_indent_their_calls(iprof):
    texts = texts_of(trace(iprof, PROGRAM, "markers").listing("--exclude", "roctx*"))
    assert [text.partition("(")[0] for text in texts if "[mark]" not in text] == [
        "[range] outer", r"  [range] inner\x1b[2J", "    clFlush", "  clFinish", "clRetainEvent",
        "[range] open <unfinished>"]
    assert texts[3].strip() == "[mark] between"


def test_a_dead_consumer_does_not_hold_up_every_call(tmp_path):
    calls = 100_000  # several times what the buffers hold
    with Running(tmp_path, "--args", app("opencl/cl-calls"), calls, 1, "wait") as running:
        running.ready()
        signal_each([running.pid_of("lttng-consumerd")], signal.SIGKILL)
        running.repeat()
        recording = running.finish()
    assert recording.calls(CALL) == 2 * calls and not recording.report["detail_complete"]


def test_threads_and_forked_children_each_keep_their_own_arguments(iprof):
    traced = trace(iprof, PROGRAM, "family")
    by_thread = {}
    for row in traced.calls("clSetKernelArg"):
        assert row["results"] == {"result": "CL_INVALID_KERNEL"}
        by_thread.setdefault((row["pid"], row["tid"]), []).append(int(row["arguments"]["arg_index"]))
    assert sorted(by_thread.values()) == [list(range(first, first + 3000)) for first in range(0, 24000, 3000)]
    assert traced.values("clCreateKernel", "kernel_name") == ['"child"', '"parent"']
    events = run(["babeltrace2", traced.recording.directory]).stdout
    assert events.count("clSetKernelArg_entry") == events.count("clSetKernelArg_exit") == 24000


def test_arguments_stop_at_the_budget_and_the_tally_does_not(iprof):
    recording = iprof.record("--args", "--budget", "256K", PROGRAM, "family")
    assert recording.calls("clSetKernelArg") == 24000
    assert not recording.report["detail_complete"]
    assert 0 < run(["babeltrace2", recording.directory]).stdout.count("clSetKernelArg_entry") < 256 * 1024 / 40


@pytest.fixture(scope="module", params=STACKS, ids=str)
def gpu(request, tmp_path_factory):
    return VirtualGpu(request.param, tmp_path_factory.mktemp("gpu"))


@pytest.fixture(scope="module")
def rocm(gpu, new_iprof):
    gpu.program("hip-app")
    return trace(new_iprof(), app(f"arguments/rocm-arguments-{gpu.stack}"), env=gpu.variables())


def test_hip_arguments_are_those_passed(rocm):
    told = rocm.told
    assert has(rocm.call("hipMalloc"), size="12345", result="hipSuccess", **{"*ptr": told["device"]})
    assert rocm.call("hipHostMalloc")["flags"] == "hipHostMallocPortable|hipHostMallocMapped"
    assert rocm.call("hipEventCreateWithFlags")["flags"] == "hipEventDefault"
    assert has(rocm.call("hipStreamCreateWithPriority"), flags="hipStreamNonBlocking", priority="-1")
    assert rocm.call("hipDeviceGetName")["*name"] == told["name"]
    assert rocm.call("hipMemcpyAsync") == {"dst": told["device"], "src": told["pinned"], "sizeBytes": "777",
                                           "kind": "hipMemcpyHostToDevice", "stream": told["stream"],
                                           "result": "hipSuccess"}
    pitched = rocm.call("hipMalloc3D")
    assert pitched["extent"] == "{width=64, height=3, depth=2}"
    assert (pitched["*pitchedDevPtr"]
            == f"{{ptr={told['pitched.ptr']}, pitch={told['pitched.pitch']}, xsize=64, ysize=3}}")
    assert rocm.call("hipSetDevice") == {"deviceId": "-7", "result": "hipErrorInvalidDevice"}
    assert rocm.call("hipGetErrorName")["result"] == told["error"] == '"hipErrorInvalidDevice"'
    assert rocm.call("hipModuleGetFunction")["kname"] == "0x10"


def test_hsa_arguments_are_those_passed(rocm):
    first, second = rocm.told["signals[0].handle"], rocm.told["signals[1].handle"]
    assert rocm.call("hsa_signal_create", initial_value="-5")["*signal"] == first
    assert has(rocm.call("hsa_amd_signal_wait_any", signals=f"[{first}, {second}]"), values="[-1, 9]", result="1",
               conds="[HSA_SIGNAL_CONDITION_GTE, HSA_SIGNAL_CONDITION_EQ]", wait_hint="HSA_WAIT_STATE_BLOCKED",
               **{"*satisfying_value": rocm.told["value"]})
    assert has(rocm.call("hsa_signal_create", num_consumers="3"), consumers="0x10",
               result="HSA_STATUS_ERROR_INVALID_ARGUMENT")


def test_hsa_calls_are_indented_under_the_hip_call_that_made_them(rocm):
    texts = [text for text in texts_of(rocm.listing()) if text.strip().startswith(("hipMalloc(", "hsa_init("))]
    assert [text.partition("(")[0] for text in texts] == ["hipMalloc", "  hsa_init", "hsa_init"]


def test_a_hip_launch_shows_the_geometry_that_ran(gpu, iprof):
    traced = trace(iprof, gpu.program("hip-app"), "launch", 1, env=gpu.variables())
    kernel = gpu.log().kernels[-1]
    launch = traced.calls("hipLaunchKernel")[-1]
    blocks = [items // size for items, size in zip(kernel.grid, kernel.workgroup)]
    assert has(launch["arguments"], numBlocks="{{x={}, y={}, z={}}}".format(*blocks), sharedMemBytes="512",
               dimBlocks="{{x={}, y={}, z={}}}".format(*kernel.workgroup))
    assert launch["launches"] == ["void demo::transpose<float>(float*)"]
