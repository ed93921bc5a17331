"""Which frame of a stack is the site, and where sites are shown."""
import json
import re

import pytest

from support.product import run
from support.pythons import SCRIPTS, script_lines
from support.terminal import Terminal

WAIT = "int clWaitForEvents(unsigned, void *);\n"


def build(directory, output, sources, *options, compiler="gcc"):
    for name, text in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    process = run([compiler, "-g", *sources, *options, "-lOpenCL", "-o", output], cwd=directory)
    assert process.returncode == 0, process.stderr
    return directory / output


def sites(recording):
    return {(row["function"], row["line"]): row["calls"] for row in recording.report["callsites"]}


def test_launches_of_a_library_of_headers_land_on_the_users_lines(iprof):
    source, lines = SCRIPTS / "viennacl_solver.cpp", script_lines("viennacl_solver.cpp")
    recording = iprof.record("--stacks", build(iprof.cwd, "solver", {}, source, "-g1", compiler="g++"))
    launches = recording.rows("callsites", name="clEnqueueNDRangeKernel")
    assert {(row["file"], row["function"]) for row in launches} == {(str(source), "main")}
    assert {row["line"] for row in launches} == {lines["fill"], lines["add"]}
    assert recording.row("callsites", name="clEnqueueNDRangeKernel", line=lines["add"])["calls"] == 3
    assert recording.row("callsites", name="clEnqueueReadBuffer")["line"] == lines["read"]

    events = json.loads(recording.timeline.read_text())["traceEvents"]
    added = [event["cat"] for event in events
             if event.get("args", {}).get("site") == f"main (viennacl_solver.cpp:{lines['add']})"]
    assert (added.count("kernel"), added.count("cl")) == (3, 3)


@pytest.fixture(scope="module")
def layered(new_iprof):
    iprof = new_iprof()
    source = WAIT + "void help(void) { clWaitForEvents(0, 0); }"
    library = build(iprof.cwd, "libhelp.so", {"third_party/help/help.c": source}, "-shared", "-fPIC")
    program = build(iprof.cwd, "app", {"app.c": "void help(void);\nint main(void) {\nhelp();\nhelp();\n}"}, library)
    return iprof, iprof.record("--stacks", "--no-timeline", program)


@pytest.mark.parametrize("pattern", ["help.c", "libhelp*", "third_party", "./third_party/help/", "*/third_party/*.c"])
def test_skip_frames_names_a_file_a_library_or_a_folder(layered, pattern):
    iprof, recording = layered
    assert sites(recording) == {("help", 2): 2}
    assert sites(iprof.replay(recording.directory, "--skip-frames", "nothing", "--skip-frames", pattern)) == {
        ("main", 3): 1, ("main", 4): 1}


@pytest.mark.parametrize("pattern", ["elp.c", "party", "/"])
def test_skip_frames_matches_whole_names_only(layered, pattern):
    iprof, recording = layered
    assert sites(iprof.replay(recording.directory, "--skip-frames", pattern)) == {("help", 2): 2}


@pytest.mark.parametrize("record", ["conda-meta/history", ".spack/spec.json", "easybuild/reprod/any.eb"])
def test_headers_in_a_package_managers_prefix_are_not_the_users(iprof, record):
    header = WAIT + "static inline void help(void) { clWaitForEvents(0, 0); }"
    for name, text in (record, ""), ("include/lib/help.h", header):
        (iprof.cwd / "prefix" / name).parent.mkdir(parents=True, exist_ok=True)
        (iprof.cwd / "prefix" / name).write_text(text)
    source = "#include <lib/help.h>\nint main(void) { help(); }"
    program = build(iprof.cwd, "app", {"app.c": source}, "-Iprefix/include")
    assert sites(iprof.record("--stacks", "--no-timeline", program)) == {("main", 2): 1}


def test_without_a_frame_of_the_users_the_callers_that_differ_are_the_sites(iprof):
    source = WAIT + """void execute(void) { clWaitForEvents(0, 0); }
        void dispatch(void) { execute(); }
        void forces(void) { dispatch(); }
        void integrate(void) { dispatch(); }
        void once(void) { clWaitForEvents(0, 0); }
        int main(void) { for (int i = 0; i < 3; i++) forces(); integrate(); once(); }"""
    recording = iprof.record("--stacks", "--no-timeline", build(iprof.cwd, "app", {"site-packages/md.c": source}))
    assert sites(recording) == {("forces", 4): 3, ("integrate", 5): 1, ("once", 6): 1}


def test_backward_thread_is_labelled_by_its_autograd_node(iprof):
    source = 'extern "C" ' + WAIT + """namespace at { void gemm() { clWaitForEvents(0, 0); } }
        namespace torch::autograd::generated { struct MmBackward0 { void apply(int) { at::gemm(); } }; }
        int main() { torch::autograd::generated::MmBackward0().apply(0); }"""
    program = build(iprof.cwd, "app", {"site-packages/torch.cpp": source}, "-g0", "-std=c++17", compiler="g++")
    recording = iprof.record("--stacks", "--no-timeline", program.rename(
        iprof.cwd / "site-packages/app"))
    node = "torch::autograd::generated::MmBackward0::apply"
    assert f"{node} in app+0x" in Terminal("-r", recording.directory, columns=160).screen()
    assert re.search(rf"app\+0x\w+ in {node} \|", iprof("-r", recording.directory).stdout)  # as scripts know it


def test_diff_pairs_the_sites_of_an_edited_program(iprof):
    def record(name, padding, repeats, extra):
        source = WAIT + "\n" * padding + f"""void solve(void) {{ for (int i = {repeats}; i--;) clWaitForEvents(0, 0);
            clWaitForEvents(0, 0); }}
            int main(void) {{ solve(); {extra} }}"""
        return iprof.record("--stacks", "--no-timeline", build(iprof.cwd, name, {f"{name}.d/app.c": source})).directory

    runs = record("old", 0, 9, "clWaitForEvents(0, 0);"), record("new", 10, 2, "")
    rows = json.loads(iprof("--diff", *runs, "-j").stdout)["callsites"]
    assert {(row["function"], row["line_a"], row["line_b"], row["calls_a"], row["calls_b"]) for row in rows} == {
        ("solve", 2, 12, 9, 2), ("solve", 3, 13, 1, 1), ("main", 4, 0, 1, 0)}
    text = iprof("--diff", *runs).stdout
    assert text.index("app.c:12 in solve") < text.index("\nWall ")
    for columns in 60, 80, 100:
        screen = Terminal("--diff", *runs, columns=columns).screen().partition("Call sites\n")[2].partition("\n\n")[0]
        assert "app.c:12" in screen and max(map(len, screen.splitlines())) <= columns
        assert ("Calls A" in screen, "Device A" in screen) == ("Calls B" in screen, "Device B" in screen)
