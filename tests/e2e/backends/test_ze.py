"""Level Zero's calls, arguments and bytes, under two real loaders with their validation layers. The driver is Intel's,
in capture mode, or the stand-in where a test needs a newer one."""
import re
import sqlite3

import pytest

from support import timeline
from support.cache import cached
from support.product import LIBRARY_DIR, run
from support.ze import HOW_TO_TIME, LOADERS, built, on_intel_driver, on_stand_in

each_loader = pytest.mark.parametrize("loader", LOADERS)
LAUNCH = "zeCommandListAppendLaunchKernel"
EXECUTE = "zeCommandQueueExecuteCommandLists"
OPEN_AND_CLOSE = {
    "zeInit": 1, "zeDriverGet": 1, "zeDeviceGet": 1, "zeContextCreate": 1, "zeModuleCreate": 1, "zeMemAllocHost": 1,
    "zeKernelCreate": 2, "zeKernelSetGroupSize": 2, "zeKernelDestroy": 2, "zeMemFree": 1, "zeModuleDestroy": 1,
    "zeContextDestroy": 1}


def functions_of(library):
    lines = (line.split() for line in run(["nm", "-D", "--defined-only", library]).stdout.splitlines())
    return {words[2] for words in lines if words[1] == "T" and words[2].startswith("ze")}


def loader_path(loader):
    if loader == "newest":
        return cached("level-zero") / "lib/libze_loader.so.1"
    return re.search(r"libze_loader\S* => (\S+)", run(["ldd", built("ze-app")]).stdout)[1]


def calls_of(recording):
    assert {(row["backend"], row["caller"]) for row in recording.report["api"]} == {("ze", "program")}
    return {row["name"]: row["calls"] for row in recording.report["api"]}


def traffic_of(recording):
    return {(row["name"].removeprefix("zeCommandListAppend"), row["direction"]): (row["calls"], row["bytes"])
            for row in recording.report["traffic"]}


@each_loader
def test_every_function_of_the_loader_is_wrapped(loader):
    exported = functions_of(loader_path(loader))
    assert len(exported) > (800 if loader == "newest" else 400)
    assert exported - functions_of(LIBRARY_DIR / "libiprof-ze.so") == set()


@each_loader
@pytest.mark.parametrize("options", [[], ["--profile"]], ids=["default", "profile"])
def test_each_call_is_counted_once_and_none_of_ours(iprof, loader, options):
    # That check refuses to destroy a context in which objects of ours are left. It cannot follow immediate lists.
    env = {**on_intel_driver(loader), "ZE_ENABLE_HANDLE_LIFETIME": 1}
    recording = iprof.record(*options, built("ze-app"), "regular", 5, "plain", "host-reset", env=env)
    assert calls_of(recording) == OPEN_AND_CLOSE | {
        "zeKernelSetArgumentValue": 4, LAUNCH: 2, EXECUTE: 5, "zeEventHostSynchronize": 5, "zeEventHostReset": 5,
        **dict.fromkeys(["zeCommandQueueCreate", "zeCommandListCreate", "zeEventPoolCreate", "zeEventCreate",
                         "zeCommandListAppendBarrier", "zeCommandListClose", "zeEventDestroy", "zeEventPoolDestroy",
                         "zeCommandListDestroy", "zeCommandQueueDestroy"], 1)}


@each_loader
def test_by_default_one_line_says_how_to_get_kernel_times(iprof, loader):
    recording = iprof.record(built("ze-app"), "immediate", 3, env=on_intel_driver(loader))
    assert recording.report["complete"] and recording.report["detail_complete"]
    assert recording.report["warnings"] == [HOW_TO_TIME] and recording.report["device"] == []
    text = iprof("-r", recording.directory).stdout
    assert "BACKEND_ZE" in text and text.count("--profile") == 1
    assert len(timeline.load(recording.timeline).find(name=LAUNCH)) == 3


@pytest.mark.parametrize("arguments", [["--no-profile", "immediate"], ["--profile", "--no-profile", "immediate"],
                                       ["name"]])
def test_that_line_is_left_out_where_there_is_nothing_to_time(iprof, arguments):
    recording = iprof.record(*arguments[:-1], built("ze-app"), arguments[-1], env=on_stand_in())
    assert recording.report["warnings"] == [] and recording.report["device"] == []


@each_loader
def test_arguments_are_listed_by_name(iprof, loader):
    recording = iprof.record("--args", built("ze-app"), "regular", 1, "stamps", "device-reset",
                             env=on_intel_driver(loader))
    listing = iprof("-r", recording.directory, "-t").stdout
    event = re.search(r"zeEventCreate\(.*phEvent\W+(0x\w+)", listing)[1]
    for pattern in [r"zeInit\(flags=ZE_INIT_FLAG_GPU_ONLY\)", rf"{LAUNCH}\(.*groupCountX=3.*hSignalEvent={event}",
                    r"zeEventPoolCreate\(.*ZE_EVENT_POOL_FLAG_HOST_VISIBLE\|ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP",
                    rf"zeCommandListAppendBarrier\(.*phWaitEvents=\[{event}\]", r"ZE_MODULE_FORMAT_IL_SPIRV",
                    r'zeKernelCreate\(.*pKernelName="store"', r"zeModuleCreate\(.*}, pBuildFlags=NULL",
                    r"zeKernelSetGroupSize\(.*groupSizeX=8, groupSizeY=2, groupSizeZ=1",
                    r"zeMemAllocHost\(.*size=4096"]:
        assert re.search(pattern, listing), (pattern, listing)


