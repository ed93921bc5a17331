/* The tool that Kokkos would have loaded in our place. Kokkos has room for one, so we pass every event on. */
#ifndef KOKKOS_USER_TOOL_H
#define KOKKOS_USER_TOOL_H

#include "callbacks.h"
#include "core/guest/guest.h"

#define CALLBACK_DECLARATION(name, parameters, arguments) INTERPOSED void kokkosp_##name parameters;
RECORDED_CALLBACKS(CALLBACK_DECLARATION)
PASSED_CALLBACKS(CALLBACK_DECLARATION)

/* All NULL without such a tool. */
#define CALLBACK_MEMBER(name, parameters, arguments) __typeof__(&kokkosp_##name) name;
struct user_tool {
    bool is_loaded;
    RECORDED_CALLBACKS(CALLBACK_MEMBER)
    PASSED_CALLBACKS(CALLBACK_MEMBER)
};
extern struct user_tool user_tool;

/* Above zero while the thread is in the user's tool. Its calls of its own kokkosp_ functions then come to
 * ours, which were loaded first, and are no events. */
extern THREAD_LOCAL unsigned user_tool_depth;

#define PASS_ON(name, arguments)      \
    do {                              \
        if (user_tool.name) {         \
            user_tool_depth++;        \
            user_tool.name arguments; \
            user_tool_depth--;        \
        }                             \
    } while (0)

/* Loads it, if there is one, and calls its kokkosp_init_library(). */
void user_tool_start(int order, uint64_t version, uint32_t count, void *devices);

/* old_kokkos.c: whether the program's Kokkos is known to read only KOKKOS_PROFILE_LIBRARY. */
bool kokkos_is_old(void);

#endif
