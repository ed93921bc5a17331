/* Drives the recorder from several threads as wrappers and hooks do, while the launcher's collector reads.
 * `races DIRECTORY` prints what was done and what was collected; with `race` after it, it has a race of its
 * own. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect.h"
#include "core/intern.h"
#include "core/memory.h"
#include "core/pool.h"

enum {
    API = 1,
    GENERATIONS = 3, /* later threads take over the workspaces of earlier ones */
    THREADS = 4,
    ROUNDS = 3000,
    NAMES = 300,
    MAILBOXES = 200,
};

static void runtime_function(void)
{
}

static struct function functions[] = {
    {.real = runtime_function, .id = API << IPROF_FUNCTION_BITS, .symbol = "inner", .name = "inner"},
    {.real = runtime_function, .id = (API << IPROF_FUNCTION_BITS) + 1, .symbol = "outer", .name = "outer"},
};
static struct status_name statuses[] = {{.status = -1, .name = "FAILURE"}};
static struct api api = {API, functions, 2, statuses, 1};
struct api *const loaded_apis[IPROF_MAX_APIS] = {[API] = &api};
const struct iprof_api_info iprof_apis[IPROF_MAX_APIS] = {
    [API] = {"races", "RACES", "1", (const char *const[]){"libraces", NULL}}};

struct command {
    struct pool_item item;
    struct submission submission;
};

static struct pool commands = {.item_bytes = sizeof(struct command)};
static struct command *_Atomic mailboxes[MAILBOXES];
static const char *directory;
static const struct iprof_control *control;
static _Atomic bool is_over;
static bool has_race;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "races: %s\n", what);
    exit(2);
}

static void finish(struct command *command)
{
    if (!command)
        return;
    device_finished(&command->submission, 1000, 1010);
    if (has_race) {
        static volatile unsigned unguarded;
        unguarded++;
    }
    pool_give(&commands, command);
}

/* Leaves the command for whichever thread comes to the same mailbox next. */
static void submit(const struct call *call, unsigned round)
{
    char name[32];
    int length = snprintf(name, sizeof name, "kernel %u", round % NAMES);
    struct command *command = pool_take(&commands);
    require(command, "no memory");
    command->submission = (struct submission){
        .origin = origin_of(call),
        .operation = intern_operation(&(struct iprof_operation){.name = intern_name(name, length)}),
        .queue = intern_queue(1, round % 4, 0),
    };
    device_submitted(&command->submission);
    finish(atomic_exchange(&mailboxes[round % MAILBOXES], command));
}

__attribute__((noinline)) static void inner(bool fails)
{
    struct call call;
    CALL_BEGIN(&call, &functions[0]);
    call_end(&call, -fails, fails);
}

__attribute__((noinline)) static void outer(unsigned round)
{
    struct call call;
    struct allocation found;
    CALL_BEGIN(&call, &functions[1]);
    inner(round % 7 == 0);
    call_end(&call, 0, false);
    require(hook_enter(&call), "a hook did not run");
    submit(&call, round);
    memory_allocated(origin_of(&call),
                     (struct allocation){.address = (uintptr_t)&call, .bytes = sizeof call});
    require(memory_find(&call.guest, &found), "an allocation was lost");
    memory_freed(origin_of(&call), (uintptr_t)&call);
    hook_leave(&call);
}

static void *work(void *unused)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        outer(round);
        inner(false);
        if (round % 500 == 0)
            caller_forget();
    }
    return unused;
}

struct sums {
    uint64_t calls, operations, names;
};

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

int main(int argc, char **argv)
{
    require(argc > 1, "which directory?");
    directory = argv[1];
    has_race = argc > 2;
    make_control();

    pthread_t collector, threads[THREADS];
    pthread_create(&collector, NULL, keep_collecting, NULL);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < MAILBOXES; i++)
        finish(mailboxes[i]);
    is_over = true;
    pthread_join(collector, NULL);

    struct sums sums = collect();
    int rounds = GENERATIONS * THREADS * ROUNDS;
    printf("%d calls, %d operations, %d names\n", 3 * rounds, rounds, NAMES);
    printf("%" PRIu64 " calls, %" PRIu64 " operations, %" PRIu64 " names\n", sums.calls, sums.operations,
           sums.names);
}
