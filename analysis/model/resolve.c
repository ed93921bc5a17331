/* run_link(): from the ids of definitions to objects, and from the hosts' clocks to the run's. */
#include <string.h>

#include "model/compare.h"
#include "model/extrapolation.h"
#include "model/filter.h"
#include "model/objects.h"

static const char *label_of(const struct process *process, enum iprof_label_target target, uint32_t id)
{
    const struct object *label = object_find(process, OBJECT_LABEL, target, id);
    return label && *label->name->text ? label->name->text : NULL;
}

static void name_device(struct run *run, struct device *device, uint32_t id)
{
    const struct iprof_device *info = &device->info;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %u", info->is_gpu ? "GPU" : "Device", device->number);
    if (run->hosts > 1)
        g_string_append_printf(text, " on %s", device->process->part->begin.host);
    device->title = names_intern(run->names, text->str)->text;

    const char *label = label_of(device->process, IPROF_LABEL_DEVICE, id);
    if (label)
        g_string_append_printf(text, " \"%s\"", label);
    g_string_append_printf(text, " (%s", *info->name ? info->name : "unknown");
    if (info->xccs)
        g_string_append_printf(text, ", %u XCC%s", info->xccs, info->xccs == 1 ? "" : "s");
    g_string_append_c(text, ')');
    device->label = names_intern(run->names, text->str)->text;
}

static void add_device(struct run *run, struct device *device, guint first_of_host)
{
    device->shared = device;
    device->number = device->info.index;
    for (guint i = first_of_host; i < run->devices->len; i++) {
        const struct device *other = run->devices->pdata[i];
        if (other->info.is_gpu == device->info.is_gpu && other->number >= device->number)
            device->number = other->number + 1;
    }
    device->index = run->devices->len;
    g_ptr_array_add(run->devices, device);
    name_device(run, device, device->info.id);
}

static int compare_devices(const void *left, const void *right)
{
    const struct device *a = *(struct device *const *)left, *b = *(struct device *const *)right;
    RETURN_IF_ORDERED(g_strcmp0(a->process->part->begin.host, b->process->part->begin.host));
    RETURN_IF_DIFFERENT(!a->info.is_gpu, !b->info.is_gpu);
    RETURN_IF_DIFFERENT(a->info.index, b->info.index);
    RETURN_IF_ORDERED(strcmp(a->info.identity, b->info.identity));
    RETURN_IF_DIFFERENT(b->info.xccs, a->info.xccs); /* the API that knows most speaks for the device */
    RETURN_IF_DIFFERENT(a->process->id, b->process->id);
    RETURN_IF_DIFFERENT(a->info.id, b->info.id);
    return 0;
}

static void link_devices(struct run *run, GPtrArray *all)
{
    g_ptr_array_sort(all, compare_devices);
    g_ptr_array_set_size(run->devices, 0);
    const char *host = NULL;
    guint first_of_host = 0;
    for (guint i = 0; i < all->len; i++) {
        struct device *device = all->pdata[i];
        if (host != device->process->part->begin.host) {
            host = device->process->part->begin.host;
            first_of_host = run->devices->len;
        }
        device->shared = NULL;
        for (guint j = first_of_host; j < run->devices->len && !device->shared; j++) {
            struct device *other = run->devices->pdata[j];
            if (other->info.identity == device->info.identity &&
                (*device->info.identity || compare_devices(&other, &device) == 0))
                device->shared = other;
        }
        if (!device->shared)
            add_device(run, device, first_of_host);
    }
}

static void link_queue(struct run *run, struct queue *queue)
{
    queue->device = run_device(run, queue->process, queue->info.device)->shared;
    const struct iprof_queue *info = &queue->info;
    const char *label = info->stream ? label_of(queue->process, IPROF_LABEL_STREAM, info->stream) : NULL;
    if (label)
        queue->label = label;
    else if (info->stream == 1)
        queue->label = names_intern(run->names, "Default stream")->text;
    else if (info->stream)
        queue->label = names_printf(run->names, "Stream %u", info->stream)->text;
    else if (info->number)
        queue->label = names_printf(run->names, "Queue %u", info->number)->text;
    else
        queue->label = names_intern(run->names, "Copy engine")->text;
}

