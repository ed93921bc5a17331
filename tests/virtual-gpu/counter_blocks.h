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

/* The registers are gfx9's. Slot n is selected at `select[n]` and read at `counter[n]`, 64 bits at once
 * or 32. */
static const struct counter_block {
    const char *name;
    unsigned id; /* aqlprofile's */
    unsigned slots;
    unsigned instances[2]; /* gfx942 and gfx950, gfx90a */
    bool per_engine;
    int upper_half; /* its register's distance from `counter[n]` */
    uint32_t select[MAX_SLOTS], counter[MAX_SLOTS];
} counter_blocks[BLOCK_COUNT] = {
    /* clang-format off */
    [GRBM] = {"GRBM", 3, 2, {1, 1}, false, 1,
        {0xd840, 0xd841},
        {0xd040, 0xd043}},
    [SQ] = {"SQ", 6, 8, {1, 1}, true, 1,
        {0xd9c0, 0xd9c1, 0xd9c2, 0xd9c3, 0xd9c4, 0xd9c5, 0xd9c6, 0xd9c7},
        {0xd1c0, 0xd1c2, 0xd1c4, 0xd1c6, 0xd1c8, 0xd1ca, 0xd1cc, 0xd1ce}},
    [TA] = {"TA", 10, 2, {16, 16}, true, 1,
        {0xdac0, 0xdac2},
        {0xd2c0, 0xd2c2}},
    [TCP] = {"TCP", 13, 4, {16, 16}, true, 1,
        {0xdb40, 0xdb42, 0xdb44, 0xdb45},
        {0xd340, 0xd342, 0xd344, 0xd346}},
    [TCC] = {"TCC", 12, 4, {16, 32}, false, 1,
        {0xdb80, 0xdb82, 0xdb84, 0xdb85},
        {0xd380, 0xd382, 0xd384, 0xd386}},
    [TCA] = {"TCA", 11, 4, {32, 32}, false, 1,
        {0xdb90, 0xdb92, 0xdb94, 0xdb95},
        {0xd390, 0xd392, 0xd394, 0xd396}},
    [TD] = {"TD", 14, 2, {16, 16}, true, 1,
        {0xdb00, 0xdb02},
        {0xd300, 0xd302}},
    [SPI] = {"SPI", 5, 6, {1, 1}, true, -1,
        {0xd980, 0xd981, 0xd982, 0xd983, 0xd988, 0xd989},
        {0xd181, 0xd183, 0xd185, 0xd187, 0xd189, 0xd18b}},
    [CPC] = {"CPC", 0, 2, {1, 1}, false, 1,
        {0xd809, 0xd803},
        {0xd006, 0xd004}},
    [CPF] = {"CPF", 1, 2, {1, 1}, false, 1,
        {0xd807, 0xd805},
        {0xd00a, 0xd008}},
    /* clang-format on */
};
