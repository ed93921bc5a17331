/* Decides at a function's first call whether and how it is recorded, and defines it in the trace. */
#include "core/record/selection.h"

#include <fnmatch.h>
#include <stdio.h>

#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

static enum gate decide(const struct function *function)
{
    enum iprof_mode mode = this_process.control->mode;
    unsigned api = iprof_function_api(function->id);
    /* An API with no heading has no table: only its hooks run. */
    if (!iprof_apis[api].heading[0] || !process_records_api(api) || !process_selects(function->name) ||
        (mode == IPROF_MODE_DEFAULT && iprof_class_has(function->class_, IPROF_ONLY_FULL)) ||
        (mode == IPROF_MODE_MINIMAL && !iprof_class_has(function->class_, IPROF_IS_WORK)))
        return GATE_CLOSED;
    if (process_records(IPROF_RECORD_ARGS) || gate_takes_stack(function))
        return GATE_DETAILED;
    return this_process.use_cycle_counter ? GATE_OPEN : GATE_OPEN_SLOWLY;
}

struct census {
    const struct api *api;
    unsigned unwrapped;
};

static bool count_unwrapped(const char *name, void *address, void *data)
{
    (void)address;
    struct census *census = data;
    bool belongs = false;
    for (const char *const *pattern = census->api->patterns; *pattern && !belongs; pattern++)
        belongs = fnmatch(*pattern, name, 0) == 0;
    census->unwrapped += belongs && !api_find_function(census->api, name);
    return true;
}

static void define_api_property(const char *prefix, unsigned api, const char *value)
{
    char key[64];
    snprintf(key, sizeof key, "%s.%s", prefix, iprof_apis[api].name);
    DEFINE(property, .key = key, .value = value);
}

/* Records the runtime's path, and how many of its functions have no wrapper because our headers are older. */
static void describe_runtime(const struct api *api)
{
    struct module library;
    if (!module_of_api(api->number, 0, &library))
        return;
    struct census census = {api, 0};
    char count[16];
    module_each_function(&library, count_unwrapped, &census);
    snprintf(count, sizeof count, "%u", census.unwrapped);
    define_api_property("library", api->number, library.path);
    if (census.unwrapped)
        define_api_property("unwrapped", api->number, count);
}

enum gate gate_decide(struct function *function)
{
    struct guest guest = guest_enter();
    struct api *api = loaded_apis[iprof_function_api(function->id)];
    if (!atomic_exchange(&api->used, true))
        describe_runtime(api);
    enum gate gate = decide(function);
    /* A function that is filtered out is defined too, since its hooks may name it. The lock keeps a child
     * from inheriting the gate without the definition. */
    guest_lock();
    DEFINE(function, .function = function->id, .name = function->name, .class_ = function->class_);
    atomic_store_explicit(&function->gate, gate, memory_order_release);
    guest_unlock();
    guest_leave(guest);
    return gate;
}

void gate_define_status(unsigned function, int32_t status)
{
    const struct api *api = loaded_apis[iprof_function_api(function)];
    for (size_t i = 0; i < api->status_count; i++) {
        struct status_name *known = &api->statuses[i];
        if (known->status != status)
            continue;
        if (!atomic_load_explicit(&known->defined, memory_order_relaxed)) {
            struct guest guest = guest_enter();
            guest_lock();
            DEFINE(status, .api = api->number, .status = status, .name = known->name);
            atomic_store(&known->defined, true);
            guest_unlock();
            guest_leave(guest);
        }
        return;
    }
}
