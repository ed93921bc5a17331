/* The packet processor of a compute queue. It runs one packet at a time, whatever the barrier bit says. */
#include "clock.h"
#include "config.h"
#include "dispatch.h"
#include "events.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    VENDOR = 0,
    INVALID = 1,
    KERNEL_DISPATCH = 2,
    BARRIER_AND = 3,
    BARRIER_OR = 5
};
enum {
    FORMAT_PM4 = 1,
    FORMAT_BARRIER_VALUE = 2,
    FORMAT_CLUSTERED_DISPATCH = 3
};
enum {
    EQUAL,
    NOT_EQUAL,
    LESS,
    GREATER_OR_EQUAL
};
enum {
    PROPERTIES_AFTER_READ_INDEX = 52,
    PROPERTY_PROFILING = 8,
    LOST_DOORBELL_NS = 5000000
};

struct packet {
    union {
        struct {
            uint8_t type, flags, format;
        };
        struct dispatch_packet dispatch;
        struct {
            uint64_t header;
            struct signal *signals[5];
        } barrier;
        struct {
            uint64_t header;
            struct signal *signal;
            int64_t value, mask;
            uint32_t condition;
        } barrier_value;
        struct {
            uint64_t header, address;
            uint32_t words;
        } pm4;
        struct {
            uint32_t header;
            uint16_t workgroup[3], reserved;
            uint32_t count_x;
            uint16_t count_y, count_z;
            uint8_t size[3]; /* of a cluster, in workgroups */
        } clustered;
        uint64_t words[7];
    };
    struct signal *completion;
};

struct processor {
    struct queue *queue;
    uint64_t slots;
    uint64_t index;            /* of the next packet */
    uint64_t last_doorbell;    /* as last read */
    uint64_t rung;             /* packets below this index have had their doorbell */
    uint64_t maybe_rung;       /* and these may have, unseen: producers overwrite each other's values */
    uint64_t *rung_ns;         /* by slot */
    uint64_t start_ns, end_ns; /* of the last packet */
    uint64_t kernel_ns;        /* its length if it was a kernel */
};

static void read_doorbell(struct processor *processor)
{
    uint64_t doorbell = *processor->queue->doorbell;
    if (doorbell == processor->last_doorbell)
        return;
    processor->last_doorbell = doorbell;
    processor->maybe_rung = *processor->queue->write_index;
    uint64_t now = now_ns();
    for (; processor->rung < MIN(doorbell + 1, processor->maybe_rung); processor->rung++)
        processor->rung_ns[processor->rung % processor->slots] = now;
}

/* Waits for the next packet and frees its slot. False once the queue is destroyed. */
static bool fetch(struct processor *processor, struct packet *packet)
{
    struct packet *slot = (struct packet *)processor->queue->ring + processor->index % processor->slots;
    _Atomic uint8_t *type = (_Atomic uint8_t *)&slot->type;
    for (uint64_t since = now_ns();;) {
        bool valid = processor->index < *processor->queue->write_index && *type != INVALID;
        read_doorbell(processor);
        bool lost = processor->index < processor->maybe_rung && now_ns() - since > LOST_DOORBELL_NS;
        if (valid && (processor->index < processor->rung || config()->eager || lost))
            break;
        if (!queue_nap(processor->queue, since))
            return false;
    }
    *packet = *slot;
    *type = INVALID;
    /* ROCr 5.2 takes the read index for the end of a PM4 packet, and then reuses its buffer. */
    if (packet->type != VENDOR || packet->format != FORMAT_PM4)
        *processor->queue->read_index = processor->index + 1;
    return !processor->queue->destroyed;
}

/* Normally a packet starts when this thread gets to it. With VGPU_OVERLAP_NS, one that was already waiting
 * starts at the very end of the one before. */
static uint64_t start_time(const struct processor *processor)
{
    if (config()->overlap_ns < 0 || processor->index >= processor->rung)
        return now_ns();
    return MAX(processor->end_ns, processor->rung_ns[processor->index % processor->slots]);
}

static bool run_dispatch(struct processor *processor, const struct packet *packet)
{
    struct dispatch dispatch = {.queue = processor->queue,
                                .packet = &packet->dispatch,
                                .index = processor->index,
                                .early = config()->eager && processor->index >= processor->rung,
                                .has_signal = packet->completion != NULL,
                                .start_ns = start_time(processor)};
    uint64_t overlap_ns = 0;
    if (config()->overlap_ns > 0 && dispatch.start_ns == processor->end_ns) {
        uint64_t waited_ns = dispatch.start_ns - processor->rung_ns[processor->index % processor->slots];
        overlap_ns = MIN(MIN((uint64_t)config()->overlap_ns, waited_ns), processor->kernel_ns / 2);
    }
    bool finished = dispatch_run(&dispatch, overlap_ns);
    processor->start_ns = dispatch.start_ns;
    processor->end_ns = dispatch.end_ns;
    processor->kernel_ns = dispatch.end_ns - dispatch.start_ns;
    return finished;
}

