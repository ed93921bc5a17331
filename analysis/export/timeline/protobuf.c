/* Perfetto's own format: track events on one sequence, with interned names, in compressed packets. Groups are
 * processes and tracks are threads, as in the JSON, so that one query serves both. */
#include <errno.h>
#include <zlib.h>

#include "export/timeline/format.h"
#include "export/timeline/wire.h"

/* Perfetto wants a compressed packet to stay under 512 KB. */
#define BATCH_BYTES (128 * 1024)
#define SEQUENCE 1

/* The field numbers of perfetto_trace.proto, by message. */
/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_INTERNED = 12, PACKET_FLAGS = 13,
       PACKET_COMPRESSED = 50, PACKET_TRACK = 60, PACKET_SERVICE_EVENT = 69 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5, TRACK_COUNTER = 8,
       TRACK_SIBLING_RANK = 12, TRACK_PROCESS_ORDERING = 19, TRACK_THREAD_ORDERING = 20 };
enum { SERVICE_TRACING_STARTED = 2 };
enum { PROCESS_PID = 1, PROCESS_LEGACY_SORT_INDEX = 3, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_LEGACY_SORT_INDEX = 3, THREAD_NAME = 5 };
enum { COUNTER_UNIT = 3 };
enum { EVENT_CATEGORY_IID = 3, EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME_IID = 10, EVENT_TRACK = 11,
       EVENT_NAME = 23, EVENT_REAL_VALUE = 44, EVENT_FLOW = 47, EVENT_FLOW_END = 48 };
enum { ANNOTATION_NAME_IID = 1, ANNOTATION_INTEGER = 4, ANNOTATION_TEXT = 6 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_ANNOTATION_NAME = 3 };
enum { ENTRY_IID = 1, ENTRY_TEXT = 2 };

/* Values. */
enum { FLAG_STATE_CLEARED = 1, FLAG_NEEDS_STATE = 2 };
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4 };
enum { UNIT_BYTES = 3 };
enum { PROCESSES_BY_RANK = 1, THREADS_BY_RANK = 1 };
enum { ROOT_TRACK = 0 };
/* clang-format on */

enum owner {
    OF_ORIGIN,
    OF_GROUP,
    OF_TRACK,
    OF_COUNTER
};

struct protobuf {
    struct file *file;
    GString *batch;                     /* whole packets, not yet compressed */
    GString *interned;                  /* the entries that the packet being written is the first to use */
    GByteArray *names;                  /* by name index: whether it is interned */
    GHashTable *categories, *arguments; /* their iids: by address, and by text */
    GPtrArray *open_ends;               /* by track index: the ends of its open slices, outermost first */
};

struct open_packet {
    size_t packet, body;
};

static uint64_t uuid(enum owner owner, uint32_t number)
{
    return (uint64_t)number << 2 | owner;
}

static void write_batch(struct protobuf *out)
{
    uLongf bytes = compressBound(out->batch->len);
    Bytef *packed = g_malloc(bytes);
    if (compress2(packed, &bytes, (const Bytef *)out->batch->str, out->batch->len, Z_BEST_SPEED) != Z_OK) {
        out->file->failure = ENOMEM;
        bytes = 0;
    }
    size_t packet = wire_begin(out->file->buffer, TRACE_PACKET);
    wire_bytes(out->file->buffer, PACKET_COMPRESSED, packed, bytes);
    g_free(packed);
    wire_end(out->file->buffer, packet);
    g_string_truncate(out->batch, 0);
    file_drain(out->file);
}

static struct open_packet begin_track(struct protobuf *out, uint64_t id)
{
    struct open_packet open = {.packet = wire_begin(out->batch, TRACE_PACKET)};
    open.body = wire_begin(out->batch, PACKET_TRACK);
    wire_number(out->batch, TRACK_UUID, id);
    return open;
}

static struct open_packet begin_event(struct protobuf *out, unsigned type, uint64_t track, uint64_t time_ns)
{
    struct open_packet open = {.packet = wire_begin(out->batch, TRACE_PACKET)};
    wire_number(out->batch, PACKET_TIMESTAMP, time_ns);
    wire_number(out->batch, PACKET_FLAGS, FLAG_NEEDS_STATE);
    open.body = wire_begin(out->batch, PACKET_EVENT);
    wire_number(out->batch, EVENT_TYPE, type);
    wire_number(out->batch, EVENT_TRACK, track);
    return open;
}

static void end_packet(struct protobuf *out, struct open_packet open)
{
    wire_end(out->batch, open.body);
    wire_number(out->batch, PACKET_SEQUENCE, SEQUENCE);
    if (out->interned->len) {
        wire_bytes(out->batch, PACKET_INTERNED, out->interned->str, out->interned->len);
        g_string_truncate(out->interned, 0);
    }
    wire_end(out->batch, open.packet);
    if (out->batch->len >= BATCH_BYTES)
        write_batch(out);
}

