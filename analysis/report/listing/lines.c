/* The listing as text. */
#include <inttypes.h>
#include <unistd.h>

#include "model/arguments/pairs.h"
#include "report/listing/listing.h"
#include "write/append.h"
#include "write/text.h"

#define TIME_COLUMNS 13
#define DURATION_COLUMNS 9
#define MAX_NAMED_KERNELS 3 /* on the line of a call that launches many */

static const char *const endings[] = {
    [ENDING_SEEN] = "",
    [ENDING_ABANDONED] = " <left by a jump or an exception>",
    [ENDING_UNFINISHED] = " <unfinished>",
    [ENDING_LOST] = " <its end was not recorded>",
};

static void append_spaces(GString *out, int count)
{
    static const char spaces[] = "                                ";
    for (; count > 0; count -= (int)strlen(spaces))
        append_bytes(out, spaces, MIN((size_t)count, strlen(spaces)));
}

static char **slot_at(GPtrArray *texts, uint32_t index)
{
    if (index >= texts->len)
        g_ptr_array_set_size(texts, (int)index + 1);
    return (char **)&texts->pdata[index];
}

static const char *safe_name(struct listing *listing, const struct name *name)
{
    char **slot = slot_at(listing->names, name->index);
    if (!*slot) {
        GString *text = g_string_new(NULL);
        int limit = listing->analysis->report->name_columns;
        text_append_safe(text, name->text, limit > 0 ? limit : -1);
        *slot = g_string_free(text, false);
    }
    return *slot;
}

/* TID, PID/TID or RANK:PID/TID, as the run needs. */
static const char *thread_text(struct listing *listing, const struct thread *thread)
{
    char **slot = slot_at(listing->threads, thread->index);
    if (!*slot) {
        const struct run *run = listing->analysis->run;
        const struct process *process = thread->process;
        GString *text = g_string_new(NULL);
        if (process->rank >= 0 && (run->parts->len > 1 || process->part->begin.rank < 0))
            g_string_append_printf(text, "%" PRId32 ":", process->rank);
        if (run->pids > 1)
            g_string_append_printf(text, "%" PRIu32 "/", process->pid);
        text_append_unsigned(text, thread->tid);
        *slot = g_string_free(text, false);
    }
    return *slot;
}

void listing_print_heading(struct listing *listing)
{
    const struct run *run = listing->analysis->run;
    size_t columns = strlen("Thread");
    for (guint i = 0; i < run->threads->len; i++)
        columns = MAX(columns, strlen(thread_text(listing, run->threads->pdata[i])));
    for (guint i = 0; i < run->devices->len; i++)
        columns = MAX(columns, strlen(((const struct device *)run->devices->pdata[i])->title));
    listing->who_columns = (int)MIN(columns, 40);
    listing->on_terminal = listing->analysis->report->colour && isatty(STDERR_FILENO);
    report_line(listing->analysis->report, STYLE_HEADING, "%*s  %-*s %*s  %s", TIME_COLUMNS, "Start (s)",
                listing->who_columns, "Thread", DURATION_COLUMNS, "Duration", "Call");
}

static void append_seconds(GString *out, uint64_t time_ns)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    for (int place = 0; place <= 9 || time_ns; place++, time_ns /= 10) {
        if (place == 9)
            *--first = '.';
        *--first = (char)('0' + time_ns % 10);
    }
    append_spaces(out, TIME_COLUMNS - (int)(end - first));
    append_bytes(out, first, end - first);
}

static void append_columns(struct listing *listing, GString *out, const struct span *span)
{
    append_seconds(out, span->start_ns);
    append(out, "  ");
    size_t start = out->len;
    if (span->type == SPAN_DEVICE_OP)
        text_append_safe(out, span->op.queue->device->title, -1);
    else if (span->thread)
        append(out, thread_text(listing, span->thread));
    append_spaces(out, MAX(listing->who_columns - (int)(out->len - start), 0) + 1);

    struct short_text duration = text_duration(span_duration_ns(span));
    bool is_instant = span->type == SPAN_RANGE && span->range.kind == IPROF_RANGE_MARK;
    bool is_open = span->ending != ENDING_SEEN;
    append_spaces(out, DURATION_COLUMNS - (is_instant ? 0 : (int)strlen(duration.text) + is_open));
    append(out, is_open ? ">" : "");
    append(out, is_instant ? "" : duration.text);
    append_spaces(out, 2 + 2 * (int)listing_depth(listing, span));
}

