/* Finds the module of each native address in a stack, looks up its source lines, and marks whose code it is.
 */
#include "summary/frames.h"

#include <string.h>
#include <sys/stat.h>

#include "iprof/backend.h"
#include "summary/event_list.h"
#include "summary/symbols.h"

/* Beside the back ends' runtimes and libraries: the user cannot change their frames either. */
static const char *const tool_libraries[] = {"libiprof-", "libasan.", "libtsan.", NULL};
/* What the compiler makes of kernel<<<...>>>(). Its line is that of the kernel, not of the launch. */
#define LAUNCH_STUB "__device_stub__"

struct resolver {
    GByteArray *frames;
    GHashTable *files;     /* struct symbols by time and path, for all processes */
    GHashTable *processes; /* struct process by id */
    GHashTable *prefixes;  /* by directory: whether it is in a package manager's prefix */
};

struct process {
    uint64_t id;
    GArray *modules;     /* struct iprof_module, in the order of their definition */
    GArray *addresses;   /* struct address */
    GHashTable *noticed; /* the same, as a set */
};

struct address {
    uint64_t value;
    guint modules_before; /* how many had been defined when it first appeared */
};

static void free_process(void *data)
{
    struct process *process = data;
    g_array_unref(process->modules);
    g_array_unref(process->addresses);
    g_hash_table_unref(process->noticed);
    g_free(process);
}

