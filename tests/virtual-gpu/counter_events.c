/* What the counters count. The figures are invented, but they depend only on the kernel and its length, no
 * two events have the same, and the metrics derived from them stay within what the hardware could do. */
#include "config.h"
#include "counters.h"

#include <stddef.h>
#include <sys/param.h>

enum {
    NONE = -1,
    WAVE_SIZE = 64,
    CUS_PER_XCC = 38
};

/* What an event's rate is a thousandth of. */
enum basis {
    CLOCK,      /* the kernel's cycles, in every unit alike: such counts must not be added up */
    WAVES,      /* its waves */
    CU_CYCLES,  /* its cycles on all CUs */
    TIME,       /* its nanoseconds on each 38 CUs */
    ARITHMETIC, /* the same times a power of two up to 64, by its name: kernels differ in intensity */
};

static const struct event {
    enum block block;
    const char *name;
    int ids[3]; /* gfx942, gfx90a, gfx950 */
    enum basis basis;
    unsigned rate;
} events[] = {
    {GRBM, "COUNT", {0, 0, 0}, CLOCK, 1000},
    {GRBM, "GUI_ACTIVE", {2, 2, 2}, CLOCK, 950},
    {TA, "TA_BUSY", {13, 15, 13}, CLOCK, 400},
    {TCP, "TCP_TA_DATA_STALL_CYCLES", {6, 6, 6}, CU_CYCLES, 70},
    {SQ, "CYCLES", {2, 2, 2}, CLOCK, 990},
    {SQ, "BUSY_CYCLES", {3, 3, 3}, CLOCK, 900},
    {SQ, "WAVES", {4, 4, 4}, WAVES, 1000},
    {SQ, "BUSY_CU_CYCLES", {13, 13, 13}, CU_CYCLES, 450},
    {SQ, "VALU_MFMA_BUSY_CYCLES", {77, 72, 93}, CU_CYCLES, 360},
    {SQ, "WAVE_CYCLES", {79, 74, 95}, CU_CYCLES, 3200},
    {SQ, "WAIT_ANY", {90, 85, 106}, CU_CYCLES, 1700},
    {SQ, "WAIT_INST_ANY", {93, 88, 109}, CU_CYCLES, 600},
    {SQ, "ACTIVE_INST_VALU", {104, 99, 120}, CU_CYCLES, 300},
    {SQ, "INST_CYCLES_SALU", {117, 112, 133}, CU_CYCLES, 80},
    {SQ, "THREAD_CYCLES_VALU", {118, 113, 134}, CU_CYCLES, 14400},
    {SQ, "LDS_BANK_CONFLICT", {126, 121, 142}, CU_CYCLES, 20},
    {SQ, "LDS_IDX_ACTIVE", {131, 126, 147}, CU_CYCLES, 120},
    {SQ, "INSTS", {25, 25, 25}, ARITHMETIC, 2900},
    {SQ, "INSTS_VALU", {26, 26, 26}, ARITHMETIC, 500},
    {SQ, "INSTS_MFMA", {56, 52, 58}, ARITHMETIC, 13},
    {SQ, "INSTS_VMEM_WR", {57, 53, 59}, TIME, 220},
    {SQ, "INSTS_VMEM_RD", {58, 54, 60}, TIME, 590},
    {SQ, "INSTS_SALU", {60, 56, 62}, TIME, 710},
    {SQ, "INSTS_SMEM", {61, 57, 63}, TIME, 130},
    {SQ, "INSTS_LDS", {65, 60, 67}, TIME, 310},
    {SQ, "INSTS_VALU_ADD_F16", {27, 27, 27}, ARITHMETIC, 9},
    {SQ, "INSTS_VALU_MUL_F16", {28, 28, 28}, ARITHMETIC, 10},
    {SQ, "INSTS_VALU_FMA_F16", {29, 29, 29}, ARITHMETIC, 11},
    {SQ, "INSTS_VALU_TRANS_F16", {30, 30, 30}, ARITHMETIC, 7},
    {SQ, "INSTS_VALU_ADD_F32", {31, 31, 31}, ARITHMETIC, 50},
    {SQ, "INSTS_VALU_MUL_F32", {32, 32, 32}, ARITHMETIC, 40},
    {SQ, "INSTS_VALU_FMA_F32", {33, 33, 33}, ARITHMETIC, 200},
    {SQ, "INSTS_VALU_TRANS_F32", {34, 34, 34}, ARITHMETIC, 12},
    {SQ, "INSTS_VALU_ADD_F64", {35, 35, 35}, ARITHMETIC, 25},
    {SQ, "INSTS_VALU_MUL_F64", {36, 36, 36}, ARITHMETIC, 20},
    {SQ, "INSTS_VALU_FMA_F64", {37, 37, 37}, ARITHMETIC, 60},
    {SQ, "INSTS_VALU_TRANS_F64", {38, 38, 38}, ARITHMETIC, 8},
    {SQ, "INSTS_VALU_MFMA_MOPS_I8", {49, 47, 50}, ARITHMETIC, 1},
    {SQ, "INSTS_VALU_MFMA_MOPS_F16", {50, 48, 51}, ARITHMETIC, 6},
    {SQ, "INSTS_VALU_MFMA_MOPS_BF16", {51, 49, 52}, ARITHMETIC, 5},
    {SQ, "INSTS_VALU_MFMA_MOPS_F32", {52, 50, 53}, ARITHMETIC, 4},
    {SQ, "INSTS_VALU_MFMA_MOPS_F64", {53, 51, 54}, ARITHMETIC, 3},
    {SQ, "INSTS_VALU_MFMA_MOPS_F8", {55, NONE, 56}, ARITHMETIC, 2},
    {SQ, "INSTS_VALU_MFMA_MOPS_F6F4", {NONE, NONE, 57}, ARITHMETIC, 14},
    {TCC, "REQ", {3, 3, 6}, TIME, 8100},
    {TCC, "HIT", {17, 17, 21}, TIME, 5600},
    {TCC, "MISS", {19, 19, 23}, TIME, 2400},
    {TCC, "BUBBLE", {56, 56, 62}, TIME, 500},
    {TCC, "EA0_WRREQ", {26, NONE, 30}, TIME, 1000},
    {TCC, "EA0_WRREQ_64B", {27, NONE, 31}, TIME, 750},
    {TCC, "EA0_RDREQ", {38, NONE, 42}, TIME, 2000},
    {TCC, "EA0_RDREQ_32B", {39, NONE, 43}, TIME, 250},
    {TCC, "EA_WRREQ", {NONE, 26, NONE}, TIME, 1000},
    {TCC, "EA_WRREQ_64B", {NONE, 27, NONE}, TIME, 750},
    {TCC, "EA_RDREQ", {NONE, 38, NONE}, TIME, 2000},
    {TCC, "EA_RDREQ_32B", {NONE, 39, NONE}, TIME, 250},
};

