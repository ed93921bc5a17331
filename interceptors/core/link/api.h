/* An API's functions, as its generated wrapper library describes them, and their binding to the runtime. */
#ifndef CORE_LINK_API_H
#define CORE_LINK_API_H

#include <stdatomic.h>
#include <stddef.h>

#include "core/guest/guest.h"
#include "iprof/api.h"

/* What is done with a function's calls. Decided at the first one. */
enum gate {
    GATE_UNDECIDED,
    GATE_CLOSED, /* not recorded */
    GATE_OPEN,
    GATE_OPEN_SLOWLY, /* timed by the system clock, for want of a cycle counter */
    GATE_DETAILED,    /* recorded with arguments or a stack */
};

struct function {
    void *_Atomic real; /* set before the gate is decided */
    _Atomic uint8_t gate;
    uint8_t class_; /* enum iprof_class */
    bool exported;  /* else it is reached only through the API's own look-up function */
    uint16_t id;
    const char *symbol;
    const char *name; /* in reports */
    void *wrapper;
};

struct status_name {
    int32_t status;
    _Atomic bool defined; /* in the trace */
    const char *name;
};

struct api {
    unsigned number;
    struct function *functions; /* sorted by symbol */
    size_t function_count;
    struct status_name *statuses;
    size_t status_count;
    const char *const *patterns; /* globs, NULL-ended: the exports of the runtime that belong to the API */
    bool counts_outermost;       /* a call inside another of the API is no call of its own */
    _Atomic bool used;
    const void *_Atomic home; /* an address in the copy of the runtime that is bound */
};

/* By API number; NULL where the wrapper library is not preloaded. The dynamic linker fills it in, so it is
 * ready before any constructor runs. */
extern struct api *const loaded_apis[IPROF_MAX_APIS];

struct function *api_find_function(const struct api *api, const char *symbol) SHARED(api_find_function);

/* Finds the runtime's function, and keeps its library loaded from then on. `caller` is an address in the
 * library whose scope is tried after the global one, or NULL. Returns NULL if no loaded library has it. */
void *function_bind(struct function *function, const void *caller) SHARED(function_bind);

static inline void *function_real(struct function *function)
{
    void *real = atomic_load_explicit(&function->real, memory_order_acquire);
    return likely(real) ? real : function_bind(function, NULL);
}

#endif
