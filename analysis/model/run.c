/* Creates, finds and frees the objects of a run. */
#include "model/cpu.h"
#include "model/messages.h"
#include "model/objects.h"
#include "model/stacks.h"

#define OBJECT_BYTES(member) (offsetof(struct object, member) + sizeof(((struct object *)0)->member))

static const size_t object_bytes[] = {
    [OBJECT_THREAD] = OBJECT_BYTES(thread),       [OBJECT_FUNCTION] = OBJECT_BYTES(function),
    [OBJECT_DEVICE] = OBJECT_BYTES(device),       [OBJECT_QUEUE] = OBJECT_BYTES(queue),
    [OBJECT_OPERATION] = OBJECT_BYTES(operation), [OBJECT_CONTEXT] = OBJECT_BYTES(context),
    [OBJECT_NAME] = OBJECT_BYTES(name),           [OBJECT_STATUS] = OBJECT_BYTES(name),
    [OBJECT_LABEL] = OBJECT_BYTES(name),
};

static guint hash_object(const void *key)
{
    const struct object *object = key;
    return (object->id * 16 + object->kind) ^ object->scope << 24;
}

static gboolean same_object(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    return a->kind == b->kind && a->scope == b->scope && a->id == b->id;
}

/* GLib's hash of 64 bits reads only the low half, where ids differ least. */
static guint hash_id(const void *key)
{
    return (guint)((*(const uint64_t *)key * 0x9e3779b97f4a7c15) >> 32);
}

static void free_part(void *data)
{
    struct part *part = data;
    g_ptr_array_unref(part->properties);
    g_free(part);
}

static void free_process(void *data)
{
    struct process *process = data;
    run_clear_totals(process);
    g_ptr_array_unref(process->properties);
    g_hash_table_unref(process->objects);
    g_free(process);
}

struct run *run_new(const struct options *options)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){
        .options = options,
        .names = names_new(),
        .parts = g_ptr_array_new_with_free_func(free_part),
        .processes = g_ptr_array_new_with_free_func(free_process),
        .threads = g_ptr_array_new(),
        .queues = g_ptr_array_new(),
        .devices = g_ptr_array_new(),
        .unfinished = g_array_new(false, false, sizeof(struct unfinished_call)),
        .warnings = g_array_new(false, false, sizeof(struct warning)),
        .complete = true,
        .detail_complete = true,
        .has_all_finished = true,
        .part_ids = g_hash_table_new(hash_id, g_int64_equal),
        .process_ids = g_hash_table_new(hash_id, g_int64_equal),
        .warned = g_hash_table_new(NULL, NULL),
    };
    run->groups = groups_new();
    run->stacks = stacks_new(run);
    run->cpu = cpu_new();
    return run;
}

void run_free(struct run *run)
{
    g_hash_table_unref(run->part_ids);
    g_hash_table_unref(run->process_ids);
    g_hash_table_unref(run->warned);
    g_array_unref(run->unfinished);
    g_array_unref(run->warnings);
    g_ptr_array_unref(run->devices);
    g_ptr_array_unref(run->queues);
    g_ptr_array_unref(run->threads);
    g_ptr_array_unref(run->processes);
    g_ptr_array_unref(run->parts);
    groups_free(run->groups);
    stacks_free(run->stacks);
    cpu_free(run->cpu);
    names_free(run->names);
    g_free(run);
}

void run_warn(struct run *run, enum iprof_loss loss, const char *format, ...)
{
    if (loss != IPROF_LOSS_NONE)
        run->detail_complete = run->has_all_finished = false;
    if (loss >= IPROF_LOSS_TOTALS)
        run->complete = false;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct name *name = names_intern(run->names, text);
    struct warning warning = {loss, name->text};
    if (g_hash_table_add(run->warned, name))
        g_array_append_val(run->warnings, warning);
}

struct part *run_part(struct run *run, uint64_t process)
{
    uint64_t id = iprof_part_of(process);
    struct part *part = g_hash_table_lookup(run->part_ids, &id);
    if (part)
        return part;
    const char *none = names_intern(run->names, "")->text;
    part = g_new(struct part, 1);
    *part = (struct part){.id = id,
                          .index = run->parts->len,
                          .begin = {.host = none, .job = none, .rank = -1, .flags = IPROF_RECORD_DETAIL},
                          .first_ns = UINT64_MAX,
                          .properties = g_ptr_array_new_with_free_func(g_free)};
    for (unsigned api = 0; api < IPROF_MAX_APIS; api++)
        part->apis[api] = (struct api){names_printf(run->names, "api%u", api)->text,
                                       names_printf(run->names, "BACKEND_%u", api)->text, none};
    g_ptr_array_add(run->parts, part);
    g_hash_table_insert(run->part_ids, &part->id, part);
    return part;
}

struct process *run_process(struct run *run, uint64_t id)
{
    struct process *process = g_hash_table_lookup(run->process_ids, &id);
    if (process)
        return process;
    process = g_new(struct process, 1);
    *process = (struct process){.id = id,
                                .index = run->processes->len,
                                .part = run_part(run, id),
                                .first_image = process,
                                .name = names_intern(run->names, "")->text,
                                .properties = g_ptr_array_new_with_free_func(g_free),
                                .objects = g_hash_table_new_full(hash_object, same_object, g_free, NULL)};
    g_ptr_array_add(run->processes, process);
    g_hash_table_insert(run->process_ids, &process->id, process);
    return process;
}

