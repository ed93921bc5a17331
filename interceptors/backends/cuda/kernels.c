/* Remembers the ids of each kernel by its handle, so that a launch need not look its name up. */
#include <stdlib.h>
#include <string.h>

#include "core/record/intern.h"
#include "state.h"

struct known_kernel {
    struct kernel_ids ids;
    char symbol[];
};

static struct map kernels;

/* An entry that this replaces is not freed, since another thread may be reading it. */
NEVER_INLINE struct kernel_ids add_kernel(CUfunction handle, const char *symbol)
{
    struct guest guest = guest_enter();
    size_t length = strlen(symbol);
    struct kernel_ids ids = {device_selects_kernel(symbol) ? intern_name(symbol, length) : 0};
    if (ids.name)
        ids.operation =
            intern_operation(&(struct iprof_operation){.kind = IPROF_KIND_KERNEL, .name = ids.name});
    struct known_kernel *known = handle ? malloc(sizeof *known + length + 1) : NULL;
    if (known) {
        known->ids = ids;
        memcpy(known->symbol, symbol, length + 1);
        if (!map_set(&kernels, (uintptr_t)handle, known))
            free(known);
    }
    guest_leave(guest);
    return ids;
}

struct kernel_ids kernel_named(CUfunction handle, const char *symbol)
{
    if (!symbol || !symbol[0])
        return (struct kernel_ids){0};
    /* After an unloading, a handle may come back as another kernel's. */
    const struct known_kernel *known = map_get(&kernels, (uintptr_t)handle);
    return likely(known && strcmp(known->symbol, symbol) == 0) ? known->ids : add_kernel(handle, symbol);
}
