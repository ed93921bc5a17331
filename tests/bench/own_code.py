"""What Python's frames add to a call under --stacks, and what --cpu costs."""
from pathlib import Path
from statistics import median

from rig import row
from support.pythons import PREFIXES

SCRIPT = Path(__file__).with_name("deep_stack.py")
DEFAULT_HZ, HIGH_HZ = 199, 10_000


def measure_own_code(rig):
    for name, prefix in PREFIXES.items():
        command = [prefix / "bin/python3", SCRIPT, "calls", 100_000]
        if not command[0].exists():
            continue
        plain, stacks = rig.iprof("--no-analysis"), rig.iprof("--no-analysis", "--stacks")
        added_ns = median(stacks(command).cpu_ns - plain(command).cpu_ns for _ in range(rig.rounds))
        row(f"A repeated stack of 30 Python frames: {name}", added_ns, "ns", 2000)

    # At the default rate the cost is below the noise, so it is measured at a high one and scaled.
    command = [PREFIXES["system"] / "bin/python3", SCRIPT, "loop", 20_000_000]
    plain, often = rig.iprof("--no-analysis"), rig.iprof("--no-analysis", "--cpu", "--cpu-rate", HIGH_HZ)
    sampled_share = median(1 - plain(command).cpu_ns / often(command).cpu_ns for _ in range(rig.rounds))
    row("--cpu: CPU time added to a busy thread", 100 * sampled_share * DEFAULT_HZ / HIGH_HZ, "%", 1)
    reports = [rig.iprof("--no-analysis", "--cpu")(command).report for _ in range(rig.rounds)]
    row("--cpu: the launcher's share of a core, for one busy Python thread",
        100 * median(float(report.partition("sampler ")[2].split()[0]) for report in reports), "%")
