/* The counter hardware of one XCC, as the emulator and the stand-in for aqlprofile both see it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_ENGINES = 8,
    MAX_INSTANCES = 32,
    MAX_SLOTS = 8
};

/* The index register picks the instance (bits 0-7) and shader engine (16-23) that other registers mean. */
enum {
    UCONFIG_BASE = 0xc000,
    REGISTER_INDEX = 0xc200,
    REGISTER_CONTROL = 0xd808
};
#define INDEX_ALL_INSTANCES (1U << 30)
#define INDEX_ALL_ENGINES (1U << 31)
enum {
    CONTROL_RESET,
    CONTROL_COUNT,
    CONTROL_STOP,
    CONTROL_STATE = 0xf,
    CONTROL_LATCH = 1 << 10
};

enum block {
    GRBM,
    SQ,
    TA,
    TCP,
    TCC,
    TCA,
    TD,
    SPI,
    CPC,
    CPF,
    BLOCK_COUNT
};

/* Slot n is selected at `select + n` and read, 64 bits at once, at `counter + 2 n`. */
static const struct counter_block {
    const char *name;
    unsigned id; /* aqlprofile's */
    unsigned slots;
    unsigned instances[2]; /* gfx942, gfx90a */
    bool per_engine;
    uint32_t select, counter;
} counter_blocks[BLOCK_COUNT] = {
    [GRBM] = {"GRBM", 3, 2, {1, 1}, false, 0xd840, 0xd040},
    [SQ] = {"SQ", 6, 8, {1, 1}, true, 0xd9c0, 0xd1c0},
    [TA] = {"TA", 10, 2, {16, 16}, true, 0xdac0, 0xd2c0},
    [TCP] = {"TCP", 13, 4, {16, 16}, true, 0xdb40, 0xd340},
    [TCC] = {"TCC", 12, 4, {16, 32}, false, 0xdb80, 0xd380},
    [TCA] = {"TCA", 11, 4, {32, 32}, false, 0xdb90, 0xd390},
    [TD] = {"TD", 14, 2, {16, 16}, true, 0xdb00, 0xd300},
    [SPI] = {"SPI", 5, 6, {1, 1}, true, 0xd980, 0xd181},
    [CPC] = {"CPC", 0, 2, {1, 1}, false, 0xd809, 0xd006},
    [CPF] = {"CPF", 1, 2, {1, 1}, false, 0xd806, 0xd00a},
};
