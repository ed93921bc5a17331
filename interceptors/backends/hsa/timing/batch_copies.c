/* hsa_amd_memory_async_batch_copy(): reads its operations, and times each as one copy. */
#include <stdlib.h>
#include <string.h>

#include "core/device/device.h"
#include "core/record/definitions.h"
#include "timing/copies.h"

/* hsa_amd_memory_copy_op_t, from after ROCr 7.2. With `entries`, the targets and their agents are lists. So
 * are the sources and the sizes, unless it is a broadcast. */
#define BATCH_VERSION 1
enum batch_type {
    BATCH_LINEAR,
    BATCH_BROADCAST,
    BATCH_SWAP,
    BATCH_LAST_INDIRECT = 5, /* from 3 to this one, the GPU reads an address from memory */
};
struct batch_operation {
    uint16_t version, type, entries, traffic_class;
    hsa_signal_t signal;
    const void *source;
    hsa_agent_t source_agent;
    union {
        hsa_agent_t target_agent;
        const hsa_agent_t *target_agents;
    };
    const void *target;
    union {
        size_t bytes;
        const size_t *sizes;
    };
    uint64_t unused[9];
};
_Static_assert(sizeof(struct batch_operation) == 128, "the runtime's layout");

static bool is_understood(const struct batch_operation *operation)
{
    return operation->version == BATCH_VERSION && operation->type <= BATCH_LAST_INDIRECT &&
           (!operation->entries ||
            (operation->source && operation->target && operation->target_agents && operation->sizes));
}

static struct hsa_async_copy batch_entry(const struct batch_operation *operation, unsigned index)
{
    struct hsa_async_copy entry = {.from = operation->source,
                                   .source = operation->source_agent,
                                   .to = operation->target,
                                   .target = operation->target_agent,
                                   .bytes = operation->bytes};
    if (operation->entries) {
        entry.to = ((const void *const *)operation->target)[index];
        entry.target = operation->target_agents[index];
    }
    if (operation->entries && operation->type != BATCH_BROADCAST) {
        entry.from = ((const void *const *)operation->source)[index];
        entry.bytes = operation->sizes[index];
    }
    return entry;
}

/* An operation has one pair of stamps, so it is timed as one copy. That has a direction only if all of its
 * entries have the same. Adds the entries' bytes to `traffic`, and returns the GPU that does the work. */
static struct gpu *examine_operation(const struct batch_operation *operation, struct hsa_async_copy *whole,
                                     uint64_t traffic[IPROF_DIRECTION_COUNT])
{
    struct gpu *gpu = NULL;
    unsigned sides = operation->type == BATCH_SWAP ? 2 : 1;
    for (unsigned i = 0; i < (operation->entries ? operation->entries : 1) * sides; i++) {
        struct hsa_async_copy entry = batch_entry(operation, i / sides);
        if (i % sides)
            entry = (struct hsa_async_copy){.from = entry.to,
                                            .source = entry.target,
                                            .to = entry.from,
                                            .target = entry.source,
                                            .bytes = entry.bytes};
        struct gpu *engine = copy_examine(&entry);
        gpu = gpu ? gpu : engine;
        traffic[entry.direction] += entry.bytes;
        whole->bytes += entry.bytes;
        whole->direction =
            i == 0 || whole->direction == entry.direction ? entry.direction : IPROF_DIRECTION_NONE;
    }
    return gpu;
}

void hsa_batch_copy_before(struct call *call, struct hsa_batch_copy *facts)
{
    if (!rocr_is_up || !*facts->operations || !facts->count)
        return;
    struct batch_operation *operations = calloc(facts->count, sizeof *operations);
    facts->copies = operations ? calloc(facts->count, sizeof *facts->copies) : NULL;
    if (!facts->copies) {
        free(operations);
        define_warning(IPROF_LOSS_TOTALS,
                       "there was no memory to follow some batches of copies: they are missing");
        return;
    }
    facts->given = *facts->operations;
    *facts->operations = memcpy(operations, facts->given, facts->count * sizeof *operations);
    for (uint32_t i = 0; i < facts->count; i++) {
        facts->copies[i].signal = &operations[i].signal;
        if (is_understood(&operations[i]))
            copy_begin_timing(call, &facts->copies[i],
                              examine_operation(&operations[i], &facts->copies[i], facts->traffic));
        else
            facts->has_unknown = true;
    }
}

void hsa_batch_copy_after(struct call *call, struct hsa_batch_copy *facts)
{
    if (!facts->copies)
        return;
    for (uint32_t i = 0; i < facts->count; i++)
        copy_continue_timing(call, &facts->copies[i]);
    for (enum iprof_direction direction = 0; direction < IPROF_DIRECTION_COUNT && copy_counts_traffic(call);
         direction++)
        if (facts->traffic[direction])
            memory_transferred(call, direction, facts->traffic[direction], IPROF_TRANSFER_ASYNC);
    if (facts->has_unknown && !call->failed && device_is_timed())
        define_warning(IPROF_LOSS_TOTALS,
                       "a batch of copies had operations of an unknown kind: they are missing");
    free(facts->copies);
    free((void *)*facts->operations);
    *facts->operations = facts->given;
}
