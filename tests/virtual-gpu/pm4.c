/* Runs a PM4 buffer as the hardware does: once on each XCC. */
#include "config.h"
#include "counters.h"
#include "memory.h"
#include "pm4_packets.h"

#include <stdatomic.h>
#include <string.h>

enum {
    ATOMIC_SWAP_64 = 39
};

struct context {
    const struct queue *queue;
    unsigned xcc;
    uint64_t atomic_result;
};

static void copy_data(const struct context *context, const uint32_t *word)
{
    unsigned source = word[1] & 0xf, target = word[1] >> 8 & 0xf, bytes = word[1] & COPY_64_BITS ? 8 : 4;
    uint64_t value = 0;
    if (source == COPY_REGISTER || source == COPY_COUNTER)
        value = counters_read_register(context->queue->gpu, context->xcc, word[2]);
    else if (source == COPY_IMMEDIATE)
        value = word_pair(&word[2]);
    else if (source == COPY_ATOMIC_RESULT)
        value = context->atomic_result;
    else
        memcpy(&value, memory_at(word_pair(&word[2]), bytes), bytes);

    if (target == COPY_REGISTER || target == COPY_COUNTER)
        counters_write_register(context->queue->gpu, context->xcc, word[4], (uint32_t)value);
    else
        memcpy(memory_at(word_pair(&word[4]), bytes), &value, bytes);
}

/* Returns how many words after the command this XCC skips. */
static unsigned execute(struct context *context, const uint32_t *word, unsigned words)
{
    unsigned opcode = word[0] >> 8 & 0xff;
    switch (opcode) {
    case PM4_PRED_EXEC:
        return word[1] >> 24 >> context->xcc & 1 ? 0 : word[1] & 0x3fff;
    case PM4_ATOMIC_MEM:
        if ((word[1] & 0x7f) != ATOMIC_SWAP_64)
            fatal("PM4 atomic operation %u is not emulated.", word[1] & 0x7f);
        context->atomic_result =
            atomic_exchange((_Atomic uint64_t *)memory_at(word_pair(&word[2]), 8), word_pair(&word[4]));
        break;
    case PM4_COPY_DATA:
        copy_data(context, word);
        break;
    case PM4_WAIT_REG_MEM:
        queue_poll(context->queue, word_pair(&word[2]), word[4], word[5]);
        break;
    case PM4_DMA_DATA:
        memory_copy(word_pair(&word[4]), word_pair(&word[2]), word[6] & 0x3ffffff);
        break;
    case PM4_WRITE_DATA:
        memory_copy(word_pair(&word[2]), (uint64_t)&word[4], (words - 4) * sizeof *word);
        break;
    case PM4_SET_UCONFIG_REG:
        for (unsigned i = 2; i < words; i++)
            counters_write_register(context->queue->gpu, context->xcc, UCONFIG_BASE + word[1] + i - 2,
                                    word[i]);
        break;
    case PM4_NOP:
    case PM4_EVENT_WRITE:
    case PM4_ACQUIRE_MEM:
    case PM4_SET_SH_REG:
        break;
    default:
        fatal("PM4 opcode %#x is not emulated.", opcode);
    }
    return 0;
}

void pm4_run(const struct queue *queue, uint64_t address, unsigned total_words)
{
    const uint32_t *buffer = memory_at(address, total_words * sizeof *buffer);
    for (unsigned xcc = 0; xcc < config()->model->xccs; xcc++) {
        struct context context = {.queue = queue, .xcc = xcc};
        for (unsigned at = 0; at < total_words && !queue->destroyed;) {
            unsigned words = (buffer[at] >> 16 & 0x3fff) + 2;
            if (buffer[at] >> 30 != 3 || at + words > total_words)
                fatal("word %u of the PM4 buffer at %#lx is no command: %#x.", at, address, buffer[at]);
            at += words + execute(&context, &buffer[at], words);
        }
    }
}
