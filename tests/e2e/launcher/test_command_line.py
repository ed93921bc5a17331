"""Options, errors, the run directory, and what is generated from the table of options."""
import json
import os
import re
import shutil
import socket

import pytest

from support.launch import CALL, CL_CALLS, in_namespaces, mount_tmpfs
from support.product import BUILD, IPROF, LIBRARY_DIR, SOURCE, run


def assert_one_line(process, status, *parts):
    assert process.returncode == status, process.stderr
    assert process.stderr.startswith("iprof-c: ") and process.stderr.count("\n") == 1, process.stderr
    for part in parts:
        assert part in process.stderr


@pytest.mark.parametrize("args, parts", [
    (["--no-timelime"], ["--no-timelime", "Did you mean --no-timeline?"]),
    (["--kernel"], ["Did you mean --kernel-verbose?"]),
    (["-json"], ["Did you mean --json?"]),
    (["--xyzzy-plugh"], ["unknown option", "--help"]),
    (["-Q"], ["unknown option"]),
    (["--budget", "lots"], ["--budget", "lots", "500M"]),
    (["--budget=-1"], ["--budget"]),
    (["-m", "most"], ["most", "default full minimal"]),
    (["--delay", "nan"], ["--delay"]),
    (["--max-name-size", "-2"], ["--max-name-size"]),
    (["--traced-ranks", "3-1"], ["0,4-7"]),
    (["--timeline=out.txt"], [".pftrace"]),
    (["--json=yes"], ["takes no value"]),
    (["-b", "cdua"], ["cdua", "cl"]),
    (["--no-timeline", "-l"], ["--no-timeline", "--timeline"]),
    (["--no-timeline", "--range", "step"], ["--no-timeline", "--range"]),
    (["--no-analysis", "--results", "r.csv"], ["--no-analysis", "--results"]),
    (["--folded", "f"], ["Add --stacks"]),
    (["--duration", "0"], ["record nothing"]),
    (["--sqlite", "out", "--analysis-output", "./out"], ["--sqlite", "--analysis-output", "both write"]),
    (["--fail-over", "5"], ["--diff"]),
    (["--include", "x" * 40000], ["32 KiB"]),
    (["--analysis-output", "absent/report"], ["absent/report", "--analysis-output"]),
    (["--csv", "/dev/null"], ["/dev/null", "Not a directory", "--csv"]),
    (["--trace-output", "/proc/no/run"], ["/proc/no/run", "--trace-output"]),
    (["--\x1b[2J\n"], ["\\x1b[2J\\x0a"]),
], ids=lambda value: str(value)[:30])
def test_bad_usage_gets_one_line_and_starts_nothing(iprof, args, parts):
    assert_one_line(iprof(*args, "touch", "started"), 125, *parts)
    assert list(iprof.cwd.iterdir()) == []


@pytest.mark.parametrize("args, part", [
    ([], "no command"),
    (["--budget"], "needs a value"),
    (["-r"], "no run in ./iprof-c-runs"),
    (["-r", "absent"], '"absent": No such file'),
    (["--diff", ".", "absent"], '"absent": No such file'),
    (["--diff", "a", "b", "--sqlite", "d"], "--sqlite cannot go with --diff"),
    (["--doctor", "-j"], "--json cannot go with --doctor"),
    (["-r", "."], "run"),
    (["-r", "a", "b"], "usage"),
    (["-r", "--stacks"], "for recording"),
    (["--diff", "a"], "RUN_A RUN_B"),
    (["--pause", "."], "in progress"),
    (["-r", "--doctor"], "Choose one"),
])
def test_bad_action_gets_one_line(iprof, args, part):
    assert_one_line(iprof(*args), 125, part)


def test_command_that_cannot_run_has_the_shells_status(iprof):
    (iprof.cwd / "data").write_text("")
    script = iprof.cwd / "my-script"
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    assert_one_line(iprof("no-such-command"), 127, "no-such-command", "not found")
    assert_one_line(iprof("./absent"), 127, "./absent")
    assert_one_line(iprof("my-script"), 127, "./my-script")
    assert_one_line(iprof("./data"), 126, "Permission denied")
    assert_one_line(iprof("/"), 126, "directory")
    assert_one_line(iprof("./my-script"), 127, "interpreter")
    assert sorted(path.name for path in iprof.cwd.iterdir()) == ["data", "my-script"]