static const struct event *find(enum block block, unsigned id)
{
    unsigned version = config()->model->gfx_version;
    unsigned architecture = version == GFX942 ? 0 : version == GFX90A ? 1 : 2;
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        if (events[i].block == block && events[i].ids[architecture] == (int)id)
            return &events[i];
    return NULL;
}

const char *event_name(enum block block, unsigned event)
{
    const struct event *found = find(block, event);
    return found ? found->name : NULL;
}

static uint64_t amount(const struct dispatch *dispatch, enum basis basis)
{
    const struct model *model = config()->model;
    uint64_t ns = dispatch->end_ns - dispatch->start_ns, cycles = ns * model->clock_mhz / 1000;
    unsigned letters = 0;
    switch (basis) {
    case CLOCK:
        return cycles;
    case WAVES:
        return (dispatch->work_items + WAVE_SIZE - 1) / WAVE_SIZE;
    case CU_CYCLES:
        return cycles * model->cus;
    case TIME:
        break;
    case ARITHMETIC:
        for (const char *letter = dispatch->kernel.name; *letter; letter++)
            letters += (unsigned char)*letter;
        break;
    }
    return ns * model->cus / CUS_PER_XCC << letters % 7;
}

/* Part `part` of `parts` gets part + 1 shares, and the parts add up to `total` exactly. */
static uint64_t rising_share(uint64_t total, uint64_t part, uint64_t parts)
{
    uint64_t shares = parts * (parts + 1);
    return total * (part + 1) * (part + 2) / shares - total * part * (part + 1) / shares;
}

uint64_t event_count(const struct dispatch *dispatch, enum block block, unsigned event, unsigned xcc,
                     unsigned unit, unsigned units)
{
    const struct event *found = find(block, event);
    enum basis basis = found ? found->basis : TIME;
    uint64_t total = amount(dispatch, basis) * (found ? found->rate : event + 1) / 1000;
    if (basis != CLOCK)
        return rising_share(rising_share(total, xcc, config()->model->xccs), unit, units);
    uint64_t cycles = total * (101 + xcc - config()->model->xccs) / 100;
    return cycles - MIN(cycles, units - 1 - unit);
}
