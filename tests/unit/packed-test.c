#include <glib/gstdio.h>
#include <string.h>
#include <zlib.h>

#include "iprof/schema.h"
#include "summary/event_list.h"
#include "summary/packed.h"

#define HEAD_BYTES 48
#define CRC_OFFSET 12

static char *directory, *trace, *metadata, *copy;

static void write_file(const char *path, const void *data, size_t bytes)
{
    g_unlink(path);
    g_assert_true(g_file_set_contents_full(path, data, (gssize)bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Makes a list in which equal events are equal bytes, and reads all that each event points to. */
static void add_plainly(void *list, enum iprof_event kind, const void *event)
{
    struct iprof_schema schema = iprof_schema_of(kind);
    g_byte_array_append(list, (const guint8 *)&kind, sizeof kind);
    for (size_t i = 0; i < schema.field_count; i++) {
        const void *value = (const char *)event + schema.fields[i].offset;
        enum iprof_type type = schema.fields[i].type;
        size_t bytes = type == IPROF_TYPE_u32 || type == IPROF_TYPE_i32 ? 4 : 8;
        if (type == IPROF_TYPE_text) {
            value = *(const iprof_text *)value;
            bytes = strlen(value) + 1;
        } else if (type == IPROF_TYPE_words) {
            bytes = ((const iprof_words *)value)->count * sizeof(uint64_t);
            value = ((const iprof_words *)value)->items;
        }
        if (bytes)
            g_byte_array_append(list, value, (guint)bytes);
    }
}

static bool take(void *list, enum iprof_event kind, const union iprof_any_event *event, uint64_t written_ns)
{
    (void)written_ns;
    add_plainly(list, kind, event);
    return true;
}

/* Writes a copy with events of every kind, and returns them as add_plainly() does. */
static GByteArray *write_any_events(GRand *random)
{
    static const uint64_t words[] = {1, UINT64_MAX, 0, 4};
    g_autoptr(GByteArray) events = g_byte_array_new();
    for (unsigned kind = 0; kind < IPROF_EVENT_COUNT; kind++) {
        struct iprof_schema schema = iprof_schema_of(kind);
        union iprof_any_event event;
        for (size_t i = 0; i < sizeof event; i++)
            ((uint8_t *)&event)[i] = (uint8_t)g_rand_int(random);
        for (size_t i = 0; i < schema.field_count; i++) {
            void *value = (char *)&event + schema.fields[i].offset;
            if (schema.fields[i].type == IPROF_TYPE_text)
                *(iprof_text *)value = &"any \xff text"[g_rand_int(random) % 11];
            else if (schema.fields[i].type == IPROF_TYPE_words)
                *(iprof_words *)value = (iprof_words){words, g_rand_int(random) % 5};
        }
        event_list_add(events, kind, &event);
    }
    g_assert_true(packed_write(trace, events));
    GByteArray *plain = g_byte_array_new();
    event_list_each(events, add_plainly, plain);
    return plain;
}

static void every_event_comes_back_as_it_went_in(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20; round++) {
        g_autoptr(GByteArray) written = write_any_events(random);
        g_autoptr(GByteArray) given = g_byte_array_new();
        g_assert_true(packed_read(trace, take, given));
        g_assert_cmpmem(given->data, given->len, written->data, written->len);
    }
}

/* With its checksum put right, damage reaches the parser. */
static void a_damaged_copy_is_refused_whole_or_read_within_its_bounds(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_byte_array_unref(write_any_events(random));
    g_autofree char *whole = NULL;
    gsize whole_bytes;
    g_assert_true(g_file_get_contents(copy, &whole, &whole_bytes, NULL));
    unsigned outcomes[2] = {0};
    for (int round = 0; round < 3000; round++) {
        size_t bytes = round % 5 ? whole_bytes : HEAD_BYTES + g_rand_int(random) % (whole_bytes - HEAD_BYTES);
        g_autofree uint8_t *damaged = g_memdup2(whole, bytes);
        damaged[g_rand_int(random) % bytes] ^= (uint8_t)g_rand_int_range(random, 1, 256);
        bool sealed = round % 3;
        uint32_t crc = (uint32_t)crc32_z(0, damaged + CRC_OFFSET + 4, bytes - CRC_OFFSET - 4);
        if (sealed)
            memcpy(damaged + CRC_OFFSET, &crc, sizeof crc);
        write_file(copy, damaged, bytes);

        g_autoptr(GByteArray) given = g_byte_array_new();
        bool accepted = packed_read(trace, take, given);
        g_assert_true(accepted ? sealed : given->len == 0);
        outcomes[accepted] += sealed;
    }
    g_assert_cmpuint(MIN(outcomes[false], outcomes[true]), >, 100);
}

static void a_copy_belongs_to_its_trace_also_if_the_metadata_is_text(void)
{
    char text[] = "/* CTF 1.8 */\n\ntrace {\n\tuuid = \"7efd2d35-0000-4000-8000-00000000000a\";";
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GByteArray) given = g_byte_array_new();
    write_file(metadata, text, strlen(text));
    g_byte_array_unref(write_any_events(random));
    g_assert_true(packed_read(trace, take, given));
    *strrchr(text, 'a') = 'b';
    write_file(metadata, text, strlen(text));
    g_assert_false(packed_read(trace, take, given));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    directory = g_dir_make_tmp("packed-test-XXXXXX", NULL);
    trace = g_build_filename(directory, "totals", NULL);
    metadata = g_build_filename(trace, "metadata", NULL);
    copy = g_strconcat(trace, PACKED_SUFFIX, NULL);
    g_mkdir(trace, 0700);
    write_file(metadata, "....a trace's own UUID", 22);

    g_test_add_func("/packed/round-trip", every_event_comes_back_as_it_went_in);
    g_test_add_func("/packed/damage", a_damaged_copy_is_refused_whole_or_read_within_its_bounds);
    g_test_add_func("/packed/text-metadata", a_copy_belongs_to_its_trace_also_if_the_metadata_is_text);
    int status = g_test_run();
    for (char **path = (char *[]){copy, metadata, trace, directory, NULL}; *path; path++)
        g_remove(*path);
    return status;
}
