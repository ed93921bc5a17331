"""What each rule of advice says is at stake, over what mending the fault really saves, on the OpenCL device here."""
import json
from statistics import median

from rig import Rig, row
from support.product import IPROF, app, run

ROUNDS = {"sync-after-every-launch": 40, "tiny-kernels": 200, "alloc-in-loop": 25, "small-copies": 40,
          "read-back-every-step": 20, "rebuilt-program": 10}


def loop_ns(fault: str, form: str) -> int:
    output = run([app("advice/cl-faults"), fault, form, ROUNDS[fault]], check=True).stdout
    return int(output.split("value loop_ns ")[1].split()[0])


def at_stake_ns(rig: Rig, fault: str) -> int:
    report = run([IPROF, "-j", "--trace-output", rig.fresh_trace(), app("advice/cl-faults"), fault, "faulty",
                  ROUNDS[fault]], cwd=rig.directory, check=True).stderr
    return sum(finding["cost_ns"] for finding in json.loads(report)["advice"] if finding["rule"] == fault)


def measure_estimates(rig: Rig) -> None:
    for fault in ROUNDS:
        rounds = [(at_stake_ns(rig, fault), loop_ns(fault, "faulty") - loop_ns(fault, "mended"))
                  for _ in range(rig.rounds)]
        at_stake, saved = map(median, zip(*rounds))
        row(f"{fault}: reported at stake / saved by the fix, untraced", at_stake / saved, "x", 2)