struct object *object_find(const struct process *process, enum object_kind kind, uint32_t scope, uint32_t id)
{
    struct object key;
    key.kind = kind;
    key.scope = scope;
    key.id = id;
    return g_hash_table_lookup(process->objects, &key);
}

static void init_object(struct run *run, struct process *process, struct object *object)
{
    const char *none = names_intern(run->names, "")->text;
    switch (object->kind) {
    case OBJECT_THREAD:
        object->thread =
            (struct thread){.process = process, .id = object->id, .index = run->threads->len, .name = none};
        g_ptr_array_add(run->threads, &object->thread);
        break;
    case OBJECT_FUNCTION:
        object->function =
            (struct function){.process = process,
                              .id = object->id,
                              .api = &process->part->apis[iprof_function_api(object->id) % IPROF_MAX_APIS]};
        break;
    case OBJECT_DEVICE:
        object->device = (struct device){.process = process,
                                         .info = {.identity = none,
                                                  .name = none,
                                                  .product = none,
                                                  .compute_partition = none,
                                                  .memory_partition = none}};
        break;
    case OBJECT_QUEUE:
        object->queue = (struct queue){.process = process, .index = run->queues->len};
        g_ptr_array_add(run->queues, &object->queue);
        break;
    case OBJECT_OPERATION:
        object->operation = (struct operation){.process = process, .info.kind = IPROF_KIND_OTHER};
        break;
    case OBJECT_CONTEXT:
        object->context = (struct context){.process = process};
        break;
    default:
        break;
    }
}

struct object *object_get(struct run *run, struct process *process, enum object_kind kind, uint32_t scope,
                          uint32_t id)
{
    struct object *object = object_find(process, kind, scope, id);
    if (object)
        return object;
    object = g_malloc0(object_bytes[kind]);
    object->kind = kind;
    object->scope = scope;
    object->id = id;
    g_hash_table_add(process->objects, object);
    init_object(run, process, object);
    if (run->linked)
        object_link(run, object);
    return object;
}

struct thread *run_thread(struct run *run, struct process *process, uint32_t id)
{
    return id ? &object_get(run, process, OBJECT_THREAD, 0, id)->thread : NULL;
}

struct function *run_function(struct run *run, struct process *process, uint32_t id)
{
    return &object_get(run, process, OBJECT_FUNCTION, 0, id)->function;
}

struct device *run_device(struct run *run, struct process *process, uint32_t id)
{
    return &object_get(run, process, OBJECT_DEVICE, 0, id)->device;
}

struct queue *run_queue(struct run *run, struct process *process, uint32_t id)
{
    return &object_get(run, process, OBJECT_QUEUE, 0, id)->queue;
}

struct operation *run_operation(struct run *run, struct process *process, uint32_t id)
{
    return &object_get(run, process, OBJECT_OPERATION, 0, id)->operation;
}

struct context *run_context(struct run *run, struct process *process, uint32_t id)
{
    return id ? &object_get(run, process, OBJECT_CONTEXT, 0, id)->context : NULL;
}

struct name *run_name(struct run *run, struct process *process, uint32_t id)
{
    const struct object *object = object_find(process, OBJECT_NAME, 0, id);
    return object ? object->name : names_intern(run->names, "(unknown)");
}

const char *run_status_name(struct run *run, const struct function *function, int32_t status)
{
    const struct object *object =
        object_find(function->process, OBJECT_STATUS, iprof_function_api(function->id), (uint32_t)status);
    return (object ? object->name : names_printf(run->names, "status %d", status))->text;
}

void run_add_total(struct process *process, const struct total *total)
{
    total_list_add(iprof_total_is_histogram(total->key.kind) ? &process->histograms : &process->totals,
                   total);
}

void run_clear_totals(struct process *process)
{
    total_list_clear(&process->totals);
    total_list_clear(&process->histograms);
}

const char *run_caller_name(const struct part *part, unsigned caller)
{
    if (caller == IPROF_CALLER_LIBRARY)
        return "libraries";
    return caller == IPROF_CALLER_PROGRAM ? "program" : part->apis[caller % IPROF_MAX_APIS].name;
}

const char *run_property(const GPtrArray *properties, const char *key, uint32_t index)
{
    const struct property *latest = NULL;
    for (guint i = 0; i < properties->len; i++) {
        const struct property *property = properties->pdata[i];
        if (property->index == index && g_str_equal(property->key, key) &&
            (!latest || property->defined_at >= latest->defined_at))
            latest = property;
    }
    return latest ? latest->value : NULL;
}

const char *kind_name(enum iprof_kind kind)
{
    static const char *const names[IPROF_KIND_COUNT] = {"kernel", "copy", "fill", "map", "other"};
    return names[kind];
}

const char *direction_name(enum iprof_direction direction)
{
    static const char *const names[IPROF_DIRECTION_COUNT] = {"unknown", "H2D", "D2H", "D2D", "H2H", "fill"};
    return names[direction];
}

const char *memory_name(enum iprof_memory memory)
{
    static const char *const names[IPROF_MEMORY_COUNT] = {"device", "pinned", "managed"};
    return names[memory];
}
