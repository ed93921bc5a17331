"""The program runs as it does untraced, and its totals are saved however it, or anything around it, ends."""
import json
import os
import pty
import select
import shutil
import signal
import stat
import struct
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.launch import (CALL, CL_CALLS, Running, descendants, eventually, has_ended, in_namespaces,
                            mount_tmpfs, proc_file, set_host, signal_each, state_of)
from support.product import BUILD, IPROF, SOURCE, TIMEOUT_S, Profiler, app, run
from support.skips import needs_root

SIGNAL_LOG = app("process/signal-log")


def warnings_of(recording):
    return "\n".join(recording.report["warnings"])


@pytest.mark.parametrize("ending, number", [("abort", signal.SIGABRT), ("kill", signal.SIGKILL)])
def test_dies_of_the_programs_signal_after_reporting(iprof, ending, number):
    recording = iprof.record(CL_CALLS, 3000, 2, ending, status=-number)
    assert recording.report["exit"] == {"signal": number}
    assert recording.calls(CALL) == 6000 and recording.report["complete"]


def test_status_and_streams_are_the_programs(iprof):
    recording = iprof.record("sh", "-c", "cat; echo said >&2; exit 42", input="typed", status=42)
    assert (recording.process.stdout, recording.process.stderr) == ("typed", "said\n")
    assert recording.report["exit"] == {"code": 42}


def test_script_without_interpreter_line_runs(iprof):
    (iprof.cwd / "script").write_text("echo ran\n")
    (iprof.cwd / "script").chmod(0o755)
    assert iprof.record("./script").process.stdout == "ran\n"


@pytest.mark.parametrize("probe", [["grep", "-E", "^(Sig(Blk|Ign|Cgt)|Umask|Max)", "/proc/self/status",
                                    "/proc/self/limits"], ["ls", "/proc/self/fd"]], ids=["signals", "fds"])
def test_inherited_state_is_unchanged(iprof, probe):
    def unusual():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        os.dup2(1, 7)
        os.close(0)

    options = {"preexec_fn": unusual, "close_fds": False}
    assert iprof.record(*probe, **options).process.stdout == run(probe, **options).stdout != ""


def test_environment_gains_only_the_documented_variables(iprof):
    env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "detect_leaks=0", "HSA_TOOLS_LIB": None,
           "SECRET": "hunter2-in-the-environment"}
    recording = iprof.record("env", "-0", env=env)
    before, after = (dict(entry.split("=", 1) for entry in process.stdout.split("\0") if entry)
                     for process in (run(["env", "-0"], env=env), recording.process))
    assert after["LD_PRELOAD"].endswith("/libiprof-core.so:libm.so.6")
    assert after["ASAN_OPTIONS"] == "detect_leaks=0:verify_asan_link_order=0"
    manual = (SOURCE / "docs/use/recording.md").read_text()
    for name in {name for name, _ in set(before.items()) ^ set(after.items())}:
        assert f"`{name}`" in manual
    for path in recording.directory.rglob("*"):
        assert path.is_dir() or b"hunter2" not in path.read_bytes()


def test_users_preload_stays_out_of_the_process_that_loads_lttng(iprof):
    # It resolves libc's functions lazily, which would deadlock with the threads that liblttng-ust starts.
    recording = iprof.record("--sample", CL_CALLS, 5, env={"LD_PRELOAD": app("opencl/libcl-shim.so")})
    assert recording.calls(CALL) == 5 and recording.report["detail_complete"]


def test_backends_choose_what_is_preloaded(iprof):
    def preloaded(backends):
        value = iprof.record("-b", backends, "printenv", "LD_PRELOAD", env={"LD_PRELOAD": None}).process.stdout
        return [Path(path).stem.removeprefix("libiprof-") for path in value.strip().split(":")]

    assert preloaded("cl:2") == ["cl", "core"]
    if (IPROF.parents[2] / "interceptors/libiprof-hip.so").exists():
        assert preloaded("hip") == ["hip", "hsa", "core"]


