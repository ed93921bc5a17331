/* How the fields of one class of FUNCTION_entry or FUNCTION_exit events make up arguments. Only the fields'
 * names and types say so: see "Events" in docs/develop/format.md. */
#ifndef MODEL_ARGUMENTS_LAYOUT_H
#define MODEL_ARGUMENTS_LAYOUT_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

enum leaf_type {
    LEAF_SIGNED,
    LEAF_UNSIGNED,
    LEAF_HEX,
    LEAF_POINTER, /* 64 bits of hex, where 0 is NULL */
    LEAF_FLOAT,
    LEAF_DOUBLE,
    LEAF_ENUMERATION,
    LEAF_STRING,
    LEAF_SPELT, /* text that is no string of the program's */
    LEAF_UNKNOWN,
};

/* A field that holds a value, or one member of it. */
struct leaf {
    uint32_t member; /* of the payload */
    enum leaf_type type;
    bool is_array; /* of that type */
    char *before;  /* such as "{x=" or "}, y=" */
    /* An enumeration's latest value. The label belongs to the event class, and may be NULL. */
    bool has_latest;
    int64_t latest;
    const char *latest_label;
};

struct parameter {
    char *name;
    int address, read; /* members of the payload, or -1 */
    uint32_t first_leaf, leaf_count;
    uint32_t open_braces; /* after the last leaf */
};

struct layout {
    bool is_exit;
    GArray *parameters, *leaves;
};

/* NULL if the class is not one of these. The names are safe to print. */
struct layout *layout_new(const bt_event_class *event_class);
void layout_free(struct layout *layout);

#endif
