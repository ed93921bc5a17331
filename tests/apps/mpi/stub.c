/* A serial library under MPI's names, whose handles are small numbers; and with -DPROGRAM, a user of it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Allreduce(const int *sent, int *received, int count, int type, int operation, int comm);
int MPI_Recv(int *received, int count, int type, int source, int tag, int comm, int *status);

#ifdef PROGRAM
int main(int argc, char **argv)
{
    int sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Allreduce(&(int){41}, &sum, 1, 3, 4, 5);
    printf("%d %d\n", sum, MPI_Recv(&(int){0}, 1, 3, 0, 0, 5, NULL));
}
#else
int MPI_Init(int *argc, char ***argv)
{
    return !argc || !argv;
}

int MPI_Allreduce(const int *sent, int *received, int count, int type, int operation, int comm)
{
    *received = *sent + count;
    return type + operation + comm - 12;
}

/* It tells whether its status is still the program's. */
int MPI_Recv(int *received, int count, int type, int source, int tag, int comm, int *status)
{
    *received = count + type + source + tag + comm;
    return status != NULL;
}
#endif
