"""What the mpi back end adds to a small MPI_Send."""
from statistics import median

from rig import row
from support.mpi import QUIET_MPI
from support.product import IPROF, app, run

SENDS = 1_000_000


def measure_messages(rig):
    def send_ns(*command):
        return float(run([*command, "cost", SENDS], cwd=rig.directory, env=QUIET_MPI, check=True).stdout)

    for name in ("mpich", "openmpi"):
        program = app(f"mpi/scenes-{name}")
        if program.exists():
            pairs = [(send_ns(program), send_ns(IPROF, "--no-analysis", "--trace-output", rig.fresh_trace(), program))
                     for _ in range(3 * rig.rounds)]
            row(f"A small MPI_Send, untraced: {name}", median(plain for plain, _ in pairs), "ns")
            row(f"Added to it: {name}", median(traced - plain for plain, traced in pairs), "ns", 100)
