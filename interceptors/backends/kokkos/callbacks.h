/* The functions that Kokkos looks for in a tool, as kokkosp_NAME. They have only been added to since
 * Kokkos 2. */
#ifndef KOKKOS_CALLBACKS_H
#define KOKKOS_CALLBACKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct space {
    char name[64]; /* not always NUL-ended */
};

struct tool_settings {
    bool requires_global_fencing;
};

struct tool_interface {
    void (*fence)(uint32_t device);
    void (*reserved[31])(void);
};

/* Of these only the size matters: they are passed on by value. */
struct tuning_value {
    uint64_t words[10];
};
struct tuning_goal {
    uint64_t words[2];
};

/* F(name, parameters, arguments) */
/* clang-format off */
#define RECORDED_CALLBACKS(F) \
    F(init_library, (int order, uint64_t version, uint32_t count, void *devices), ) \
    F(request_tool_settings, (uint32_t count, struct tool_settings *settings), ) \
    F(provide_tool_programming_interface, (uint32_t count, struct tool_interface interface), ) \
    F(begin_parallel_for, (const char *label, uint32_t device, uint64_t *id), ) \
    F(begin_parallel_reduce, (const char *label, uint32_t device, uint64_t *id), ) \
    F(begin_parallel_scan, (const char *label, uint32_t device, uint64_t *id), ) \
    F(begin_fence, (const char *label, uint32_t device, uint64_t *id), ) \
    F(end_parallel_for, (uint64_t id), ) \
    F(end_parallel_reduce, (uint64_t id), ) \
    F(end_parallel_scan, (uint64_t id), ) \
    F(end_fence, (uint64_t id), ) \
    F(push_profile_region, (const char *label), ) \
    F(pop_profile_region, (void), ) \
    F(allocate_data, (struct space space, const char *label, const void *address, uint64_t bytes), ) \
    F(deallocate_data, (struct space space, const char *label, const void *address, uint64_t bytes), ) \
    F(begin_deep_copy, (struct space to, const char *to_label, const void *target, struct space from, \
                        const char *from_label, const void *source, uint64_t bytes), ) \
    F(end_deep_copy, (void), ) \
    F(create_profile_section, (const char *label, uint32_t *id), ) \
    F(start_profile_section, (uint32_t id), ) \
    F(stop_profile_section, (uint32_t id), ) \
    F(destroy_profile_section, (uint32_t id), ) \
    F(profile_event, (const char *label), )

/* Those that only the user's tool has a use for. */
#define PASSED_CALLBACKS(F) \
    F(finalize_library, (void), ()) \
    F(parse_args, (int count, char **words), (count, words)) \
    F(print_help, (char *program), (program)) \
    F(declare_metadata, (const char *key, const char *value), (key, value)) \
    F(dual_view_sync, (const char *label, const void *data, bool to_device), (label, data, to_device)) \
    F(dual_view_modify, (const char *label, const void *data, bool on_device), (label, data, on_device)) \
    F(declare_input_type, (const char *name, size_t id, void *info), (name, id, info)) \
    F(declare_output_type, (const char *name, size_t id, void *info), (name, id, info)) \
    F(request_values, (size_t context, size_t inputs, const void *input, size_t outputs, void *output), \
      (context, inputs, input, outputs, output)) \
    F(begin_context, (size_t context), (context)) \
    F(end_context, (size_t context, struct tuning_value value), (context, value)) \
    F(declare_optimization_goal, (size_t context, struct tuning_goal goal), (context, goal))
/* clang-format on */

#endif
