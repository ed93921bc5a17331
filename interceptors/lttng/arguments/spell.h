/* Values that LTTng has no type for, written out as text: flags, and lists of anything but plain numbers. */
#ifndef LTTNG_ARGUMENTS_SPELL_H
#define LTTNG_ARGUMENTS_SPELL_H

#include <string.h>

#include "lttng/arguments/tables.h"

/* What would pass `end` is left out. Nothing adds a NUL. */
struct spelling {
    char *at, *end;
    bool overflowed;
};

void spell(struct spelling *out, const char *text);
void spell_quoted(struct spelling *out, const char *text, size_t bytes);
void spell_hex(struct spelling *out, uint64_t value);

/* NAME, or NAME|NAME for flags, and a number for what has no name. Returns the constant, if it is one. */
const struct arg_name *spell_named(struct spelling *out, uint64_t value, const struct arg_names *names);

/* In decimal, unless it is so large that it is likely to be an address or the bits of a float. */
void spell_guessed(struct spelling *out, uint64_t value, unsigned value_bytes);

/* The first `known` of `bytes` that have no type: a string, a number or a list of numbers, whichever they
 * look like. `known` is all of them, or enough for ARG_MAX_ITEMS numbers. A string is cut after
 * `max_letters`. Returns false if that does not show them all. */
bool spell_untyped(struct spelling *out, const char *data, size_t known, uint64_t bytes, size_t max_letters);

/* An integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t load_integer(const void *data, unsigned bytes, bool is_signed)
{
#define LOAD(bits)                                                 \
    case (bits) / 8: {                                             \
        uint##bits##_t value;                                      \
        memcpy(&value, data, sizeof value);                        \
        return is_signed ? (uint64_t)(int##bits##_t)value : value; \
    }
    switch (bytes) {
        LOAD(8)
        LOAD(16)
        LOAD(32)
    default:
        LOAD(64)
    }
#undef LOAD
}

#endif
