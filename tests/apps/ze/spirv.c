/* The test kernels in SPIR-V, so that building the tests needs no compiler for it:
 *
 *   kernel void spin(volatile global uint *out, uint n) { uint i = 0; do *out = ++i; while (i < n); }
 *   kernel void store(global uint *out, uint n) { *out = n; } */
#include "common.h"

#define OP(code, ...) (sizeof((uint32_t[]){0, __VA_ARGS__}) / 4 << 16 | (code)), __VA_ARGS__
#define TEXT(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)
#define LABEL(id) OP(248, id)
#define FUNCTION(id, out, n) OP(54, VOID, id, 0, SIGNATURE), OP(55, POINTER, out), OP(55, UINT, n)
#define END (1 << 16 | 253), (1 << 16 | 56)

enum {
    SPIN = 1,
    STORE,
    UINT,
    VOID,
    BOOL,
    POINTER,
    SIGNATURE,
    ZERO,
    ONE,
    OUT,
    N,
    ENTRY,
    LOOP,
    DONE,
    I,
    NEXT,
    GOES_ON,
    STORE_OUT,
    STORE_N,
    STORE_ENTRY,
    BOUND
};

/* clang-format off */
const uint32_t spirv[] = {
    0x07230203, 0x10000, 0, BOUND, 0,
    OP(17, 4), OP(17, 6), OP(14, 2, 2),                       /* 64-bit addresses, kernels, OpenCL's memory */
    OP(15, 6, SPIN, TEXT('s', 'p', 'i', 'n'), 0), OP(15, 6, STORE, TEXT('s', 't', 'o', 'r'), 'e'),
    OP(21, UINT, 32, 0), OP(19, VOID), OP(20, BOOL), OP(32, POINTER, 5, UINT), OP(33, SIGNATURE, VOID, POINTER, UINT),
    OP(43, UINT, ZERO, 0), OP(43, UINT, ONE, 1),

    FUNCTION(SPIN, OUT, N),
    LABEL(ENTRY), OP(249, LOOP),
    LABEL(LOOP), OP(245, UINT, I, ZERO, ENTRY, NEXT, LOOP),   /* phi */
    OP(128, UINT, NEXT, I, ONE), OP(62, OUT, NEXT, 1),        /* add, volatile store */
    OP(176, BOOL, GOES_ON, NEXT, N), OP(250, GOES_ON, LOOP, DONE),
    LABEL(DONE), END,

    FUNCTION(STORE, STORE_OUT, STORE_N),
    LABEL(STORE_ENTRY), OP(62, STORE_OUT, STORE_N), END,
};
/* clang-format on */
const size_t spirv_bytes = sizeof spirv;
