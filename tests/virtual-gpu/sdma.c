/* The packet processor of a DMA engine. Its indices count bytes and never wrap. */
#include "clock.h"
#include "config.h"
#include "events.h"
#include "log.h"
#include "memory.h"
#include "queue.h"

#include <sys/param.h>

struct engine {
    const struct queue *queue;
    /* The runtime cuts a long copy into packets; it is logged as one, between its two time stamps. */
    struct transfer current;
    uint64_t stamp_ns; /* of a time stamp that may open a transfer, or 0 */
};

/* Ends the transfer in progress, if any, and returns the time. */
static uint64_t finish(struct engine *engine)
{
    struct transfer *transfer = &engine->current;
    engine->stamp_ns = 0;
    if (!transfer->bytes)
        return now_ns();
    transfer->end_ns = MAX(now_ns(), transfer->start_ns + transfer_ns(transfer->bytes));
    if (queue_wait_until(engine->queue, transfer->end_ns))
        log_transfer(transfer);
    transfer->bytes = 0;
    return transfer->end_ns;
}

static void extend(struct engine *engine, uint64_t target, uint64_t source, uint64_t bytes)
{
    if (!engine->current.bytes)
        engine->current = (struct transfer){.engine = "sdma",
                                            .gpu = engine->queue->gpu,
                                            .queue = engine->queue->number,
                                            .source = source,
                                            .target = target,
                                            .start_ns = engine->stamp_ns ? engine->stamp_ns : now_ns()};
    engine->current.bytes += bytes;
}

static void copy(struct engine *engine, const uint32_t *word)
{
    uint64_t bytes = (word[1] & 0x3fffffff) + 1;
    extend(engine, word_pair(&word[5]), word_pair(&word[3]), bytes);
    memory_copy(word_pair(&word[5]), word_pair(&word[3]), bytes);
}

/* One side of a rectangle is an address and three words of offsets and pitches, counted in elements. */
static uint64_t row_address(const uint32_t *side, unsigned element_shift, uint64_t y, uint64_t z)
{
    uint64_t pitch = (side[3] >> 13) + 1, slice = (side[4] & 0xfffffff) + 1;
    y += side[2] >> 16 & 0x3fff;
    z += side[3] & 0x7ff;
    return word_pair(side) + (((side[2] & 0x3fff) + y * pitch + z * slice) << element_shift);
}

static void copy_rectangle(struct engine *engine, const uint32_t *word)
{
    unsigned shift = word[0] >> 29;
    uint64_t row_bytes = (uint64_t)((word[11] & 0x3fff) + 1) << shift;
    for (unsigned z = 0; z <= (word[12] & 0x7ff); z++) {
        for (unsigned y = 0; y <= (word[11] >> 16 & 0x3fff); y++) {
            uint64_t source = row_address(&word[1], shift, y, z), target = row_address(&word[6], shift, y, z);
            extend(engine, target, source, row_bytes);
            memory_copy(target, source, row_bytes);
        }
    }
}

static void fill(struct engine *engine, const uint32_t *word)
{
    uint64_t bytes = (word[4] & 0x3fffff) + 4;
    extend(engine, word_pair(&word[1]), 0, bytes);
    memory_fill(word_pair(&word[1]), bytes, &word[3], 4);
}

static void fence(struct engine *engine, const uint32_t *word)
{
    finish(engine);
    *(_Atomic uint32_t *)memory_at(word_pair(&word[1]), 4) = word[3];
}

static void trap(struct engine *engine, const uint32_t *word)
{
    finish(engine);
    event_raise(word[1] & 0xfffffff);
}

static void poll_memory(struct engine *engine, const uint32_t *word)
{
    if (!(word[0] >> 31))
        return; /* a register: the host cache's flush */
    finish(engine);
    queue_poll(engine->queue, word_pair(&word[1]), word[3], word[4]);
}

static void add(struct engine *engine, const uint32_t *word)
{
    finish(engine);
    *(_Atomic uint64_t *)memory_at(word_pair(&word[1]), 8) += word_pair(&word[3]);
}

static void timestamp(struct engine *engine, const uint32_t *word)
{
    engine->stamp_ns = finish(engine);
    *(uint64_t *)memory_at(word_pair(&word[1]), 8) = clock_stamp(engine->queue->gpu, engine->stamp_ns);
}

/* Returns the packet's length in words. */
static unsigned execute(struct engine *engine, const uint32_t *word)
{
    static const struct {
        uint16_t operation, words;
        void (*execute)(struct engine *, const uint32_t *);
    } packets[] = {
        {0x001, 7, copy}, {0x401, 13, copy_rectangle}, {0x005, 4, fence},
        {0x006, 2, trap}, {0x008, 6, poll_memory},     {0x00a, 8, add},
        {0x00b, 5, fill}, {0x20d, 3, timestamp},
    };
    uint16_t operation = word[0];
    if (operation == 0)
        return 1 + (word[0] >> 16 & 0x3fff); /* padding */
    for (size_t i = 0; i < sizeof packets / sizeof *packets; i++) {
        if (packets[i].operation == operation) {
            packets[i].execute(engine, word);
            return packets[i].words;
        }
    }
    fatal("SDMA operation %#x is not emulated.", operation);
}

void sdma_run(struct queue *queue)
{
    struct engine engine = {.queue = queue};
    uint64_t position = 0, idle_since = now_ns();
    do {
        while (position < *queue->doorbell && !queue->destroyed) {
            position +=
                4ULL * execute(&engine, (const uint32_t *)(queue->ring + position % queue->ring_bytes));
            *queue->read_index = position;
            idle_since = now_ns();
        }
    } while (queue_nap(queue, idle_since));
}
