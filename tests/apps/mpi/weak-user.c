/* A library that uses MPI only if the program has started it, and asks before any other code has run. */
#include <stdio.h>

int MPI_Initialized(int *flag) __attribute__((weak));

__attribute__((constructor)) static void ask(void)
{
    int flag = 1;
    puts(MPI_Initialized && (MPI_Initialized(&flag), flag) ? "parallel" : "serial");
}
