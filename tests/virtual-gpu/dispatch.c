/* Runs one kernel: works out how long it takes, waits that long, and logs it. */
#include "dispatch.h"

#include "clock.h"
#include "config.h"
#include "counters.h"
#include "memory.h"
#include "paging.h"
#include "sampling.h"
#include "usage.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NEVER UINT64_MAX

/* A kernel this long is also logged when it begins, since the process may not live to see its end. */
enum {
    LAUNCH_NS = 2000,
    LONG_KERNEL_NS = 100000
};

static uint64_t duration_ns(const struct dispatch *dispatch)
{
    if (strstr(dispatch->kernel.name, "timed_") && dispatch->kernel.descriptor->argument_bytes >= 8)
        return MAX(dispatch->arguments[0], LAUNCH_NS);
    return LAUNCH_NS + dispatch->work_items;
}

void dispatch_log(const char *type, const struct dispatch *dispatch, const char *format, ...)
{
    char *name = log_escape(dispatch->kernel.name), *members;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&members, format, arguments) < 0)
        fatal("out of memory");
    va_end(arguments);
    log_record(type, "\"name\":\"%s\",\"gpu\":%d,\"queue\":%u,\"index\":%lu,%s", name, dispatch->queue->gpu,
               dispatch->queue->number, dispatch->index, members);
    free(members);
    free(name);
}

static void log_kernel(const char *type, const struct dispatch *dispatch)
{
    const struct dispatch_packet *packet = dispatch->packet;
    dispatch_log(type, dispatch,
                 "\"grid\":[%u,%u,%u],\"workgroup\":[%u,%u,%u],\"lds_bytes\":%u,\"scratch_bytes\":%u,"
                 "\"has_signal\":%s,\"early\":%s,\"start_ns\":%lu,\"end_ns\":%lu",
                 packet->grid[0], packet->grid[1], packet->grid[2], packet->workgroup[0],
                 packet->workgroup[1], packet->workgroup[2], packet->lds_bytes, packet->scratch_bytes,
                 dispatch->has_signal ? "true" : "false", dispatch->early ? "true" : "false",
                 dispatch->start_ns, dispatch->end_ns);
}

static bool run_blit(struct dispatch *dispatch, struct transfer *transfer)
{
    transfer->start_ns = dispatch->start_ns;
    transfer->end_ns = dispatch->end_ns = MAX(now_ns(), dispatch->start_ns + transfer_ns(transfer->bytes));
    if (!queue_wait_until(dispatch->queue, dispatch->end_ns))
        return false;
    log_transfer(transfer);
    return true;
}

static bool run_kernel(struct dispatch *dispatch, uint64_t overlap_ns)
{
    uint64_t length_ns = duration_ns(dispatch);
    dispatch->start_ns -= MIN(overlap_ns, length_ns / 2);
    dispatch->end_ns = dispatch->start_ns + paging_stall(dispatch) + length_ns;
    if (config()->hang && strstr(dispatch->kernel.name, config()->hang))
        dispatch->end_ns = NEVER;
    if (dispatch->end_ns - dispatch->start_ns >= LONG_KERNEL_NS)
        log_kernel("begin", dispatch);
    return sampling_wait(dispatch);
}

bool dispatch_run(struct dispatch *dispatch, uint64_t overlap_ns)
{
    const struct dispatch_packet *packet = dispatch->packet;
    int gpu = dispatch->queue->gpu;
    dispatch->kernel = kernel_find(packet->kernel_object);
    dispatch->arguments = memory_at(packet->arguments, 0);
    dispatch->work_items = (uint64_t)packet->grid[0] * packet->grid[1] * packet->grid[2];

    usage_add(gpu, GAUGE_RUNNING_KERNELS, 1);
    struct transfer transfer = {.gpu = gpu, .queue = dispatch->queue->number};
    bool finished = false;
    if (blit_execute(dispatch, &transfer))
        finished = run_blit(dispatch, &transfer);
    else if (dispatch->kernel.name)
        finished = run_kernel(dispatch, overlap_ns);
    else
        fatal("the packet's kernel object %#lx is in no loaded code object.", packet->kernel_object);
    usage_add(gpu, GAUGE_RUNNING_KERNELS, -1);

    if (finished && dispatch->kernel.name) {
        counters_add(dispatch);
        log_kernel("kernel", dispatch);
    }
    free(dispatch->kernel.name);
    return finished;
}
