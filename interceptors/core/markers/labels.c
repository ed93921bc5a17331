/* The program's names for its threads, devices and streams. */
#include <stdlib.h>
#include <string.h>

#include "core/guest/map.h"
#include "core/markers/range.h"
#include "core/record/definitions.h"

#define MAX_DEVICES 128

struct waiting_label {
    device_lookup *lookup;
    char name[];
};

static struct waiting_label *_Atomic waiting[MAX_DEVICES]; /* by ordinal */
static device_lookup *_Atomic awaited;                     /* NULL unless some are waiting */

/* Pools give a thread or a stream its name again for every task, and a definition takes room for good. */
void marker_label(enum iprof_label_target target, uint32_t id, const char *name)
{
    static struct map given;
    if (!id || !name)
        return;
    uint64_t key = (uint64_t)target << 32 | id;
    void *hash = (void *)(uintptr_t)hash_bytes(this_process.id, name, strlen(name));
    if (map_get(&given, key) == hash)
        return;
    map_set(&given, key, hash);
    DEFINE(label, .target = target, .id = id, .text = name);
}

void marker_label_device(device_lookup *lookup, int ordinal, const char *name)
{
    if (!lookup || !name || ordinal < 0 || ordinal >= MAX_DEVICES)
        return;
    size_t name_bytes = strlen(name) + 1;
    struct waiting_label *label = malloc(sizeof *label + name_bytes);
    if (!label)
        return;
    label->lookup = lookup;
    memcpy(label->name, name, name_bytes);
    free(atomic_exchange(&waiting[ordinal], label));
    awaited = lookup;
    ranges_join_core();
    labels_retry();
}

void labels_retry(void)
{
    /* Once there is a first device, an ordinal that has none never will. */
    device_lookup *lookup = atomic_load_explicit(&awaited, memory_order_relaxed);
    if (likely(!lookup) || !lookup(0))
        return;
    awaited = NULL;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        struct waiting_label *label = atomic_exchange(&waiting[ordinal], NULL);
        if (label)
            marker_label(IPROF_LABEL_DEVICE, label->lookup(ordinal), label->name);
        free(label);
    }
}
