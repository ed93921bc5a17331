/* The placeholders of rocprofv3's output paths, such as %hostname%, {pid}, %r and %env{USER}%. */
#ifndef ROCPROF_PLACEHOLDERS_H
#define ROCPROF_PLACEHOLDERS_H

#include <stdbool.h>

/* `command` is the program and its arguments. Sets *is_private if the path names the process or its rank.
 * What is no placeholder stays as it is. To be freed. */
char *placeholders_expand(const char *path, char *const *command, bool *is_private);

#endif
