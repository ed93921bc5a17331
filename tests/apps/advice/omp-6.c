/* omp-6 DEVICE: has the stand-in runtime report its data operations, and one kernel on that device. */
#include <stdlib.h>

void report_work(int kernel_device);

int main(int argc, char **argv)
{
    report_work(argc > 1 ? atoi(argv[1]) : 0);
    return 0;
}
