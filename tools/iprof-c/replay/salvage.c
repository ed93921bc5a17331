/* Checks the packets of a trace before Babeltrace2 gets it, and copies what is whole of a damaged one. */
#include "replay/salvage.h"

#include <fcntl.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "summary/ctf_packet.h"

#define METADATA_MAGIC 0x75d11d57
#define MAX_PACKET_BYTES (1u << 30)

struct __attribute__((packed)) metadata_packet {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_size, packet_size;
    uint8_t compression, encryption, checksum_scheme, major, minor;
};

struct source {
    int fd;
    uint64_t bytes;
};

static bool sizes_agree(uint64_t header_bytes, uint64_t content_bits, uint64_t packet_bits)
{
    return packet_bits % 8 == 0 && packet_bits / 8 <= MAX_PACKET_BYTES && content_bits >= header_bytes * 8 &&
           content_bits <= packet_bits;
}

/* The count of discarded events is no guide: LTTng lets it fall back to 0. */
static bool can_follow(const struct stream_packet *packet, const struct stream_packet *before)
{
    return packet->stream_id == before->stream_id &&
           packet->stream_instance_id == before->stream_instance_id &&
           packet->timestamp_begin >= before->timestamp_begin &&
           packet->sequence_number > before->sequence_number;
}

/* Returns the length of the whole packets. `cut` gets the header of one that follows them and is cut short;
 * if there is none, its magic is 0. */
static uint64_t walk_stream(struct source source, struct stream_packet *cut)
{
    struct stream_packet packet, before = {0};
    uint64_t offset = 0;
    cut->magic = 0;
    while (pread(source.fd, &packet, sizeof packet, (off_t)offset) == sizeof packet &&
           packet.magic == CTF_STREAM_MAGIC &&
           sizes_agree(sizeof packet, packet.content_size, packet.packet_size) &&
           (!offset || can_follow(&packet, &before))) {
        if (packet.packet_size / 8 > source.bytes - offset) {
            *cut = packet;
            break;
        }
        offset += packet.packet_size / 8;
        before = packet;
    }
    return offset;
}

/* An index may be missing or end early, but what it says must be true. It is big-endian. */
static bool index_agrees(const char *trace, const char *name, struct source source)
{
    g_autofree char *path = g_strdup_printf("%s/index/%s.idx", trace, name), *index = NULL;
    gsize bytes;
    uint32_t head[4]; /* magic, major and minor version, bytes of an entry */
    if (!g_file_get_contents(path, &index, &bytes, NULL) || bytes <= sizeof head)
        return true;
    memcpy(head, index, sizeof head);
    uint64_t entry[5], offset = 0, entry_bytes = GUINT32_FROM_BE(head[3]);
    if (entry_bytes < sizeof entry)
        return false;
    for (gsize place = sizeof head; place + entry_bytes <= bytes; place += entry_bytes) {
        struct stream_packet packet;
        if (pread(source.fd, &packet, sizeof packet, (off_t)offset) != sizeof packet)
            return false;
        const uint64_t truth[] = {offset, packet.packet_size, packet.content_size, packet.timestamp_begin,
                                  packet.timestamp_end};
        memcpy(entry, index + place, sizeof entry);
        for (size_t i = 0; i < G_N_ELEMENTS(entry); i++)
            if (GUINT64_FROM_BE(entry[i]) != truth[i])
                return false;
        offset += packet.packet_size / 8;
    }
    return true;
}

/* Returns the length of the whole packets, and appends their text and that of a cut one, if `text` is given.
 */
static uint64_t walk_metadata(struct source source, GString *text)
{
    struct metadata_packet packet;
    uint64_t offset = 0;
    while (pread(source.fd, &packet, sizeof packet, (off_t)offset) == sizeof packet &&
           packet.magic == METADATA_MAGIC && packet.content_size % 8 == 0 &&
           sizes_agree(sizeof packet, packet.content_size, packet.packet_size)) {
        if (text) {
            size_t known = text->len,
                   bytes = MIN(packet.content_size / 8, source.bytes - offset) - sizeof packet;
            ssize_t got = pread(source.fd, g_string_set_size(text, known + bytes)->str + known, bytes,
                                (off_t)(offset + sizeof packet));
            g_string_truncate(text, known + (size_t)MAX(got, 0));
        }
        if (packet.packet_size / 8 > source.bytes - offset)
            break;
        offset += packet.packet_size / 8;
    }
    return offset;
}

