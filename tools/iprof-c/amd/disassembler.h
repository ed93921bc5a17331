/* The text of GPU instructions, from AMD's comgr library where there is one. */
#ifndef AMD_DISASSEMBLER_H
#define AMD_DISASSEMBLER_H

#include <stddef.h>
#include <stdint.h>

struct machine_code {
    const char *architecture; /* "gfx942" */
    uint64_t address;
    size_t count;
    unsigned char bytes[32]; /* from that address on */
    char text[160];          /* the result, or "" */
};

/* The library is sought beside `runtime`, the HSA library that the program used, and then in the usual
 * places. It runs in a process of its own, so that a crash in it costs only the texts. */
void disassemble(struct machine_code *codes, size_t count, const char *runtime);

#endif
