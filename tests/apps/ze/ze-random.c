/* ze-random SEED STEPS: launches kernels on immediate and regular lists, and signals, resets and replaces
 * their events, at random and as carelessly as drivers let pass. Each launch that is appended has its own
 * number of groups. */
#include "common.h"

#define IMMEDIATE 2
#define LISTS 5
#define EVENTS_EACH 2

static struct lane {
    ze_command_list_handle_t list;
    ze_event_pool_handle_t pools[EVENTS_EACH];
    ze_event_handle_t events[EVENTS_EACH];
} lanes[LISTS];

static ze_command_queue_handle_t queue;
static ze_kernel_handle_t kernel;
static unsigned seed, launches;

static unsigned below(unsigned limit)
{
    return (unsigned)rand_r(&seed) / 16 % limit;
}

static void append_something(const struct lane *lane)
{
    ze_event_handle_t event = lane->events[below(EVENTS_EACH)];
    unsigned choice = below(8);
    uint32_t microseconds = below(3) ? 0 : below(300);
    if (choice < 6) {
        CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof microseconds, &microseconds));
        CHECK(zeCommandListAppendLaunchKernel(lane->list, kernel, (&(ze_group_count_t){++launches, 1, 1}),
                                              choice < 2 ? NULL : event, 0, NULL));
        return;
    }
    CHECK(zeCommandListAppendBarrier(lane->list, choice == 6 ? event : NULL, 0, NULL));
    if (choice == 7)
        CHECK(zeCommandListAppendEventReset(lane->list, event));
}

static void open_lane(struct lane *lane)
{
    for (size_t i = 0; i < EVENTS_EACH; i++) {
        static const ze_event_pool_flags_t flags[] = {0, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                                      ZE_EVENT_POOL_FLAG_IPC};
        lane->events[i] = new_event(lane->pools[i] = new_pool(flags[below(3)]));
    }
    lane->list = lane < lanes + IMMEDIATE ? new_immediate_list(0, 0) : new_regular_list(0, 0);
    if (lane < lanes + IMMEDIATE)
        return;
    for (unsigned count = 1 + below(6); count; count--)
        append_something(lane);
    CHECK(zeCommandListClose(lane->list));
}

static void wait_for(const struct lane *lane)
{
    if (lane < lanes + IMMEDIATE)
        finish(lane->list);
    else
        CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
}

static void close_lane(const struct lane *lane)
{
    wait_for(lane);
    CHECK(zeCommandListDestroy(lane->list));
    for (size_t i = 0; i < EVENTS_EACH; i++) {
        CHECK(zeEventDestroy(lane->events[i]));
        CHECK(zeEventPoolDestroy(lane->pools[i]));
    }
}

static void step(struct lane *lane)
{
    unsigned choice = below(20);
    if (choice == 0) {
        close_lane(lane);
        open_lane(lane);
    } else if (choice < 5) {
        /* With RACY, it does not wait first. */
        ze_event_handle_t event = lane->events[below(EVENTS_EACH)];
        if (!getenv("RACY"))
            wait_for(lane);
        if (zeEventQueryStatus(event) == ZE_RESULT_SUCCESS)
            CHECK(zeEventHostReset(event));
    } else if (lane < lanes + IMMEDIATE) {
        append_something(lane);
    } else {
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &lane->list, NULL));
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    seed = (unsigned)atoi(argv[1]);
    open_device();
    kernel = new_kernel("spin", NULL);
    queue = new_queue(0);
    for (size_t i = 0; i < LISTS; i++)
        open_lane(&lanes[i]);
    for (int count = atoi(argv[2]); count > 0; count--)
        step(&lanes[below(LISTS)]);
    for (size_t i = 0; i < LISTS; i++)
        close_lane(&lanes[i]);
    CHECK(zeCommandQueueDestroy(queue));
    CHECK(zeKernelDestroy(kernel));
    close_device();
    return 0;
}
