/* Where our own libraries are, found from the running executable: in the build tree, or under any prefix. */
#ifndef LAYOUT_H
#define LAYOUT_H

#include <glib.h>
#include <stdbool.h>

#define LAYOUT_CORE_LIBRARY "libiprof-core.so"
#define LAYOUT_SHIM_LIBRARY "libiprof-daemon-shim.so"
#define LAYOUT_WRITER_PROGRAM "iprof-writer"

struct layout {
    char *library_dir; /* the wrappers, the core and the provider */
    char *helper_dir;  /* the shim and the writer */
    char *plugin_dir;
};

const struct layout *layout_get(void);

/* A name for `dir` that can stand in LD_PRELOAD, which has no quoting: `dir` itself, or else a new symbolic
 * link in `link_dir`. */
char *layout_preloadable(const char *dir, const char *link_dir, GError **error);

#endif
