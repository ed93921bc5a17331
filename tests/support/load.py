"""What other work on the machine may have kept from --cpu's sampler. On an idle machine, that is nothing."""
import os
from pathlib import Path


def _others_ns():
    """The CPU time of everything but this process and the children that it has waited for, from the kernel."""
    user, nice, system, _, _, irq, softirq, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    busy_s = (user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK")
    return (busy_s - sum(os.times()[:4])) * 1e9


class Load:
    """Make it before a recording, and ask it afterwards."""

    def __init__(self):
        self.before_ns = _others_ns()

    def others_ns(self):
        """No thread can have waited longer than this for other work to leave its CPU."""
        return max(_others_ns() - self.before_ns, 0)

    def missed_ns(self, recording):
        """The CPU time of the samples that the report admits to be lost or late, as far as the load explains it.
        Polling has no such count: it gives the time since its last look to the next stack that it sees."""
        sampling = recording.report["cpu_sampling"]
        if sampling["method"] == "polling":
            return self.others_ns()
        return min((sampling["lost"] + sampling["late"]) * 1e9 / sampling["rate_hz"], self.others_ns())


def is_near(measured_ns, true_ns, rel, less_ns=0, more_ns=0):
    return 0 < measured_ns and true_ns * (1 - rel) - less_ns <= measured_ns <= true_ns * (1 + rel) + more_ns
