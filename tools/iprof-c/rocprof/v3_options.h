/* rocprofv3's options, and the values that one run of the program has for them. They come from its command
 * line, or from a job of its input file, where kernel_trace is the key for --kernel-trace. */
#ifndef ROCPROF_V3_OPTIONS_H
#define ROCPROF_V3_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

enum v3_arity {
    V3_FLAG, /* optionally followed by true or false, or a word like them */
    V3_ONE,
    V3_MANY
};

enum v3_support {
    V3_DONE,
    V3_HARMLESS, /* changes nothing that we write */
    V3_LACKING,  /* a part of the output is missing: the job runs if it asks for any other */
    V3_REFUSED
};

struct v3_option {
    const char *name;
    char letter; /* or 0 */
    enum v3_arity arity;
    const char *argument; /* its name in the help, or the choices with | between them */
    const char *help;     /* of one that is lacking or refused: the nearest thing that we have */
    enum v3_support support;
};

/* Ends with a row of zeros. */
extern const struct v3_option v3_options[];

/* By name, with - or _ between its words. NULL if there is none. */
const struct v3_option *v3_option_named(const char *name);

struct v3_job {
    GHashTable *values;       /* by the option's name: its values, NULL-ended */
    GHashTable *spellings;    /* by the option's name: how the user wrote it */
    const char *subdirectory; /* pmc_ or pass_, if it comes from an input file; else NULL */
};

struct v3_job *v3_job_new(void);
void v3_job_free(void *job);

/* Checks the values, which replace any that the option had. A flag with none is true. */
bool v3_job_set(struct v3_job *job, const struct v3_option *option, const char *spelling,
                const char *const *values, GError **error);

/* Copies into `job` all that `other` has. */
void v3_job_merge(struct v3_job *job, const struct v3_job *other);

/* Asking for a name that is not in the table is a bug, and aborts. */
bool v3_given(const struct v3_job *job, const char *name);
bool v3_flag(const struct v3_job *job, const char *name, bool absent);
const char *v3_text(const struct v3_job *job, const char *name); /* NULL if absent or empty */
const char *const *v3_texts(const struct v3_job *job, const char *name);
const char *v3_spelling(const struct v3_job *job, const char *name); /* of one that is given */

/* Reads the options of a command line, and leaves *words at the command. Each --pmc adds its counters to
 * `pmc`, as one text. */
bool v3_job_parse(struct v3_job *job, char *const **words, GPtrArray *pmc, GError **error);

#endif
