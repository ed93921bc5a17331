#include "salvage.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define STREAM_MAGIC 0xc1fc1fc1
#define METADATA_MAGIC 0x75d11d57
#define MAX_PACKET_BYTES (1u << 30)

/* How LTTng-UST begins a packet. Sizes are in bits. */
struct __attribute__((packed)) stream_packet {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t stream_id;
    uint64_t stream_instance_id, timestamp_begin, timestamp_end, content_size, packet_size;
    uint64_t sequence_number, events_discarded;
    uint32_t cpu;
};

struct __attribute__((packed)) metadata_packet {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_size, packet_size;
};

static bool copy_bytes(int from, int to, uint64_t bytes)
{
    for (off_t offset = 0; (uint64_t)offset < bytes;)
        if (sendfile(to, from, &offset, bytes - (uint64_t)offset) <= 0)
            return false;
    return true;
}

/* A last packet that is cut short is declared to end there, so the events before the cut are read. */
static bool copy_stream(int from, int to, uint64_t size)
{
    struct stream_packet packet;
    uint64_t offset = 0;
    while (pread(from, &packet, sizeof packet, (off_t)offset) == sizeof packet &&
           packet.magic == STREAM_MAGIC && packet.packet_size % 8 == 0 &&
           packet.packet_size / 8 <= MAX_PACKET_BYTES && packet.content_size >= sizeof packet * 8 &&
           packet.content_size <= packet.packet_size) {
        if (packet.packet_size / 8 > size - offset) {
            packet.packet_size = (size - offset) * 8;
            packet.content_size = MIN(packet.content_size, packet.packet_size);
            return copy_bytes(from, to, size) &&
                   pwrite(to, &packet, sizeof packet, (off_t)offset) == sizeof packet;
        }
        offset += packet.packet_size / 8;
    }
    return copy_bytes(from, to, offset);
}

static bool copy_metadata(int from, int to, uint64_t size)
{
    struct metadata_packet packet;
    uint64_t offset = 0;
    while (pread(from, &packet, sizeof packet, (off_t)offset) == sizeof packet &&
           packet.magic == METADATA_MAGIC && packet.packet_size / 8 >= sizeof packet &&
           packet.packet_size / 8 <= size - offset)
        offset += packet.packet_size / 8;
    return copy_bytes(from, to, offset ? offset : size);
}

static bool copy_file(const char *trace, const char *copy, const char *name)
{
    g_autofree char *source = g_build_filename(trace, name, NULL),
                    *target = g_build_filename(copy, name, NULL);
    struct stat status;
    if (stat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return true; /* the index is left out: it may promise packets that are not there */
    int from = open(source, O_RDONLY | O_CLOEXEC);
    int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok =
        from >= 0 && to >= 0 &&
        (g_str_equal(name, "metadata") ? copy_metadata : copy_stream)(from, to, (uint64_t)status.st_size);
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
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
