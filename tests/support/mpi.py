"""Runs MPI jobs on this machine alone, with Debian's MPICH and Open MPI and with conda-forge's MPICH 5."""
import json
import os
import shutil
from dataclasses import dataclass
from functools import partial

import pytest

from support.cache import CACHE
from support.product import IPROF, SOURCE, TIMEOUT_S, Recording, run
from support.programs import built_in

built = partial(built_in, "mpi")
SOURCES = SOURCE / "tests/apps/mpi"
MPICH5 = CACHE / "mpich-5"
HYDRA = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]
LAUNCHERS = {
    "mpich": ["mpiexec.hydra", *HYDRA],
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"],
}
if shutil.which("orterun"):  # Open MPI 4; version 5 does not start with only the loopback interface
    LAUNCHERS["openmpi"] += ["--mca", "oob_tcp_if_include", "lo"]
# Both MPIs look for OpenCL devices through hwloc, and those calls would be counted too.
QUIET_MPI = {"HWLOC_COMPONENTS": "-opencl", "UCX_TLS": "self,sm"}
if "ASAN_OPTIONS" in os.environ:
    QUIET_MPI["ASAN_OPTIONS"] = f"{os.environ['ASAN_OPTIONS']}:suppressions={SOURCES / 'asan.supp'}"


@dataclass
class Mpi:
    name: str  # mpich, openmpi, mpich5, or abi: MPICH 5 with the standard ABI

    def __str__(self):
        return self.name

    def tool(self, command):
        return shutil.which(command) or pytest.skip(f"{command} is not installed: see tools/setup")

    def launcher(self, ranks):
        command, *options = LAUNCHERS.get(self.name, [MPICH5 / "bin/mpiexec.hydra", *HYDRA])
        return [self.tool(command), *options, "-n", ranks]

    def program(self, name, directory):
        if self.name in LAUNCHERS:
            return built(f"{name}-{self.name}")
        compiler = self.tool(MPICH5 / "bin" / ("mpicc_abi" if self.name == "abi" else "mpicc"))
        return compiled([compiler, "-w", f"-I{SOURCE / 'include'}", f"-Wl,-rpath,{MPICH5 / 'lib'}",
                         SOURCES / f"{name}.c"], directory / name, {"MPICH_CC": "cc"})

    def record(self, directory, ranks, *words, env=None, around=False):
        """`words` are iprof-c's options and the command. With `around`, iprof-c starts the launcher."""
        options = [IPROF, "-j", "--analysis-output", directory / "report.json", "--trace-output", directory / "run",
                   "--job-wait", TIMEOUT_S]
        command = [*options, *self.launcher(ranks)] if around else [*self.launcher(ranks), *options]
        process = run([*command, *words], cwd=directory, env={**QUIET_MPI, **(env or {})})
        assert process.returncode == 0, process.stdout + process.stderr
        return Recording(process, json.loads((directory / "report.json").read_text()), directory / "run")


def compiled(command, output, env=None):
    process = run([*command, "-o", output], env=env, cwd=output.parent)
    assert process.returncode == 0, process.stderr
    return output


MPICH, OPEN_MPI, MPICH_5, STANDARD_ABI = map(Mpi, ["mpich", "openmpi", "mpich5", "abi"])