static struct process *find_process(struct resolver *resolver, uint64_t id)
{
    struct process *process = g_hash_table_lookup(resolver->processes, &id);
    if (!process) {
        process = g_new(struct process, 1);
        *process =
            (struct process){id, g_array_new(false, false, sizeof(struct iprof_module)),
                             g_array_new(false, false, sizeof(struct address)), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(resolver->processes, &process->id, process);
    }
    return process;
}

static void take_event(void *data, enum iprof_event kind, const void *any)
{
    struct resolver *resolver = data;
    const union iprof_any_event *event = any;
    if (kind == IPROF_EVENT_module) {
        struct iprof_module module = event->module;
        module.path = g_intern_string(module.path);
        g_array_append_val(find_process(resolver, module.process)->modules, module);
    } else if (kind == IPROF_EVENT_stack) {
        struct process *process = find_process(resolver, event->stack.process);
        for (uint32_t i = 0; i < event->stack.addresses.count; i++) {
            struct address address = {event->stack.addresses.items[i], process->modules->len};
            if (g_hash_table_add(process->noticed, GSIZE_TO_POINTER(address.value)))
                g_array_append_val(process->addresses, address);
        }
    }
}

/* A library may take the addresses of an unloaded one: the last defined before the stack is the one. */
static const struct iprof_module *find_module(const struct process *process, struct address address)
{
    const struct iprof_module *found = NULL;
    for (guint i = 0; i < process->modules->len && !(found && i >= address.modules_before); i++) {
        const struct iprof_module *module = &g_array_index(process->modules, struct iprof_module, i);
        if (address.value > module->start && address.value <= module->end)
            found = module;
    }
    return found;
}

static bool is_runtime_library(const char *path)
{
    IPROF_EACH_API (api)
        if (iprof_library_is_runtime(path, &iprof_apis[api]) ||
            iprof_library_match(path, iprof_backends[api].library_frames))
            return true;
    return iprof_library_match(path, tool_libraries);
}

/* Whether a package manager installed the file, wherever the prefix is. Each leaves its own folder there. */
static bool is_packaged(struct resolver *resolver, const char *path)
{
    static const char *const records[] = {"conda-meta", ".spack/spec.json", ".spack/spec.yaml",
                                          "easybuild/reprod"};
    if (!path || !g_path_is_absolute(path) || !path[1])
        return false;
    g_autofree char *dir = g_path_get_dirname(path);
    void *known;
    if (g_hash_table_lookup_extended(resolver->prefixes, dir, NULL, &known))
        return known;
    bool found = false;
    /* At the root, as in a container's image, conda's folder would claim every file. */
    for (size_t i = 0; dir[1] && i < G_N_ELEMENTS(records); i++) {
        g_autofree char *record = g_build_filename(dir, records[i], NULL);
        found = found || g_file_test(record, G_FILE_TEST_EXISTS);
    }
    found = found || (strcmp(dir, path) != 0 && is_packaged(resolver, dir));
    g_hash_table_insert(resolver->prefixes, g_steal_pointer(&dir), GINT_TO_POINTER(found));
    return found;
}

static bool is_runtime_source(const struct position *position)
{
    IPROF_EACH_API (api)
        for (const char *const *dir = iprof_backends[api].header_frames; position->file && *dir; dir++)
            if (strstr(position->file, *dir))
                return true;
    return position->function && strstr(position->function, LAUNCH_STUB);
}

/* Whether the file is still the one that was loaded. After a rebuild, its debug information would give wrong
 * lines. */
static bool is_unchanged(const struct iprof_module *module)
{
    struct stat status;
    return stat(module->path, &status) == 0 &&
           (!module->modified_ns ||
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec == module->modified_ns);
}

static struct symbols *open_symbols(struct resolver *resolver, const struct iprof_module *module)
{
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", module->modified_ns, module->path);
    struct symbols *symbols = g_hash_table_lookup(resolver->files, key);
    if (symbols)
        return symbols;
    bool is_usable = is_unchanged(module);
    symbols = symbols_open(is_usable ? module->path : NULL);
    g_hash_table_insert(resolver->files, g_steal_pointer(&key), symbols);
    /* The kernel's vDSO has a name but no file. */
    if (!is_usable && g_path_is_absolute(module->path)) {
        g_autofree char *text = g_strdup_printf(
            "%s was changed or removed during the run, so its call sites are given as offsets.",
            module->path);
        event_list_add(resolver->frames, IPROF_EVENT_warning,
                       &(struct iprof_warning){module->process, IPROF_LOSS_NONE, text});
    }
    return symbols;
}

static void add_frames(struct resolver *resolver, const struct process *process, struct address address)
{
    const struct iprof_module *module = find_module(process, address);
    if (!module)
        return;
    /* A return address is after its call, perhaps on another line or in another function. */
    uint64_t offset = address.value - 1 - module->bias;
    bool in_runtime = is_runtime_library(module->path);
    const GArray *positions = symbols_find(open_symbols(resolver, module), offset);
    for (guint level = 0; level < positions->len; level++) {
        const struct position *position = &g_array_index(positions, struct position, level);
        event_list_add(resolver->frames, IPROF_EVENT_frame,
                       &(struct iprof_frame){.process = process->id,
                                             .address = address.value,
                                             .level = level,
                                             .function = position->function,
                                             .file = position->file,
                                             .line = position->line,
                                             .module = module->path,
                                             .offset = offset,
                                             .runtime = in_runtime || is_runtime_source(position),
                                             .packaged = is_packaged(resolver, module->path) ||
                                                         is_packaged(resolver, position->file)});
    }
}

void frames_add(GByteArray *events)
{
    struct resolver resolver = {
        .frames = g_byte_array_new(),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)symbols_close),
        .processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_process),
        .prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    event_list_each(events, take_event, &resolver);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, resolver.processes);
    for (void *item; g_hash_table_iter_next(&iterator, NULL, &item);) {
        const struct process *process = item;
        for (guint i = 0; i < process->addresses->len; i++)
            add_frames(&resolver, process, g_array_index(process->addresses, struct address, i));
    }
    event_list_each(resolver.frames, event_list_add, events);
    g_byte_array_unref(resolver.frames);
    g_hash_table_unref(resolver.files);
    g_hash_table_unref(resolver.prefixes);
    g_hash_table_unref(resolver.processes);
}
