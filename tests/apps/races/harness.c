#include "harness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "summary/read_shared.h"

enum {
    GENERATIONS = 3 /* later threads take over the workspaces of earlier ones */
};

struct api *const loaded_apis[IPROF_MAX_APIS] = {[API] = &test_api};
const struct iprof_api_info iprof_apis[IPROF_MAX_APIS] = {
    [API] = {"races", "RACES", "1", (const char *const[]){"libraces", NULL}}};

static const char *directory;
static const struct iprof_control *control;
static _Atomic bool is_over;
const char *mode = "";

void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "races: %s\n", what);
    _exit(2);
}

static void add_up(void *data, enum iprof_event kind, const void *event)
{
    struct sums *sums = data;
    const struct iprof_total *total = event;
    require(kind != IPROF_EVENT_warning, "the collector warned");
    sums->names += kind == IPROF_EVENT_name;
    if (kind == IPROF_EVENT_total && total->kind == IPROF_TOTAL_CALLS)
        sums->calls += total->values.items[IPROF_COUNT];
    if (kind == IPROF_EVENT_total && total->kind == IPROF_TOTAL_DEVICE)
        sums->operations += total->values.items[IPROF_COUNT];
}

static struct sums collect(void)
{
    struct sums sums = {0};
    collect_processes(directory, control, 0, add_up, &sums);
    return sums;
}

/* Through a mapping of its own, as in the launcher. ThreadSanitizer cannot tie that to the writers', so the
 * sums are what shows a torn read. */
static void *keep_collecting(void *unused)
{
    for (struct sums earlier = {0}, sums; !is_over; earlier = sums) {
        sums = collect();
        require(sums.calls >= earlier.calls && sums.operations >= earlier.operations, "a total went down");
    }
    return unused;
}

static void make_control(void)
{
    static struct iprof_control settings = {.magic = IPROF_SHARED_MAGIC,
                                            .flags = IPROF_RECORD_DEVICES,
                                            .apis = 1 << API,
                                            .max_event_bytes = 65536};
    require(chdir(directory) == 0, "no such directory");
    int file = open(IPROF_CONTROL_FILE, O_RDWR | O_CREAT | O_EXCL, 0600);
    require(write(file, &settings, sizeof settings) == sizeof settings, "cannot write the control file");
    control = mmap(NULL, sizeof settings, PROT_READ, MAP_SHARED, file, 0);
    setenv(IPROF_SHARED_VARIABLE, directory, true);
}

static void print(struct sums sums)
{
    printf("%" PRIu64 " calls, %" PRIu64 " operations, %" PRIu64 " names\n", sums.calls, sums.operations,
           sums.names);
}

int main(int argc, char **argv)
{
    require(argc > 1, "which directory?");
    directory = argv[1];
    if (argc > 2)
        mode = argv[2];
    make_control();
    set_up();

    pthread_t collector, threads[THREADS];
    pthread_create(&collector, NULL, keep_collecting, NULL);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    struct sums done = wind_up((uint64_t)GENERATIONS * THREADS * ROUNDS);
    is_over = true;
    pthread_join(collector, NULL);

    print(done);
    print(collect());
}
