"""How the CPU time of each output grows with ten times the markers, for each way in which markers can grow."""
import resource
import subprocess
from typing import Callable, Union

from rig import BENCH, Rig, measure, size_of
from support.product import IPROF

SMALL = 3000
MAX_RATIO = 15
MODES = {"balanced": "ranges of one name", "names": "ranges of different names", "marks": "marks",
         "unpopped": "ranges never popped", "unpopped-names": "ranges of different names, never popped",
         "unstopped": "ranges never stopped", "threads": "threads with a range each"}
OUTPUTS = {"report": [], "-j -e": ["-j", "-e"], "-t": ["-t"], "--range": ["--range", "step"],
           "trace.json": ["-l", "t.json"], ".pftrace": ["-l", "t.pftrace"], "--sqlite": ["--sqlite", "t.db"],
           "--csv": ["--csv", "csv"], "--results": ["--results", "t.csv"]}


def cpu_s(rig: Rig, arguments: list[Union[str, object]]) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    measure([IPROF, *arguments], cwd=rig.directory, stdout=subprocess.DEVNULL)
    return spent() - before


def outputs_cpu_s(rig: Rig, mode: str, count: int) -> dict[str, float]:
    rig.iprof("--no-analysis")([BENCH / "bench-growth", mode, count])
    times = {name: cpu_s(rig, ["-r", rig.trace, *options]) for name, options in OUTPUTS.items()}
    return times | {"--diff": cpu_s(rig, ["--diff", rig.trace, rig.trace])}


def measure_growth(rig: Rig, row: Callable[..., None]) -> None:
    for mode, description in MODES.items():
        small, large = (outputs_cpu_s(rig, mode, count) for count in (SMALL, 10 * SMALL))
        ratio, output = max((large[name] / small[name], name) for name in small)
        row(f"CPU for 10 times the {description}: the worst output, {output}", ratio, "x", MAX_RATIO)

    sizes = []
    for count in SMALL, 10 * SMALL:
        rig.iprof("--no-timeline")([BENCH / "bench-growth", "threads", count])
        sizes.append(size_of(rig.trace))
    row("Trace with --no-timeline for 10 times the short threads", sizes[1] / sizes[0], "x", 1.1)
