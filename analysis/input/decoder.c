/* Adds each decoded event to the run's model. */
#include "input/decoder.h"

#include <string.h>

#include "model/cpu.h"
#include "model/messages.h"
#include "model/objects.h"
#include "model/stacks.h"

static const char *intern(struct run *run, const char *text)
{
    return names_intern(run->names, text)->text;
}

static void note_time(struct part *part, uint64_t time_ns)
{
    part->first_ns = MIN(part->first_ns, time_ns);
    part->last_ns = MAX(part->last_ns, time_ns);
}

static bool supersedes(uint64_t *defined_at, uint64_t written_ns)
{
    if (written_ns < *defined_at)
        return false;
    *defined_at = written_ns;
    return true;
}

static bool decode_part(struct run *run, const struct iprof_part *event, GError **error)
{
    if (event->format > IPROF_FORMAT) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the run has trace format %u, and this iprof-c (" IPROF_VERSION
                    ") reads format %d. Read it with a newer iprof-c.",
                    event->format, IPROF_FORMAT);
        return false;
    }
    struct part *part = run_part(run, event->process);
    part->begun = true;
    part->begin = *event;
    part->begin.host = intern(run, event->host);
    part->begin.job = intern(run, event->job);
    note_time(part, event->start_ns);
    return true;
}

static void decode_part_end(struct run *run, const struct iprof_part_end *event)
{
    struct part *part = run_part(run, event->process);
    if (!part->ended || event->end_ns >= part->end.end_ns)
        part->end = *event;
    part->ended = true;
}

static void decode_api(struct run *run, const struct iprof_api *event)
{
    if (event->api < IPROF_MAX_APIS)
        run_part(run, event->process)->apis[event->api] = (struct api){
            intern(run, event->name), intern(run, event->heading), intern(run, event->built_for)};
}

static void decode_property(struct run *run, const struct iprof_property *event, uint64_t written_ns)
{
    struct property property = {intern(run, event->key), event->index, intern(run, event->value), written_ns};
    GPtrArray *properties = event->process == iprof_part_of(event->process)
                                ? run_part(run, event->process)->properties
                                : run_process(run, event->process)->properties;
    g_ptr_array_add(properties, g_memdup2(&property, sizeof property));
}

static void decode_total(struct run *run, struct process *process, const struct iprof_total *event)
{
    struct total total = {run_thread(run, process, event->thread),
                          {event->kind, event->a, event->b, event->c}};
    for (uint32_t i = 0; i < MIN(event->values.count, IPROF_TOTAL_VALUES); i++)
        total.values[i] = event->values.items[i];
    run_add_total(process, &total);
}

static void decode_thread_end(struct run *run, struct process *process, const struct iprof_thread_end *event)
{
    struct thread *thread = run_thread(run, process, event->thread);
    if (!thread) {
        if (event->lost_calls)
            run_warn(run, IPROF_LOSS_TOTALS,
                     "%" G_GUINT64_FORMAT
                     " calls were not recorded: shared memory had no room for their threads.",
                     event->lost_calls);
        return;
    }
    thread->ended = true;
    thread->blocks = event->blocks;
    thread->lost_calls = event->lost_calls;
}

static void decode_unfinished(struct run *run, struct process *process, const struct iprof_unfinished *event)
{
    if (!event->thread)
        return;
    struct unfinished_call call = {run_thread(run, process, event->thread),
                                   run_function(run, process, event->function), *event};
    g_array_append_val(run->unfinished, call);
}

static void define_device(struct run *run, struct device *device, const struct iprof_device *event)
{
    device->info = *event;
    device->info.identity = intern(run, event->identity);
    device->info.name = intern(run, event->name);
    device->info.product = intern(run, event->product);
    device->info.compute_partition = intern(run, event->compute_partition);
    device->info.memory_partition = intern(run, event->memory_partition);
    device->info.is_gpu = event->is_gpu != 0;
}

static void define_operation(struct operation *operation, const struct iprof_operation *event)
{
    operation->info = *event;
    if (event->kind >= IPROF_KIND_COUNT)
        operation->info.kind = IPROF_KIND_OTHER;
    if (event->direction >= IPROF_DIRECTION_COUNT)
        operation->info.direction = IPROF_DIRECTION_NONE;
}

/* The object that the event defines, or NULL if it defines none. */
static struct object *defined_object(struct run *run, struct process *process, enum iprof_event kind,
                                     const union iprof_any_event *event)
{
    switch (kind) {
    case IPROF_EVENT_thread:
        return event->thread.thread ? object_get(run, process, OBJECT_THREAD, 0, event->thread.thread) : NULL;
    case IPROF_EVENT_function:
        return object_get(run, process, OBJECT_FUNCTION, 0, event->function.function);
    case IPROF_EVENT_status:
        return object_get(run, process, OBJECT_STATUS, event->status.api, (uint32_t)event->status.status);
    case IPROF_EVENT_name:
        return object_get(run, process, OBJECT_NAME, 0, event->name.id);
    case IPROF_EVENT_label:
        return object_get(run, process, OBJECT_LABEL, event->label.target, event->label.id);
    case IPROF_EVENT_device:
        return object_get(run, process, OBJECT_DEVICE, 0, event->device.id);
    case IPROF_EVENT_queue:
        return object_get(run, process, OBJECT_QUEUE, 0, event->queue.id);
    case IPROF_EVENT_operation:
        return object_get(run, process, OBJECT_OPERATION, 0, event->operation.id);
    case IPROF_EVENT_context:
        return object_get(run, process, OBJECT_CONTEXT, 0, event->context.id);
    default:
        return NULL;
    }
}

