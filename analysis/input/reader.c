/* Decodes Babeltrace2's event messages into our structs, by a plan for each class of events. */
#include "input/reader.h"

#include <inttypes.h>
#include <string.h>

#include "iprof/schema.h"

#define MAX_FIELDS 32

/* How to read one class of events. */
struct plan {
    enum {
        SKIP,
        KNOWN,
        FOREIGN
    } action;
    enum iprof_event kind;
    struct iprof_schema schema;
    bool has_clock;
    union {
        int members[MAX_FIELDS]; /* of the payload, for each field of the schema; -1 if it has none */
        void *learnt[DRIVER_MAX_OUTPUTS];
    };
};

struct reader {
    struct driver *driver;
    GHashTable *plans; /* by event class, of which it holds a reference */
    const bt_event_class *last_class;
    const struct plan *last_plan;
    GArray *words;          /* no event has two sequences */
    GHashTable *damaged;    /* the streams whose current packet is skipped */
    const bt_message *held; /* the last event, until the next message shows that it is whole */
};

static void put_event_class(void *event_class)
{
    bt_event_class_put_ref(event_class);
}

struct reader *reader_new(struct driver *driver)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){.driver = driver,
                              .plans = g_hash_table_new_full(NULL, NULL, put_event_class, g_free),
                              .words = g_array_new(false, false, sizeof(uint64_t)),
                              .damaged = g_hash_table_new(NULL, NULL)};
    return reader;
}

void reader_free(struct reader *reader)
{
    bt_message_put_ref(reader->held);
    g_hash_table_unref(reader->plans);
    g_array_unref(reader->words);
    g_hash_table_unref(reader->damaged);
    g_free(reader);
}