/* From v57 on, this makes Perfetto sort processes and threads by their ranks. */
static void describe_root(struct protobuf *out)
{
    struct open_packet open = begin_track(out, ROOT_TRACK);
    wire_number(out->batch, TRACK_PROCESS_ORDERING, PROCESSES_BY_RANK);
    wire_number(out->batch, TRACK_THREAD_ORDERING, THREADS_BY_RANK);
    end_packet(out, open);
}

/* Perfetto opens with the view beginning there. Its ruler still counts from the start of the run. */
static void mark_window(struct protobuf *out, uint64_t from_ns)
{
    struct open_packet open = {.packet = wire_begin(out->batch, TRACE_PACKET)};
    wire_number(out->batch, PACKET_TIMESTAMP, from_ns);
    open.body = wire_begin(out->batch, PACKET_SERVICE_EVENT);
    wire_number(out->batch, SERVICE_TRACING_STARTED, true);
    end_packet(out, open);
}

static void *open_protobuf(struct file *file, const struct run *run)
{
    struct protobuf *out = g_new(struct protobuf, 1);
    *out = (struct protobuf){.file = file,
                             .batch = g_string_new(NULL),
                             .interned = g_string_new(NULL),
                             .names = g_byte_array_new(),
                             .categories = g_hash_table_new(NULL, NULL),
                             .arguments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .open_ends = g_ptr_array_new()};
    size_t packet = wire_begin(file->buffer, TRACE_PACKET);
    wire_number(file->buffer, PACKET_SEQUENCE, SEQUENCE);
    wire_number(file->buffer, PACKET_FLAGS, FLAG_STATE_CLEARED);
    wire_end(file->buffer, packet);
    describe_root(out);
    if (run->from_ns)
        mark_window(out, run->from_ns);
    return out;
}

static void add_group(void *self, const struct timeline_group *group)
{
    struct protobuf *out = self;
    struct open_packet open = begin_track(out, uuid(OF_GROUP, group->id));
    wire_number(out->batch, TRACK_SIBLING_RANK, group->order);
    size_t process = wire_begin(out->batch, TRACK_PROCESS);
    wire_number(out->batch, PROCESS_PID, group->id);
    wire_number(out->batch, PROCESS_LEGACY_SORT_INDEX, group->order);
    wire_text(out->batch, PROCESS_NAME, group->name);
    wire_end(out->batch, process);
    end_packet(out, open);
}

static void add_track(void *self, const struct timeline_track *track)
{
    struct protobuf *out = self;
    while (out->open_ends->len <= track->index)
        g_ptr_array_add(out->open_ends, g_array_new(false, false, sizeof(uint64_t)));
    struct open_packet open = begin_track(out, uuid(OF_TRACK, track->index));
    wire_number(out->batch, TRACK_SIBLING_RANK, track->order);
    size_t thread = wire_begin(out->batch, TRACK_THREAD);
    wire_number(out->batch, THREAD_PID, track->group->id);
    wire_number(out->batch, THREAD_TID, track->id);
    wire_number(out->batch, THREAD_LEGACY_SORT_INDEX, track->order);
    wire_text(out->batch, THREAD_NAME, track->name);
    wire_end(out->batch, thread);
    end_packet(out, open);
}

static void add_counter(void *self, const struct timeline_counter *counter)
{
    struct protobuf *out = self;
    /* What Perfetto makes of the JSON's name and key. */
    g_autofree char *name = g_strjoin(" ", counter->name, counter->unit, NULL);
    struct open_packet open = begin_track(out, uuid(OF_COUNTER, counter->index));
    wire_text(out->batch, TRACK_NAME, name);
    wire_number(out->batch, TRACK_PARENT, uuid(OF_GROUP, counter->group->id));
    size_t descriptor = wire_begin(out->batch, TRACK_COUNTER);
    if (strcmp(counter->unit, "bytes") == 0)
        wire_number(out->batch, COUNTER_UNIT, UNIT_BYTES);
    wire_end(out->batch, descriptor);
    end_packet(out, open);
}

static void add_value(void *self, const struct timeline_counter *counter, uint64_t time_ns, double value)
{
    struct protobuf *out = self;
    struct open_packet open = begin_event(out, TYPE_COUNTER, uuid(OF_COUNTER, counter->index), time_ns);
    wire_double(out->batch, EVENT_REAL_VALUE, value);
    end_packet(out, open);
}

