/* Gives each distinct value an id, and defines it in the trace once. Known values take no lock. Every
 * function returns 0 if there is no room. */
#ifndef CORE_RECORD_INTERN_H
#define CORE_RECORD_INTERN_H

#include "core/guest/map.h"
#include "iprof/events.h"

/* All zeros is an empty set. */
struct intern_set {
    struct map by_hash;
    _Atomic uint32_t count;
};

/* The id, from 1, of these bytes. For new ones, `define` is first called with the id, under guest_lock();
 * with no `define`, they get 0. */
uint32_t intern(struct intern_set *set, const void *data, size_t bytes,
                void (*define)(uint32_t id, const void *data, size_t bytes)) SHARED(intern);

/* The id of a `name`; the text need not end in NUL. */
uint32_t intern_name(const char *text, size_t length) SHARED(intern_name);

/* These ignore `process` and `id`. A program that keeps making up launch geometries gets, beyond
 * MAX_OPERATIONS, operations without one. */
#define MAX_OPERATIONS 65536
uint32_t intern_operation(const struct iprof_operation *operation) SHARED(intern_operation);
uint32_t intern_queue(uint32_t device, uint32_t number, uint32_t stream) SHARED(intern_queue);

/* Defines a device under a new id, which it returns. */
uint32_t define_device(struct iprof_device device) SHARED(define_device);

#endif