/* Apart from its grid it is a plain dispatch. The signal that it may wait for is not emulated. */
static bool run_clustered_dispatch(struct processor *processor, struct packet *packet)
{
    struct packet given = *packet;
    uint32_t counts[] = {given.clustered.count_x, given.clustered.count_y, given.clustered.count_z};
    for (unsigned axis = 0; axis < 3; axis++)
        packet->dispatch.grid[axis] =
            counts[axis] * given.clustered.size[axis] * given.clustered.workgroup[axis];
    return run_dispatch(processor, packet);
}

static bool value_met(const struct packet *packet)
{
    if (!packet->barrier_value.signal)
        return true;
    int64_t value = packet->barrier_value.signal->value & packet->barrier_value.mask;
    switch (packet->barrier_value.condition) {
    case EQUAL:
        return value == packet->barrier_value.value;
    case NOT_EQUAL:
        return value != packet->barrier_value.value;
    case LESS:
        return value < packet->barrier_value.value;
    default:
        return value >= packet->barrier_value.value;
    }
}

static bool run_barrier(struct processor *processor, struct packet *packet)
{
    bool has_signals = packet->type == VENDOR && packet->barrier_value.signal;
    processor->start_ns = start_time(processor);
    for (uint64_t since = now_ns();;) {
        unsigned met = 0, pending = 0;
        for (unsigned i = 0; i < 5 && packet->type != VENDOR; i++) {
            struct signal **signal = &packet->barrier.signals[i];
            has_signals |= *signal != NULL;
            if (*signal && (*signal)->value == 0) {
                *signal = NULL; /* seeing zero once is enough */
                met++;
            }
            pending += *signal != NULL;
        }
        if (packet->type == VENDOR ? value_met(packet) : !pending || (packet->type == BARRIER_OR && met))
            break;
        if (!queue_nap(processor->queue, since))
            return false;
        read_doorbell(processor);
    }
    processor->end_ns = has_signals ? now_ns() : processor->start_ns;
    if (has_signals)
        processor->kernel_ns = 0;
    return true;
}

static bool run_pm4(struct processor *processor, const struct packet *packet)
{
    processor->start_ns = now_ns();
    pm4_run(processor->queue, packet->pm4.address, packet->pm4.words & 0xfffff);
    *processor->queue->read_index = processor->index + 1;
    processor->end_ns = now_ns();
    processor->kernel_ns = 0;
    return true;
}

static bool execute(struct processor *processor, struct packet *packet)
{
    if (packet->type == KERNEL_DISPATCH)
        return run_dispatch(processor, packet);
    if (packet->type == VENDOR && packet->format == FORMAT_CLUSTERED_DISPATCH)
        return run_clustered_dispatch(processor, packet);
    if (packet->type == BARRIER_AND || packet->type == BARRIER_OR ||
        (packet->type == VENDOR && packet->format == FORMAT_BARRIER_VALUE))
        return run_barrier(processor, packet);
    if (packet->type == VENDOR && packet->format == FORMAT_PM4)
        return run_pm4(processor, packet);
    fatal("packet %lu of queue %u is malformed: type %u, format %u.", processor->index,
          processor->queue->number, packet->type, packet->format);
}

static void complete(const struct processor *processor, struct signal *signal)
{
    /* The runtime turns profiling on in its amd_queue_t, without telling the driver. */
    const _Atomic uint32_t *properties =
        (const void *)((const char *)processor->queue->read_index + PROPERTIES_AFTER_READ_INDEX);
    if (*properties & PROPERTY_PROFILING) {
        signal->start_ticks = clock_stamp(processor->queue->gpu, processor->start_ns);
        signal->end_ticks = clock_stamp(processor->queue->gpu, processor->end_ns);
    }
    signal_decrement(signal);
}

void aql_run(struct queue *queue)
{
    struct processor processor = {
        .queue = queue, .slots = queue->ring_bytes / sizeof(struct packet), .last_doorbell = UINT64_MAX};
    processor.rung_ns = calloc(processor.slots, sizeof *processor.rung_ns);
    if (!processor.rung_ns)
        fatal("out of memory");
    for (struct packet packet; fetch(&processor, &packet) && execute(&processor, &packet); processor.index++)
        if (packet.completion)
            complete(&processor, packet.completion);
    free(processor.rung_ns);
}