def test_signals_arrive_exactly_once(tmp_path):
    queued = signal.SIGRTMIN + 1  # a duplicate of this one could not merge with the original
    with Running(tmp_path, SIGNAL_LOG) as running:
        running.ready()
        for send in (os.kill, os.killpg, os.kill):
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, queued):
                send(running.pid, number)
                assert running.line() == str(int(number))
            # Signals are taken in order of their numbers, so iprof-c has now dealt with all before it.
            os.kill(running.pid, queued + 1)
            assert running.line() == str(queued + 1)
        os.kill(running.pid, signal.SIGRTMAX)
        assert running.line() == ""
        running.finish()


def test_stops_and_continues_with_the_program(tmp_path):
    with Running(tmp_path, CL_CALLS, 5, 1, "wait") as running:
        program = running.ready().pid_of("cl-calls")
        for continued in (program, running.pid):
            os.kill(program, signal.SIGSTOP)
            eventually(lambda: state_of(running.pid) == "T", "iprof-c stops")
            os.kill(continued, signal.SIGCONT)
            running.repeat()
            eventually(lambda: state_of(running.pid) == "S", "iprof-c continues")
        os.killpg(running.pid, signal.SIGSTOP)
        eventually(lambda: state_of(running.pid) == state_of(program) == "T", "both stop")
        os.kill(running.pid, signal.SIGCONT)
        running.repeat()
        assert running.finish().calls(CALL) == 20


def test_terminal_and_job_control_under_a_shell(tmp_path):
    shell, terminal = pty.fork()
    if shell == 0:
        os.chdir(tmp_path)
        os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"],
                   {**os.environ, "PS1": "prompt> ", "HISTFILE": "/dev/null", "NO_COLOR": "1"})

    def converse(typed, expected):
        os.write(terminal, typed.encode())
        seen = ""
        while expected not in seen:
            assert select.select([terminal], [], [], TIMEOUT_S)[0], seen
            seen += os.read(terminal, 65536).decode(errors="replace")
        return seen

    try:
        converse("", "prompt> ")
        converse(f"{IPROF} sh -c 'test -t 0 -a -t 1 -a -t 2 && exec {CL_CALLS} 100 1 wait'\n", "ready")
        assert "Stopped" in converse("\x1a", "prompt> ")
        converse("fg\n\n", "ready")
        assert CALL in converse("\x03", "prompt> ")
        converse("echo status=$?\n", "status=130")
    finally:
        os.close(terminal)
        os.waitpid(shell, 0)
    recording = Profiler(tmp_path).replay(*(tmp_path / "iprof-c-runs").iterdir())
    assert recording.calls(CALL) == 200 and recording.report["exit"] == {"signal": signal.SIGINT}


def test_time_limit_on_every_process_loses_no_total(tmp_path):
    with Running(tmp_path, CL_CALLS, 5000, 2, "wait") as running:
        signal_each([running.ready().pid, *descendants(running.pid)], signal.SIGTERM)
        recording = running.finish(-signal.SIGTERM)
    assert recording.calls(CALL) == 10000
    assert recording.report["complete"] and recording.report["detail_complete"]


@pytest.mark.parametrize("victim", ["lttng-sessiond", "lttng-consumerd", "iprof-keeper"])
def test_killed_helper_costs_only_detail(tmp_path, victim):
    with Running(tmp_path, CL_CALLS, 5000, 1, "wait") as running:
        running.ready()
        paths, pid = running.temporary_paths(running.pid_of("cl-calls")), running.pid_of(victim)
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: has_ended(pid), "it is dead")
        running.repeat()
        recording = running.finish()
    assert recording.calls(CALL) == 10000 and recording.report["complete"]
    assert not recording.report["detail_complete"] and "daemon died" in warnings_of(recording)
    assert not any(path.exists() for path in paths)


