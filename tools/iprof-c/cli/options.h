/* The command line, checked against option_table.h. Options are named by their long names; asking for one
 * that is not in the table is a bug, and aborts. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <glib.h>
#include <stdint.h>

#include "cli/option_table.h"

/* Wait for `delay_ns`, and then record for `duration_ns`, so many times; 0 is for ever. */
struct period {
    uint64_t delay_ns, duration_ns, repeats;
};

/* What the command lines of rocprof and rocprofv3 can ask for, and ours cannot. */
struct front_end_options {
    GPtrArray *settings; /* KEY=VALUE, for the exports; NULL-ended */
    GArray *periods;     /* struct period, one after another */
    bool names_run;      /* the front end chose the run directory, and any of a job's ranks may join it */
    bool expects_reruns; /* the user has asked for the program to be run more than once */
};

struct options {
    GHashTable *values;  /* long name -> GPtrArray of strings */
    GPtrArray *operands; /* the command, or an action's runs; NULL-ended, with the NULL not counted */
    const char *action;  /* the long name of the GROUP_ACTION option, or NULL to record */
    struct front_end_options front_end;
    unsigned operands_before_against; /* with --against: how many of the runs are the baseline */
};

struct options *options_new(void);
void options_free(struct options *options);

/* Fills `options` from the words after the program's name. A front end with another syntax does the same with
 * options_set() and options_add_operand(). */
bool options_parse(struct options *options, char *const *words, GError **error);

/* Checks and stores a value; NULL for a switch. */
bool options_set(struct options *options, const char *name, const char *value, GError **error);
void options_add_operand(struct options *options, const char *word);
void options_add_setting(const struct options *options, const char *key, const char *value);

/* Refuses what cannot go together. */
bool options_check(const struct options *options, GError **error);

bool options_given(const struct options *options, const char *name);
/* The last value given, else the table's fallback, else NULL. "" for an optional value left out. */
const char *options_text(const struct options *options, const char *name);
/* All values given, NULL-ended. */
const char *const *options_texts(const struct options *options, const char *name);
/* Of a TYPE_INTEGER, TYPE_REAL or TYPE_SIZE; 0 if it has no value. */
double options_number(const struct options *options, const char *name);
uint64_t options_duration_ns(const struct options *options, const char *name);
/* The position of a TYPE_CHOICE's value among the choices; 0 if it has none. */
unsigned options_choice(const struct options *options, const char *name);
bool options_has_rank(const struct options *options, const char *name, int rank);

#endif
