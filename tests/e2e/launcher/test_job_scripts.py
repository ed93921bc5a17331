"""What job scripts do around a profiler: wrappers under MPI, and the spellings of iprof."""
import json

import pytest

from support.exports import query, read_csv
from support.product import IPROF, app, run

PROGRAM = app("exports/cl-exports")  # two kernels for each step
TOOLS = {"rocprof": ("--rocprof -o {}.csv", "{}.csv"),
         "rocprofv3": ("--rocprofv3 --kernel-trace -f csv -o {} --", "{}_kernel_trace.csv")}


def rank_of(rank, ranks=3):
    return {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(ranks), "SLURM_JOB_ID": "77", "SLURM_STEP_ID": "0"}


def run_rank(directory, rank, words, *command):
    process = run([IPROF, *words.split(), *command], cwd=directory, env=rank_of(rank))
    assert process.returncode == 0, process.stderr
    return process.stderr


@pytest.mark.parametrize("tool", TOOLS)
def test_a_rank_with_its_own_output_writes_it_and_awaits_nobody(tmp_path, tool):
    words, name = TOOLS[tool]
    for rank in (2, 0):
        said = run_rank(tmp_path, rank, words.format(f"out{rank}"), PROGRAM, rank + 1)
        assert "Incomplete" not in said and "reported" not in said
        assert len(read_csv(tmp_path / name.format(f"out{rank}"))) == 2 * (rank + 1)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_late_rank_with_the_same_output_is_added_to_it(tmp_path, tool):
    words, name = TOOLS[tool]
    for rank, rows in ((1, 4), (0, 6)):
        assert "Incomplete" not in run_rank(tmp_path, rank, words.format("out"), PROGRAM, rank + 1)
        assert len(read_csv(tmp_path / name.format("out"))) == rows


def test_a_rank_may_be_profiled_twice(tmp_path):
    for steps in (1, 2):
        run_rank(tmp_path, 0, "--rocprof -d data -o out.csv", PROGRAM, steps)
        assert len(read_csv(tmp_path / "out.csv")) == 2 * steps


def test_a_rank_that_started_and_vanished_is_named(tmp_path):
    run_rank(tmp_path, 0, "--rocprof --stats", PROGRAM)
    job_dir, = tmp_path.glob("iprof-c-runs/*/.job-*")
    (job_dir / "rank-2").touch()
    assert "have not reported: 2." in run_rank(tmp_path, 1, "--rocprof --stats", PROGRAM)
    assert query(tmp_path / "results.db", "SELECT complete FROM run") == [(0,)]


def test_ranks_that_are_not_listed_run_untraced(tmp_path):
    for rank in (0, 1):
        run_rank(tmp_path, rank, "--rocprofv3 -r --profile-mpi-ranks 1-2 -o %rank% --",
                 "sh", "-c", f'echo "$LD_PRELOAD" > preload{rank}; exec "$0"', PROGRAM)
    assert [path.name for path in tmp_path.glob("*.db")] == ["1_results.db"]
    assert ["iprof" in (tmp_path / f"preload{rank}").read_text() for rank in (0, 1)] == [False, True]


@pytest.mark.parametrize("words, has_kernels, shows_steps", [
    ("--backend cl --traced-ranks -1 --archive", True, False),
    ("--backends cxi:4,cl:1,itt --debug 3", True, False),
    ("--no-profile --profile --no-analysis --analysis --debug 1", True, True),
    ("--profile --no-profile --debug", False, True)])
def test_iprofs_spellings(iprof, words, has_kernels, shows_steps):
    process = iprof(*words.split(), "-j", "--analysis-output", "report.json", PROGRAM)
    assert process.returncode == 0, process.stderr
    report = json.loads((iprof.cwd / "report.json").read_text())
    assert report["api"] and report["detail_complete"] and bool(report["device"]) == has_kernels
    assert (" ms] " in process.stderr) == shows_steps
    assert ('no backend "cxi"' in process.stderr) == ("cxi" in words)


@pytest.mark.parametrize("words, message", [
    ("-l out.pb touch started", '-l/--timeline cannot be "out.pb". Give a path that ends in .json, .json.gz or'),
    ("-r --timeline out.pb", '--timeline cannot be "out.pb"'),
    ("--backend hpi touch started", 'no backend "hpi"'),
    ("--rocprof -m absent touch started", 'iprof-c: -m cannot be "absent"'),
    ("--rocprof -d /proc/x touch started", "Choose another with -d."),
    ("--rocprof -o absent/--results.csv touch started", '"absent/--results.csv": No such file or directory. '
                                                        "Choose another path for -o.")])
def test_a_message_names_the_option_as_it_was_typed(iprof, words, message):
    process = iprof(*words.split())
    assert process.returncode == 125 and message in process.stderr, process.stderr
