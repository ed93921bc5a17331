/* Every option of iprof-c. Parsing, the sinks' parameters, --help, the manual page and the completions all
 * come from this table, so a new option is one row. */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include <stdbool.h>

enum option_group {
    GROUP_ACTION,    /* what to do instead of recording; at most one */
    GROUP_RECORDING, /* refused when only reporting */
    GROUP_SELECTING, /* for the recorder and for the sinks */
    GROUP_REPORTING, /* passed to the sinks under its long name */
    GROUP_GENERAL,
};

enum option_type {
    TYPE_SWITCH,
    TYPE_TEXT,
    TYPE_TEXTS,    /* repeatable */
    TYPE_CHOICE,   /* one of `choices` */
    TYPE_INTEGER,  /* at least `minimum` */
    TYPE_REAL,     /* not negative */
    TYPE_SIZE,     /* bytes, with an optional K, M, G or T */
    TYPE_MOMENT,   /* see moment.h */
    TYPE_RANKS,    /* 0,4-7 */
    TYPE_INPUT,    /* a file to read */
    TYPE_OUTPUT,   /* a path that may hold placeholders */
    TYPE_TIMELINE, /* an optional TYPE_OUTPUT, known by its suffix */
};

struct option_info {
    const char *name;
    char letter; /* or 0 */
    enum option_group group;
    enum option_type type;
    const char *argument; /* its name in the help */
    const char *help;     /* half a line */
    const char *more;     /* sentences that only the manual page adds, or NULL */
    const char *fallback; /* the value when the option is not given, or NULL */
    const char *choices;  /* separated by spaces. For other types than TYPE_CHOICE, only completions. */
    int minimum;
    const char *heading; /* in the help and the manual page: for this row and those after it */
};

struct option_example {
    const char *command;
    const char *effect;
};

/* Each ends with a row of zeros. */
extern const struct option_info option_table[];
extern const struct option_example option_examples[];

static inline bool option_is_for_sinks(const struct option_info *option)
{
    return option->group == GROUP_REPORTING || option->group == GROUP_SELECTING;
}

/* The actions take their runs as operands, which may stand anywhere on the command line. */
static inline bool option_takes_value(const struct option_info *option)
{
    return option->type != TYPE_SWITCH;
}

#endif
