"""HIP on top of Level Zero or OpenCL, with a stand-in that has the name and habits of chipStar's library."""
import pytest

from support import timeline
from support.product import LIBRARY_DIR
from support.ze import HOW_TO_TIME, built, on_intel_driver, on_stand_in

pytestmark = pytest.mark.skipif(not (LIBRARY_DIR / "libiprof-hip.so").exists(), reason="needs the hip back end")
BELOW = {"level0": ("ze", "zeCommandListAppendLaunchKernel"), "opencl": ("cl", "clEnqueueNDRangeKernel")}
each_api = pytest.mark.parametrize("api", BELOW)


def record(iprof, api, *options):
    recording = iprof.record(*options, built("chipstar-app"), env={**on_stand_in("newest"), "CHIP_BE": api})
    assert recording.process.stdout == "10\n"
    assert recording.report["complete"], recording.report["warnings"]
    return recording


@each_api
def test_calls_under_hip_are_hips_and_their_kernels_are_its_launches(iprof, api):
    recording = record(iprof, api, "--profile")
    backend, launch = BELOW[api]
    tables = {(row["backend"], row["caller"]) for row in recording.report["api"]}
    assert tables == {("hip", "program"), (backend, "hip")}
    assert recording.calls("hipLaunchKernel") == recording.calls(launch, "hip") == 10
    assert recording.row("device", name="store")["calls"] == 10

    trace = timeline.load(recording.timeline)
    launches = trace.find(name="hipLaunchKernel")
    assert [each.parent for each in trace.find(name=launch)] == launches
    assert [each.launch for each in trace.find(name="store")] == launches
    assert [each.launch.name for each in trace.find(category="copy")] == 2 * ["hipMemcpy"]


def test_opencl_functions_that_it_looks_up_are_tallied_too(iprof):
    assert record(iprof, "opencl").calls("clReleaseCommandBufferKHR", "hip") == 1


@each_api
def test_bytes_are_hips_too(iprof, api):
    rows = record(iprof, api).rows("traffic", name="hipMemcpy")
    assert {row["direction"]: row["bytes"] for row in rows} == {"H2D": 1024, "D2H": 16}


@each_api
def test_kernels_are_accounted_for_when_hips_launches_are_left_out(iprof, api):
    assert record(iprof, api, "--profile", "--exclude", "hipLaunchKernel").row("device", name="store")["calls"] == 10


def test_without_profile_the_report_is_complete_and_says_how_to_time(iprof):
    recording = iprof.record(built("chipstar-app"), env=on_intel_driver("newest"))
    assert recording.calls("zeCommandListAppendLaunchKernel", "hip") == 10
    assert recording.report["complete"] and recording.report["warnings"] == [HOW_TO_TIME]
