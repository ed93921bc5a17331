/* The PM4 commands that ROCr and aqlprofile put behind a vendor packet. */
#pragma once

enum pm4_opcode {
    PM4_NOP = 0x10,
    PM4_ATOMIC_MEM = 0x1e,
    PM4_PRED_EXEC = 0x23,
    PM4_WRITE_DATA = 0x37,
    PM4_WAIT_REG_MEM = 0x3c,
    PM4_INDIRECT_BUFFER = 0x3f,
    PM4_COPY_DATA = 0x40,
    PM4_EVENT_WRITE = 0x46,
    PM4_DMA_DATA = 0x50,
    PM4_ACQUIRE_MEM = 0x58,
    PM4_SET_SH_REG = 0x76,
    PM4_SET_UCONFIG_REG = 0x79,
};

/* The control word of COPY_DATA has the source in bits 0-3 and the target in bits 8-11. */
enum {
    COPY_REGISTER = 0,
    COPY_MEMORY = 2,
    COPY_COUNTER = 4,
    COPY_IMMEDIATE = 5,
    COPY_ATOMIC_RESULT = 6
};
enum {
    COPY_64_BITS = 1 << 16
};

#define PM4_HEADER(opcode, words) (3U << 30 | ((words)-2U) << 16 | (opcode) << 8)
