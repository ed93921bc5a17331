/* The sets of names, operations and queues, each a hash table from the bytes to an id. */
#include "core/record/intern.h"

#include <stdlib.h>
#include <string.h>

#include "core/record/definitions.h"

struct interned {
    uint32_t id;
    size_t bytes;
    _Alignas(8) char data[]; /* followed by a NUL */
};

/* Leaves in *key the first free key if the value is new. */
static uint32_t find(const struct intern_set *set, uint64_t *key, const void *data, size_t bytes)
{
    for (const struct interned *known; (known = map_get(&set->by_hash, *key)); ++*key)
        if (known->bytes == bytes && memcmp(known->data, data, bytes) == 0)
            return known->id;
    return 0;
}

uint32_t intern(struct intern_set *set, const void *data, size_t bytes,
                void (*define)(uint32_t id, const void *data, size_t bytes))
{
    uint64_t key = hash_bytes(0, data, bytes);
    uint32_t id = find(set, &key, data, bytes);
    if (likely(id) || !define)
        return id;

    guest_lock();
    id = find(set, &key, data, bytes);
    struct interned *entry = id ? NULL : calloc(1, sizeof *entry + bytes + 1);
    if (entry) {
        id = entry->id = ++set->count;
        entry->bytes = bytes;
        memcpy(entry->data, data, bytes);
        define(id, entry->data, bytes);
        if (!map_set(&set->by_hash, key, entry))
            free(entry);
    }
    guest_unlock();
    return id;
}

static void define_name(uint32_t id, const void *text, size_t length)
{
    (void)length;
    DEFINE(name, .id = id, .text = text);
}

uint32_t intern_name(const char *text, size_t length)
{
    static struct intern_set names;
    return intern(&names, text, length < IPROF_MAX_TEXT ? length : IPROF_MAX_TEXT, define_name);
}

static void define_operation(uint32_t id, const void *key, size_t bytes)
{
    (void)bytes;
    struct iprof_operation operation = *(const struct iprof_operation *)key;
    operation.id = id;
    define_event(IPROF_EVENT_operation, &operation);
}

/* Operations are compared by all of their fields, which must be integers, with zeros for the padding. */
static uint32_t intern_fields(struct intern_set *set, const struct iprof_operation *operation,
                              bool may_define)
{
    struct iprof_operation key;
    memset(&key, 0, sizeof key);
#define COPY_FIELD(type, field) key.field |= operation->field;
    IPROF_FIELDS_operation(COPY_FIELD);
    return intern(set, &key, sizeof key, may_define ? define_operation : NULL);
}

uint32_t intern_operation(const struct iprof_operation *operation)
{
    static struct intern_set operations;
    bool has_room = atomic_load_explicit(&operations.count, memory_order_relaxed) < MAX_OPERATIONS;
    uint32_t id = intern_fields(&operations, operation, has_room);
    if (likely(id))
        return id;

    define_warning(IPROF_LOSS_NONE, "more than %d launch geometries: later ones are listed without theirs",
                   MAX_OPERATIONS);
    struct iprof_operation plain = {
        .kind = operation->kind, .name = operation->name, .direction = operation->direction};
    return intern_fields(&operations, &plain, true);
}

static void define_queue(uint32_t id, const void *data, size_t bytes)
{
    (void)bytes;
    const uint32_t *key = data;
    DEFINE(queue, .id = id, .device = key[0], .number = key[1], .stream = key[2]);
}

uint32_t intern_queue(uint32_t device, uint32_t number, uint32_t stream)
{
    static struct intern_set queues;
    const uint32_t key[] = {device, number, stream};
    return intern(&queues, key, sizeof key, define_queue);
}

uint32_t define_device(struct iprof_device device)
{
    static _Atomic uint32_t devices;
    device.id = ++devices;
    define_event(IPROF_EVENT_device, &device);
    return device.id;
}