def test_program_is_not_started_when_lttng_fails(iprof):
    broken = iprof.cwd / "lttng-sessiond"
    broken.symlink_to(shutil.which("false"))
    env = {"PATH": f"{iprof.cwd}:{os.environ['PATH']}"}
    assert_one_line(iprof("touch", "started", env=env), 125, "lttng-sessiond did not start")
    assert list(iprof.cwd.iterdir()) == [broken]
    doctor = iprof("--doctor", env=env)
    assert doctor.returncode == 125 and re.search(r"^FAIL +LTTng .*did not start", doctor.stdout, re.M)


@pytest.mark.parametrize("options, cause", [(["--start-paused"], "while recording was on"),
                                            (["-m", "minimal"], "-b and -m select"),
                                            (["--exclude", CALL], "Check --include, --exclude")])
def test_empty_run_names_the_option_that_emptied_it_also_later(iprof, options, cause):
    recorded = iprof(*options, CL_CALLS)
    assert_one_line(recorded, 0, cause)
    assert iprof("-r").stdout == recorded.stderr


def test_options_end_at_the_command(iprof):
    recording = iprof.record("-el", "printf", "%s|", "-l", "--json", "", "a b")
    assert recording.process.stdout == "-l|--json||a b|"
    assert recording.report["command"] == ["printf", "%s|", "-l", "--json", "", "a b"]


