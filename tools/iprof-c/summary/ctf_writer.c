/* Writes an event list as a CTF trace: a metadata file of plain text, and a stream of packets. */
#include "summary/ctf_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "iprof/schema.h"
#include "os/files.h"
#include "os/resource_limits.h"
#include "summary/ctf_packet.h"
#include "summary/event_list.h"
#include "summary/packed.h"

#define PACKET_BYTES (64 << 10) /* a packet ends with the event that passes this */

/* The UUID is near the start, where packed.c looks for it. */
#define METADATA_HEAD                                                                                   \
    "/* CTF 1.8 */\n"                                                                                   \
    "typealias integer { size = 32; align = 8; signed = false; } := u32;\n"                             \
    "trace {\n"                                                                                         \
    "\tmajor = 1; minor = 8; uuid = \"%s\"; byte_order = le;\n"                                         \
    "\tpacket.header := struct {\n"                                                                     \
    "\t\tu32 magic; integer { size = 8; align = 8; signed = false; } uuid[16]; u32 stream_id;\n"        \
    "\t\tinteger { size = 64; align = 8; signed = false; } stream_instance_id;\n"                       \
    "\t};\n"                                                                                            \
    "};\n"                                                                                              \
    "typealias integer { size = 32; align = 8; signed = true; } := i32;\n"                              \
    "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"                             \
    "typealias integer { size = 64; align = 8; signed = true; } := i64;\n"                              \
    "typealias integer { size = 64; align = 8; signed = false; base = 16; } := x64;\n"                  \
    "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n"                    \
    "env { hostname = \"%s\"; domain = \"ust\"; tracer_name = \"iprof-c\"; };\n"                        \
    "clock { name = monotonic; freq = 1000000000; offset = %" G_GINT64_FORMAT "; absolute = true; };\n" \
    "typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := ns;\n" \
    "stream {\n"                                                                                        \
    "\tid = 0;\n"                                                                                       \
    "\tevent.header := struct { u32 id; ns timestamp; };\n"                                             \
    "\tpacket.context := struct {\n"                                                                    \
    "\t\tns timestamp_begin; ns timestamp_end; u64 content_size; u64 packet_size;\n"                    \
    "\t\tu64 packet_seq_num; u64 events_discarded; u32 cpu_id;\n"                                       \
    "\t};\n"                                                                                            \
    "};\n"

struct writer {
    const char *trace;
    int failure; /* an errno, or 0 */
    bool has_kind[IPROF_EVENT_COUNT];
    uint64_t now_ns;
    struct stream_packet head;
    GByteArray *packet;
    int file;
    unsigned files;
    uint64_t file_bytes;
};

static int create_file(struct writer *writer, const char *name)
{
    g_autofree char *path = g_build_filename(writer->trace, name, NULL);
    int file = writer->failure ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && !writer->failure)
        writer->failure = errno;
    return file;
}

static void write_all(struct writer *writer, int file, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes && !writer->failure;) {
        ssize_t written = write(file, (const char *)data + done, bytes - done);
        if (written < 0 && errno != EINTR)
            writer->failure = errno;
        done += (size_t)MAX(written, 0);
    }
}

static void close_file(struct writer *writer, int file)
{
    if (file >= 0 && close(file) != 0 && !writer->failure)
        writer->failure = errno;
}

/* Under `ulimit -f`, the stream goes on in another file. */
static void end_packet(struct writer *writer)
{
    if (!writer->packet->len)
        return;
    uint64_t bytes = sizeof writer->head + writer->packet->len;
    if (!writer->files || writer->file_bytes + bytes > limits_file_bytes()) {
        g_autofree char *name = g_strdup_printf("events_%u", writer->files++);
        close_file(writer, writer->file);
        writer->file = create_file(writer, name);
        writer->file_bytes = 0;
    }
    writer->head.timestamp_end = writer->now_ns;
    writer->head.content_size = writer->head.packet_size = bytes * 8;
    write_all(writer, writer->file, &writer->head, sizeof writer->head);
    write_all(writer, writer->file, writer->packet->data, writer->packet->len);
    writer->file_bytes += bytes;
    writer->head.timestamp_begin = writer->now_ns;
    writer->head.sequence_number++;
    g_byte_array_set_size(writer->packet, 0);
}

