/* The counter registers of each XCC: selecting events, counting kernels, and reading the counts. */
#include "counters.h"

#include "config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_EVENTS = 1024
};

struct counter {
    bool selected;
    uint16_t event;
    uint64_t count, latched;
};

struct xcc {
    uint32_t index;
    bool counting;
    struct counter counters[BLOCK_COUNT][MAX_ENGINES * MAX_INSTANCES][MAX_SLOTS]; /* by unit, engine first */
};

static struct xcc *gpus[MAX_GPUS]; /* allocated at the first access to a register */
static pthread_mutex_t lock;

void counters_open(void)
{
    memset(gpus, 0, sizeof gpus);
    pthread_mutex_init(&lock, NULL);
}

static struct xcc *xcc_of(int gpu, unsigned xcc)
{
    if (!gpus[gpu])
        gpus[gpu] = calloc(config()->model->xccs, sizeof(struct xcc));
    if (!gpus[gpu])
        fatal("out of memory");
    return &gpus[gpu][xcc];
}

static unsigned instances_of(enum block block)
{
    return counter_blocks[block].instances[config()->model->gfx_version == GFX90A];
}

static unsigned units_of(enum block block)
{
    return instances_of(block) * (counter_blocks[block].per_engine ? config()->model->engines_per_xcc : 1);
}

static bool is_indexed(const struct xcc *xcc, enum block block, unsigned unit)
{
    bool instance = xcc->index & INDEX_ALL_INSTANCES || (xcc->index & 0xff) == unit % instances_of(block);
    bool engine = xcc->index & INDEX_ALL_ENGINES || (xcc->index >> 16 & 0xff) == unit / instances_of(block);
    return instance && engine;
}

static void control(struct xcc *xcc, uint32_t value)
{
    xcc->counting = (value & CONTROL_STATE) == CONTROL_COUNT;
    for (enum block block = 0; block < BLOCK_COUNT; block++) {
        for (unsigned unit = 0, units = units_of(block); unit < units; unit++) {
            for (unsigned slot = 0; slot < counter_blocks[block].slots; slot++) {
                struct counter *counter = &xcc->counters[block][unit][slot];
                if ((value & CONTROL_STATE) == CONTROL_RESET)
                    counter->count = 0;
                if (value & CONTROL_LATCH)
                    counter->latched = counter->count;
            }
        }
    }
}

/* MAX_SLOTS if none has that address. Unused entries are 0. */
static unsigned slot_at(const uint32_t registers[MAX_SLOTS], uint32_t address)
{
    unsigned slot = 0;
    while (slot < MAX_SLOTS && (!address || registers[slot] != address))
        slot++;
    return slot;
}

static void select_event(struct xcc *xcc, uint32_t address, uint32_t value)
{
    for (enum block block = 0; block < BLOCK_COUNT; block++) {
        unsigned slot = slot_at(counter_blocks[block].select, address);
        for (unsigned unit = 0; slot < counter_blocks[block].slots && unit < units_of(block); unit++) {
            if (is_indexed(xcc, block, unit)) {
                xcc->counters[block][unit][slot].selected = true;
                xcc->counters[block][unit][slot].event = value % MAX_EVENTS;
            }
        }
    }
}

void counters_write_register(int gpu, unsigned xcc, uint32_t address, uint32_t value)
{
    pthread_mutex_lock(&lock);
    if (address == REGISTER_INDEX)
        xcc_of(gpu, xcc)->index = value;
    else if (address == REGISTER_CONTROL)
        control(xcc_of(gpu, xcc), value);
    else
        select_event(xcc_of(gpu, xcc), address, value);
    pthread_mutex_unlock(&lock);
}

