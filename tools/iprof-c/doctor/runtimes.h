/* The GPU runtimes installed on this machine. They are read as files, and never loaded. */
#ifndef DOCTOR_RUNTIMES_H
#define DOCTOR_RUNTIMES_H

#include <glib.h>

/* The distinct files, links resolved, of the libraries whose names start with one of `prefixes`, in the
 * places where the dynamic linker or a ROCm program would look. */
GPtrArray *runtimes_find(const char *const *prefixes);

/* The set of functions that a library exports and whose names start with `prefix`. */
GHashTable *runtimes_exports(const char *path, const char *prefix);

#endif
