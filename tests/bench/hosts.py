"""The report of a large job, whose ranks are copies of one that was recorded on the virtual GPU."""
import json
import os
import shutil
import signal
import subprocess
import time
from functools import partial

from rig import measure
from support.clone import Rank
from support.product import IPROF
from support.virtual_gpu import APPS, STACKS, VirtualGpu

FEW, MANY = 1000, 10_000


def record_rank(rig, *options):
    """Rank 0 of 2: a HIP program with eight streams, and the HSA calls below it."""
    stack = [stack for stack in STACKS if (APPS / f"hip-app-{stack}").exists()][-1]
    gpu = VirtualGpu(stack, rig.directory)
    env = {name: str(value) for name, value in gpu.variables().items()}
    rig.iprof("--no-analysis", *options)([gpu.program("hip-app"), "streams"], env | {"PMI_RANK": "0", "PMI_SIZE": "2"})
    return Rank(rig.trace / "rank-0")


def make_job(rig, rank, size):
    run = rig.directory / f"job-{size}"
    shutil.rmtree(run, ignore_errors=True)
    for number in range(size):
        rank.clone(run, number, size)
    return run


def sums(run):
    report = json.loads(subprocess.run([IPROF, "-r", run, "-j"], capture_output=True, check=True).stdout)
    return report["complete"], {(table, each["name"], each.get("caller"), figure): each[figure]
                                for table in ("api", "device") for each in report[table]
                                for figure in ("calls", "time_ns")}


def time_to_tally(run):
    start = time.monotonic()
    with subprocess.Popen([IPROF, "-r", run], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if not os.read(process.stdout.fileno(), 1):
            raise RuntimeError(f"{run} gave no report")
        seconds = time.monotonic() - start
        process.send_signal(signal.SIGINT)
        process.communicate()
    return seconds


def measure_large_job(rig, row):
    rank = record_rank(rig, "--no-timeline")
    _, one = sums(rig.trace)
    jobs = {size: make_job(rig, rank, size) for size in (FEW, MANY)}
    for size, run in jobs.items():
        if not one or sums(run) != (True, {key: size * value for key, value in one.items()}):
            raise RuntimeError(f"the totals of {size} hosts are not {size} times those of one")

    quietly = partial(measure, cwd=rig.directory, stdout=subprocess.DEVNULL)
    runs = rig.side_by_side({**{size: partial(quietly, [IPROF, "-r", run]) for size, run in jobs.items()},
                             "json": partial(quietly, [IPROF, "-r", jobs[MANY], "-j"]),
                             "diff": partial(quietly, [IPROF, "--diff", jobs[MANY], jobs[MANY]])}, 3)
    row(f"Report of {FEW:,} hosts", runs[FEW].wall_s, "s")
    row(f"Report of {MANY:,} hosts", runs[MANY].wall_s, "s", 5)
    row("Its memory", runs[MANY].peak_mb, "MB", 200)
    row(f"Its time / that of {FEW:,}", runs[MANY].wall_s / runs[FEW].wall_s, "x", 12)
    row("The same with -j", runs["json"].wall_s, "s", 5)
    row("--diff of two such jobs", runs["diff"].wall_s, "s")
    report = subprocess.run([IPROF, "-r", jobs[MANY]], capture_output=True, check=True).stdout
    row("Lines of that report", report.count(b"\n"), "", 100)

    row(f"Time to the tally of {MANY:,} hosts that all have detail",
        time_to_tally(make_job(rig, record_rank(rig), MANY)), "s", 5)
    for run in jobs.values():
        shutil.rmtree(run)