static void define(struct run *run, struct object *object, const union iprof_any_event *event)
{
    switch (object->kind) {
    case OBJECT_THREAD:
        object->thread.tid = event->thread.tid;
        object->thread.name = intern(run, event->thread.name);
        break;
    case OBJECT_FUNCTION:
        object->function.name = names_intern(run->names, event->function.name);
        object->function.class =
            event->function.class_ < IPROF_CLASS_COUNT ? event->function.class_ : IPROF_CLASS_OTHER;
        break;
    case OBJECT_STATUS:
        object->name = names_intern(run->names, event->status.name);
        break;
    case OBJECT_NAME:
        object->name = names_intern(run->names, event->name.text);
        break;
    case OBJECT_LABEL:
        object->name = names_intern(run->names, event->label.text);
        break;
    case OBJECT_DEVICE:
        define_device(run, &object->device, &event->device);
        break;
    case OBJECT_QUEUE:
        object->queue.info = event->queue;
        break;
    case OBJECT_OPERATION:
        define_operation(&object->operation, &event->operation);
        break;
    case OBJECT_CONTEXT:
        object->context.info = event->context;
        break;
    }
}

static void decode_of_process(struct run *run, struct process *process, enum iprof_event kind,
                              const union iprof_any_event *event, uint64_t written_ns)
{
    process->events_read[kind]++;
    switch (kind) {
    case IPROF_EVENT_process:
        if (!supersedes(&process->defined_at, written_ns))
            break;
        process->pid = event->process.pid;
        process->parent_pid = event->process.parent_pid;
        process->name = intern(run, event->process.name);
        process->start_ns = event->process.start_ns;
        note_time(process->part, process->start_ns);
        break;
    case IPROF_EVENT_process_end:
        process->ended = true;
        process->end_ns = event->process_end.end_ns;
        process->running = event->process_end.running;
        process->totals_expected = event->process_end.totals;
        total_list_trim(&process->totals);
        total_list_trim(&process->histograms);
        note_time(process->part, process->end_ns);
        break;
    case IPROF_EVENT_thread_end:
        decode_thread_end(run, process, &event->thread_end);
        break;
    case IPROF_EVENT_total:
        decode_total(run, process, &event->total);
        break;
    case IPROF_EVENT_unfinished:
        decode_unfinished(run, process, &event->unfinished);
        break;
    case IPROF_EVENT_group:
        groups_add(run->groups, &event->group);
        break;
    case IPROF_EVENT_stack:
    case IPROF_EVENT_frame:
        stacks_event(run->stacks, kind, event);
        break;
    case IPROF_EVENT_block:
        note_time(process->part, event->block.start_ns);
        break;
    case IPROF_EVENT_device_op:
        note_time(process->part, event->device_op.end_ns);
        break;
    case IPROF_EVENT_range_begin:
        note_time(process->part, event->range_begin.time_ns);
        break;
    case IPROF_EVENT_range_end:
        note_time(process->part, event->range_end.time_ns);
        break;
    default: {
        struct object *object = defined_object(run, process, kind, event);
        if (object && supersedes(&object->defined_at, written_ns))
            define(run, object, event);
    }
    }
}

bool decode_event(struct run *run, enum iprof_event kind, const union iprof_any_event *event,
                  uint64_t written_ns, GError **error)
{
    run->linked = false;
    uint64_t process = event->part.process; /* every event begins with it */
    switch (kind) {
    case IPROF_EVENT_part:
        return decode_part(run, &event->part, error);
    case IPROF_EVENT_part_end:
        decode_part_end(run, &event->part_end);
        break;
    case IPROF_EVENT_api:
        decode_api(run, &event->api);
        break;
    case IPROF_EVENT_property:
        decode_property(run, &event->property, written_ns);
        break;
    case IPROF_EVENT_warning:
        run_warn(run, MIN(event->warning.loss, IPROF_LOSS_TOTALS), "%s", intern(run, event->warning.text));
        break;
    case IPROF_EVENT_sample:
        note_time(run_part(run, process), event->sample.time_ns);
        break;
    case IPROF_EVENT_cpu_sampler:
    case IPROF_EVENT_cpu_thread:
    case IPROF_EVENT_cpu_total:
        cpu_event(run, kind, event);
        break;
    case IPROF_EVENT_cpu_samples:
        cpu_thread_find(run->cpu, run_part(run, process), event->cpu_samples.pid, event->cpu_samples.tid);
        break;
    default:
        if (process != iprof_part_of(process))
            decode_of_process(run, run_process(run, process), kind, event, written_ns);
        else
            stacks_event(run->stacks, kind, event); /* those of CPU samples */
    }
    return true;
}