/* Under --sample-kernels, a copy or fill without a name is a placeholder. It is named as its timed launches
 * are, so that those of a size that was never timed share their row. */
static struct name *name_unnamed(struct run *run, const struct operation *operation)
{
    const struct iprof_operation *info = &operation->info;
    if ((info->kind != IPROF_KIND_COPY && info->kind != IPROF_KIND_FILL) ||
        !sampling_period_ns(operation->process))
        return names_intern(run->names, kind_name(info->kind));
    if (info->kind == IPROF_KIND_COPY && info->direction != IPROF_DIRECTION_NONE)
        return names_printf(run->names, "Copy %s", direction_name(info->direction));
    return names_intern(run->names, info->kind == IPROF_KIND_COPY ? "Copy" : "Fill");
}

static void link_operation(struct run *run, struct operation *operation)
{
    const struct options *options = run->options;
    if (operation->info.name)
        operation->symbol = run_name(run, operation->process, operation->info.name);
    else
        operation->symbol = name_unnamed(run, operation);
    struct name *symbol = operation->symbol;
    operation->name =
        options->basenames ? names_base(run->names, symbol) : names_demangled(run->names, symbol);
    const struct part *part = operation->process->part;
    if (part->filtered)
        operation->hidden =
            filter_hides(options, part,
                         (const char *[]){symbol->text, names_demangled(run->names, symbol)->text,
                                          names_base(run->names, symbol)->text, NULL});
}

static void link_context(struct run *run, struct context *context)
{
    context->name = run_name(run, context->process, context->info.name);
    /* A parent is older than its child. Holding a trace to that keeps a damaged one from making a cycle. */
    context->parent = context->info.parent < context->info.id
                          ? run_context(run, context->process, context->info.parent)
                          : NULL;
    context->selected = (context->parent && context->parent->selected) ||
                        g_strv_contains((const char *const *)run->options->ranges, context->name->text);
}

void object_link(struct run *run, struct object *object)
{
    switch (object->kind) {
    case OBJECT_THREAD: {
        const char *label = label_of(object->thread.process, IPROF_LABEL_THREAD, object->id);
        if (!label)
            label = label_of(object->thread.process, IPROF_LABEL_TID, object->thread.tid);
        if (label)
            object->thread.name = label;
        break;
    }
    case OBJECT_FUNCTION:
        if (!object->function.name)
            object->function.name = names_printf(run->names, "function %u", object->id);
        object->function.hidden = object->function.process->part->filtered &&
                                  filter_hides(run->options, object->function.process->part,
                                               (const char *[]){object->function.name->text, NULL});
        break;
    case OBJECT_DEVICE:
        add_device(run, &object->device, 0);
        break;
    case OBJECT_QUEUE:
        link_queue(run, &object->queue);
        break;
    case OBJECT_OPERATION:
        link_operation(run, &object->operation);
        break;
    case OBJECT_CONTEXT:
        link_context(run, &object->context);
        break;
    default:
        break;
    }
}

static int compare_objects(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;
    RETURN_IF_DIFFERENT(a->id, b->id);
    return 0;
}

/* A process's objects are linked together, while they are in the cache. Queues wait for the devices of all.
 */
static void link_objects(struct run *run)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    g_autoptr(GPtrArray) contexts = g_ptr_array_new();
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        GHashTableIter iterator;
        void *key;
        g_hash_table_iter_init(&iterator, process->objects);
        while (g_hash_table_iter_next(&iterator, &key, NULL)) {
            struct object *object = key;
            if (object->kind == OBJECT_DEVICE)
                g_ptr_array_add(devices, &object->device);
            else if (object->kind == OBJECT_CONTEXT)
                g_ptr_array_add(contexts, object); /* linking one can add its parent to the table */
            else if (object->kind != OBJECT_QUEUE)
                object_link(run, object);
        }
        g_ptr_array_sort(contexts, compare_objects); /* a context after its parent */
        for (guint j = 0; j < contexts->len; j++)
            object_link(run, contexts->pdata[j]);
        g_ptr_array_set_size(contexts, 0);
    }
    link_devices(run, devices);
    for (guint i = 0; i < run->queues->len; i++)
        link_queue(run, run->queues->pdata[i]);
}

