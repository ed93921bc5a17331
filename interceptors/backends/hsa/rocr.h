/* ROCr's table of functions, through which all of its exports jump. It hands the table to OnLoad(). */
#ifndef HSA_ROCR_H
#define HSA_ROCR_H

#include <stdatomic.h>

#include "core/guest/guest.h"
#include "prototypes.h"

/* These are in the table only, and the header that declares them is C++. */
typedef void (*packet_writer)(const void *packets, uint64_t count);
typedef void (*packet_handler)(const void *packets, uint64_t count, uint64_t index, void *data,
                               packet_writer write);
typedef void (*queue_error_callback)(hsa_status_t status, hsa_queue_t *source, void *data);
typedef __typeof__(hsa_queue_create) queue_creator;
typedef hsa_status_t handler_registrar(hsa_queue_t *queue, packet_handler handler, void *data);

/* F(table, slot, function). AMD's slots are numbered as from ROCm 5.6. */
/* clang-format off */
#define ROCR_EXPORTS(F) \
    F(CORE, 0, hsa_init) \
    F(CORE, 1, hsa_shut_down) \
    F(CORE, 2, hsa_system_get_info) \
    F(CORE, 5, hsa_iterate_agents) \
    F(CORE, 6, hsa_agent_get_info) \
    F(CORE, 7, hsa_queue_create) \
    F(CORE, 9, hsa_queue_destroy) \
    F(CORE, 13, hsa_queue_load_write_index_scacquire) \
    F(CORE, 14, hsa_queue_load_write_index_relaxed) \
    F(CORE, 15, hsa_queue_store_write_index_relaxed) \
    F(CORE, 16, hsa_queue_store_write_index_screlease) \
    F(CORE, 17, hsa_queue_cas_write_index_scacq_screl) \
    F(CORE, 18, hsa_queue_cas_write_index_scacquire) \
    F(CORE, 19, hsa_queue_cas_write_index_relaxed) \
    F(CORE, 20, hsa_queue_cas_write_index_screlease) \
    F(CORE, 21, hsa_queue_add_write_index_scacq_screl) \
    F(CORE, 22, hsa_queue_add_write_index_scacquire) \
    F(CORE, 23, hsa_queue_add_write_index_relaxed) \
    F(CORE, 24, hsa_queue_add_write_index_screlease) \
    F(CORE, 38, hsa_signal_destroy) \
    F(CORE, 41, hsa_signal_store_relaxed) \
    F(CORE, 42, hsa_signal_store_screlease) \
    F(CORE, 61, hsa_signal_add_relaxed) \
    F(CORE, 62, hsa_signal_add_scacquire) \
    F(CORE, 63, hsa_signal_add_screlease) \
    F(CORE, 64, hsa_signal_add_scacq_screl) \
    F(CORE, 67, hsa_signal_subtract_screlease) \
    F(CORE, 84, hsa_executable_destroy) \
    F(CORE, 86, hsa_executable_freeze) \
    F(CORE, 93, hsa_executable_symbol_get_info) \
    F(CORE, 94, hsa_executable_iterate_symbols) \
    F(CORE, 98, hsa_system_get_major_extension_table) \
    F(CORE, 102, hsa_signal_silent_store_relaxed) \
    F(CORE, 103, hsa_signal_silent_store_screlease) \
    F(CORE, 108, hsa_agent_iterate_isas) \
    F(CORE, 109, hsa_isa_get_info_alt) \
    F(AMD, 2, hsa_amd_profiling_set_profiler_enabled) \
    F(AMD, 3, hsa_amd_profiling_async_copy_enable) \
    F(AMD, 4, hsa_amd_profiling_get_dispatch_time) \
    F(AMD, 5, hsa_amd_profiling_get_async_copy_time) \
    F(AMD, 7, hsa_amd_signal_async_handler) \
    F(AMD, 10, hsa_amd_queue_cu_set_mask) \
    F(AMD, 11, hsa_amd_memory_pool_get_info) \
    F(AMD, 12, hsa_amd_agent_iterate_memory_pools) \
    F(AMD, 13, hsa_amd_memory_pool_allocate) \
    F(AMD, 14, hsa_amd_memory_pool_free) \
    F(AMD, 19, hsa_amd_agents_allow_access) \
    F(AMD, 28, hsa_amd_pointer_info) \
    F(AMD, 33, hsa_amd_signal_create) \
    F(AMD, 39, hsa_amd_queue_set_priority)
/* clang-format on */

#define ROCR_MEMBER(table, slot, function) __typeof__(function) *function;

/* The entries as we found them. Our own calls go through these: they are not traced, and never wait for the
 * dynamic linker. */
extern struct rocr {
    ROCR_EXPORTS(ROCR_MEMBER)
    queue_creator *intercept_create;
    handler_registrar *intercept_register;

    /* NULL in a runtime that is older than they are. */
    hsa_status_t (*queue_get_info)(hsa_queue_t *queue, int attribute, void *value);
    hsa_status_t (*counted_queue_acquire)(hsa_agent_t agent, hsa_queue_type_t type,
                                          hsa_amd_queue_priority_t priority, queue_error_callback callback,
                                          void *data, uint64_t flags, hsa_queue_t **queue);
    hsa_status_t (*counted_queue_release)(hsa_queue_t *queue);
    hsa_status_t (*amd_queue_create)(hsa_agent_t agent, void *descriptors, uint32_t count);
} rocr;

/* From OnLoad() to OnUnload(), and never in a forked child. `rocr` may be called only meanwhile. */
extern _Atomic bool rocr_is_up;

/* Which ROCm the runtime is from, as far as the length of its table tells. */
extern enum rocr_age {
    ROCR_FROM_5,
    ROCR_FROM_6,
    ROCR_FROM_7,
    ROCR_AFTER_7_2,
} rocr_age;

/* During OnLoad(): makes every caller of a function reach `replacement`, which calls rocr.FUNCTION in turn.
 * Does nothing if the runtime lacks the function. */
#define ROCR_REPLACE(function, replacement) \
    rocr_replace(&rocr.function, (__typeof__(rocr.function)){replacement})
void rocr_replace(const void *member, void *replacement);

/* False if the table is too old or is laid out in an unknown way. */
bool rocr_read_table(void *table);

#endif