def test_nothing_is_left_and_nothing_is_open_to_others(tmp_path):
    with Running(tmp_path, CL_CALLS, 1, 1, "wait") as running:
        paths = running.temporary_paths(running.ready().pid_of("cl-calls"))
        processes = descendants(running.pid)
        assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700]
        daemon = running.pid_of("lttng-sessiond")
        assert os.getsid(daemon) != running.pid and "lttng-ust-wait" not in "".join(
            line for line in proc_file(daemon, "maps").splitlines() if "memfd:" not in line)
        listening = {line.split()[9] for line in proc_file(daemon, "net/tcp").splitlines()[1:]}
        assert not {f"socket:[{inode}]" for inode in listening} & {
            os.path.basename(os.path.realpath(link)) for link in Path(f"/proc/{daemon}/fd").iterdir()}
        running.finish()
    assert all(map(has_ended, processes)) and not any(path.exists() for path in paths)


def test_program_outlives_a_killed_iprof_c(iprof):
    with Running(iprof.cwd, CL_CALLS, 2000, 1, "wait") as running:
        program = running.ready().pid_of("cl-calls")
        paths, helpers = running.temporary_paths(program), descendants(running.pid).keys() - {program}
        os.kill(running.pid, signal.SIGKILL)
        eventually(lambda: all(map(has_ended, helpers)), "the helpers have ended")
        running.repeat()
    assert not any(path.exists() for path in paths)
    recording = iprof.replay(running.directory)
    assert recording.calls(CALL) == 2000
    assert not recording.report["complete"] and "iprof-c was killed" in warnings_of(recording)


def test_remains_of_a_run_killed_whole_are_read_and_then_cleared(iprof):
    host = in_namespaces(set_host(f"killed-{os.getpid()}"))  # so that no other run clears them first
    with Running(iprof.cwd, CL_CALLS, 2000, 1, "wait", before=host) as running:
        paths = running.temporary_paths(running.ready().pid_of("cl-calls"))
        eventually(lambda: any(path.stat().st_size for path in running.directory.glob("*/summary/head/metadata")),
                   "the head is on disk")
        processes = [running.pid_of("iprof-keeper"), running.pid, *descendants(running.pid)]
        signal_each(processes, signal.SIGKILL)
        eventually(lambda: all(map(has_ended, processes)), "all are dead")

    def replay():
        process = run([*host, IPROF, "-r", running.directory, "-j"])
        assert process.returncode == 0, process.stderr
        return json.loads(process.stdout)

    report = replay()
    assert [row["calls"] for row in report["api"]] == [2000] and not report["complete"]
    assert run([*host, IPROF, "--no-analysis", "true"], cwd=iprof.cwd).returncode == 0
    assert not any(path.exists() for path in paths)
    report = replay()
    assert report["command"][1:] == ["2000", "1", "wait"] and not report["complete"]


def test_child_that_ends_within_the_grace_period_is_counted(iprof):
    orphan = f"(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; {CL_CALLS} 7) & exit 0"
    recording = iprof.record("--grace", TIMEOUT_S, "sh", "-c", orphan)
    assert recording.calls(CALL) == 7 and recording.report["warnings"] == []


def test_survivor_is_counted_named_and_runs_on(tmp_path):
    os.mkfifo(tmp_path / "go")
    script = f"exec 3<&0; {CL_CALLS} 3000 1 wait <&3 & read line <go"
    with Running(tmp_path, "--grace", 0.05, "sh", "-c", script) as running:
        survivor = running.ready().pid_of("cl-calls")
        (tmp_path / "go").write_text("\n")
        assert running.wait() == 0
        running.repeat()
        recording = running.finish()
    assert recording.calls(CALL) == 3000 and f"cl-calls (pid {survivor})" in warnings_of(recording)