static bool has_type(const bt_field_class *field_class, enum iprof_type type)
{
    bt_field_class_type actual = bt_field_class_get_type(field_class);
    switch (type) {
    case IPROF_TYPE_i32:
    case IPROF_TYPE_i64:
        return bt_field_class_type_is(actual, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
    case IPROF_TYPE_real:
        return actual == BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL;
    case IPROF_TYPE_text:
        return actual == BT_FIELD_CLASS_TYPE_STRING;
    case IPROF_TYPE_words:
        return bt_field_class_type_is(actual, BT_FIELD_CLASS_TYPE_ARRAY) &&
               has_type(bt_field_class_array_borrow_element_field_class_const(field_class), IPROF_TYPE_u64);
    default:
        return bt_field_class_type_is(actual, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
    }
}

static bool find_members(struct reader *reader, struct plan *plan, const bt_field_class *payload)
{
    g_assert(plan->schema.field_count <= MAX_FIELDS);
    memset(plan->members, -1, sizeof plan->members);
    uint64_t count = payload ? bt_field_class_structure_get_member_count(payload) : 0;
    for (uint64_t i = 0; i < count; i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(payload, i);
        for (size_t j = 0; j < plan->schema.field_count; j++) {
            const struct iprof_field *field = &plan->schema.fields[j];
            if (!g_str_equal(field->name, bt_field_class_structure_member_get_name(member)))
                continue;
            if (!has_type(bt_field_class_structure_member_borrow_field_class_const(member), field->type)) {
                g_autofree char *text = g_strdup_printf(
                    "The trace's %s events were skipped: their field \"%s\" has the wrong type.",
                    plan->schema.name, field->name);
                driver_warn(reader->driver, IPROF_LOSS_TOTALS, text);
                return false;
            }
            plan->members[j] = (int)i;
        }
    }
    return plan->members[0] >= 0;
}

static struct plan *make_plan(struct reader *reader, const bt_event_class *event_class)
{
    struct plan *plan = g_new0(struct plan, 1);
    const char *name = bt_event_class_get_name(event_class);
    if (name && g_str_has_prefix(name, "iprof_") && driver_learn(reader->driver, event_class, plan->learnt))
        plan->action = FOREIGN;
    if (!name || !g_str_has_prefix(name, "iprof:"))
        return plan;
    for (plan->kind = 0; plan->kind < IPROF_EVENT_COUNT; plan->kind++) {
        plan->schema = iprof_schema_of(plan->kind);
        if (!g_str_equal(plan->schema.name, name + strlen("iprof:")))
            continue;
        if (find_members(reader, plan, bt_event_class_borrow_payload_field_class_const(event_class)))
            plan->action = KNOWN;
        plan->has_clock = bt_stream_class_borrow_default_clock_class_const(
            bt_event_class_borrow_stream_class_const(event_class));
        break;
    }
    return plan;
}

static const struct plan *plan_of(struct reader *reader, const bt_event_class *event_class)
{
    if (event_class == reader->last_class)
        return reader->last_plan;
    struct plan *plan = g_hash_table_lookup(reader->plans, event_class);
    if (!plan) {
        plan = make_plan(reader, event_class);
        bt_event_class_get_ref(event_class);
        g_hash_table_insert(reader->plans, (void *)event_class, plan);
    }
    reader->last_class = event_class;
    return reader->last_plan = plan;
}

static iprof_words read_words(struct reader *reader, const bt_field *field)
{
    uint32_t count = (uint32_t)bt_field_array_get_length(field);
    uint64_t *words = (uint64_t *)g_array_set_size(reader->words, count)->data;
    for (uint32_t i = 0; i < count; i++)
        words[i] =
            bt_field_integer_unsigned_get_value(bt_field_array_borrow_element_field_by_index_const(field, i));
    return (iprof_words){words, count};
}

static void read_field(struct reader *reader, const bt_field *field, enum iprof_type type, void *into)
{
    switch (type) {
    case IPROF_TYPE_u32:
        *(iprof_u32 *)into = (iprof_u32)bt_field_integer_unsigned_get_value(field);
        break;
    case IPROF_TYPE_i32:
        *(iprof_i32 *)into = (iprof_i32)bt_field_integer_signed_get_value(field);
        break;
    case IPROF_TYPE_u64:
    case IPROF_TYPE_hex:
        *(iprof_u64 *)into = bt_field_integer_unsigned_get_value(field);
        break;
    case IPROF_TYPE_i64:
        *(iprof_i64 *)into = bt_field_integer_signed_get_value(field);
        break;
    case IPROF_TYPE_real:
        *(iprof_real *)into = bt_field_real_double_precision_get_value(field);
        break;
    case IPROF_TYPE_text:
        /* Babeltrace 2.0 empties a reused string by its length alone. */
        *(iprof_text *)into = bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
        break;
    case IPROF_TYPE_words:
        *(iprof_words *)into = read_words(reader, field);
        break;
    }
}

static bool take_event(struct reader *reader, const bt_message *message)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    const struct plan *plan = plan_of(reader, bt_event_borrow_class_const(event));
    if (plan->action == FOREIGN)
        driver_foreign(reader->driver, plan->learnt, event);
    if (plan->action != KNOWN)
        return true;

    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    union iprof_any_event decoded;
    memset(&decoded, 0, sizeof decoded);
    for (size_t i = 0; i < plan->schema.field_count; i++) {
        const struct iprof_field *field = &plan->schema.fields[i];
        void *into = (char *)&decoded + field->offset;
        if (plan->members[i] >= 0)
            read_field(reader,
                       bt_field_structure_borrow_member_field_by_index_const(payload, plan->members[i]),
                       field->type, into);
        else if (field->type == IPROF_TYPE_text)
            *(iprof_text *)into = "";
    }
    uint64_t written_ns =
        plan->has_clock
            ? bt_clock_snapshot_get_value(bt_message_event_borrow_default_clock_snapshot_const(message))
            : 0;
    return driver_event(reader->driver, plan->kind, &decoded, written_ns);
}

/* A hole in a file reads as events of zeros, and no true event is of part 0. */
static bool is_in_hole(struct reader *reader, const bt_event *event)
{
    const struct plan *plan = plan_of(reader, bt_event_borrow_class_const(event));
    if (plan->action != KNOWN)
        return false;
    const bt_field *process = bt_field_structure_borrow_member_field_by_index_const(
        bt_event_borrow_payload_field_const(event), plan->members[0]);
    return iprof_part_of(bt_field_integer_unsigned_get_value(process)) == 0;
}

/* The event before a hole may end inside it, and those after it in the packet are read out of step. Returns
 * whether this event is to be skipped. */
static bool skips(struct reader *reader, const bt_event *event)
{
    if (g_hash_table_size(reader->damaged) &&
        g_hash_table_contains(reader->damaged, bt_event_borrow_stream_const(event)))
        return true;
    if (!is_in_hole(reader, event))
        return false;
    BT_MESSAGE_PUT_REF_AND_RESET(reader->held);
    g_hash_table_add(reader->damaged, (void *)bt_event_borrow_stream_const(event));
    /* If it is in a summary, the check of the totals finds those that are missing. */
    driver_warn(reader->driver, IPROF_LOSS_DETAIL,
                "A file of the trace is damaged, and some of its events were skipped.");
    return true;
}

bool reader_take(struct reader *reader, const bt_message *message)
{
    bt_message_type type = bt_message_get_type(message);
    if (type == BT_MESSAGE_TYPE_EVENT && skips(reader, bt_message_event_borrow_event_const(message)))
        return true;
    bool go_on = !reader->held || take_event(reader, reader->held);
    BT_MESSAGE_PUT_REF_AND_RESET(reader->held);
    if (type == BT_MESSAGE_TYPE_EVENT)
        bt_message_get_ref(reader->held = message);
    if (type == BT_MESSAGE_TYPE_PACKET_END)
        g_hash_table_remove(reader->damaged, bt_packet_borrow_stream_const(
                                                 bt_message_packet_end_borrow_packet_const(message)));
    /* A discarded event is no loss: its writer tried again, and counted it or warned if that failed too. */
    if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        driver_warn(reader->driver, IPROF_LOSS_DETAIL,
                    "LTTng dropped events: it could not write them in time.");
    return go_on;
}
