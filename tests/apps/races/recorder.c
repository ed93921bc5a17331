/* Drives the recorder as wrappers and hooks do. In the mode `race`, it has a race of its own. */
#include <stdio.h>

#include "core/device/memory.h"
#include "core/guest/pool.h"
#include "core/record/intern.h"
#include "harness.h"

enum {
    NAMES = 300,
    MAILBOXES = 200,
};

static struct function functions[] = {
    {.id = API << IPROF_FUNCTION_BITS, .symbol = "inner", .name = "inner"},
    {.id = (API << IPROF_FUNCTION_BITS) + 1, .symbol = "outer", .name = "outer"},
};
static struct status_name statuses[] = {{.status = -1, .name = "FAILURE"}};
struct api test_api = {API, functions, 2, statuses, 1};

struct command {
    struct pool_item item;
    struct submission submission;
};

static struct pool commands = {.item_bytes = sizeof(struct command)};
static struct command *_Atomic mailboxes[MAILBOXES];
static bool has_race;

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
    call_begin(&call, &functions[0], RETURN_ADDRESS, STACK_POINTER);
    call_end(&call, -fails, fails);
}

__attribute__((noinline)) static void outer(unsigned round)
{
    struct call call;
    struct allocation found;
    call_begin(&call, &functions[1], RETURN_ADDRESS, STACK_POINTER);
    inner(round % 7 == 0);
    call_end(&call, 0, false);
    require(hook_enter(&call), "a hook did not run");
    submit(&call, round);
    memory_allocated(origin_of(&call), call.function,
                     (struct allocation){.address = (uintptr_t)&call, .bytes = sizeof call});
    require(memory_find(&call.guest, &found), "an allocation was lost");
    memory_freed(origin_of(&call), (uintptr_t)&call);
    hook_leave(&call);
}

void *work(void *unused)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        outer(round);
        inner(false);
        if (round % 500 == 0)
            caller_forget();
    }
    return unused;
}

void set_up(void)
{
    functions[0].real = functions[1].real = set_up; /* never called */
    has_race = strcmp(mode, "race") == 0;
}

struct sums wind_up(uint64_t rounds)
{
    for (int i = 0; i < MAILBOXES; i++)
        finish(mailboxes[i]);
    return (struct sums){3 * rounds, rounds, NAMES};
}