def test_run_in_progress_can_be_read_paused_and_resumed(iprof):
    with Running(iprof.cwd, "--start-paused", CL_CALLS, 1500, 1, "wait") as running:
        running.ready()
        for action in ("--resume", "--pause", "--resume"):
            assert iprof(action, running.directory).returncode == 0
            running.repeat()
        so_far = iprof.replay(running.directory)
        assert so_far.calls(CALL) == 3000 and not so_far.report["complete"]
        running.repeat()
        recording = running.finish()
    assert recording.calls(CALL) == 4500 and recording.report["complete"]
    assert iprof("--pause", running.directory).returncode == 125


def test_delay_and_duration_bound_the_recording(iprof):
    assert iprof.record("--delay", 3600, CL_CALLS, 10).calls(CALL) == 0
    assert iprof.record("--duration", 3600, CL_CALLS, 10).calls(CALL) == 10

    def is_recording(running):
        before = iprof.replay(running.directory).calls(CALL)
        running.repeat()
        return iprof.replay(running.directory).calls(CALL) > before

    with Running(iprof.cwd, "--delay", 0.05, CL_CALLS, 10, 1, "wait", name="opens") as running:
        running.ready()
        eventually(lambda: is_recording(running), "the window opens")
        running.finish()
    with Running(iprof.cwd, "--duration", 0.05, CL_CALLS, 10, 1, "wait", name="closes") as running:
        running.ready()
        eventually(lambda: not is_recording(running), "the window closes")
        running.finish()


def test_eight_runs_at_once_hold_only_their_own_calls(tmp_path):
    with ExitStack() as stack:
        runs = [stack.enter_context(Running(tmp_path, CL_CALLS, 2000 + i, 1, "wait", name=f"run{i}"))
                for i in range(8)]
        for running in runs:
            running.ready()
        for running in runs:
            running.process.stdin.close()
        for i, running in enumerate(runs):
            recording = running.finish()
            assert recording.calls(CALL) == 2000 + i and recording.report["processes"] == 1
            assert recording.report["detail_complete"]


def test_static_program_gets_a_warning(iprof):
    if not app("process/static-program").exists():
        pytest.skip("no static C library")
    recording = iprof.record(app("process/static-program"))
    assert recording.process.stdout == "static\n"
    assert "statically linked" in warnings_of(recording) and not recording.report["complete"]


@needs_root
def test_setuid_program_gets_a_warning(iprof):
    if os.statvfs(iprof.cwd).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory ignores setuid")
    program = Path(shutil.copy(shutil.which("true"), iprof.cwd))
    os.chown(program, 65534, -1)
    program.chmod(0o4755)
    assert "is setuid" in warnings_of(iprof.record(program))


@pytest.mark.parametrize("home", [None, "/proc/read-only"])
def test_needs_neither_home_nor_a_short_tmpdir(iprof, home):
    long = iprof.cwd / ("t" * 200) / ("t" * 200)
    long.mkdir(parents=True)
    recording = iprof.record(CL_CALLS, 2000, env={"HOME": home, "TMPDIR": long, "POCL_CACHE_DIR": iprof.cwd})
    assert recording.calls(CALL) == 2000 and recording.report["detail_complete"]
    assert list(long.iterdir()) == []


