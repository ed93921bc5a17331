/* Decodes the packets of LTTng's stream files: once to check them all, and again to give their events. */
#include "replay/stream_reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "replay/event_classes.h"
#include "replay/interrupts.h"
#include "replay/salvage.h"
#include "summary/ctf_packet.h"
#include "summary/unpack.h"

#define MAX_CONTENT_BYTES (1 << 20) /* the largest sub-buffer that iprof-c asks LTTng for */
#define EXTENDED_ID UINT16_MAX

struct reader {
    struct event_class classes[MAX_EVENT_CLASSES];
    uint8_t uuid[PACKED_UUID_BYTES];
    packed_taker *take; /* NULL while checking */
    void *data;
    bool stopped; /* by `take`, or by a signal */
    uint64_t now_ns;
    uint8_t *content;
    uint64_t *words;
};

/* Returns the event's class and advances the clock, or returns NULL. */
static const struct event_class *take_header(struct reader *reader, struct input *input)
{
    uint16_t short_id;
    if (!take_value(input, &short_id, sizeof short_id))
        return NULL;
    uint32_t id = short_id, low_ns;
    uint64_t time_ns;
    if (short_id == EXTENDED_ID) {
        if (!take_value(input, &id, sizeof id) || !take_value(input, &time_ns, sizeof time_ns))
            return NULL;
    } else {
        if (!take_value(input, &low_ns, sizeof low_ns))
            return NULL;
        time_ns = reader->now_ns + (uint32_t)(low_ns - (uint32_t)reader->now_ns);
    }
    if (time_ns < reader->now_ns || id >= MAX_EVENT_CLASSES || !reader->classes[id].field_count)
        return NULL;
    reader->now_ns = time_ns;
    return &reader->classes[id];
}

static bool take_fields(struct input *input, const struct event_class *class, union iprof_any_event *event,
                        uint64_t *room)
{
    struct iprof_schema schema = iprof_schema_of(class->kind);
    memset(event, 0, sizeof *event);
    for (size_t i = 0; i < schema.field_count; i++) {
        void *into = (char *)event + schema.fields[i].offset;
        if (i < class->field_count && !take_field(input, schema.fields[i].type, into, room))
            return false;
        if (i >= class->field_count && schema.fields[i].type == IPROF_TYPE_text)
            *(iprof_text *)into = "";
    }
    return true;
}

static bool read_events(struct reader *reader, struct input input)
{
    while (input.next < input.end && !reader->stopped) {
        const struct event_class *class = take_header(reader, &input);
        union iprof_any_event event;
        /* A hole in a file reads as events of zeros, and no true event is of part 0. */
        if (!class || !take_fields(&input, class, &event, reader->words) ||
            !iprof_part_of(event.part.process))
            return false;
        reader->stopped = reader->take && !reader->take(reader->data, class->kind, &event, reader->now_ns);
    }
    return true;
}

static bool read_packet(struct reader *reader, int file, off_t offset, const struct stream_packet *packet)
{
    size_t bytes = packet->content_size / 8 - sizeof *packet;
    if (packet->magic != CTF_STREAM_MAGIC || memcmp(packet->uuid, reader->uuid, sizeof reader->uuid) != 0 ||
        packet->stream_id || packet->timestamp_begin < reader->now_ns || packet->content_size % 8 ||
        packet->content_size > packet->packet_size || bytes > MAX_CONTENT_BYTES ||
        pread(file, reader->content, bytes, offset + (off_t)sizeof *packet) != (ssize_t)bytes)
        return false;
    reader->now_ns = packet->timestamp_begin;
    return read_events(reader, (struct input){reader->content, reader->content + bytes}) &&
           reader->now_ns <= packet->timestamp_end;
}

static bool read_stream(struct reader *reader, const char *path, off_t bytes)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    off_t offset = 0;
    reader->now_ns = 0;
    for (uint64_t number = 0; offset < bytes && !reader->stopped; number++) {
        struct stream_packet packet;
        if (pread(file, &packet, sizeof packet, offset) != sizeof packet ||
            packet.sequence_number != number || packet.packet_size / 8 > (uint64_t)(bytes - offset) ||
            !read_packet(reader, file, offset, &packet))
            break;
        offset += (off_t)(packet.packet_size / 8);
        reader->stopped |= interrupted != 0;
    }
    close(file);
    return offset == bytes || reader->stopped;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Takes the files that Babeltrace2 would, in the same order, which decides between events that tie. */
static bool read_streams(struct reader *reader, const char *trace)
{
    g_autoptr(GPtrArray) paths = files_list(trace, "");
    g_ptr_array_sort(paths, compare_paths);
    bool ok = paths->len;
    for (guint i = 0; ok && !reader->stopped && i < paths->len; i++) {
        const char *path = paths->pdata[i], *name = strrchr(path, '/') + 1;
        struct stat status;
        if (*name != '.' && !g_str_equal(name, "metadata"))
            ok = stat(path, &status) == 0 &&
                 (!S_ISREG(status.st_mode) || read_stream(reader, path, status.st_size));
    }
    return ok;
}

bool stream_reader_read(const char *trace, packed_taker *take, void *data, bool *damaged)
{
    struct reader reader = {.data = data};
    g_autofree char *metadata = salvage_metadata_text(trace);
    if (!metadata || !event_classes_find(metadata, reader.classes) || !packed_trace_uuid(trace, reader.uuid))
        return false;
    reader.content = g_malloc(MAX_CONTENT_BYTES);
    reader.words = g_malloc(MAX_CONTENT_BYTES);
    bool is_usual = read_streams(&reader, trace);
    reader.take = take;
    if (is_usual && !read_streams(&reader, trace))
        *damaged = true;
    g_free(reader.content);
    g_free(reader.words);
    return is_usual;
}
