/* Becomes the OpenMP runtime's tool in a program that offloads, and starts the tool that the runtime would
 * have started in our place. In any other program it stands aside. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "events.h"
#include "generated-omp.h"

#define START_TOOL "ompt_start_tool"

typedef ompt_start_tool_result_t *start_tool(unsigned omp_version, const char *runtime_version);

static bool was_redirected;
static ompt_start_tool_result_t *user_tool;
static ompt_function_lookup_t runtime_lookup;
static ompt_set_callback_t runtime_set_callback;
static ompt_get_callback_t runtime_get_callback;
static _Atomic uint64_t user_events; /* a bit for each that the user's tool has set */

static bool program_offloads(void)
{
    struct module module;
    return module_of_api(THIS_API, 0, &module);
}

static void warn(const char *cause)
{
    struct guest guest = guest_enter();
    if (process_attach() && process_records_api(THIS_API))
        define_warning(IPROF_LOSS_TOTALS, "OpenMP's target regions were not recorded: %s", cause);
    guest_leave(guest);
}

static ompt_set_result_t set_user_callback(ompt_callbacks_t event, ompt_callback_t callback)
{
    ompt_callback_t _Atomic *shared = events_user_callback(event);
    if ((unsigned)event < 64)
        user_events |= (uint64_t)1 << event;
    if (!shared)
        return runtime_set_callback(event, callback);
    *shared = callback;
    return ompt_set_always;
}

static int get_user_callback(ompt_callbacks_t event, ompt_callback_t *callback)
{
    ompt_callback_t _Atomic *shared = events_user_callback(event);
    if (!shared)
        return runtime_get_callback(event, callback);
    if (*shared)
        *callback = *shared;
    return *shared != NULL;
}

static ompt_interface_fn_t lookup_for_user(const char *name)
{
    if (strcmp(name, "ompt_set_callback") == 0)
        return (ompt_interface_fn_t)set_user_callback;
    if (strcmp(name, "ompt_get_callback") == 0)
        return (ompt_interface_fn_t)get_user_callback;
    return runtime_lookup(name);
}

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data)
{
    (void)data;
    runtime_lookup = lookup;
    runtime_set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    runtime_get_callback = (ompt_get_callback_t)lookup("ompt_get_callback");
    if (!events_register(runtime_set_callback))
        warn("this runtime does not report them to tools. Use LLVM 17 or later");
    if (user_tool && !user_tool->initialize(lookup_for_user, initial_device, &user_tool->tool_data)) {
        /* A tool that declines gets no further call. */
        user_tool = NULL;
        for (unsigned event = 0; event < 64; event++)
            if (user_events >> event & 1)
                set_user_callback(event, NULL);
    }
    return 1;
}

/* LLVM's libomptarget reaches the tool by opening "libomp.so", itself or through libLLVM. Debian keeps that
 * name where the linker does not look. What it wants is the OpenMP runtime that is loaded already. */
const char *linker_redirect(const char *path, const void *caller)
{
    struct module opener, runtime;
    if (likely(strcmp(path, "libomp.so") != 0) || !program_offloads() || !module_at(caller, &opener) ||
        (module_runtime(&opener) != THIS_API && !strstr(basename(opener.path), "libLLVM")))
        return path;
    was_redirected = module_named("libomp.so", &runtime);
    return was_redirected ? runtime.path : path;
}

/* libomptarget says nothing if it cannot open that library. */
static void check_connection(void)
{
    struct guest guest = linker_enter();
    bool is_connected =
        events_saw_device() || was_redirected || linker_open("libomp.so", RTLD_LAZY | RTLD_NOLOAD);
    linker_leave(guest);
    if (!is_connected)
        warn("libomptarget did not find libomp.so. Add its directory, such as /usr/lib/llvm-19/lib, to "
             "LD_LIBRARY_PATH");
}

static void finalize(ompt_data_t *data)
{
    (void)data;
    check_connection();
    if (user_tool && user_tool->finalize)
        user_tool->finalize(&user_tool->tool_data);
}

/* A tool that is preloaded or linked, or the runtime's own definition, which looks further. */
static start_tool *next_definition(const void *runtime)
{
    struct guest guest = linker_enter();
    struct module module;
    void *next = linker_symbol(RTLD_NEXT, START_TOOL);
    if (!next && module_at(runtime, &module))
        next = linker_symbol_in(&module, START_TOOL);
    linker_leave(guest);
    return next;
}

static ompt_start_tool_result_t *try_library(const char *path, unsigned omp_version,
                                             const char *runtime_version)
{
    struct guest guest = linker_enter();
    void *library = linker_open(path, RTLD_LAZY);
    start_tool *start = library ? linker_symbol(library, START_TOOL) : NULL;
    linker_leave(guest);
    return start ? start(omp_version, runtime_version) : NULL;
}

/* The rest of the runtime's search, which it skips once it has found us. */
static ompt_start_tool_result_t *try_libraries(const void *runtime, unsigned omp_version,
                                               const char *runtime_version)
{
    char path[PATH_MAX];
    ompt_start_tool_result_t *tool = NULL;
    for (const char *list = getenv("OMP_TOOL_LIBRARIES"); list && *list && !tool;) {
        size_t length = strcspn(list, ":");
        if (length && (size_t)snprintf(path, sizeof path, "%.*s", (int)length, list) < sizeof path)
            tool = try_library(path, omp_version, runtime_version);
        list += length + (list[length] == ':');
    }

    /* Archer tells ThreadSanitizer of OpenMP's synchronization. It is installed beside the runtime. */
    struct guest guest = linker_enter();
    bool is_sanitized = linker_symbol(RTLD_DEFAULT, "__tsan_init");
    linker_leave(guest);
    struct module module;
    const char *slash = module_at(runtime, &module) ? strrchr(module.path, '/') : NULL;
    if (tool || !is_sanitized || !slash)
        return tool;
    snprintf(path, sizeof path, "%.*s/libarcher.so", (int)(slash - module.path), module.path);
    return try_library(path, omp_version, runtime_version);
}

INTERPOSED ompt_start_tool_result_t *ompt_start_tool(unsigned omp_version, const char *runtime_version)
{
    static ompt_start_tool_result_t ours = {initialize, finalize};
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    const void *runtime = __builtin_return_address(0);
    /* A second runtime, or a tool that looks for others, must not be given us again. */
    bool takes_part = program_offloads() && !atomic_flag_test_and_set(&is_taken);
    start_tool *next = next_definition(runtime);
    ompt_start_tool_result_t *tool = next ? next(omp_version, runtime_version) : NULL;
    if (!takes_part)
        return tool;
    user_tool = tool ? tool : try_libraries(runtime, omp_version, runtime_version);
    return &ours;
}

/* Only the program itself comes before our library. */
__attribute__((constructor)) static void notice_tool_in_program(void)
{
    if (!program_offloads())
        return;
    struct guest guest = linker_enter();
    struct module owner;
    bool is_in_program = module_at(linker_symbol(RTLD_DEFAULT, START_TOOL), &owner) && !owner.path[0];
    linker_leave(guest);
    if (is_in_program)
        warn("the executable has an OMPT tool of its own. As a shared library, that tool would run beside "
             "iprof-c");
}
