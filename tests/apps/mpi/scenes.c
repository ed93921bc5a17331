/* scenes NAME [COUNT]: small MPI jobs, each of which shows one thing. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "iprof/markers.h"

/* Null where MPI has no large-count functions. mpi4py asks in the same way. */
extern const char large_send[] __asm__("MPI_Ssend_c") __attribute__((weak));

static int rank, value;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

extern double allreduce_seconds __attribute__((weak)); /* of pmpi-clock.c */

/* By how many seconds this rank's collectives may have taken other than was meant, as when the machine is
 * busy. */
static double noise;

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static void come_late(int late_rank, double seconds)
{
    iprof_range_push("assemble");
    if (rank == late_rank)
        nanosleep(&(struct timespec){(time_t)seconds, (long)(seconds * 1e9) % 1000000000}, NULL);
    iprof_range_pop();
    double arrived = now();
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); // site: late
    double most = now() - arrived, least = &allreduce_seconds ? allreduce_seconds : most;
    double meant = rank == late_rank ? 0 : seconds;
    noise += larger(most - meant, meant - least);
}

/* Has each rank from `first` to `last` come 100 ms late, `count` times. If SINCE has the moment at which the
 * job was started, longer rounds follow on a busy machine: until the lateness is eight times all ranks'
 * noise, and a fifth of the job. Prints the lateness and that noise. */
static void late_rounds(int first, int last, long count)
{
    double since = atof(getenv("SINCE") ?: "0");
    double seconds = 0.1, lateness = 0, all_noise = 0;
    for (long round = 1; seconds > 0; round++) {
        for (int each = first; each <= last; each++, lateness += seconds)
            come_late(each, seconds);
        if (round < count)
            continue;
        MPI_Reduce(&noise, &all_noise, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
        if (rank == 0) {
            double needed = larger(8 * all_noise, (now() - since) / 5);
            seconds = since && lateness < needed ? (1.5 * needed - lateness) / (last - first + 1) : 0;
        }
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("late %f noise %f\n", lateness, all_noise);
}

static void late(long count)
{
    late_rounds(1, 1, count);
}

static void in_turn(long count)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    late_rounds(0, size - 1, count);
}

/* Rank 0 sends COUNT messages to rank 1, which then aborts the job while rank 0 waits for an answer. */
static void aborts(long count)
{
    for (long i = 0; i < count; i++)
        rank ? MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
             : MPI_Ssend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank)
        MPI_Abort(MPI_COMM_WORLD, 7);
    MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void probes(long count)
{
    printf("large counts: %s\n", large_send && count ? "yes" : "no");
}

/* Returns the bytes. */
static long send_to_self(MPI_Datatype type)
{
    char sent[4096] = {0}, received[sizeof sent];
    int bytes;
    MPI_Request request;
    MPI_Irecv(received, 1, type, rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(sent, 1, type, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_size(type, &bytes);
    return bytes;
}

/* Sends predefined types, and COUNT derived ones that are freed at once. Prints the bytes, and how often a
 * derived type got the handle of the one before. */
static void types(long count)
{
    const MPI_Datatype predefined[] = {MPI_CHAR,       MPI_SHORT, MPI_FLOAT,           MPI_DOUBLE,
                                       MPI_DOUBLE_INT, MPI_2INT,  MPI_C_DOUBLE_COMPLEX};
    MPI_Datatype type, previous = MPI_DATATYPE_NULL;
    long bytes = 0, reused = 0;
    for (long i = 0; i < count; i++) {
        bytes += send_to_self(predefined[i % (sizeof predefined / sizeof *predefined)]);
        MPI_Type_contiguous(1 + (int)i % 50, MPI_INT, &type);
        MPI_Type_commit(&type);
        bytes += send_to_self(type);
        reused += type == previous;
        previous = type;
        MPI_Type_free(&type);
    }
    printf("%ld %ld\n", bytes, reused);
}

static void *send_twice(void *unused)
{
    send_to_self(MPI_INT);
    send_to_self(MPI_INT);
    return unused;
}

static long shared_bytes(void)
{
    char path[4096];
    struct stat status;
    snprintf(path, sizeof path, "%s/process-1", getenv("IPROF_C_SHARED"));
    return stat(path, &status) == 0 ? status.st_blocks * 512 : -1;
}

/* COUNT threads send, one after another. Prints the tracer's shared memory afterwards. */
static void tasks(long count)
{
    pthread_t thread;
    for (long i = 0; i < count && pthread_create(&thread, NULL, send_twice, NULL) == 0; i++)
        pthread_join(thread, NULL);
    printf("%ld\n", shared_bytes());
}

static _Atomic long sends;

static void *send_and_make_communicators(void *unused)
{
    MPI_Comm own;
    for (int i = 0; i < 300; i++, sends++) {
        send_to_self(MPI_INT);
        if (i % 10 == 0 && MPI_Comm_dup(MPI_COMM_SELF, &own) == MPI_SUCCESS)
            MPI_Comm_free(&own);
    }
    return unused;
}

static pthread_key_t ends_child;

/* It runs after the tracer's own destructors of the thread, which come in the first round. */
static void end_child(void *round)
{
    if (round == &ends_child)
        pthread_setspecific(ends_child, &sends);
    else
        _exit(0);
}

static void *send_and_fork(void *status)
{
    int flag;
    send_to_self(MPI_INT);
    sends++;
    pid_t child = fork();
    if (child == 0) {
        MPI_Initialized(&flag);
        pthread_setspecific(ends_child, &ends_child);
    } else {
        waitpid(child, status, 0);
    }
    return NULL;
}

/* While threads send, COUNT others each send, fork, and end in the child too. Prints the sends and the
 * children that failed. */
static void forks(long count)
{
    int failed = 0;
    pthread_key_create(&ends_child, end_child);
    for (long i = 0; i < count; i++) {
        pthread_t sender, forker;
        int status = -1;
        pthread_create(&sender, NULL, send_and_make_communicators, NULL);
        pthread_create(&forker, NULL, send_and_fork, &status);
        pthread_join(forker, NULL);
        pthread_join(sender, NULL);
        failed += status != 0;
    }
    printf("%ld %d\n", sends, failed);
}

/* Prints the nanoseconds that a small send takes, to the rank itself and with its receive posted before. */
static void cost(long count)
{
    enum {
        BATCH = 50
    };
    MPI_Request requests[BATCH];
    int received[BATCH];
    double sending = 0;
    for (long round = 0; round < count / BATCH; round++) {
        for (int i = 0; i < BATCH; i++)
            MPI_Irecv(&received[i], 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[i]);
        double start = now();
        for (int i = 0; i < BATCH; i++)
            MPI_Send(&value, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
        sending += now() - start;
        MPI_Waitall(BATCH, requests, MPI_STATUSES_IGNORE);
    }
    printf("%f\n", sending * 1e9 / (double)count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } scenes[] = {{"late", late}, {"in-turn", in_turn}, {"abort", aborts}, {"probe", probes},
                  {"cost", cost}, {"types", types},     {"tasks", tasks},  {"forks", forks}};
    int level;
    if (argc > 1 && (strcmp(argv[1], "tasks") == 0 || strcmp(argv[1], "forks") == 0))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double arrived = now();
    MPI_Barrier(MPI_COMM_WORLD);
    noise = now() - arrived;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scenes[i].name, argv[1]) == 0)
            scenes[i].run(argc > 2 ? atol(argv[2]) : 1);
    return MPI_Finalize();
}
