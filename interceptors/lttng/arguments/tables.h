/* How to record the arguments of an API's functions. The generator writes these tables, and the code of this
 * folder makes a provider library of them. docs/develop/format.md describes the events. */
#ifndef LTTNG_ARGUMENTS_TABLES_H
#define LTTNG_ARGUMENTS_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARG_MAX_ITEMS 16   /* of an array or a list */
#define ARG_MAX_SPELT 1024 /* bytes of flags or a list that are spelt out */

struct arg_name {
    int64_t value;
    const char *text;
    struct arg_names *of_value; /* for a key of a property list: the names of its value, or NULL */
};

/* The constants of an enumeration or of a set of flags. There is at least one, and their values differ. */
struct arg_names {
    const char *title;
    bool are_flags;
    unsigned count;
    const struct arg_name *names;
    const void *_Atomic lttng_type; /* made on first use */
};

/* Where a value is in a struct. */
struct arg_place {
    uint32_t offset, bytes;
};

/* clang-format off */
#define ARG_AT(type, member) {offsetof(type, member), sizeof(((type *)0)->member)}
#define ARG_WHOLE(type) {0, sizeof(type)}
/* clang-format on */

enum arg_style {
    ARG_SIGNED,
    ARG_UNSIGNED,
    ARG_HEX,
    ARG_REAL,
};

/* A value that is one number, or one member of a struct. */
struct arg_scalar {
    const char *suffix; /* of its field's name: "" or "__MEMBER" */
    struct arg_place place;
    enum arg_style style;
    struct arg_names *names; /* or NULL */
};

enum arg_shape {
    ARG_VALUE,  /* scalars */
    ARG_OPAQUE, /* a value that has no scalars to show */
    /* The rest are pointers to: */
    ARG_POINTEE,    /* scalars */
    ARG_TEXT,       /* a string, within the length if there is one */
    ARG_ARRAY,      /* numbers */
    ARG_NAMED,      /* numbers that have names */
    ARG_TEXTS,      /* pointers to strings */
    ARG_PROPERTIES, /* keys and values in turn, up to a key of 0 */
    ARG_BYTES,      /* a value of no known type */
};

/* The least of those that are there. The places are in the struct given_FUNCTION. */
struct arg_length {
    uint32_t constant;        /* or 0 */
    struct arg_place given;   /* an integer, or 0 bytes */
    struct arg_place written; /* a pointer to an integer of `bytes`, which may be NULL; or 0 bytes */
};

struct arg {
    const char *name;
    enum arg_shape shape;
    struct arg_place place; /* in the struct given_FUNCTION */
    bool is_output;         /* read at the exit; the entry has its address */
    bool needs_success;
    uint32_t item_bytes; /* of what it points to */
    unsigned scalar_count;
    const struct arg_scalar *scalars; /* within the value or the item */
    struct arg_length length;
    struct arg_place text_lengths; /* for ARG_TEXTS: a pointer to size_ts, or 0 bytes */
    struct arg_place
        inner; /* for ARG_TEXT: where its pointer is in a struct that `place` points to; or 0 bytes */
};

struct arg_event {
    const char *name;
    unsigned count;
    const struct arg *args;
};

struct arg_function {
    struct arg_event events[2];  /* by enum arguments_moment */
    struct probe *_Atomic probe; /* made at the first call */
};

extern const char arg_provider_name[];
extern struct arg_function arg_functions[]; /* by the index of the function */

/* The `_NAME_read` field of a pointer. */
enum arg_read {
    ARG_READ_NOTHING,
    ARG_READ_ALL,
    ARG_READ_PART,
};

#endif