@pytest.fixture(scope="module")
def public_copy():
    """iprof-c and cl-calls where any user can run them, which the build directory may not be."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        for folder in ("tools", "analysis", "interceptors"):
            shutil.copytree(BUILD / folder, Path(directory, folder), ignore=shutil.ignore_patterns("*.p", "*.a"))
        yield Path(directory) / IPROF.relative_to(BUILD), shutil.copy(CL_CALLS, directory)


@needs_root
def test_works_for_an_ordinary_user(public_copy):
    launcher, program = public_copy
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    with tempfile.TemporaryDirectory() as directory:
        os.chown(directory, 65534, 65534)
        recording = Profiler(Path(directory), launcher).record(program, 2000, env={"HOME": directory}, **nobody)
    assert recording.calls(CALL) == 2000 and recording.report["detail_complete"]


def test_system_wide_daemon_is_left_alone(tmp_path):
    in_namespaces("", "--pid", "--fork", "--net")
    script = f"""mount -t tmpfs none /run; mount -t tmpfs none /dev/shm
        lttng-sessiond --no-kernel --background --group root
        lttng -n create theirs --no-output >/dev/null; lttng -n list >before
        {IPROF} -j --analysis-output report.json {CL_CALLS} 2000
        lttng -n list >after"""
    process = run(["unshare", "--map-root-user", "--mount", "--net", "--pid", "--kill-child", "--mount-proc",
                   "sh", "-ec", script], cwd=tmp_path, env={"HOME": tmp_path})
    assert process.returncode == 0, process.stderr
    assert "theirs" in (tmp_path / "before").read_text() == (tmp_path / "after").read_text()
    report = json.loads((tmp_path / "report.json").read_text())
    assert [row["calls"] for row in report["api"]] == [2000] and report["detail_complete"]


@needs_root
def test_member_of_the_tracing_group_is_not_sent_to_the_system_wide_daemon(tmp_path, public_copy):
    """With its real ids, since a user namespace has no second user to be."""
    private = ["unshare", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
    member = "setpriv --reuid 65534 --regid 65534 --groups tracing"
    if run([*private, *member.split(), "true"]).returncode:
        pytest.skip("it needs namespaces and a tracing group")
    launcher, program = public_copy
    script = f"""mount -t tmpfs none /run; mount -t tmpfs none /dev/shm; mkdir -m 777 /run/home; cd /run/home
        lttng-sessiond --no-kernel --background
        {member} lttng -n create theirs --no-output >/dev/null; lttng -n list >{tmp_path}/before
        {member} {launcher} -j --analysis-output - {program} 2000
        lttng -n list >{tmp_path}/after"""
    process = run([*private, "sh", "-ec", script], env={"HOME": "/run/home"})
    assert process.returncode == 0, process.stderr
    assert "theirs" in (tmp_path / "before").read_text() == (tmp_path / "after").read_text()
    report = json.loads(process.stdout)
    assert [row["calls"] for row in report["api"]] == [2000] and report["detail_complete"]


def test_daemon_that_stops_answering_hangs_nothing(tmp_path):
    with Running(tmp_path, CL_CALLS, 2000, 1, "wait") as running:
        processes = descendants(running.ready().pid)
        os.kill(running.pid_of("lttng-consumerd"), signal.SIGSTOP)
        running.repeat()
        recording = running.finish()
    assert recording.calls(CALL) == 4000 and "stopped answering" in warnings_of(recording)
    assert all(map(has_ended, processes))


def test_closed_pipe_under_the_report_changes_nothing(iprof):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([IPROF, "--trace-output", "run", CL_CALLS, "5"], cwd=iprof.cwd, stdout=writer,
                             stderr=writer, timeout=TIMEOUT_S)
    os.close(writer)
    assert process.returncode == 0 and (iprof.cwd / "run/trace.json").exists()


def on_small_disk(tmp_path, setup, *args):
    (tmp_path / "small").mkdir()
    process = run([*in_namespaces(setup), IPROF, "-j", "--analysis-output", "report.json", "--trace-output",
                   "small/run", *args], cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    return process, report, sum(row["calls"] for row in report["api"])


def test_container_sized_shared_memory_is_enough_for_many_processes(tmp_path):
    script = f"for i in $(seq 6); do {CL_CALLS} 20000 8 & done; wait"
    _, report, calls = on_small_disk(tmp_path, mount_tmpfs("/dev/shm", "64m"), "--max-slices", 1000,
                                     "sh", "-c", script)
    assert calls == 6 * 8 * 20000 and report["complete"] and report["detail_complete"]


def test_many_cpus_and_a_long_argument_fit_small_shared_memory(tmp_path):
    cpus = "/sys/devices/system/cpu"
    setup = f"""{mount_tmpfs("/dev/shm", "64m")}; {mount_tmpfs(cpus, "1m")}
        echo 0-383 >{cpus}/possible; echo 0-{os.cpu_count() - 1} >{cpus}/online; ulimit -Sn 256
        export LD_PRELOAD={app("process/libhigh-cpu.so")}"""
    argument = "x" * 100000
    _, report, calls = on_small_disk(tmp_path, setup, "--args", CL_CALLS, 20000, 1, argument)
    assert calls == 20000 and report["detail_complete"] and report["command"][-1] == argument


def test_detail_leaves_half_of_the_disk_to_the_program(tmp_path):
    script = f"{CL_CALLS} 500000 && head -c 1000000 /dev/zero >small/results"
    process, report, calls = on_small_disk(tmp_path, mount_tmpfs("small", "4m"), "-l", "timeline.json",
                                           "--max-slices", 1000, "sh", "-c", script)
    assert process.returncode == 0, process.stderr
    assert calls == 500000 and report["complete"] and not report["detail_complete"]
    assert "half of the room" in "".join(report["warnings"])


def test_disk_that_fills_meanwhile_has_room_for_the_totals(tmp_path):
    script = f"cat /dev/zero >small/filler 2>/dev/null; {CL_CALLS} 2000"
    process, report, calls = on_small_disk(tmp_path, mount_tmpfs("small", "1m"), "sh", "-c", script)
    assert calls == 2000 and report["complete"] and not report["detail_complete"]
    assert "disk was full" in "".join(report["warnings"]) and "cannot save the totals" not in process.stderr


def test_tally_is_printed_when_the_totals_do_not_fit(tmp_path):
    """With 50 threads, they need more room than removing the summary's head makes."""
    script = f"cat /dev/zero >small/filler 2>/dev/null; {CL_CALLS} 1 50"
    process, _, calls = on_small_disk(tmp_path, mount_tmpfs("small", "32k"), "sh", "-c", script)
    assert calls == 50 and process.returncode == 125
    assert "cannot save the totals" in process.stderr and "No space left" in process.stderr