static void add_event(void *data, enum iprof_event kind, const void *event)
{
    struct writer *writer = data;
    /* Of two definitions of one thing, a reader keeps the later. */
    struct __attribute__((packed)) {
        uint32_t id;
        uint64_t time_ns;
    } header = {kind, writer->now_ns++};
    g_byte_array_append(writer->packet, (const guint8 *)&header, sizeof header);
    packed_append_fields(writer->packet, kind, event);
    writer->has_kind[kind] = true;
    if (writer->packet->len >= PACKET_BYTES)
        end_packet(writer);
}

/* A reader strips the underscore, which keeps a field's name apart from CTF's keywords. */
static void declare_event(GString *text, enum iprof_event kind)
{
    static const char *const types[] = {
        [IPROF_TYPE_u32] = "u32",     [IPROF_TYPE_i32] = "i32", [IPROF_TYPE_u64] = "u64",
        [IPROF_TYPE_i64] = "i64",     [IPROF_TYPE_hex] = "x64", [IPROF_TYPE_real] = "f64",
        [IPROF_TYPE_text] = "string",
    };
    struct iprof_schema schema = iprof_schema_of(kind);
    g_string_append_printf(
        text,
        "event {\n\tname = \"iprof:%s\"; id = %u; stream_id = 0;\n\tfields := struct {\n\t\tx64 _process;\n",
        schema.name, kind);
    for (const struct iprof_field *field = schema.fields + 1; field < schema.fields + schema.field_count;
         field++) {
        if (field->type == IPROF_TYPE_words)
            g_string_append_printf(text, "\t\tu32 __%s_length; x64 _%s[__%s_length];\n", field->name,
                                   field->name, field->name);
        else
            g_string_append_printf(text, "\t\t%s _%s;\n", types[field->type], field->name);
    }
    g_string_append(text, "\t};\n};\n");
}

static void write_metadata(struct writer *writer, const char *uuid)
{
    g_autofree char *host = g_strdup(g_get_host_name());
    ctf_make_plain(host, strlen(host));
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t offset_ns = (int64_t)(iprof_clock_ns(CLOCK_REALTIME) - iprof_now_ns());
    g_string_printf(text, METADATA_HEAD, uuid, host, MAX(offset_ns, 0));
    for (enum iprof_event kind = 0; kind < IPROF_EVENT_COUNT; kind++)
        if (writer->has_kind[kind])
            declare_event(text, kind);
    int file = create_file(writer, "metadata");
    write_all(writer, file, text->str, text->len);
    close_file(writer, file);
}

bool ctf_write(const char *trace, const GByteArray *events)
{
    if (mkdir(trace, 0777) != 0)
        return false;
    g_autoptr(GByteArray) packet = g_byte_array_new();
    struct writer writer = {trace, .now_ns = iprof_now_ns(), .packet = packet, .file = -1};
    writer.head = (struct stream_packet){.magic = CTF_STREAM_MAGIC, .timestamp_begin = writer.now_ns};
    /* Not GLib's generator, whose state a forked helper shares with its parent. */
    g_autoptr(GRand) random = g_rand_new();
    g_autoptr(GString) uuid = g_string_new(NULL);
    for (size_t i = 0; i < sizeof writer.head.uuid; i++) {
        writer.head.uuid[i] = (uint8_t)g_rand_int(random);
        g_string_append_printf(uuid, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                               writer.head.uuid[i]);
    }

    event_list_each(events, add_event, &writer);
    end_packet(&writer);
    close_file(&writer, writer.file);
    write_metadata(&writer, uuid->str); /* last, since it is what makes a directory a trace */
    if (writer.failure)
        files_remove(trace);
    errno = writer.failure;
    return !writer.failure;
}
