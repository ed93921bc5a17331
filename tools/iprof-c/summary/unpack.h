/* Reads an event's fields as packed_append_fields() and LTTng write them: in order, without padding. */
#ifndef SUMMARY_UNPACK_H
#define SUMMARY_UNPACK_H

#include <string.h>

#include "iprof/schema.h"

/* The bytes that are still to be read. */
struct input {
    const uint8_t *next, *end;
};

static inline size_t number_bytes(enum iprof_type type)
{
    return type == IPROF_TYPE_u32 || type == IPROF_TYPE_i32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* NULL if there are not that many left. */
static inline const uint8_t *take_bytes(struct input *input, size_t bytes)
{
    if (bytes > (size_t)(input->end - input->next))
        return NULL;
    input->next += bytes;
    return input->next - bytes;
}

static inline bool take_value(struct input *input, void *into, size_t bytes)
{
    const uint8_t *value = take_bytes(input, bytes);
    if (value)
        memcpy(into, value, bytes);
    return value;
}

/* Words are copied to `room`, which aligns them and is as large as the input. No event has two sequences. */
static inline bool take_field(struct input *input, enum iprof_type type, void *into, uint64_t *room)
{
    if (type == IPROF_TYPE_text) {
        size_t length = strnlen((const char *)input->next, (size_t)(input->end - input->next));
        return (*(iprof_text *)into = (const char *)take_bytes(input, length + 1));
    }
    if (type == IPROF_TYPE_words) {
        iprof_words *words = into;
        words->items = room;
        return take_value(input, &words->count, sizeof words->count) &&
               take_value(input, room, words->count * sizeof *room);
    }
    return number_bytes(type) == sizeof(uint32_t) ? take_value(input, into, sizeof(uint32_t))
                                                  : take_value(input, into, sizeof(uint64_t));
}

#endif