static void append_pair(GString *out, const char *separator, const struct pairs *pairs)
{
    append(out, separator);
    append_bytes(out, pairs->name, pairs->value - pairs->name - 1);
    append(out, "=");
    append_bytes(out, pairs->value, pairs->next - pairs->value - 1);
}

static void append_results(struct listing *listing, GString *out, const struct span_call *call)
{
    const char *status =
        call->failed ? run_status_name(listing->analysis->run, call->function, call->status) : NULL;
    bool shown = false, has_result = false;
    struct pairs pairs = pairs_of(call, ATTACHMENT_RESULTS);
    while (pairs_next(&pairs)) {
        if (*pairs.name == '*') {
            append_pair(out, has_result ? ", " : " ", &pairs);
        } else {
            append(out, " = ");
            append(out, pairs.value);
        }
        has_result = true;
        shown |= status && g_str_equal(pairs.value, status);
    }
    /* Without --args, or where the program did not ask for the status. */
    if (status && !shown) {
        append(out, has_result ? ", failed with " : " failed with ");
        text_append_safe(out, status, -1);
    }
}

static void append_launched(struct listing *listing, GString *out, const struct call_facts *facts)
{
    uint32_t kernels = 0;
    for (uint32_t i = 0; i < facts->launched_count; i++) {
        const struct operation *operation = facts->launched[i].operation;
        if (operation->info.kind != IPROF_KIND_KERNEL || ++kernels > MAX_NAMED_KERNELS)
            continue;
        append(out, kernels == 1 ? "  # " : "; ");
        append(out, safe_name(listing, operation->name));
    }
    if (kernels > MAX_NAMED_KERNELS)
        g_string_append_printf(out, "; and %" PRIu32 " more", kernels - MAX_NAMED_KERNELS);
}

static void append_call(struct listing *listing, GString *out, const struct span *span)
{
    const struct span_call *call = &span->call;
    append(out, safe_name(listing, call->function->name));
    struct pairs pairs = pairs_of(call, ATTACHMENT_ARGUMENTS);
    append(out, pairs.next ? "(" : "(...");
    for (const char *separator = ""; pairs_next(&pairs); separator = ", ")
        append_pair(out, separator, &pairs);
    append(out, ")");
    append_results(listing, out, call);
    append(out, endings[span->ending]);
    if (call->facts)
        append_launched(listing, out, call->facts);
}

static void append_sizes(GString *out, const char *name, uint64_t x, uint64_t y, uint64_t z)
{
    append(out, name);
    text_append_unsigned(out, x);
    append(out, "x");
    text_append_unsigned(out, y);
    append(out, "x");
    text_append_unsigned(out, z);
}

static void append_operation(struct listing *listing, GString *out, const struct span *span)
{
    const struct iprof_operation *info = &span->op.operation->info;
    append(out, "[");
    append(out, kind_name(info->kind));
    append(out, "] ");
    append(out, safe_name(listing, span->op.operation->name));
    if (info->grid_x)
        append_sizes(out, ", grid ", info->grid_x, info->grid_y, info->grid_z);
    if (info->workgroup_x)
        append_sizes(out, ", workgroup ", info->workgroup_x, info->workgroup_y, info->workgroup_z);
    if (span->op.bytes) {
        append(out, ", ");
        text_append_unsigned(out, span->op.bytes);
        append(out, " bytes");
    }
    append(out, ", on ");
    text_append_safe(out, span->op.queue->label, -1);
    append(out, endings[span->ending]);
}

void listing_print(struct listing *listing, const struct span *span)
{
    GString *out = listing->file->buffer;
    /* The progress line may have been drawn since the last write. */
    if (listing->on_terminal && !out->len)
        append(out, "\r\033[K");
    append_columns(listing, out, span);
    if (span->type == SPAN_CALL) {
        append_call(listing, out, span);
    } else if (span->type == SPAN_DEVICE_OP) {
        append_operation(listing, out, span);
    } else {
        append(out, span->range.kind == IPROF_RANGE_MARK ? "[mark] " : "[range] ");
        append(out, safe_name(listing, span->range.name));
        append(out, endings[span->ending]);
    }
    append(out, "\n");
    file_drain(listing->file);
}
