/* Turns a span into a slice: gathers its arguments and arrows, and hands it to the format. */
#include "export/timeline/slices.h"

#include <inttypes.h>
#include <string.h>

#include "model/backend_text.h"
#include "model/messages.h"
#include "model/stacks.h"
#include "write/append.h"
#include "write/text.h"

struct shape {
    const char *grid, *workgroup;
    const char *keys[KERNEL_FIGURES];
};

void slices_init(struct slices *slices, struct run *run, const struct timeline_format *format, void *writer,
                 struct long_names *long_names)
{
    *slices = (struct slices){.run = run,
                              .format = format,
                              .writer = writer,
                              .long_names = long_names,
                              .is_for_rocprof = options_text(run->options, "results"),
                              .arguments = g_array_new(false, false, sizeof(struct timeline_argument)),
                              .arrows = g_array_new(false, false, sizeof(uint64_t)),
                              .label = g_string_new(NULL),
                              .shapes = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void slices_clear(struct slices *slices)
{
    g_array_unref(slices->arguments);
    g_array_unref(slices->arrows);
    g_string_free(slices->label, true);
    g_hash_table_unref(slices->shapes);
}

static void add_text(struct slices *slices, const char *name, const char *text)
{
    struct timeline_argument argument = {name, text};
    g_array_append_val(slices->arguments, argument);
}

static void add_integer(struct slices *slices, const char *name, int64_t number)
{
    struct timeline_argument argument = {name, NULL, number};
    g_array_append_val(slices->arguments, argument);
}

/* For a figure whose zero means "none" or "unknown". */
static void add_number(struct slices *slices, const char *name, uint64_t number)
{
    if (number)
        add_integer(slices, name, (int64_t)MIN(number, INT64_MAX));
}

static void add_attachment(struct slices *slices, const struct attachment *attachment)
{
    if (attachment->tag != ATTACHMENT_ARGUMENTS && attachment->tag != ATTACHMENT_RESULTS)
        return;
    const char *name = attachment->data, *end = name + attachment->bytes;
    while (name < end) {
        const char *value = memchr(name, '\0', end - name);
        const char *last = value ? memchr(value + 1, '\0', end - value - 1) : NULL;
        if (!last)
            return;
        add_text(slices, name, value + 1);
        name = last + 1;
    }
}

static void add_site(struct slices *slices, const struct span *span, uint32_t stack_id)
{
    const struct stack *stack = stack_id ? stacks_find(slices->run->stacks, span->process, stack_id) : NULL;
    if (stack)
        add_text(slices, "site", stack->site->label);
}

static void describe_message(struct slices *slices, const struct span *span,
                             const struct iprof_message *message)
{
    add_integer(slices, "bytes", (int64_t)MIN(message->bytes, INT64_MAX));
    int32_t peer = message_peer_rank(slices->run, span->process, message);
    if (peer >= 0)
        add_integer(slices, "peer", peer);
    if (message->kind == IPROF_MESSAGE_POINT && !(message->flags & IPROF_MESSAGE_BY_KERNEL))
        add_integer(slices, "tag", message->tag);
    /* The same on all its ranks, and short enough to compare by eye. */
    add_number(slices, "communicator", message_communicator(slices->run, span->process, message) % 999983);
    add_number(slices, "ranks", message_group(slices->run, span->process, message)->size);
    if (message->flags & IPROF_MESSAGE_ON_DEVICE)
        add_text(slices, "buffer", "device");
}

/* A call with several, such as a wait for many receipts, shows only their sum. */
static void describe_messages(struct slices *slices, const struct span *span)
{
    const struct iprof_message *message, *last = NULL;
    uint64_t count = 0, bytes = 0;
    for (uint32_t next = 0; (message = span_next_message(span, &next)); last = message) {
        count++;
        bytes += message->bytes;
    }
    if (count == 1) {
        describe_message(slices, span, last);
    } else {
        add_number(slices, "messages", count);
        add_number(slices, "bytes", bytes);
    }
}

static void describe_note(struct slices *slices, const struct span *span, struct timeline_slice *slice)
{
    if (span->note.attachment.tag == ATTACHMENT_MESSAGE)
        describe_message(slices, span, span->note.attachment.data);
    add_attachment(slices, &span->note.attachment);
    slice->launch = span->note.arrow;
    slice->is_launch = span->note.arrow_leaves;
    if (span->note.arrow)
        g_array_append_val(slices->arrows, span->note.arrow);
}

static void describe_call(struct slices *slices, const struct span *span, struct timeline_slice *slice)
{
    const struct span_call *call = &span->call;
    if (call->failed)
        add_text(slices, "error", run_status_name(slices->run, call->function, call->status));
    if (call->caller != IPROF_CALLER_PROGRAM)
        add_text(slices, "caller", run_caller_name(span->process->part, call->caller));
    const struct call_facts *facts = call->facts;
    if (!facts)
        return;
    add_site(slices, span, facts->stack);
    describe_messages(slices, span);
    if (facts->has_transfer) {
        add_number(slices, "bytes", facts->transfer_bytes);
        add_text(slices, "direction", direction_name(facts->direction));
    }
    if (facts->allocated_bytes > 0)
        add_number(slices, "allocated_bytes", (uint64_t)facts->allocated_bytes);
    else
        add_number(slices, "freed_bytes", -(uint64_t)facts->allocated_bytes);
    const struct name *kernel = slice_launched_kernel(span);
    if (kernel)
        add_text(slices, "launches", long_names_cut(slices->long_names, kernel)->text);
    for (uint32_t i = 0; i < facts->attachment_count; i++)
        add_attachment(slices, &facts->attachments[i]);

    for (uint32_t i = 0; i < facts->launched_count; i++)
        if (facts->launched[i].duration_ns >= slices->long_ns)
            g_array_append_val(slices->arrows, facts->launched[i].id);
    slice->is_launch = slices->arrows->len;
    slice->launch = slice->is_launch ? facts->launched[0].id : 0;
}

static void describe_kernel(struct slices *slices, const struct operation *operation,
                            const struct device *device)
{
    const struct iprof_operation *info = &operation->info;
    struct shape *shape = g_hash_table_lookup(slices->shapes, operation);
    if (!shape) {
        struct names *names = slices->run->names;
        shape = g_new(struct shape, 1);
        *shape = (struct shape){
            .keys = {"grid", "workgroup", "vgprs", "agprs", "sgprs", "lds_bytes", "scratch_bytes"}};
        backend_kernel_terms(run_caller_name(device->process->part, device->info.api), "kernel-arguments",
                             shape->keys);
        shape->grid =
            names_printf(names, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, info->grid_x, info->grid_y, info->grid_z)
                ->text;
        shape->workgroup = info->workgroup_x ? names_printf(names, "%ux%ux%u", info->workgroup_x,
                                                            info->workgroup_y, info->workgroup_z)
                                                   ->text
                                             : "auto";
        g_hash_table_insert(slices->shapes, (void *)operation, shape);
    }
    add_text(slices, shape->keys[KERNEL_GRID], shape->grid);
    add_text(slices, shape->keys[KERNEL_WORKGROUP], shape->workgroup);
    const uint32_t figures[] = {info->vgprs, info->agprs, info->sgprs, info->lds_bytes, info->scratch_bytes};
    for (unsigned i = KERNEL_VGPRS; i < KERNEL_FIGURES; i++)
        if (shape->keys[i])
            add_number(slices, shape->keys[i], figures[i - KERNEL_VGPRS]);
    add_number(slices, "xccs", device->info.xccs);
    if (*device->info.compute_partition)
        add_text(slices, "partition", device->info.compute_partition);
}

static void describe_op(struct slices *slices, const struct span *span, struct timeline_slice *slice)
{
    const struct span_device_op *op = &span->op;
    add_site(slices, span, op->stack);
    if (op->operation->info.kind == IPROF_KIND_KERNEL) {
        describe_kernel(slices, op->operation, op->queue->device);
        if (slices->is_for_rocprof)
            add_text(slices, "KernelName", long_names_cut(slices->long_names, op->operation->name)->text);
    }
    if (op->operation->info.direction != IPROF_DIRECTION_NONE)
        add_text(slices, "direction", direction_name(op->operation->info.direction));
    add_number(slices, "bytes", op->bytes);
    add_number(slices, "queue", op->queue->info.number);
    add_number(slices, "stream", op->queue->info.stream);
    add_number(slices, "dispatch", op->dispatch);
    if (op->launch && span_duration_ns(span) >= slices->long_ns) {
        slice->launch = op->launch_id;
        g_array_append_val(slices->arrows, op->id);
    }
}

static void describe_cpu(struct slices *slices, const struct span_cpu *cpu)
{
    add_number(slices, "samples", cpu->count);
    if (!cpu->stack)
        return;
    add_text(slices, "site", cpu->stack->site->label);
    if (cpu->stack->frames != cpu->stack->site)
        add_text(slices, "innermost", cpu->stack->frames->label);
}

static const char *category_of(const struct span *span)
{
    if (span->type == SPAN_CALL)
        return span->call.function->api->name;
    if (span->type == SPAN_DEVICE_OP)
        return kind_name(span->op.operation->info.kind);
    if (span->type == SPAN_CPU)
        return "cpu";
    return span->type == SPAN_RANGE ? "roctx" : "note";
}

/* The names of API functions are short, and are never cut. */
static const struct name *shown_name(struct slices *slices, const struct span *span)
{
    const struct name *name = slice_name(span);
    if (span->type == SPAN_CALL)
        return name;
    if (long_names_introduce(slices->long_names, name))
        add_text(slices, "full_name", name->text);
    return long_names_cut(slices->long_names, name);
}

static struct timeline_slice begin_slice(struct slices *slices, const struct span *span,
                                         struct placing placing)
{
    const struct name *name = shown_name(slices, span);
    return (struct timeline_slice){.track = placing.lane,
                                   .name = *name->text ? name : NULL,
                                   .label = *name->text ? NULL : "(unnamed)",
                                   .category = category_of(span),
                                   .start_ns = placing.start_ns,
                                   .duration_ns = placing.end_ns - placing.start_ns};
}

static void end_slice(struct slices *slices, struct timeline_slice *slice)
{
    static const char *const time_keys[] = {"BeginNs", "EndNs", "DurationNs"};
    const uint64_t times_ns[] = {slice->start_ns, slice->start_ns + slice->duration_ns, slice->duration_ns};
    struct short_text digits[G_N_ELEMENTS(time_keys)];
    for (size_t i = 0; slices->is_for_rocprof && i < G_N_ELEMENTS(time_keys); i++) {
        g_snprintf(digits[i].text, sizeof digits[i].text, "%" PRIu64, times_ns[i]);
        add_text(slices, time_keys[i], digits[i].text);
    }
    slice->arguments = (const struct timeline_argument *)slices->arguments->data;
    slice->argument_count = slices->arguments->len;
    slice->arrows = (const uint64_t *)slices->arrows->data;
    slice->arrow_count = slices->arrows->len;
    slices->format->slice(slices->writer, slice);
    if (slice->argument_count)
        g_array_set_size(slices->arguments, 0);
    if (slice->arrow_count)
        g_array_set_size(slices->arrows, 0);
}

void slices_write(struct slices *slices, const struct span *span, struct placing placing)
{
    static const char *const endings[] = {[ENDING_ABANDONED] = "left by a jump, an exception or cancellation",
                                          [ENDING_UNFINISHED] = "still open when the process ended",
                                          [ENDING_LOST] = "its end is not in the trace"};
    struct timeline_slice slice = begin_slice(slices, span, placing);
    if (span->ending != ENDING_SEEN)
        add_text(slices, "unfinished", endings[span->ending]);
    if (span->type == SPAN_CALL)
        describe_call(slices, span, &slice);
    else if (span->type == SPAN_DEVICE_OP)
        describe_op(slices, span, &slice);
    else if (span->type == SPAN_CPU)
        describe_cpu(slices, &span->cpu);
    else if (span->type == SPAN_NOTE)
        describe_note(slices, span, &slice);
    else
        slice.instant = span->range.kind == IPROF_RANGE_MARK && !slice.duration_ns;
    end_slice(slices, &slice);
}

void slices_write_merged(struct slices *slices, const struct merged *merged,
                         const struct timeline_track *lane)
{
    struct placing placing = {lane, merged->start_ns, merged->end_ns};
    add_number(slices, "nested", merged->nested);
    if (merged->count == 1) {
        slices_write(slices, &merged->first, placing);
        return;
    }
    struct timeline_slice slice = begin_slice(slices, &merged->first, placing);
    GString *label = g_string_truncate(slices->label, 0);
    append(label, slice.name ? slice.name->text : slice.label);
    append(label, merged->mixed ? " and others x " : " x ");
    append(label, text_count(merged->count).text);
    slice.name = NULL;
    slice.label = label->str;
    add_number(slices, "merged", merged->count);
    add_number(slices, "time_ns", merged->time_ns);
    end_slice(slices, &slice);
}
