/* The listing as the JSON report's "trace". */
#include "model/arguments/pairs.h"
#include "report/listing/listing.h"

struct writer {
    struct listing *listing;
    struct json *json;
};

static void write_pairs(struct json *json, const char *key, struct pairs pairs)
{
    if (!pairs.next)
        return;
    json_begin_object(json, key);
    while (pairs_next(&pairs))
        json_text(json, pairs.name, pairs.value);
    json_end_object(json);
}

static void write_call(struct run *run, struct json *json, const struct span_call *call)
{
    json_text(json, "kind", "call");
    json_text(json, "name", call->function->name->text);
    json_text(json, "backend", call->function->api->name);
    if (call->failed)
        json_text(json, "error", run_status_name(run, call->function, call->status));
    write_pairs(json, "arguments", pairs_of(call, ATTACHMENT_ARGUMENTS));
    write_pairs(json, "results", pairs_of(call, ATTACHMENT_RESULTS));
    if (!call->facts || !call->facts->launched_count)
        return;
    json_begin_list(json, "launches");
    for (uint32_t i = 0; i < call->facts->launched_count; i++)
        json_text(json, NULL, call->facts->launched[i].operation->name->text);
    json_end_list(json);
}

static void write_span(void *data, const struct span *span)
{
    const struct writer *writer = data;
    struct json *json = writer->json;
    if (!(SPAN_BIT(span->type) & LISTING_TYPES))
        return;
    json_begin_object(json, NULL);
    if (span->type == SPAN_CALL) {
        write_call(writer->listing->analysis->run, json, &span->call);
    } else if (span->type == SPAN_DEVICE_OP) {
        json_text(json, "kind", kind_name(span->op.operation->info.kind));
        json_text(json, "name", span->op.operation->name->text);
        json_text(json, "device", span->op.queue->device->title);
        json_text(json, "queue", span->op.queue->label);
        json_unsigned(json, "bytes", span->op.bytes);
    } else {
        json_text(json, "kind", span->range.kind == IPROF_RANGE_MARK ? "mark" : "range");
        json_text(json, "name", span->range.name->text);
    }
    if (span->process->rank >= 0)
        json_signed(json, "rank", span->process->rank);
    json_unsigned(json, "pid", span->process->pid);
    json_unsigned(json, "tid", span->thread ? span->thread->tid : 0);
    json_unsigned(json, "depth", listing_depth(writer->listing, span));
    json_unsigned(json, "start_ns", span->start_ns);
    json_unsigned(json, "time_ns", span_duration_ns(span));
    json_bool(json, "finished", span->ending == ENDING_SEEN);
    json_end_object(json);
    file_drain(writer->listing->file);
}

void listing_write_json(struct listing *listing, struct json *json)
{
    g_autoptr(GError) error = NULL;
    json_begin_list(json, "trace");
    order_replay(listing->analysis->order, LISTING_TYPES, write_span, &(struct writer){listing, json},
                 &error);
    json_end_list(json);
    if (error)
        json_text(json, "trace_error", error->message);
}
