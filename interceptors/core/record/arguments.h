/* --args: an event at a call's entry and one at its exit, written by the API's own provider library. */
#ifndef CORE_RECORD_ARGUMENTS_H
#define CORE_RECORD_ARGUMENTS_H

#include "core/record/call.h"

/* The start of a generated `struct given_FUNCTION`, in which a wrapper keeps the program's own arguments, and
 * later the result. */
struct given {
    uint64_t process; /* that recorded the entry, or 0 */
};

/* For a call that is `detailed`: before any argument is replaced, and after the hooks. */
void arguments_enter(const struct call *call, struct given *given) SHARED(arguments_enter);
void arguments_leave(const struct call *call, const struct given *given) SHARED(arguments_leave);

enum arguments_moment {
    ARGUMENTS_ENTRY,
    ARGUMENTS_EXIT,
};

/* What libiprof-provider-API.so exports. Called inside guest_enter(). `credit_bytes` is the provider's to
 * keep for the calling thread: what it may still emit after its last emit_begin(). */
typedef void arguments_recorder(const struct call *call, const struct given *given,
                                enum arguments_moment moment, size_t *credit_bytes);
#define ARGUMENTS_RECORDER_SYMBOL "iprof_record_arguments"

#endif
