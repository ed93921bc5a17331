/* Uses each family of MPI's functions on any number of ranks from 3. Beside each call it notes the bytes that
 * the call moves on this rank, and at the end it writes "FUNCTION CALLS BYTES" for each to notes-RANK. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROOM = 20000,
    MAX_RANKS = 16
};

static struct note {
    const char *name;
    long calls, bytes;
} notes[128];

static int rank, size, next, previous;
static double out[ROOM], in[ROOM];

static void note(const char *name, int status, long bytes)
{
    if (status != MPI_SUCCESS)
        abort();
    struct note *each = notes;
    while (each->name && strcmp(each->name, name) != 0)
        each++;
    *each = (struct note){name, each->calls + 1, each->bytes + bytes};
}

#define CALL(bytes, name, ...) note(#name, name(__VA_ARGS__), bytes)
#define WORLD MPI_COMM_WORLD

static void point_to_point(void)
{
    MPI_Request requests[4];
    MPI_Status status, statuses[4];
    int index, flag = 0, count, indices[4];

    /* A receive offers more room than it needs. More messages than fit a batch. */
    for (int i = 0; i < 200; i++) {
        CALL(40, MPI_Irecv, in, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 1, WORLD, &requests[0]);
        CALL(40, MPI_Send, out, 5, MPI_DOUBLE, next, 1, WORLD);
        CALL(0, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
    }
    CALL(12, MPI_Isend, out, 3, MPI_INT, next, 2, WORLD, &requests[0]);
    CALL(12, MPI_Recv, in, 1000, MPI_INT, previous, MPI_ANY_TAG, WORLD, &status);
    CALL(0, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
    if (status.MPI_TAG != 2 || status.MPI_SOURCE != previous)
        abort();
    CALL(0, MPI_Send, out, 5, MPI_DOUBLE, MPI_PROC_NULL, 1, WORLD);
    CALL(0, MPI_Recv, in, 5, MPI_DOUBLE, MPI_PROC_NULL, 1, WORLD, MPI_STATUS_IGNORE);
    CALL(56, MPI_Sendrecv, out, 7, MPI_DOUBLE, next, 3, in, 99, MPI_DOUBLE, previous, 3, WORLD,
         MPI_STATUS_IGNORE);
    CALL(16, MPI_Sendrecv_replace, in, 2, MPI_DOUBLE, next, 4, previous, 4, WORLD, MPI_STATUS_IGNORE);

    /* Each way of completing several. */
    for (int way = 0; way < 4; way++) {
        CALL(100, MPI_Issend, out, 100, MPI_BYTE, next, 5, WORLD, &requests[0]);
        CALL(100, MPI_Irecv, in, 500, MPI_BYTE, previous, 5, WORLD, &requests[1]);
        CALL(300, MPI_Isend, out, 300, MPI_BYTE, previous, 6, WORLD, &requests[2]);
        CALL(300, MPI_Irecv, in + 100, 500, MPI_BYTE, next, 6, WORLD, &requests[3]);
        if (way == 0)
            CALL(0, MPI_Waitall, 4, requests, MPI_STATUSES_IGNORE);
        for (int left = 4; way == 1 && left; left--)
            CALL(0, MPI_Waitany, 4, requests, &index, MPI_STATUS_IGNORE);
        for (int left = 4; way == 2 && left; left -= count)
            CALL(0, MPI_Waitsome, 4, requests, &count, indices, statuses);
        while (way == 3 && !flag)
            CALL(0, MPI_Testall, 4, requests, &flag, MPI_STATUSES_IGNORE);
    }

    /* A vector type has holes, which are not sent. */
    MPI_Datatype vector;
    MPI_Type_vector(4, 2, 10, MPI_DOUBLE, &vector);
    MPI_Type_commit(&vector);
    CALL(3L * 64, MPI_Send_init, out, 1, vector, next, 7, WORLD, &requests[0]);
    CALL(3L * 64, MPI_Recv_init, in, 100, MPI_DOUBLE, previous, 7, WORLD, &requests[1]);
    MPI_Type_free(&vector);
    for (int i = 0; i < 3; i++) {
        CALL(0, MPI_Startall, 2, requests);
        CALL(0, MPI_Waitall, 2, requests, statuses);
    }
    CALL(0, MPI_Wait, &requests[1], MPI_STATUS_IGNORE); /* inactive */
    CALL(0, MPI_Request_free, &requests[0]);
    CALL(0, MPI_Request_free, &requests[1]);

    MPI_Message message;
    CALL(24, MPI_Isend, out, 3, MPI_DOUBLE, next, 8, WORLD, &requests[0]);
    CALL(0, MPI_Mprobe, previous, 8, WORLD, &message, MPI_STATUS_IGNORE);
    CALL(24, MPI_Mrecv, in, 100, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    CALL(0, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);

    CALL(0, MPI_Irecv, in, 100, MPI_DOUBLE, previous, 9, WORLD, &requests[0]);
    CALL(0, MPI_Cancel, &requests[0]);
    CALL(0, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
}

/* Open MPI gives a request another handle if it is started while its last message is still in the buffer. */
static void restarted_early(void)
{
    enum {
        COUNT = 10000,
        BYTES = 8 * COUNT,
        STARTS = 3
    };
    static char buffer[STARTS * (BYTES + MPI_BSEND_OVERHEAD)];
    MPI_Request request;
    MPI_Buffer_attach(buffer, sizeof buffer);
    CALL((long)STARTS * BYTES, MPI_Bsend_init, out, COUNT, MPI_DOUBLE, next, 13, WORLD, &request);
    for (int i = 0; i < STARTS; i++) {
        CALL(0, MPI_Start, &request);
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Start */
        CALL(0, MPI_Wait, &request, MPI_STATUS_IGNORE);
    }
    CALL(0, MPI_Barrier, WORLD);
    for (int i = 0; i < STARTS; i++)
        CALL(BYTES, MPI_Recv, in, COUNT, MPI_DOUBLE, previous, 13, WORLD, MPI_STATUS_IGNORE);
    CALL(0, MPI_Request_free, &request);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

/* What does not count on a rank is invalid there, and asking MPI about it would abort. */
static void collectives(void)
{
    int counts[MAX_RANKS], places[MAX_RANKS], own[MAX_RANKS], all = size * (size + 1) / 2,
                                                              is_root = rank == 1;
    MPI_Datatype at_root = is_root ? MPI_DOUBLE : MPI_DATATYPE_NULL,
                 elsewhere = is_root ? MPI_DATATYPE_NULL : MPI_DOUBLE;
    MPI_Datatype types[MAX_RANKS];
    for (int i = 0; i < size; i++) {
        counts[i] = i + 1;
        own[i] = rank + 1;
        places[i] = 800 * i;
        types[i] = MPI_INT;
    }
    CALL(0, MPI_Barrier, WORLD);
    CALL(80, MPI_Bcast, out, 10, MPI_DOUBLE, 1, WORLD);
    CALL(88, MPI_Allreduce, out, in, 11, MPI_DOUBLE, MPI_SUM, WORLD);
    CALL(88, MPI_Allreduce, MPI_IN_PLACE, in, 11, MPI_DOUBLE, MPI_SUM, WORLD);
    CALL(96, MPI_Reduce, is_root ? MPI_IN_PLACE : out, in, 12, MPI_DOUBLE, MPI_SUM, 1, WORLD);
    CALL(8, MPI_Scan, out, in, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    CALL(16, MPI_Gather, is_root ? MPI_IN_PLACE : out, 2, elsewhere, in, 2, at_root, 1, WORLD);
    CALL(8L * (rank + 1), MPI_Gatherv, is_root ? MPI_IN_PLACE : out, rank + 1, elsewhere, in,
         is_root ? counts : NULL, places, at_root, 1, WORLD);
    CALL(is_root ? 24L * size : 24, MPI_Scatter, out, 3, at_root, in, 3, MPI_DOUBLE, 1, WORLD);
    CALL(8L * (is_root ? all : rank + 1), MPI_Scatterv, out, is_root ? counts : NULL, places, at_root, in,
         rank + 1, MPI_DOUBLE, 1, WORLD);
    CALL(32, MPI_Allgather, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 4, MPI_DOUBLE, WORLD);
    CALL(8L * (rank + 1), MPI_Allgatherv, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, counts, places, MPI_DOUBLE,
         WORLD);
    CALL(40L * size, MPI_Alltoall, out, 5, MPI_DOUBLE, in, 5, MPI_DOUBLE, WORLD);
    CALL(8L * all, MPI_Alltoallv, out, counts, places, MPI_DOUBLE, in, own, places, MPI_DOUBLE, WORLD);
    CALL(4L * all, MPI_Alltoallw, out, counts, places, types, in, own, places, types, WORLD);
    CALL(8L * all, MPI_Reduce_scatter, out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    CALL(48L * size, MPI_Reduce_scatter_block, out, in, 6, MPI_DOUBLE, MPI_SUM, WORLD);

    MPI_Request request;
    CALL(104, MPI_Iallreduce, out, in, 13, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    CALL(0, MPI_Wait, &request, MPI_STATUS_IGNORE);

    MPI_Comm line;
    CALL(0, MPI_Cart_create, WORLD, 1, &size, (int[]){0}, 0, &line);
    CALL(rank == 0 || rank == size - 1 ? 16 : 32, MPI_Neighbor_alltoall, out, 2, MPI_DOUBLE, in, 2,
         MPI_DOUBLE, line);
    CALL(0, MPI_Comm_free, &line);
}

/* Rank 0 is one group, and the others, in reverse, are the other. */
static void communicators(void)
{
    MPI_Comm part, between;
    CALL(0, MPI_Comm_split, WORLD, rank > 0, -rank, &part);
    CALL(0, MPI_Intercomm_create, part, 0, WORLD, rank ? 0 : size - 1, 10, &between);
    int root = rank == 0 ? 0 : rank == size - 1 ? MPI_ROOT : MPI_PROC_NULL;
    CALL(root == MPI_PROC_NULL ? 0 : 8, MPI_Bcast, out, 1, MPI_DOUBLE, root, between);
    if (rank == 0)
        CALL(1000, MPI_Ssend, out, 1000, MPI_BYTE, 0, 11, between);
    if (rank == size - 1) {
        CALL(1000, MPI_Recv, in, 1000, MPI_BYTE, 0, 11, between, MPI_STATUS_IGNORE);
        CALL(2000, MPI_Ssend, out, 2000, MPI_BYTE, size - 2, 12, part);
    }
    if (rank == 1)
        CALL(2000, MPI_Recv, in, 2000, MPI_BYTE, 0, 12, part, MPI_STATUS_IGNORE);
    CALL(0, MPI_Comm_free, &between);
    CALL(0, MPI_Comm_free, &part);
}

/* Copies of the world, which the ranks first use in different orders, or never. */
static void copies_of_the_world(void)
{
    MPI_Comm copies[3];
    MPI_Request requests[2];
    CALL(0, MPI_Comm_idup, WORLD, &copies[0], &requests[0]);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Comm_idup */
    CALL(0, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    CALL(0, MPI_Comm_create_from_group, group, "copy", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &copies[1]);
    MPI_Group_free(&group);
#else
    CALL(0, MPI_Comm_idup, WORLD, &copies[1], &requests[0]);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Comm_idup */
    CALL(0, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
#endif
    if (rank == 0) {
        CALL(1, MPI_Isend, out, 1, MPI_BYTE, 1, 14, copies[0], &requests[0]);
        CALL(2, MPI_Isend, out, 2, MPI_BYTE, 1, 14, copies[1], &requests[1]);
        CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        CALL(2, MPI_Irecv, &in[1], 8, MPI_BYTE, 0, 14, copies[1], &requests[1]);
        CALL(1, MPI_Irecv, &in[0], 8, MPI_BYTE, 0, 14, copies[0], &requests[0]);
        CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
    }
    CALL(0, MPI_Comm_dup, WORLD, &copies[2]);
    if (rank == 1)
        CALL(3, MPI_Send, out, 3, MPI_BYTE, 2, 14, copies[2]);
    if (rank == 2)
        CALL(3, MPI_Recv, in, 3, MPI_BYTE, 1, 14, copies[2], MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        CALL(0, MPI_Comm_free, &copies[i]);
}

static void one_sided(void)
{
    MPI_Win window;
    double *base;
    CALL(0, MPI_Win_allocate, 8000, 8, MPI_INFO_NULL, WORLD, &base, &window);
    CALL(0, MPI_Win_fence, 0, window);
    CALL(160, MPI_Put, out, 20, MPI_DOUBLE, next, 0, 20, MPI_DOUBLE, window);
    CALL(240, MPI_Get, in, 30, MPI_DOUBLE, next, 100, 30, MPI_DOUBLE, window);
    CALL(320, MPI_Accumulate, out, 40, MPI_DOUBLE, next, 200, 40, MPI_DOUBLE, MPI_REPLACE, window);
    CALL(0, MPI_Win_fence, 0, window);
    CALL(0, MPI_Win_free, &window);
}

/* MPI makes collectives of its own in here, which are not the program's. */
static void files(void)
{
    MPI_File file;
    CALL(0, MPI_File_open, WORLD, "traffic.data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
         MPI_INFO_NULL, &file);
    CALL(400, MPI_File_write_at_all, file, 400L * rank, out, 50, MPI_DOUBLE, MPI_STATUS_IGNORE);
    CALL(0, MPI_File_sync, file);
    CALL(0, MPI_Barrier, WORLD);
    CALL(80, MPI_File_read_at, file, 400L * size - 80, in, 500, MPI_DOUBLE, MPI_STATUS_IGNORE);
    CALL(0, MPI_File_close, &file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size < 3 || size > MAX_RANKS)
        abort();
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    point_to_point();
    restarted_early();
    collectives();
    communicators();
    copies_of_the_world();
    one_sided();
    files();
#if MPI_VERSION >= 4
    note("MPI_Bcast", MPI_Bcast_c(out, 9, MPI_DOUBLE, 0, WORLD), 72);
    MPI_Count counts[MAX_RANKS];
    for (int i = 0; i < size; i++)
        counts[i] = 2;
    note("MPI_Reduce_scatter", MPI_Reduce_scatter_c(out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD), 16L * size);
#endif
    MPI_Finalize();

    char name[32];
    snprintf(name, sizeof name, "notes-%d", rank);
    FILE *file = fopen(name, "w");
    for (const struct note *each = notes; file && each->name; each++)
        fprintf(file, "%s %ld %ld\n", each->name, each->calls, each->bytes);
    return !file || fclose(file) != 0;
}