static int compare_properties(const void *left, const void *right)
{
    const struct property *a = *(struct property *const *)left, *b = *(struct property *const *)right;
    RETURN_IF_ORDERED(strcmp(a->key, b->key));
    RETURN_IF_DIFFERENT(a->index, b->index);
    RETURN_IF_DIFFERENT(a->defined_at, b->defined_at);
    return 0;
}

static void keep_latest_properties(GPtrArray *properties)
{
    g_ptr_array_sort(properties, compare_properties);
    for (guint i = properties->len; i-- > 1;) {
        const struct property *earlier = properties->pdata[i - 1], *later = properties->pdata[i];
        if (earlier->key == later->key && earlier->index == later->index)
            g_ptr_array_remove_index(properties, i - 1);
    }
}

static uint64_t part_end_ns(const struct part *part)
{
    return part->ended ? part->end.end_ns : part->last_ns;
}

/* Parts of one host share CLOCK_MONOTONIC exactly, so they share the offset of the earliest. */
static void align_hosts(struct run *run)
{
    g_autoptr(GHashTable) earliest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->parts->len; i++) {
        struct part *part = run->parts->pdata[i];
        const struct part *other = g_hash_table_lookup(earliest, part->begin.host);
        if (part->begun && (!other || part->begin.start_ns < other->begin.start_ns))
            g_hash_table_insert(earliest, (char *)part->begin.host, part);
    }
    run->hosts = MAX(g_hash_table_size(earliest), 1);

    run->origin_ns = UINT64_MAX;
    for (guint i = 0; i < run->parts->len; i++) {
        struct part *part = run->parts->pdata[i];
        if (!part->begun)
            continue;
        const struct part *first = g_hash_table_lookup(earliest, part->begin.host);
        part->shift_ns = first->begin.wall_offset_ns;
        run->origin_ns = MIN(run->origin_ns, part->begin.start_ns + (uint64_t)part->shift_ns);
    }
    if (run->origin_ns == UINT64_MAX)
        run->origin_ns = 0;

    run->wall_ns = 0;
    for (guint i = 0; i < run->parts->len; i++) {
        struct part *part = run->parts->pdata[i];
        part->shift_ns = (int64_t)(part->begun ? (uint64_t)part->shift_ns - run->origin_ns : -part->first_ns);
        if (part_end_ns(part))
            run->wall_ns = MAX(run->wall_ns, run_time(part, part_end_ns(part)));
        keep_latest_properties(part->properties);
        part->filtered = filter_is_set(run->options, part);
    }
}

static int compare_images(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;
    RETURN_IF_DIFFERENT(a->part->id, b->part->id);
    RETURN_IF_DIFFERENT(a->pid, b->pid);
    RETURN_IF_DIFFERENT(a->id, b->id);
    return 0;
}

static void link_processes(struct run *run)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, run->processes, NULL, NULL);
    g_ptr_array_sort(sorted, compare_images);
    run->pids = 0;
    for (guint i = 0; i < sorted->len; i++) {
        struct process *process = sorted->pdata[i], *before = i ? sorted->pdata[i - 1] : NULL;
        bool after_exec =
            before && before->part == process->part && process->pid && before->pid == process->pid;
        process->first_image = after_exec ? before->first_image : process;
        run->pids += !after_exec;
        if (!process->ended)
            process->end_ns = part_end_ns(process->part);
        keep_latest_properties(process->properties);
    }
}

static int32_t own_rank(const struct process *process)
{
    const char *text = run_property(process->properties, "rank", 0);
    gint64 rank;
    return text && g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &rank, NULL) ? (int32_t)rank : -1;
}

/* A rank that all processes claim alike is only an inherited variable. */
static void link_ranks(struct run *run)
{
    int32_t lowest = INT32_MAX, highest = -1;
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        process->rank = own_rank(process);
        if (process->rank >= 0) {
            lowest = MIN(lowest, process->rank);
            highest = MAX(highest, process->rank);
        }
    }
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        if (process->part->begin.rank >= 0 || lowest >= highest)
            process->rank = process->part->begin.rank;
    }
}

void run_link(struct run *run)
{
    if (run->linked)
        return;
    run->linked = true;
    align_hosts(run);
    link_processes(run);
    link_ranks(run);
    link_objects(run);
}
