/* The vocabulary that every API is described in. The numbers are part of the trace format: only append. */
#ifndef IPROF_API_H
#define IPROF_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An API has a number from 1, and a function's id is that number above its index in the API. Both belong to
 * one build: a trace names them with `api` and `function` events. */
#define IPROF_MAX_APIS 16
#define IPROF_FUNCTION_BITS 10
#define IPROF_MAX_FUNCTIONS (IPROF_MAX_APIS << IPROF_FUNCTION_BITS)

static inline unsigned iprof_function_api(unsigned function)
{
    return function >> IPROF_FUNCTION_BITS;
}

/* A call's caller is the program, or the number of the API whose runtime made the call. */
#define IPROF_CALLER_PROGRAM 0

/* What a function is for. */
enum iprof_class {
    IPROF_CLASS_OTHER,
    IPROF_CLASS_LAUNCH, /* submits kernels */
    IPROF_CLASS_COPY,
    IPROF_CLASS_FILL,
    IPROF_CLASS_MAP, /* maps, unmaps, pins or migrates memory */
    IPROF_CLASS_ALLOC,
    IPROF_CLASS_FREE,
    IPROF_CLASS_BUILD,  /* compiles or loads device code */
    IPROF_CLASS_WAIT,   /* blocks until the device has done something */
    IPROF_CLASS_POLL,   /* asks whether it has */
    IPROF_CLASS_ATOMIC, /* a signal or queue-index access: recorded only in `full` mode */
    IPROF_CLASS_SETUP,  /* starts a runtime, or creates or destroys a context or queue */
    IPROF_CLASS_COUNT
};

/* What a device operation is. */
enum iprof_kind {
    IPROF_KIND_KERNEL,
    IPROF_KIND_COPY,
    IPROF_KIND_FILL,
    IPROF_KIND_MAP,
    IPROF_KIND_OTHER,
    IPROF_KIND_COUNT
};

enum iprof_direction {
    IPROF_DIRECTION_NONE, /* not a copy, or one whose ends are not known */
    IPROF_DIRECTION_H2D,
    IPROF_DIRECTION_D2H,
    IPROF_DIRECTION_D2D,
    IPROF_DIRECTION_H2H,
    IPROF_DIRECTION_FILL,
    IPROF_DIRECTION_COUNT
};

enum iprof_memory {
    IPROF_MEMORY_DEVICE,
    IPROF_MEMORY_PINNED, /* host memory that the runtime allocated or locked */
    IPROF_MEMORY_MANAGED,
    IPROF_MEMORY_COUNT
};

/* One API of this build. The generator writes the table from the annotation files. Lists end with NULL. */
struct iprof_api_info {
    const char *name;           /* as in -b; its wrappers are in libiprof-NAME.so */
    const char *heading;        /* of its table in the tally */
    const char *built_for;      /* the version of the headers */
    const char *const *exports; /* how the names of the libraries that export the API begin */
    const char *const *runtime; /* the same for the other libraries of its runtime */
};

/* Indexed by API number; entry 0 and the entries after the last API are zero. */
extern const struct iprof_api_info iprof_apis[IPROF_MAX_APIS];

/* The first of `prefixes` that begins the file name in `path`, or NULL. It calls no string function, because
 * it runs inside dlsym, which a sanitizer's runtime uses before its own string functions work. */
static inline const char *iprof_library_match(const char *path, const char *const *prefixes)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    for (; prefixes && *prefixes; prefixes++) {
        unsigned length = 0;
        while ((*prefixes)[length] && (*prefixes)[length] == name[length])
            length++;
        if (!(*prefixes)[length])
            return *prefixes;
    }
    return NULL;
}

/* Whether the library exports the API or is another part of its runtime. */
static inline bool iprof_library_is_runtime(const char *path, const struct iprof_api_info *api)
{
    return iprof_library_match(path, api->exports) || iprof_library_match(path, api->runtime);
}

#endif
