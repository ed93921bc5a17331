/* The GPU runtimes installed on this machine. They are read as files, and never loaded. */
#ifndef DOCTOR_RUNTIMES_H
#define DOCTOR_RUNTIMES_H

#include <glib.h>

/* The distinct files, links resolved, of the libraries that export an API: in the places where the dynamic
 * linker would look, and in those that its back end names. */
GPtrArray *runtimes_find(unsigned api);

/* The set of the API's functions that a library exports. NULL if the file is unreadable or no library. */
GHashTable *runtimes_exports(const char *path, unsigned api);

#endif