@each_loader
def test_bytes_and_directions_are_exact(iprof, loader):
    assert traffic_of(iprof.record(built("ze-app"), "transfers", env=on_intel_driver(loader))) == {
        ("MemoryCopy", "H2D"): (1, 1000), ("MemoryCopy", "D2H"): (1, 200), ("MemoryCopy", "D2D"): (1, 30),
        ("MemoryCopy", "H2H"): (1, 4), ("MemoryCopyRegion", "H2D"): (1, 50), ("MemoryFill", "fill"): (1, 4096),
        ("ImageCopyFromMemory", "H2D"): (1, 16 * 8 * 4), ("ImageCopyToMemory", "D2D"): (1, 4 * 2 * 4)}


@pytest.mark.parametrize("times", [0, 3])
def test_a_regular_lists_bytes_count_at_each_execution(iprof, times):
    recording = iprof.record(built("ze-app"), "transfers", times, "regular", env=on_intel_driver("system"))
    once = {"H2D": (3, 1562), "D2H": (1, 200), "D2D": (2, 62), "H2H": (1, 4), "fill": (1, 4096)}
    assert traffic_of(recording) == {(EXECUTE, direction): (times * copies, times * size)
                                     for direction, (copies, size) in once.items() if times}


def test_allocations_are_followed_to_their_end(iprof):
    iprof.record("--sqlite", "run.db", built("ze-app"), "transfers", env=on_intel_driver("system"))
    with sqlite3.connect(iprof.cwd / "run.db") as database:
        rows = database.execute("SELECT memory, bytes FROM allocations").fetchall()
    made = [("pinned", 4096), ("device", 8192), ("managed", 2048), ("device", 512)]
    assert sorted(rows) == sorted(made + [(memory, -size) for memory, size in made])


@each_loader
@pytest.mark.parametrize("scene", ["immediate 3", "immediate 3 plain host-reset", "immediate 3 stamps device-reset",
                                   "immediate 3 ipc destroyed", "regular 3 stamps twice", "transfers 2 regular"])
def test_intels_driver_takes_our_events_and_no_time_is_made_up(iprof, loader, scene):
    command, env = [built("ze-app"), *scene.split()], on_intel_driver(loader)
    recording = iprof.record("--profile", *command, env=env)
    untraced = run(command, env=env)
    assert untraced.returncode == 0 and recording.process.stdout == untraced.stdout
    assert not any(row["errors"] for row in recording.report["api"])
    operations = {"immediate": 3, "regular": 6, "transfers": 16}[scene.split()[0]]
    assert [warning.split()[0] for warning in recording.report["warnings"]] == [str(operations)]
    assert not any(row["time_ns"] for row in recording.report["device"])


@each_loader
@pytest.mark.parametrize("how", ["only", "after-init"])
def test_calls_through_dispatch_tables_are_counted(iprof, loader, how):
    recording = iprof.record(built("ze-tables"), how, env=on_intel_driver(loader))
    assert recording.process.stdout == "1 driver, untouched\n"
    calls = calls_of(recording)
    names = "zeInit", "zeDriverGet", "zeMemAllocHost", "zeMemFree", "zeGetMemProcAddrTable"
    assert [calls[name] for name in names] == [1 if how == "only" else 2, 2, 5, 6, 1]
    assert recording.report["complete"], recording.report["warnings"]


def test_each_entry_of_each_table_leads_to_its_own_function(iprof):
    """Untraced, the validation layer's log names the function that each entry is."""
    getters = sorted(name for name in functions_of(loader_path("newest"))
                     if name.endswith("ProcAddrTable") and not name.startswith(("zel", "zeGetGlobal", "zesGetGlobal")))
    command, env = [built("ze-tables"), "every", *getters], {**on_stand_in("newest"), "API_MINOR": 18}
    untraced = run(command, env={**env, "CALL": 1, "ZEL_ENABLE_LOADER_LOGGING": 1, "ZEL_LOADER_LOG_CONSOLE": 1,
                                 "ZEL_LOADER_LOGGING_LEVEL": "trace"})
    expected = re.findall(r"\] (ze\w+)\(", untraced.stderr)
    wrappers = iprof.record(*command, env=env).process.stdout.split()
    assert len(wrappers) > 480 and wrappers == expected[-len(wrappers):]


@each_loader
def test_calls_through_the_extension_look_up_are_counted(iprof, loader):
    recording = iprof.record(built("ze-app"), "extension", env=on_intel_driver(loader))
    assert recording.calls("zexDriverImportExternalPointer") == recording.calls("zexDriverReleaseImportedPointer") == 1
    assert recording.report["complete"] and not recording.report["warnings"]


def test_an_unknown_extension_is_reported(iprof):
    recording = iprof.record(built("ze-app"), "extension", "unknown", env=on_stand_in())
    assert not recording.report["complete"] and "zexDriverAppendTomorrow" in recording.report["warnings"][0]


def test_a_function_that_the_loader_lacks_stays_absent(iprof):
    if "zeInitDrivers" in functions_of(loader_path("system")):
        pytest.skip("the system's loader is not old enough")
    recording = iprof.record(built("ze-app"), "newest", env=on_stand_in(), status=1)
    assert recording.process.stderr.startswith("zeInitDrivers gave")


def test_advice_is_in_level_zeros_words(iprof):
    recording = iprof.record(built("ze-app"), "wasteful", 20, env=on_intel_driver("system"))
    advice = {each["rule"]: str(each) for each in recording.report["advice"]}
    assert "zeModuleGetNativeBinary" in advice["rebuilt-program"] and "zeMemFree" in advice["leaked-memory"]


def test_doctor_finds_the_loader_and_misses_no_function(iprof):
    text = iprof("--doctor", env=on_stand_in("newest")).stdout
    lines = [line for line in text.splitlines() if "libze_loader" in line]
    assert any(str(loader_path("newest").resolve()) in line for line in lines), text
    assert all(line.startswith("ok") for line in lines), text
