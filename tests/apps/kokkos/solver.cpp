/* solver STEPS: a Kokkos program with each kind of event a known number of times. Its "smooth" kernels each
 * launch an OpenCL kernel, as a GPU back end of Kokkos would. It prints its result, and how often Kokkos
 * fenced. */
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <cstdio>
#include <dlfcn.h>

extern "C" void device_launch(void);
extern "C" void device_finish(void);

static int fences;

/* Stands in for Kokkos's own, whose library calls it through the dynamic linker. */
void Kokkos::fence()
{
    fences++;
    reinterpret_cast<void (*)()>(dlsym(RTLD_NEXT, "_ZN6Kokkos5fenceEv"))();
}

int main(int argc, char **argv)
{
    int steps = atoi(argv[1]);
    Kokkos::initialize(argc, argv);
    {
        Kokkos::View<double *> field("field", 1000), backup("backup", 1000);
        Kokkos::Profiling::ProfilingSection section("whole");
        section.start();
        double sum = 0;
        for (int step = 0; step < steps; step++) {
            Kokkos::Profiling::pushRegion("step");
            Kokkos::parallel_for("smooth", 1000, [=](int i) {
                field(i) += i;
                if (i == 0)
                    device_launch();
            });
            Kokkos::parallel_reduce(
                "norm", 1000, [=](int i, double &part) { part += field(i); }, sum);
            Kokkos::Profiling::popRegion();
        }
        Kokkos::parallel_scan("prefix", 1000, [=](int i, double &part, bool) { part += field(i); });
        Kokkos::deep_copy(backup, field);
        Kokkos::Profiling::markEvent("saved");
        section.stop();
        device_finish();
        printf("sum %.0f\n", sum);
    }
    Kokkos::finalize();
    printf("fences %d\n", fences);
}
