/* Writes and reads the packed copy of a summary: see packed.h. */
#include "summary/packed.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "iprof/clock.h"
#include "iprof/schema.h"
#include "summary/event_list.h"
#include "summary/unpack.h"

#define MAGIC "iprofpk\n"
#define VERSION 1
#define MAX_FILE_BYTES (256 << 20)
#define UUID_OFFSET 4 /* in a packet of LTTng's metadata */

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "numbers are copied as they are");

/* What tells a trace from another, and from itself with a file cut short or lost. */
struct stamp {
    uint8_t uuid[16];
    uint64_t bytes;
};

struct head {
    char magic[8];
    uint32_t version;
    uint32_t crc; /* of all that follows it */
    struct stamp trace;
    uint64_t written_ns;
};

/* Followed by the event's fields. */
struct record {
    uint32_t kind;
    uint32_t bytes; /* of the fields */
};

/* Later versions of LTTng write the metadata as plain text, which names the UUID near its start. */
static bool read_uuid(int metadata, uint8_t uuid[16])
{
    static const char key[] = "uuid = \"";
    char start[256] = "";
    ssize_t bytes = pread(metadata, start, sizeof start - 1, 0);
    if (!g_str_has_prefix(start, "/* CTF")) {
        memcpy(uuid, start + UUID_OFFSET, 16);
        return bytes >= UUID_OFFSET + 16;
    }
    const char *digits = strstr(start, key);
    if (!digits)
        return false;
    digits += strlen(key);
    for (int i = 0; i < 16; i++, digits += 2) {
        digits += *digits == '-';
        if (!g_ascii_isxdigit(digits[0]) || !g_ascii_isxdigit(digits[1]))
            return false;
        uuid[i] = (uint8_t)(g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1]));
    }
    return true;
}

bool packed_trace_uuid(const char *trace, uint8_t uuid[PACKED_UUID_BYTES])
{
    g_autofree char *path = g_build_filename(trace, "metadata", NULL);
    int metadata = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (metadata < 0)
        return false;
    bool found = read_uuid(metadata, uuid);
    close(metadata);
    return found;
}

static bool stamp_trace(const char *trace, struct stamp *stamp)
{
    DIR *directory = opendir(trace);
    if (!directory)
        return false;
    stamp->bytes = 0;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (*entry->d_name != '.' && entry->d_type != DT_DIR &&
            fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            stamp->bytes += (uint64_t)status.st_size;
    closedir(directory);
    return packed_trace_uuid(trace, stamp->uuid);
}

static uint32_t checksum(const uint8_t *file, size_t bytes)
{
    const size_t start = offsetof(struct head, trace);
    return (uint32_t)crc32_z(0, file + start, bytes - start);
}

static void append(GByteArray *file, const void *data, size_t bytes)
{
    if (bytes)
        g_byte_array_append(file, data, (guint)bytes);
}

void packed_append_fields(GByteArray *file, enum iprof_event kind, const void *event)
{
    struct iprof_schema schema = iprof_schema_of(kind);
    for (size_t i = 0; i < schema.field_count; i++) {
        const void *value = (const char *)event + schema.fields[i].offset;
        if (schema.fields[i].type == IPROF_TYPE_text) {
            append(file, *(const iprof_text *)value, strlen(*(const iprof_text *)value) + 1);
        } else if (schema.fields[i].type == IPROF_TYPE_words) {
            const iprof_words *words = value;
            append(file, &words->count, sizeof words->count);
            append(file, words->items, words->count * sizeof *words->items);
        } else {
            append(file, value, number_bytes(schema.fields[i].type));
        }
    }
}

static void pack_event(void *data, enum iprof_event kind, const void *event)
{
    GByteArray *file = data;
    struct record record = {kind};
    guint start = file->len;
    append(file, &record, sizeof record);
    packed_append_fields(file, kind, event);
    record.bytes = file->len - start - (uint32_t)sizeof record;
    memcpy(file->data + start, &record, sizeof record);
}

bool packed_write(const char *trace, const GByteArray *events)
{
    struct head head = {.version = VERSION, .written_ns = iprof_now_ns()};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    if (events->len > MAX_FILE_BYTES / 2 || !stamp_trace(trace, &head.trace))
        return false;
    g_autoptr(GByteArray) file = g_byte_array_new();
    append(file, &head, sizeof head);
    event_list_each(events, pack_event, file);
    head.crc = checksum(file->data, file->len);
    memcpy(file->data, &head, sizeof head);

    g_autofree char *path = g_strconcat(trace, PACKED_SUFFIX, NULL);
    unlink(path); /* GLib 2.74 does not truncate */
    if (g_file_set_contents_full(path, (const char *)file->data, file->len, G_FILE_SET_CONTENTS_NONE, 0666,
                                 NULL))
        return true;
    unlink(path);
    return false;
}

static bool unpack_event(struct input fields, enum iprof_event kind, union iprof_any_event *event,
                         uint64_t *room)
{
    struct iprof_schema schema = iprof_schema_of(kind);
    memset(event, 0, sizeof *event);
    for (size_t i = 0; i < schema.field_count; i++) {
        void *into = (char *)event + schema.fields[i].offset;
        if (fields.next < fields.end && !take_field(&fields, schema.fields[i].type, into, room))
            return false;
        if (schema.fields[i].type == IPROF_TYPE_text && !*(iprof_text *)into)
            *(iprof_text *)into = ""; /* the copy is older than the field */
    }
    return true;
}

/* Returns whether the records are well formed. Without `take`, that is all it does. */
static bool unpack_events(struct input records, uint64_t *room, uint64_t written_ns, packed_taker *take,
                          void *data)
{
    while (records.next < records.end) {
        struct record record;
        union iprof_any_event event;
        if (!take_value(&records, &record, sizeof record) || !take_bytes(&records, record.bytes))
            return false;
        if (record.kind >= IPROF_EVENT_COUNT)
            continue;
        if (!unpack_event((struct input){records.next - record.bytes, records.next}, record.kind, &event,
                          room))
            return false;
        if (take && !take(data, record.kind, &event, written_ns++))
            break;
    }
    return true;
}

/* NULL unless it is a file of a possible size. */
static uint8_t *load(const char *path, size_t *bytes)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat status;
    uint8_t *contents = NULL;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > (off_t)sizeof(struct head) &&
        status.st_size <= MAX_FILE_BYTES) {
        *bytes = (size_t)status.st_size;
        contents = g_malloc(*bytes);
        if (read(file, contents, *bytes) != status.st_size)
            g_clear_pointer(&contents, g_free);
    }
    close(file);
    return contents;
}

bool packed_read(const char *trace, packed_taker *take, void *data)
{
    g_autofree char *path = g_strconcat(trace, PACKED_SUFFIX, NULL);
    size_t bytes;
    g_autofree uint8_t *file = load(path, &bytes);
    if (!file)
        return false;
    struct head head;
    struct stamp stamp;
    struct input records = {file + sizeof head, file + bytes};
    memcpy(&head, file, sizeof head);
    uint64_t *room = g_malloc(bytes);
    bool usable = memcmp(head.magic, MAGIC, sizeof head.magic) == 0 && head.version == VERSION &&
                  head.crc == checksum(file, bytes) && stamp_trace(trace, &stamp) &&
                  memcmp(&stamp, &head.trace, sizeof stamp) == 0 &&
                  unpack_events(records, room, 0, NULL, NULL);
    if (usable)
        unpack_events(records, room, head.written_ns, take, data);
    g_free(room);
    return usable;
}