/* Only older LTTng's metadata comes in packets. */
static bool is_plain_text(struct source source)
{
    char start[6];
    return pread(source.fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, "/* CTF", sizeof start) == 0;
}

static bool copy_bytes(struct source source, int to, uint64_t bytes)
{
    for (off_t offset = 0; (uint64_t)offset < bytes;)
        if (sendfile(to, source.fd, &offset, bytes - (uint64_t)offset) <= 0)
            return false;
    return true;
}

/* A last packet that is cut short is declared to end there, so the events before the cut are read. */
static bool copy_stream(struct source source, int to)
{
    struct stream_packet cut;
    uint64_t whole = walk_stream(source, &cut);
    if (!cut.magic)
        return copy_bytes(source, to, whole);
    cut.packet_size = (source.bytes - whole) * 8;
    cut.content_size = MIN(cut.content_size, cut.packet_size);
    return copy_bytes(source, to, source.bytes) && pwrite(to, &cut, sizeof cut, (off_t)whole) == sizeof cut;
}

/* As plain text, up to the last whole declaration. */
static bool copy_metadata(struct source source, int to)
{
    if (is_plain_text(source))
        return copy_bytes(source, to, source.bytes);
    g_autoptr(GString) text = g_string_new(NULL);
    walk_metadata(source, text);
    const char *last = g_strrstr(text->str, "\n};\n");
    ssize_t bytes = last ? last + strlen("\n};\n") - text->str : 0;
    return bytes && write(to, text->str, (size_t)bytes) == bytes;
}

/* False for what Babeltrace2 would not read as a stream either, and for its index, which it can do without.
 */
static bool open_source(const char *trace, const char *name, struct source *source)
{
    g_autofree char *path = g_build_filename(trace, name, NULL);
    struct stat status;
    if (*name == '.' || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *source = (struct source){open(path, O_RDONLY | O_CLOEXEC), (uint64_t)status.st_size};
    return source->fd >= 0;
}

bool salvage_is_sound(const char *trace)
{
    g_autoptr(GDir) directory = g_dir_open(trace, 0, NULL);
    bool sound = true;
    for (const char *name; sound && directory && (name = g_dir_read_name(directory));) {
        struct source source;
        if (!open_source(trace, name, &source))
            continue;
        if (g_str_equal(name, "metadata"))
            sound = is_plain_text(source) || walk_metadata(source, NULL) == source.bytes;
        else
            sound = walk_stream(source, &(struct stream_packet){0}) == source.bytes &&
                    index_agrees(trace, name, source);
        close(source.fd);
    }
    return sound;
}

char *salvage_metadata_text(const char *trace)
{
    struct source source;
    if (!open_source(trace, "metadata", &source))
        return NULL;
    GString *text = g_string_new(NULL);
    walk_metadata(source, text);
    close(source.fd);
    return g_string_free(text, strlen(text->str) < text->len);
}

static bool copy_file(const char *trace, const char *copy, const char *name)
{
    struct source source;
    if (!open_source(trace, name, &source))
        return true;
    g_autofree char *target = g_build_filename(copy, name, NULL);
    int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = to >= 0 && (g_str_equal(name, "metadata") ? copy_metadata : copy_stream)(source, to);
    if (to >= 0)
        close(to);
    close(source.fd);
    return ok;
}

char *salvage_trace(const char *trace)
{
    g_autoptr(GDir) directory = g_dir_open(trace, 0, NULL);
    char *copy = directory ? g_dir_make_tmp("iprof-c-salvage-XXXXXX", NULL) : NULL;
    for (const char *name; copy && (name = g_dir_read_name(directory));) {
        if (!copy_file(trace, copy, name)) {
            salvage_remove(copy);
            g_clear_pointer(&copy, g_free);
        }
    }
    return copy;
}

void salvage_remove(const char *copy)
{
    g_autoptr(GDir) directory = copy ? g_dir_open(copy, 0, NULL) : NULL;
    if (!directory)
        return;
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(copy, name, NULL);
        unlink(path);
    }
    rmdir(copy);
}
