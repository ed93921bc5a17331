/* A libFuzzer target: turns any bytes into options and events, and runs the analysis with its outputs on
 * them. Ids and times are mostly small, so that events refer to each other and spans collide. */
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "fuzz-analysis.h"
#include "iprof/block.h"
#include "iprof/schema.h"

#define MAX_SLOTS 40

struct input {
    const uint8_t *next, *end;
    GStringChunk *texts;
    uint64_t words[2 * MAX_SLOTS];
};

static uint64_t take(struct input *input, unsigned bytes)
{
    uint64_t value = 0;
    for (; bytes && input->next < input->end; bytes--)
        value = value << 8 | *input->next++;
    return value;
}

static uint64_t take_number(struct input *input, const char *field)
{
    uint64_t choice = take(input, 1);
    if (g_str_equal(field, "format"))
        return IPROF_FORMAT;
    if (choice == 255)
        return take(input, 8);
    if (choice == 254)
        return -take(input, 1);
    if (g_str_equal(field, "process"))
        return (1 + (choice > 224)) << IPROF_PROCESS_BITS | (choice % 16 > 1 ? 1 : choice % 2 * 2);
    if (g_str_equal(field, "scale"))
        return (uint64_t)1 << 32;
    if (g_str_has_suffix(field, "_ns"))
        return choice * 200 + take(input, 1);
    if (g_str_equal(field, "call"))
        return choice % 4 * IPROF_BLOCK_SLOTS + choice / 32;
    return g_str_equal(field, "kind") && choice > 127 ? choice % 12 : choice % 4;
}

static const char *take_text(struct input *input)
{
    static const char *const common[] = {
        "", "a", "b", "argv", "_Z1kIiEvPT_", "unwrapped.a", "\"\\\n\033[2J\xff"};
    uint64_t choice = take(input, 1);
    if (choice < 224)
        return common[choice % G_N_ELEMENTS(common)];
    size_t bytes = MIN(choice - 224, (size_t)(input->end - input->next));
    input->next += bytes;
    return g_string_chunk_insert_len(input->texts, (const char *)input->next - bytes, (gssize)bytes);
}

static iprof_words take_slots(struct input *input)
{
    uint32_t slots = take(input, 1) % MAX_SLOTS, start = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        uint64_t choice = take(input, 1);
        start += take(input, 1) * (choice & 1 ? 1 : 16);
        struct iprof_record record = {start, start + (take(input, 1) << (choice & 6)), choice % 4,
                                      choice >> 3 & 3};
        record.flags = choice < 224 ? IPROF_RECORD_DONE : take(input, 1);
        record.caller = choice >> 5 & 1;
        memcpy(&input->words[2 * slot], &record, sizeof record);
        if (record.flags & IPROF_RECORD_LATE && slots - slot >= IPROF_LATE_SLOTS) {
            static const char *const fields[] = {"call", "start_ns", "end_ns", "nested_ns"};
            for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
                input->words[2 * slot + 2 + i] = take_number(input, fields[i]);
            slot += IPROF_LATE_SLOTS - 1;
        }
    }
    return (iprof_words){input->words, 2 * slots};
}

static iprof_words take_words(struct input *input)
{
    uint32_t count = take(input, 1) % 10;
    for (uint32_t i = 0; i < count; i++)
        input->words[i] = take_number(input, "");
    return (iprof_words){input->words, count};
}

static void take_field(struct input *input, const struct iprof_field *field, void *into)
{
    if (field->type == IPROF_TYPE_text)
        *(iprof_text *)into = take_text(input);
    else if (field->type == IPROF_TYPE_words)
        *(iprof_words *)into = g_str_equal(field->name, "slots") ? take_slots(input) : take_words(input);
    else if (field->type == IPROF_TYPE_u32 || field->type == IPROF_TYPE_i32)
        *(uint32_t *)into = (uint32_t)take_number(input, field->name);
    else
        memcpy(into, &(uint64_t){take_number(input, field->name)}, sizeof(uint64_t));
}

static void give_event(struct input *input, struct driver *driver)
{
    static const enum iprof_event frequent[] = {IPROF_EVENT_block,     IPROF_EVENT_device_op,
                                                IPROF_EVENT_device_op, IPROF_EVENT_range_begin,
                                                IPROF_EVENT_range_end, IPROF_EVENT_total};
    uint64_t choice = take(input, 1);
    enum iprof_event kind =
        choice < 128 ? choice % IPROF_EVENT_COUNT : frequent[choice % G_N_ELEMENTS(frequent)];
    struct iprof_schema schema = iprof_schema_of(kind);
    union iprof_any_event event;
    memset(&event, 0, sizeof event);
    for (size_t i = 0; i < schema.field_count; i++)
        take_field(input, &schema.fields[i], (char *)&event + schema.fields[i].offset);
    driver_event(driver, kind, &event, choice);
}

static bt_value *take_params(struct input *input, const char *report, const char *timeline)
{
    static const char *const flags[] = {"extended", "kernel-verbose", "basenames", "metadata", "all-rows"};
    bt_value *params = bt_value_map_create();
    uint64_t choice = take(input, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        bt_value_map_insert_bool_entry(params, flags[i], choice >> i & 1);
    bt_value_map_insert_bool_entry(params, "json", g_str_has_suffix(report, ".json") || choice >> 7);
    choice = take(input, 1);
    if (choice % 4 == 0)
        bt_value_map_insert_string_entry(params, choice & 4 ? "range" : "exclude", "a");
    bt_value_map_insert_signed_integer_entry(params, "max-slices", choice & 8 ? (int64_t)take(input, 1) : 0);
    bt_value_map_insert_string_entry(params, "analysis-output", report);
    bt_value_map_insert_string_entry(params, "timeline", timeline);
    return params;
}

int64_t analyse_bytes(const uint8_t *data, size_t bytes, const char *report, const char *timeline)
{
    struct input input = {data, data + bytes, g_string_chunk_new(256)};
    bt_value *params = take_params(&input, report, timeline);
    struct driver *driver = driver_new(params, NULL, &(struct feed){0}, NULL);
    for (unsigned events = 0; input.next < input.end; events++) {
        give_event(&input, driver);
        if (events == 8)
            driver_summary_read(driver);
    }
    bool ok = driver_finish(driver, NULL, NULL);
    int64_t max_slices = bt_value_integer_signed_get(bt_value_map_borrow_entry_value(params, "max-slices"));
    driver_free(driver);
    bt_value_put_ref(params);
    g_string_chunk_free(input.texts);
    return ok ? max_slices : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    analyse_bytes(data, bytes, "/dev/null", "/dev/null");
    return 0;
}
