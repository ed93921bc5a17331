/* Connects wrappers to the runtime that the program loaded. We never load one ourselves.
 *
 * The linker is asked for a function if it is free. If it is busy, perhaps with a constructor that waits for
 * this very call, the libraries' symbol tables are read instead. They tell everything except which of several
 * definitions is in the caller's scope. */
#include "core/link/binding.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/link/linker.h"

/* How long to wait for the linker to choose among definitions, before taking the one that was loaded first.
 * That is nearly always right, except between two copies of a runtime, which keep separate state. */
#define CHOICE_WAIT_MS 1000
#define COPY_CHOICE_WAIT_MS 30000

/* Addresses in libraries that are still to be kept loaded. Entries are never freed, since several threads may
 * be reading them; there is at most one for each function that is bound. */
static struct pin {
    struct pin *next;
    const void *address;
} * _Atomic postponed_pins;

static struct api *api_of(const struct function *function)
{
    return loaded_apis[iprof_function_api(function->id)];
}

static void pin(const struct module *module)
{
    linker_open(module->path, RTLD_LAZY | RTLD_NOLOAD);
}

bool binding_keep_loaded(const void *real, struct module *module)
{
    struct guest guest;
    if (!module_at(real, module) || !module->path[0])
        return false;
    if (linker_acquire(&guest, 0)) {
        pin(module);
        linker_release(guest);
        return true;
    }
    struct pin *postponed = malloc(sizeof *postponed);
    if (postponed) {
        *postponed = (struct pin){postponed_pins, real};
        while (!atomic_compare_exchange_weak(&postponed_pins, &postponed->next, postponed))
            ;
    }
    return true;
}

void binding_before_close(void)
{
    static const struct pin *_Atomic newest_done;
    const struct pin *newest = postponed_pins, *done = newest_done;
    if (likely(newest == done))
        return;
    struct guest guest = linker_enter();
    struct module module;
    for (const struct pin *postponed = newest; postponed && postponed != done; postponed = postponed->next)
        if (module_at(postponed->address, &module))
            pin(&module);
    newest_done = newest;
    linker_leave(guest);
}

void *binding_adopt(struct function *function, void *real)
{
    struct api *api = api_of(function);
    struct module module;
    const void *home = NULL;
    if (binding_keep_loaded(real, &module) && module_exports_api(&module, api->number) &&
        !atomic_compare_exchange_strong(&api->home, &home, real) && !module_holds(&module, home) &&
        function->exported && module_at(home, &module))
        real = module_function(&module, function->symbol);
    void *bound = NULL;
    return atomic_compare_exchange_strong(&function->real, &bound, real) ? real : bound;
}

struct definitions {
    const struct function *function;
    bool is_past_core;
    unsigned count, copies; /* of libraries that define it, and of those that are the API's own library */
    void *first;
};

static bool add_definition(const struct module *module, void *data)
{
    struct definitions *found = data;
    unsigned api = iprof_function_api(found->function->id);
    if (!found->is_past_core) {
        found->is_past_core = module_holds(module, add_definition);
        return true;
    }
    if (!module_symbol(module, found->function->symbol))
        return true;
    bool is_copy = module_exports_api(module, api);
    /* A driver behind a loader exports the same names, to the loader alone. */
    if (!is_copy && found->copies && module_runtime(module) == api)
        return true;
    if (found->count++ == 0)
        found->first = module_function(module, found->function->symbol);
    found->copies += is_copy;
    return true;
}

/* Returns true if the linker is acquired, and is to be asked. Otherwise *answer is the answer. */
static bool acquire_or_answer(const struct function *function, struct guest *guest, void **answer)
{
    if (linker_acquire(guest, 0))
        return true;
    struct definitions found = {function};
    module_each(add_definition, &found);
    *answer = found.first;
    bool is_certain = found.count == 0 || (found.count == 1 && found.first);
    return !is_certain && linker_acquire(guest, found.copies > 1 ? COPY_CHOICE_WAIT_MS : CHOICE_WAIT_MS);
}

/* Whether they are in two releases of the API's library whose symbols have different versions. Then a caller
 * that was linked with one never binds to the other, even if that comes first in its scope. */
static bool are_of_different_versions(const struct function *function, const void *one, const void *other)
{
    unsigned api = iprof_function_api(function->id);
    struct module a, b;
    if (one == other || !module_at(one, &a) || !module_at(other, &b) || !module_exports_api(&a, api) ||
        !module_exports_api(&b, api))
        return false;
    const char *first = module_first_version(&a), *second = module_first_version(&b);
    return first[0] && second[0] && strcmp(first, second) != 0;
}

static void *ask_linker(const struct function *function, const void *caller)
{
    /* The core is preloaded after every wrapper library, so the next definition is never a wrapper. */
    void *real = linker_symbol(RTLD_NEXT, function->symbol);
    struct module module;
    bool has_two_copies = real && module_of_api(iprof_function_api(function->id), 1, &module);
    if ((!real || has_two_copies) && caller && module_at(caller, &module)) {
        void *linked = linker_symbol_in(&module, function->symbol);
        if (!real || (linked && are_of_different_versions(function, real, linked)))
            real = linked;
    }
    return real == function->wrapper ? NULL : real;
}

void *binding_find_in_scope(const struct function *function, const void *caller)
{
    struct guest guest;
    void *real;
    if (acquire_or_answer(function, &guest, &real)) {
        real = ask_linker(function, caller);
        linker_release(guest);
    }
    return real;
}

void *function_bind(struct function *function, const void *caller)
{
    if (!function->exported)
        return NULL;
    struct guest guest = guest_enter(), in_linker;
    void *real;
    if (acquire_or_answer(function, &in_linker, &real)) {
        struct module module;
        real = ask_linker(function, caller);
        if (!real && module_of_api(api_of(function)->number, 0, &module))
            real = linker_symbol_in(&module, function->symbol);
        linker_release(in_linker);
    }
    if (real)
        real = binding_adopt(function, real);
    guest_leave(guest);
    return real;
}
