/* The names of a run's functions, kernels and markers. Equal texts are one object, so names are compared by
 * address and are demangled once. */
#ifndef MODEL_NAMES_H
#define MODEL_NAMES_H

#include <glib.h>
#include <stdint.h>

struct name {
    const char *text; /* as recorded: any bytes but NUL */
    uint32_t index;   /* dense, from 0: for an output's own table of names */
    /* Set on first use by the functions below. */
    struct name *demangled;
    struct name *base;
};

struct names;

struct names *names_new(void);
void names_free(struct names *names);

/* The results live as long as `names`. */
struct name *names_intern(struct names *names, const char *text);
struct name *names_printf(struct names *names, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A symbol as its source spells it; `symbol` itself if it is not mangled. */
struct name *names_demangled(struct names *names, struct name *symbol);

/* The same without return type, template arguments and parameters. */
struct name *names_base(struct names *names, struct name *symbol);

/* The base name without its namespaces and classes. It is worked out again on every call. */
struct name *names_unqualified(struct names *names, struct name *symbol);

#endif