static void add_origin(void *self)
{
    struct protobuf *out = self;
    struct open_packet open = begin_track(out, uuid(OF_ORIGIN, 1));
    wire_text(out->batch, TRACK_NAME, TIMELINE_ORIGIN_NAME);
    end_packet(out, open);
    open = begin_event(out, TYPE_INSTANT, uuid(OF_ORIGIN, 1), 0);
    wire_text(out->batch, EVENT_NAME, TIMELINE_ORIGIN_NAME);
    end_packet(out, open);
}

static void intern(struct protobuf *out, unsigned field, uint64_t iid, const char *text)
{
    size_t entry = wire_begin(out->interned, field);
    wire_number(out->interned, ENTRY_IID, iid);
    wire_text(out->interned, ENTRY_TEXT, text);
    wire_end(out->interned, entry);
}

static uint64_t name_iid(struct protobuf *out, const struct name *name)
{
    while (out->names->len <= name->index)
        g_byte_array_append(out->names, &(guint8){false}, 1);
    if (!out->names->data[name->index])
        intern(out, INTERNED_NAME, name->index + 1, name->text);
    out->names->data[name->index] = true;
    return name->index + 1;
}

static uint64_t text_iid(struct protobuf *out, unsigned field, const char *text)
{
    GHashTable *iids = field == INTERNED_CATEGORY ? out->categories : out->arguments;
    guint iid = GPOINTER_TO_UINT(g_hash_table_lookup(iids, text));
    if (!iid) {
        iid = g_hash_table_size(iids) + 1;
        g_hash_table_insert(iids, field == INTERNED_CATEGORY ? (char *)text : g_strdup(text),
                            GUINT_TO_POINTER(iid));
        intern(out, field, iid, text);
    }
    return iid;
}

static void add_argument(struct protobuf *out, const struct timeline_argument *argument)
{
    size_t annotation = wire_begin(out->batch, EVENT_ANNOTATION);
    wire_number(out->batch, ANNOTATION_NAME_IID, text_iid(out, INTERNED_ANNOTATION_NAME, argument->name));
    if (argument->text)
        wire_text(out->batch, ANNOTATION_TEXT, argument->text);
    else
        wire_number(out->batch, ANNOTATION_INTEGER, (uint64_t)argument->number);
    wire_end(out->batch, annotation);
}

/* An end closes the newest open slice, so it must precede a slice that begins at the same time. */
static void end_slices(struct protobuf *out, uint32_t track, uint64_t until_ns)
{
    GArray *ends = out->open_ends->pdata[track];
    while (ends->len && g_array_index(ends, uint64_t, ends->len - 1) <= until_ns) {
        end_packet(out, begin_event(out, TYPE_END, uuid(OF_TRACK, track),
                                    g_array_index(ends, uint64_t, ends->len - 1)));
        g_array_remove_index_fast(ends, ends->len - 1);
    }
}

static void add_slice(void *self, const struct timeline_slice *slice)
{
    struct protobuf *out = self;
    uint32_t track = slice->track->index;
    end_slices(out, track, slice->start_ns);
    struct open_packet open =
        begin_event(out, slice->instant ? TYPE_INSTANT : TYPE_BEGIN, uuid(OF_TRACK, track), slice->start_ns);
    wire_number(out->batch, EVENT_CATEGORY_IID, text_iid(out, INTERNED_CATEGORY, slice->category));
    if (slice->label)
        wire_text(out->batch, EVENT_NAME, slice->label);
    else
        wire_number(out->batch, EVENT_NAME_IID, name_iid(out, slice->name));
    for (uint32_t i = 0; i < slice->argument_count; i++)
        add_argument(out, &slice->arguments[i]);
    for (uint32_t i = 0; i < slice->arrow_count; i++)
        wire_fixed64(out->batch, slice->is_launch ? EVENT_FLOW : EVENT_FLOW_END, slice->arrows[i]);
    end_packet(out, open);

    uint64_t end_ns = slice->start_ns + slice->duration_ns;
    if (!slice->instant)
        g_array_append_val(out->open_ends->pdata[track], end_ns);
}

static void close_protobuf(void *self)
{
    struct protobuf *out = self;
    for (guint track = 0; track < out->open_ends->len; track++) {
        end_slices(out, track, UINT64_MAX);
        g_array_unref(out->open_ends->pdata[track]);
    }
    if (out->batch->len)
        write_batch(out);
    g_ptr_array_unref(out->open_ends);
    g_hash_table_unref(out->arguments);
    g_hash_table_unref(out->categories);
    g_byte_array_unref(out->names);
    g_string_free(out->interned, true);
    g_string_free(out->batch, true);
    g_free(out);
}

const struct timeline_format timeline_protobuf_format = {
    .suffix = ".pftrace",
    .open = open_protobuf,
    .group = add_group,
    .track = add_track,
    .counter = add_counter,
    .slice = add_slice,
    .value = add_value,
    .origin = add_origin,
    .close = close_protobuf,
    .is_compressed = true,
};
