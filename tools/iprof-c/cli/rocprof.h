/* Translates rocprof's command line into our options. */
#ifndef CLI_ROCPROF_H
#define CLI_ROCPROF_H

#include "cli/options.h"

/* The words of a rocprof command line after its name, or NULL if `argv` is not one: it is if it starts with
 * --rocprof, or if the program is called through a link named rocprof. */
char **rocprof_words(char **argv);

/* Sets "rocprof" too. */
bool rocprof_parse(struct options *options, char *const *words, GError **error);

/* Refuses the options of this front end where our own command line would pass over them. */
bool rocprof_check(const struct options *options, GError **error);

void rocprof_help(void);

#endif