static uint64_t read_counter(const struct xcc *xcc, uint32_t address)
{
    for (enum block block = 0; block < BLOCK_COUNT; block++) {
        const struct counter_block *layout = &counter_blocks[block];
        bool is_upper = slot_at(layout->counter, address) == MAX_SLOTS;
        unsigned slot = slot_at(layout->counter, is_upper ? address - (uint32_t)layout->upper_half : address);
        for (unsigned unit = 0; slot < counter_blocks[block].slots && unit < units_of(block); unit++)
            if (is_indexed(xcc, block, unit))
                return xcc->counters[block][unit][slot].latched >> (is_upper ? 32 : 0);
    }
    return 0;
}

uint64_t counters_read_register(int gpu, unsigned xcc, uint32_t address)
{
    pthread_mutex_lock(&lock);
    uint64_t value = read_counter(xcc_of(gpu, xcc), address);
    pthread_mutex_unlock(&lock);
    return value;
}

/* Notes each event that counted in `slots`, as its slot plus one. */
static void count(const struct dispatch *dispatch, unsigned xcc, enum block block, uint8_t slots[MAX_EVENTS])
{
    struct xcc *state = xcc_of(dispatch->queue->gpu, xcc);
    for (unsigned unit = 0, units = units_of(block); state->counting && unit < units; unit++) {
        for (unsigned slot = 0; slot < counter_blocks[block].slots; slot++) {
            struct counter *counter = &state->counters[block][unit][slot];
            if (counter->selected) {
                counter->count += event_count(dispatch, block, counter->event, xcc, unit, units);
                slots[counter->event] = (uint8_t)(slot + 1);
            }
        }
    }
}

#define LIST_BYTES (MAX_INSTANCES * 24)

static const char *spell_list(char text[LIST_BYTES], const uint64_t *values, unsigned count)
{
    char *end = text;
    for (unsigned i = 0; i < count; i++)
        end += sprintf(end, "%s%lu", i ? "," : "", values[i]);
    return text;
}

/* The log covers every unit, selected or not, so that a tool which leaves one out is caught. */
static void log_event(const struct dispatch *dispatch, enum block block, unsigned event, unsigned slot)
{
    uint64_t sums[MAX_XCCS] = {0}, maxima[MAX_XCCS] = {0}, minima[MAX_XCCS], instances[MAX_INSTANCES] = {0};
    unsigned xccs = config()->model->xccs, units = units_of(block);
    for (unsigned xcc = 0; xcc < xccs; xcc++) {
        minima[xcc] = UINT64_MAX;
        for (unsigned unit = 0; unit < units; unit++) {
            uint64_t value = event_count(dispatch, block, event, xcc, unit, units);
            sums[xcc] += value;
            maxima[xcc] = MAX(maxima[xcc], value);
            minima[xcc] = MIN(minima[xcc], value);
            instances[unit % instances_of(block)] += value;
        }
    }
    const char *name = event_name(block, event);
    char unnamed[16], lists[4][LIST_BYTES];
    snprintf(unnamed, sizeof unnamed, "%u", event);
    dispatch_log("counter", dispatch,
                 "\"counter\":\"%s_%s\",\"event\":%u,\"slot\":%u,\"units\":%u,\"sums\":[%s],\"maxima\":[%s],"
                 "\"minima\":[%s],\"instances\":[%s]",
                 counter_blocks[block].name, name ? name : unnamed, event, slot, units,
                 spell_list(lists[0], sums, xccs), spell_list(lists[1], maxima, xccs),
                 spell_list(lists[2], minima, xccs), spell_list(lists[3], instances, instances_of(block)));
}

void counters_add(const struct dispatch *dispatch)
{
    pthread_mutex_lock(&lock);
    for (enum block block = 0; block < BLOCK_COUNT && gpus[dispatch->queue->gpu]; block++) {
        uint8_t slots[MAX_EVENTS] = {0};
        for (unsigned xcc = 0; xcc < config()->model->xccs; xcc++)
            count(dispatch, xcc, block, slots);
        for (unsigned event = 0; event < MAX_EVENTS; event++)
            if (slots[event])
                log_event(dispatch, block, event, slots[event] - 1);
    }
    pthread_mutex_unlock(&lock);
}
