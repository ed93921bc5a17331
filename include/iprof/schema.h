/* The events of events.h as data, for code that handles them all alike. */
#ifndef IPROF_SCHEMA_H
#define IPROF_SCHEMA_H

#include "iprof/events.h"

enum iprof_type {
    IPROF_TYPE_u32,
    IPROF_TYPE_i32,
    IPROF_TYPE_u64,
    IPROF_TYPE_i64,
    IPROF_TYPE_hex,
    IPROF_TYPE_real,
    IPROF_TYPE_text,
    IPROF_TYPE_words,
};

struct iprof_field {
    const char *name;
    enum iprof_type type;
    size_t offset; /* in the event's struct */
};

struct iprof_schema {
    const char *name;
    size_t size;
    const struct iprof_field *fields; /* `process` first */
    size_t field_count;
};

static inline struct iprof_schema iprof_schema_of(enum iprof_event kind)
{
#define IPROF_SCHEMA_FIELD(type, field) {#field, IPROF_TYPE_##type, offsetof(layout, field)},
#define IPROF_SCHEMA_CASE(event, traits)                                                              \
    case IPROF_EVENT_##event: {                                                                       \
        typedef struct iprof_##event layout;                                                          \
        static const struct iprof_field fields[] = {IPROF_SCHEMA_FIELD(u64, process)                  \
                                                        IPROF_FIELDS_##event(IPROF_SCHEMA_FIELD)};    \
        return (struct iprof_schema){#event, sizeof(layout), fields, sizeof fields / sizeof *fields}; \
    }
    switch (kind) {
        IPROF_EVENTS(IPROF_SCHEMA_CASE)
    default:
        return (struct iprof_schema){0};
    }
}

#endif
