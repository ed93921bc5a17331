/* Which APIs are traced, and the environment that brings their wrappers into the program. A set of APIs has
 * bit n for API n of iprof/api.h. */
#ifndef RECORD_BACKENDS_H
#define RECORD_BACKENDS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads the value of -b; NULL is all that are built. */
bool backends_parse(const char *list, uint32_t *apis, GError **error);

char *backends_wrapper_path(const char *dir, const char *api);

/* Our own environment with the wrappers added. Links to them may be made in `shared_dir`. */
char **backends_environment(uint32_t apis, const char *shared_dir, GError **error);

#endif
