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

/* A call's caller is the program, one of a vendor's libraries that the program has called, or the number of
 * the API whose runtime made the call. No API has the library's number. */
#define IPROF_CALLER_PROGRAM 0
#define IPROF_CALLER_LIBRARY 15

/* Whether the call is a step of the program's own work, and not one of a runtime's ways of doing such a step.
 */
static inline bool iprof_caller_acts_for_program(unsigned caller)
{
    return caller == IPROF_CALLER_PROGRAM || caller == IPROF_CALLER_LIBRARY;
}

enum iprof_class_traits {
    IPROF_IS_WORK = 1 << 0,   /* `minimal` mode keeps it, and --stacks takes its stack */
    IPROF_ONLY_FULL = 1 << 1, /* recorded only in `full` mode */
};

/* What a function is for: C(enumerator, its name in annotations and exports, traits, its enum activity in the
 * breakdown). The generator reads the names from here. */
/* clang-format off */
#define IPROF_CLASSES(C) \
    C(OTHER,  "other",  0,               OTHER) \
    C(LAUNCH, "launch", IPROF_IS_WORK,   LAUNCH) /* submits kernels */ \
    C(COPY,   "copy",   IPROF_IS_WORK,   COPY) \
    C(FILL,   "fill",   IPROF_IS_WORK,   COPY) \
    C(MAP,    "map",    IPROF_IS_WORK,   COPY)   /* maps, unmaps, pins or migrates memory */ \
    C(ALLOC,  "alloc",  IPROF_IS_WORK,   ALLOC) \
    C(FREE,   "free",   IPROF_IS_WORK,   ALLOC) \
    C(BUILD,  "build",  IPROF_IS_WORK,   BUILD)  /* compiles or loads device code */ \
    C(WAIT,   "wait",   IPROF_IS_WORK,   WAIT)   /* blocks until the device has done something */ \
    C(POLL,   "poll",   0,               WAIT)   /* asks whether it has */ \
    C(ATOMIC, "atomic", IPROF_ONLY_FULL, OTHER)  /* an access to a signal or a queue's index */ \
    C(SETUP,  "setup",  0,               SETUP)  /* starts a runtime, or makes or ends a context or queue */ \
    C(COMMUNICATE, "communicate", IPROF_IS_WORK, COMMUNICATE) /* with other ranks, or through them a file */ \
    /* end */
/* clang-format on */

#define IPROF_CLASS_ENUMERATOR(enumerator, name, traits, activity) IPROF_CLASS_##enumerator,
enum iprof_class {
    IPROF_CLASSES(IPROF_CLASS_ENUMERATOR) IPROF_CLASS_COUNT
};

static inline bool iprof_class_has(enum iprof_class class_, enum iprof_class_traits trait)
{
#define IPROF_CLASS_TRAITS(enumerator, name, traits, activity) traits,
    static const uint8_t traits[] = {IPROF_CLASSES(IPROF_CLASS_TRAITS)};
    return traits[class_] & trait;
}

static inline const char *iprof_class_name(enum iprof_class class_)
{
#define IPROF_CLASS_NAME(enumerator, name, traits, activity) name,
    static const char *const names[] = {IPROF_CLASSES(IPROF_CLASS_NAME)};
    return names[class_];
}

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
    const char *name;             /* as in -b; its wrappers are in libiprof-NAME.so */
    const char *heading;          /* of its table in the tally */
    const char *built_for;        /* the version of the headers */
    const char *const *exports;   /* how the names of the libraries that export the API begin */
    const char *const *runtime;   /* the same for the other libraries of its runtime */
    const char *const *libraries; /* and for those whose calls are IPROF_CALLER_LIBRARY's */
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
