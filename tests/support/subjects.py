"""The back ends as the conformance suite sees them. Each has a program in tests/apps/conformance."""
from dataclasses import dataclass, field
from functools import partial
from typing import Callable, Optional

from support.programs import build_option, built_in
from support.ze import on_stand_in

built = partial(built_in, "conformance")


@dataclass
class Subject:
    backend: str
    name: str  # of its row in the report
    table: str = "api"  # or "markers"
    library: Optional[str] = None  # that exports `symbol`, if the program can call that through dlsym
    symbol: str = ""  # by default its name
    arguments: Optional[str] = None  # a pattern for what -t shows in its parentheses, if it has arguments
    environment: Callable[[], dict] = field(default=dict)

    def __post_init__(self):
        self.symbol = self.symbol or self.name

    def __str__(self):
        return self.backend

    def command(self, mode, count, loading="linked"):
        """`loading` is "linked", "dlopen" or "dlsym"."""
        driver = built(f"driver-{self.backend}" if loading == "linked" else "driver")
        lookup = [self.library, self.symbol] if loading == "dlsym" else []
        return [driver, built(f"libsubject-{self.backend}.so"), mode, count, *lookup]

    def count(self, recording):
        where = {"backend": self.backend, "caller": "program"} if self.table == "api" else {}
        return sum(row["calls"] for row in recording.rows(self.table, name=self.name, **where))


def openmp_on_the_host():
    return {"LD_LIBRARY_PATH": f"{build_option('test_openmp19')}/lib", "OMP_TARGET_OFFLOAD": "mandatory"}


SUBJECTS = [
    Subject("cl", "clGetPlatformInfo", library="libOpenCL.so.1", arguments=r"param_name=CL_PLATFORM_NAME"),
    Subject("cuda", "cuDeviceGetAttribute", library="libcuda.so.1", arguments=r"=CU_DEVICE_ATTRIBUTE_COMPUTE_CAP"),
    Subject("cudart", "cudaGetErrorName", library="libcudart.so.13", arguments=r"=cudaErrorNotReady"),
    Subject("hip", "hipGetErrorName", library="libamdhip64.so", arguments=r"=hipErrorNotReady"),
    Subject("hsa", "hsa_status_string", library="libhsa-runtime64.so.1", arguments=r"status=HSA_STATUS_INFO_BREAK"),
    Subject("nvtx", "subject", "markers", symbol="nvtxMarkA"),
    # Debian's Kokkos is older than 3.7, and so needs this variable where the program loads it late.
    Subject("kokkos", "subject", "markers", symbol="_ZN6Kokkos10initializeERiPPc",
            environment=lambda: {"KOKKOS_PROFILE_LIBRARY": ""}),
    Subject("mpi", "MPI_Finalized", library="libmpich.so.12", arguments=r"flag"),
    Subject("nccl", "ncclGetVersion", library="libnccl.so.2", arguments=r"22809"),
    Subject("omp", "ompt_target_update", environment=openmp_on_the_host),
    Subject("roctx", "subject", "markers", "librocprofiler-sdk-roctx.so.1", "roctxMarkA"),
    Subject("ze", "zeDriverGetApiVersion", library="libze_loader.so.1", arguments=r"ZE_API_VERSION_1_4",
            environment=on_stand_in),
]
