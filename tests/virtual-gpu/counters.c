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
    return counter_blocks[block].instances[config()->model->gfx_version != GFX942];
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

static void select_event(struct xcc *xcc, uint32_t address, uint32_t value)
{
    for (enum block block = 0; block < BLOCK_COUNT; block++) {
        uint32_t slot = address - counter_blocks[block].select;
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
        uint32_t slot = (address - counter_blocks[block].counter) / 2;
        for (unsigned unit = 0; slot < counter_blocks[block].slots && unit < units_of(block); unit++)
            if (is_indexed(xcc, block, unit))
                return xcc->counters[block][unit][slot].latched;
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

static void count(const struct dispatch *dispatch, unsigned xcc, enum block block, bool seen[MAX_EVENTS])
{
    struct xcc *state = xcc_of(dispatch->queue->gpu, xcc);
    for (unsigned unit = 0, units = units_of(block); state->counting && unit < units; unit++) {
        for (unsigned slot = 0; slot < counter_blocks[block].slots; slot++) {
            struct counter *counter = &state->counters[block][unit][slot];
            if (counter->selected) {
                counter->count += event_count(dispatch, block, counter->event, xcc, unit, units);
                seen[counter->event] = true;
            }
        }
    }
}

/* The log covers every unit, selected or not, so that a tool which leaves one out is caught. */
static void log_event(const struct dispatch *dispatch, enum block block, unsigned event)
{
    char sums[MAX_XCCS * 24], maxima[MAX_XCCS * 24], unnamed[16], *sums_end = sums, *maxima_end = maxima;
    for (unsigned xcc = 0; xcc < config()->model->xccs; xcc++) {
        uint64_t sum = 0, maximum = 0;
        for (unsigned unit = 0, units = units_of(block); unit < units; unit++) {
            uint64_t value = event_count(dispatch, block, event, xcc, unit, units);
            sum += value;
            maximum = MAX(maximum, value);
        }
        sums_end += sprintf(sums_end, "%s%lu", xcc ? "," : "", sum);
        maxima_end += sprintf(maxima_end, "%s%lu", xcc ? "," : "", maximum);
    }
    const char *name = event_name(block, event);
    snprintf(unnamed, sizeof unnamed, "%u", event);
    dispatch_log("counter", dispatch, "\"counter\":\"%s_%s\",\"event\":%u,\"sums\":[%s],\"maxima\":[%s]",
                 counter_blocks[block].name, name ? name : unnamed, event, sums, maxima);
}

void counters_add(const struct dispatch *dispatch)
{
    pthread_mutex_lock(&lock);
    for (enum block block = 0; block < BLOCK_COUNT && gpus[dispatch->queue->gpu]; block++) {
        bool seen[MAX_EVENTS] = {false};
        for (unsigned xcc = 0; xcc < config()->model->xccs; xcc++)
            count(dispatch, xcc, block, seen);
        for (unsigned event = 0; event < MAX_EVENTS; event++)
            if (seen[event])
                log_event(dispatch, block, event);
    }
    pthread_mutex_unlock(&lock);
}
