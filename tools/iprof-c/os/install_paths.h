/* Where our own libraries are, found from the running executable: in the build tree, or under any prefix. */
#ifndef OS_INSTALL_PATHS_H
#define OS_INSTALL_PATHS_H

#include <glib.h>
#include <stdbool.h>

#define INSTALLED_CORE_LIBRARY "libiprof-core.so"
#define INSTALLED_SHIM_LIBRARY "libiprof-daemon-shim.so"
#define INSTALLED_WRITER_PROGRAM "iprof-writer"

struct install_paths {
    char *library_dir; /* the wrappers, the core and the provider */
    char *helper_dir;  /* the shim and the writer */
    char *plugin_dir;
    char *bundled_dir; /* the portable package's LTTng, Babeltrace2 and libraries; otherwise NULL */
};

const struct install_paths *install_paths_get(void);

/* The directory, with no link in it, of the loaded library that has this function. NULL if none has. */
char *install_paths_of_library(const char *function);

/* A name for `dir` that can stand in LD_PRELOAD, which has no quoting: `dir` itself, or else a new symbolic
 * link in `link_dir`. */
char *install_paths_preloadable(const char *dir, const char *link_dir, GError **error);

#endif
