/* An event as it is kept in shared memory: see struct iprof_definition. */
#ifndef IPROF_DEFINITION_H
#define IPROF_DEFINITION_H

#include "iprof/schema.h"
#include "iprof/shared.h"

/* Returns the packed size. Writes only if `packed`, which must be zeroed, is not NULL. */
static inline size_t iprof_definition_pack(enum iprof_event kind, const void *event, size_t max_text,
                                           void *packed)
{
    struct iprof_schema schema = iprof_schema_of(kind);
    size_t size = schema.size;
    if (packed)
        memcpy(packed, event, size);
    for (size_t i = 0; i < schema.field_count; i++) {
        const void *field = (const char *)event + schema.fields[i].offset;
        const void *data;
        size_t bytes;
        if (schema.fields[i].type == IPROF_TYPE_text) {
            data = *(const iprof_text *)field;
            bytes = data ? strnlen(data, max_text) : 0;
        } else if (schema.fields[i].type == IPROF_TYPE_words) {
            data = ((const iprof_words *)field)->items;
            bytes = ((const iprof_words *)field)->count * sizeof(uint64_t);
        } else {
            continue;
        }
        if (packed) {
            memcpy((char *)packed + schema.fields[i].offset, &size, sizeof size);
            if (bytes)
                memcpy((char *)packed + size, data, bytes);
        }
        size += (bytes / 8 + 1) * 8; /* with room for a NUL */
    }
    return size;
}

/* Gives an event that points into the definition. False if it is damaged: a stray store of the program can
 * reach it. */
static inline bool iprof_definition_unpack(const struct iprof_definition *definition,
                                           union iprof_any_event *event)
{
    struct iprof_schema schema = iprof_schema_of((enum iprof_event)definition->kind);
    const char *packed = (const char *)definition->event;
    if (!schema.size || definition->bytes < schema.size)
        return false;
    memcpy(event, packed, schema.size);
    for (size_t i = 0; i < schema.field_count; i++) {
        enum iprof_type type = schema.fields[i].type;
        if (type != IPROF_TYPE_text && type != IPROF_TYPE_words)
            continue;
        void *field = (char *)event + schema.fields[i].offset;
        size_t offset;
        memcpy(&offset, field, sizeof offset);
        if (offset >= definition->bytes || offset % 8)
            return false;
        size_t room = definition->bytes - offset;
        const char *data = packed + offset;
        if (type == IPROF_TYPE_text ? !memchr(data, 0, room) : ((iprof_words *)field)->count > room / 8)
            return false;
        memcpy(field, &data, sizeof data);
    }
    return true;
}

#endif