def test_samples_agree_with_the_process_and_with_sysfs(tmp_path):
    gpu = "/sys/bus/pci/devices/0000:01:00.0"
    setup = f"""{mount_tmpfs("/sys/bus", "1m")}; mkdir -p {gpu}/hwmon/hwmon3 {gpu[:-1]}1
        echo 73 >{gpu}/gpu_busy_percent; echo 4096 >{gpu}/mem_info_vram_used
        echo 550500000 >{gpu}/hwmon/hwmon3/power1_input"""

    def samples(name):
        text = run(["babeltrace2", running.directory / "part/detail"])
        lines = [line for line in text.stdout.splitlines() if f'name = "{name}"' in line]
        return [(line, float(line.rpartition("value = ")[2].rstrip(" }"))) for line in lines]

    with Running(tmp_path, "--sample", CL_CALLS, 1, 1, "wait", before=in_namespaces(setup)) as running:
        program = running.ready().pid_of("cl-calls")
        size = 1024 * int(proc_file(program, "status").split("VmSize:")[1].split()[0])
        eventually(lambda: any(struct.pack("<d", size) in path.read_bytes()
                               for path in running.directory.rglob("events_*")), "its size is sampled")
        recording = running.finish()
    assert any(value == pytest.approx(size, 1e-5) and f"pid = {program}," in line
               for line, value in samples("Virtual memory (bytes)"))
    assert all(f"pid = {program}," in line for line, _ in samples("Resident memory (bytes)"))
    for name, expected in [("GPU load (%)", 73), ("GPU memory used (bytes)", 4096), ("GPU power (W)", 550.5)]:
        assert {('"0000:01:00.0"' in line, value) for line, value in samples(name)} == {(True, expected)}
    counters = {event["name"] for event in json.loads(recording.timeline.read_text())["traceEvents"]
                if event["ph"] == "C"}
    assert any("Resident memory" in name for name in counters)