def test_default_run_link_and_newest(iprof):
    for count in (3, 5):
        process = iprof(CL_CALLS, count)
        assert (process.returncode, process.stdout) == (0, "")
        assert CALL in process.stderr
    older, newer = sorted((iprof.cwd / "iprof-c-runs").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    assert re.fullmatch(r"cl-calls-\d{8}-\d{6}-\d+", newer.name)
    assert sorted(path.name for path in newer.iterdir()) == ["part", "trace.json"]
    link = iprof.cwd / "trace.json"
    assert os.readlink(link) == f"iprof-c-runs/{newer.name}/trace.json"

    (older / "trace.json").unlink()
    assert iprof.replay(older).calls(CALL) == 3
    assert not (older / "trace.json").exists()
    assert iprof("-r", older, "-l").returncode == 0
    assert link.resolve() == older / "trace.json" and link.exists()
    assert [row["calls"] for row in json.loads(iprof("-rj").stdout)["api"]] == [5]


@pytest.mark.parametrize("kind", ["file", "link"])
def test_users_own_trace_json_is_left_alone(iprof, kind):
    own = iprof.cwd / "trace.json"
    if kind == "link":
        (iprof.cwd / "mine").mkdir()
        own.symlink_to("mine/trace.json")
    own.write_text("mine")
    recording = iprof.record(CL_CALLS, 1)
    assert own.read_text() == "mine"
    assert "left alone" in recording.process.stderr and recording.timeline.exists()


def test_used_directory_is_refused_and_untouched(iprof):
    (iprof.cwd / "used").mkdir()
    (iprof.cwd / "used/notes").write_text("mine")
    assert_one_line(iprof("--trace-output", "used", "true"), 125, "not empty")
    assert [path.name for path in (iprof.cwd / "used").iterdir()] == ["notes"]


def test_placeholders_and_odd_characters_in_paths(iprof):
    process = iprof("--trace-output", "été 1/%h:%r 100%%", "--analysis-output", "report-%p", "-l", "%j.json",
                    "sh", "-c", f"echo $PPID; exec {CL_CALLS} 4")
    assert process.returncode == 0, process.stderr
    pid = process.stdout.strip()
    assert CALL in (iprof.cwd / f"report-{pid}").read_text()
    assert CALL in (iprof.cwd / f"{pid}.json").read_text()
    assert iprof.replay(iprof.cwd / f"été 1/{socket.gethostname()}:0 100%").calls(CALL) == 4


def test_no_analysis_only_records(iprof):
    process = iprof("--no-analysis", "--trace-output", "run", CL_CALLS, 6)
    assert_one_line(process, 0, "-r")
    assert not (iprof.cwd / "run/trace.json").exists()
    assert iprof.replay("run").calls(CALL) == 6


def test_installation_works_after_moving_to_an_awkward_path(tmp_path):
    install = run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "staged"])
    assert install.returncode == 0, install.stdout
    (program,) = (tmp_path / "staged").glob("**/bin/iprof-c")
    prefix = program.parents[1].rename(tmp_path / "my tools: é")
    process = run([prefix / "bin/iprof-c", "-j", CL_CALLS, 9], cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert [row["calls"] for row in json.loads(process.stderr)["api"]] == [9]
    assert (prefix / "share/man/man1/iprof-c.1").exists()


def test_help_manual_and_completions_name_the_same_options(iprof):
    text = iprof("--help").stdout
    first_screen, _, rest = text.partition("\nInstead of recording:\n")
    assert first_screen.count("\n") <= 24 and first_screen.index("iprof-c ./app") < first_screen.index("--replay")
    assert max(map(len, first_screen.splitlines())) <= 80
    assert all(line.startswith("  -") or line.endswith(":") for line in rest.splitlines()[:-1] if line)
    names = re.findall(r"^  (?:-\w, )?(--[a-z0-9-]+)", text, re.M)
    assert {"--backends", "--sqlite", "--per-xcc", "--doctor"} < set(names)
    manual = (IPROF.parent / "iprof-c.1").read_text().replace("\\-", "-")
    zsh = (IPROF.parent / "_iprof-c").read_text()
    for name in names:
        assert f"\\fB{name}\\fR" in manual and f"{name}[" in zsh
    assert re.findall(r"^\.SS (.*)", manual, re.M) == re.findall(r"^(\w.*):$", text, re.M)[1:]
    assert complete("-r", "--from", "f") == ["first-kernel"]
    assert sorted(complete("--")) == sorted(names)
    assert complete("-j", "-m", "m") == ["minimal"]
    assert "true" in complete("--budget", "1G", "tru")
    assert complete("true", "--js") == []


def complete(*words):
    script = ('source "$0"; COMP_WORDS=(iprof-c "$@"); COMP_CWORD=$#; _iprof_c; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    return run(["bash", "-c", script, IPROF.parent / "iprof-c.bash", *words]).stdout.split()


def test_doctor_names_what_works_and_how_to_mend_the_rest(iprof):
    newer = iprof.cwd / "libOpenCL.so.9"
    built = run(["cc", "-shared", "-xc", "-o", newer, "-"], input="void clFinish(){} void clFromTheFuture(){}")
    assert built.returncode == 0, built.stderr
    cut_short = iprof.cwd / "libOpenCL.so.8"
    cut_short.write_bytes(newer.read_bytes()[:1000])
    process = run([*in_namespaces(mount_tmpfs("/dev/shm", "8m")), IPROF, "--doctor"],
                  env={"LD_LIBRARY_PATH": iprof.cwd})
    assert process.returncode == 0, process.stdout + process.stderr
    for line in [r"ok +LTTng", r"note +shared memory .*--shm-size", r"ok +cl .*libOpenCL\.so\.1",
                 rf"note +cl +{newer} .*\b1\b.*clFromTheFuture", r"\w+ +/dev/kfd",
                 rf"note +cl +{cut_short} cannot be read as a library"]:
        assert re.search("^" + line, process.stdout, re.M), process.stdout
    assert "(built for )" not in process.stdout


def test_doctor_names_the_back_ends_that_the_build_lacks(iprof):
    folders = {path.parent.name.replace("opencl", "cl") for path in SOURCE.glob("interceptors/backends/*/annotations")}
    lacking = {name for name in folders if not (LIBRARY_DIR / f"libiprof-{name}.so").exists()}
    text = iprof("--doctor").stdout
    line = re.search(r"^(ok|note) +back ends +this build (?:has them all|lacks ([^.]*))", text, re.M)
    assert (line[1], set(re.findall(r"\w+", line[2] or ""))) == ("note" if lacking else "ok", lacking)


@pytest.mark.parametrize("name", ["libroctx64.so.4", "librocprofiler-sdk-roctx.so.1"])
def test_doctor_finds_either_library_of_an_api(iprof, name):
    built = run(["cc", "-shared", "-xc", "-o", iprof.cwd / name, "-"], input="void roctxMarkA(){}")
    assert built.returncode == 0, built.stderr
    assert re.search(rf"^ok +roctx +{iprof.cwd / name}", iprof("--doctor", env={"LD_LIBRARY_PATH": iprof.cwd}).stdout,
                     re.M)
