/* The timeline as Chrome's trace-event JSON, one event a line. */
#include <string.h>

#include "export/timeline/format.h"
#include "write/append.h"
#include "write/json.h"
#include "write/text.h"

struct writer {
    struct file *file;
    GPtrArray *names;  /* GString, by index: quoted */
    GPtrArray *tracks; /* GString, by index: its pid and tid */
    const char *category;
    GString *category_text;
    bool has_events;
};

#define APPEND(out, literal) append_bytes(out, literal, sizeof literal - 1)

static inline void append_microseconds(GString *out, uint64_t time_ns)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    for (int place = 0; place < 4 || time_ns; place++, time_ns /= 10) {
        if (place == 3)
            *--first = '.';
        *--first = (char)('0' + time_ns % 10);
    }
    append_bytes(out, first, end - first);
}

static void free_text(void *text)
{
    if (text)
        g_string_free(text, true);
}

static void *open_json(struct file *file, const struct run *run)
{
    struct writer *writer = g_new(struct writer, 1);
    *writer = (struct writer){file, g_ptr_array_new_with_free_func(free_text),
                              g_ptr_array_new_with_free_func(free_text), NULL, g_string_new(NULL)};
    /* The origin is a string because readers take numbers as doubles. */
    g_string_append_printf(file->buffer,
                           "{\"metadata\":{\"creator\":\"iprof-c " IPROF_VERSION
                           "\",\"origin_unix_ns\":\"%" G_GUINT64_FORMAT "\"},\n\"traceEvents\":[",
                           run->origin_ns);
    return writer;
}

static GString *begin_event(struct writer *writer)
{
    GString *out = writer->file->buffer;
    if (G_LIKELY(writer->has_events))
        APPEND(out, ",\n");
    else
        APPEND(out, "\n");
    writer->has_events = true;
    return out;
}

static void write_label(struct writer *writer, const char *what, const char *ids, const char *name,
                        uint32_t order)
{
    GString *out = begin_event(writer);
    g_string_append_printf(out, "{\"name\":\"%s_name\",\"ph\":\"M\",%s,\"args\":{\"name\":", what, ids);
    json_append_string(out, name);
    APPEND(out, "}}");
    g_string_append_printf(begin_event(writer),
                           "{\"name\":\"%s_sort_index\",\"ph\":\"M\",%s,\"args\":{\"sort_index\":%u}}", what,
                           ids, order);
    file_drain(writer->file);
}

static void write_group(void *self, const struct timeline_group *group)
{
    g_autofree char *ids = g_strdup_printf("\"pid\":%u", group->id);
    write_label(self, "process", ids, group->name, group->order);
}

static void write_track(void *self, const struct timeline_track *track)
{
    struct writer *writer = self;
    GString *ids = g_string_new(NULL);
    g_string_printf(ids, "\"pid\":%u,\"tid\":%u", track->group->id, track->id);
    g_ptr_array_add(writer->tracks, ids);
    write_label(writer, "thread", ids->str, track->name, track->order);
}

static void write_counter(void *self, const struct timeline_counter *counter)
{
    (void)self;
    (void)counter; /* each value names it */
}

static void append_name(struct writer *writer, GString *out, const struct name *name)
{
    if (G_UNLIKELY(name->index >= writer->names->len))
        g_ptr_array_set_size(writer->names, (int)name->index + 1);
    GString *text = writer->names->pdata[name->index];
    if (G_UNLIKELY(!text))
        json_append_string(text = writer->names->pdata[name->index] = g_string_new(NULL), name->text);
    append_bytes(out, text->str, text->len);
}

static void append_arguments(GString *out, const struct timeline_slice *slice)
{
    APPEND(out, ",\"args\":{");
    for (uint32_t i = 0; i < slice->argument_count; i++) {
        const struct timeline_argument *argument = &slice->arguments[i];
        if (i)
            APPEND(out, ",");
        json_append_string(out, argument->name);
        APPEND(out, ":");
        if (argument->text)
            json_append_string(out, argument->text);
        else if (argument->number >= 0)
            text_append_unsigned(out, (uint64_t)argument->number);
        else
            g_string_append_printf(out, "%" G_GINT64_FORMAT, argument->number);
    }
    APPEND(out, "}");
}

static void write_slice(void *self, const struct timeline_slice *slice)
{
    struct writer *writer = self;
    GString *out = begin_event(writer);
    APPEND(out, "{\"name\":");
    if (slice->name)
        append_name(writer, out, slice->name);
    else
        json_append_string(out, slice->label);
    if (slice->category != writer->category) {
        writer->category = slice->category;
        json_append_string(g_string_assign(writer->category_text, ",\"cat\":"), slice->category);
    }
    append_bytes(out, writer->category_text->str, writer->category_text->len);
    APPEND(out, ",\"ph\":\"X\",");
    const GString *ids = writer->tracks->pdata[slice->track->index];
    append_bytes(out, ids->str, ids->len);
    APPEND(out, ",\"ts\":");
    append_microseconds(out, slice->start_ns);
    APPEND(out, ",\"dur\":"); /* an instant too: Perfetto draws a slice of no length as an arrowhead */
    append_microseconds(out, slice->duration_ns);
    if (slice->launch) {
        APPEND(out, ",\"bind_id\":");
        text_append_unsigned(out, slice->launch);
        if (slice->is_launch)
            APPEND(out, ",\"flow_out\":true");
        else
            APPEND(out, ",\"flow_in\":true");
    }
    if (slice->argument_count)
        append_arguments(out, slice);
    APPEND(out, "}");
    file_drain(writer->file);
}

static void write_value(void *self, const struct timeline_counter *counter, uint64_t time_ns, double value)
{
    struct writer *writer = self;
    GString *out = begin_event(writer);
    APPEND(out, "{\"name\":");
    json_append_string(out, counter->name);
    APPEND(out, ",\"ph\":\"C\",\"pid\":");
    text_append_unsigned(out, counter->group->id);
    APPEND(out, ",\"ts\":");
    append_microseconds(out, time_ns);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, ",\"args\":{\"%s\":%s}}", counter->unit,
                           g_ascii_dtostr(digits, sizeof digits, value));
    file_drain(writer->file);
}

/* On the first track: a global event would get an unnamed group at the top. */
static void write_origin(void *self)
{
    struct writer *writer = self;
    g_string_append_printf(begin_event(writer),
                           "{\"name\":\"" TIMELINE_ORIGIN_NAME
                           "\",\"cat\":\"iprof-c\",\"ph\":\"i\",\"s\":\"t\",%s,\"ts\":0}",
                           ((const GString *)writer->tracks->pdata[0])->str);
}

static void close_json(void *self)
{
    struct writer *writer = self;
    APPEND(writer->file->buffer, "\n]}\n");
    g_ptr_array_unref(writer->names);
    g_ptr_array_unref(writer->tracks);
    g_string_free(writer->category_text, true);
    g_free(writer);
}

const struct timeline_format timeline_json_format = {
    .suffix = ".json",
    .open = open_json,
    .group = write_group,
    .track = write_track,
    .counter = write_counter,
    .slice = write_slice,
    .value = write_value,
    .origin = write_origin,
    .close = close_json,
};
