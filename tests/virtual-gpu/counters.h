/* Performance counters. As on hardware they belong to the GPU, not to a queue: while they count, every kernel
 * adds to them. Safe on any thread. */
#pragma once

#include "counter_blocks.h"
#include "dispatch.h"

void counters_open(void);

/* Registers other than the counters' are ignored, and read as 0. */
void counters_write_register(int gpu, unsigned xcc, uint32_t address, uint32_t value);
uint64_t counters_read_register(int gpu, unsigned xcc, uint32_t address);

/* Counts a finished kernel, and logs its own part of each selected event. */
void counters_add(const struct dispatch *dispatch);

/* The invented count of `event` in one of the `units` that a block has on an XCC. */
uint64_t event_count(const struct dispatch *dispatch, enum block block, unsigned event, unsigned xcc,
                     unsigned unit, unsigned units);

/* NULL for an event without a name. */
const char *event_name(enum block block, unsigned event);
