/* What the launcher needs to know of each back end. The generator writes the table from the directives of the
 * `annotations` files, which docs/develop/extending.md lists. */
#ifndef IPROF_BACKEND_H
#define IPROF_BACKEND_H

#include "iprof/api.h"

/* Before a variable's name: where IPROF_INJECT_REPLACE leaves the value that the user had given it. */
#define IPROF_USER_VALUE_PREFIX "IPROF_C_USER_"

enum iprof_inject_how {
    IPROF_INJECT_DEFAULT,        /* set it to `text`, unless the user has set it */
    IPROF_INJECT_PREPEND,        /* put the wrapper library first in a list that `text` separates */
    IPROF_INJECT_REPLACE,        /* set it to the wrapper library */
    IPROF_INJECT_REPLACE_IF_SET, /* the same, but only if the user has set it */
};

/* A variable of the program's environment, through which a runtime finds the back end. */
struct iprof_injection {
    const char *variable;
    enum iprof_inject_how how;
    const char *text;
};

struct iprof_device_file {
    const char *glob;   /* one file that matches must open */
    const char *remedy; /* follows "is absent, " */
};

/* Lists end with NULL, or with an entry of zeros. */
struct iprof_backend {
    const char *const *functions; /* globs of the API's exports; one that begins with '!' excludes */
    const char *const *with;      /* back ends that are preloaded along with it */
    const struct iprof_injection *inject;
    const char *const *search; /* directories that may hold its runtime; one may begin with $VARIABLE */
    const struct iprof_device_file *device_files;
    const char *const *environment;    /* the variables that a trace keeps */
    const char *const *library_frames; /* libraries that call it for the program, by how their names begin */
    const char *const *header_frames;  /* parts of the paths of its headers */
};

/* Indexed like iprof_apis. */
extern const struct iprof_backend iprof_backends[IPROF_MAX_APIS];

#define IPROF_EACH_API(number) \
    for (unsigned number = 1; number < IPROF_MAX_APIS && iprof_apis[number].name; number++)

#endif
