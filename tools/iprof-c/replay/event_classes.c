/* Compares a trace's metadata with what LTTng writes for our events: see event_classes.h. */
#include "replay/event_classes.h"

#include <glib.h>
#include <string.h>

#include "iprof/schema.h"

#define INTEGER(bits, is_signed, base) \
    "integer { size = " #bits "; align = 8; signed = " #is_signed "; encoding = none; base = " #base "; }"

/* All that comes before the events, in pieces. What lies between them differs from trace to trace, and has no
 * bearing on the layout: the UUID, the environment, and the clock's UUID and offset. */
static const char *const preamble[] = {
    "/* CTF 1.8 */\n\n"
    "typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
    "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := unsigned long;\n"
    "typealias integer { size = 5; align = 1; signed = false; } := uint5_t;\n"
    "typealias integer { size = 27; align = 1; signed = false; } := uint27_t;\n\n"
    "trace {\n"
    "\tmajor = 1;\n"
    "\tminor = 8;\n"
    "\tuuid = \"",

    "\";\n"
    "\tbyte_order = le;\n"
    "\tpacket.header := struct {\n"
    "\t\tuint32_t magic;\n"
    "\t\tuint8_t  uuid[16];\n"
    "\t\tuint32_t stream_id;\n"
    "\t\tuint64_t stream_instance_id;\n"
    "\t};\n"
    "};\n\n"
    "env {\n",

    "};\n\n"
    "clock {\n"
    "\tname = \"monotonic\";\n",

    "\tdescription = \"Monotonic Clock\";\n"
    "\tfreq = 1000000000; /* Frequency, in Hz */\n"
    "\t/* clock value offset from Epoch is: offset * (1/freq) */\n"
    "\toffset = ",

    ";\n"
    "};\n\n"
    "typealias integer {\n"
    "\tsize = 27; align = 1; signed = false;\n"
    "\tmap = clock.monotonic.value;\n"
    "} := uint27_clock_monotonic_t;\n\n"
    "typealias integer {\n"
    "\tsize = 32; align = 8; signed = false;\n"
    "\tmap = clock.monotonic.value;\n"
    "} := uint32_clock_monotonic_t;\n\n"
    "typealias integer {\n"
    "\tsize = 64; align = 8; signed = false;\n"
    "\tmap = clock.monotonic.value;\n"
    "} := uint64_clock_monotonic_t;\n\n"
    "struct packet_context {\n"
    "\tuint64_clock_monotonic_t timestamp_begin;\n"
    "\tuint64_clock_monotonic_t timestamp_end;\n"
    "\tuint64_t content_size;\n"
    "\tuint64_t packet_size;\n"
    "\tuint64_t packet_seq_num;\n"
    "\tunsigned long events_discarded;\n"
    "\tuint32_t cpu_id;\n"
    "};\n\n"
    "struct event_header_compact {\n"
    "\tenum : uint5_t { compact = 0 ... 30, extended = 31 } id;\n"
    "\tvariant <id> {\n"
    "\t\tstruct {\n"
    "\t\t\tuint27_clock_monotonic_t timestamp;\n"
    "\t\t} compact;\n"
    "\t\tstruct {\n"
    "\t\t\tuint32_t id;\n"
    "\t\t\tuint64_clock_monotonic_t timestamp;\n"
    "\t\t} extended;\n"
    "\t} v;\n"
    "} align(8);\n\n"
    "struct event_header_large {\n"
    "\tenum : uint16_t { compact = 0 ... 65534, extended = 65535 } id;\n"
    "\tvariant <id> {\n"
    "\t\tstruct {\n"
    "\t\t\tuint32_clock_monotonic_t timestamp;\n"
    "\t\t} compact;\n"
    "\t\tstruct {\n"
    "\t\t\tuint32_t id;\n"
    "\t\t\tuint64_clock_monotonic_t timestamp;\n"
    "\t\t} extended;\n"
    "\t} v;\n"
    "} align(8);\n\n"
    "stream {\n"
    "\tid = 0;\n"
    "\tevent.header := struct event_header_large;\n"
    "\tpacket.context := struct packet_context;\n"
    "};\n\n",
};

/* Moves *text past `expected`, if it begins with that. */
static bool skip(const char **text, const char *expected)
{
    size_t length = strlen(expected);
    if (strncmp(*text, expected, length) != 0)
        return false;
    *text += length;
    return true;
}

static bool skip_field(const char **text, enum iprof_type type, const char *name)
{
    static const char *const types[] = {
        [IPROF_TYPE_u32] = INTEGER(32, 0, 10),
        [IPROF_TYPE_i32] = INTEGER(32, 1, 10),
        [IPROF_TYPE_u64] = INTEGER(64, 0, 10),
        [IPROF_TYPE_i64] = INTEGER(64, 1, 10),
        [IPROF_TYPE_hex] = INTEGER(64, 0, 16),
        [IPROF_TYPE_real] = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }",
        [IPROF_TYPE_text] = "string",
    };
    g_autofree char *expected =
        type == IPROF_TYPE_words
            ? g_strdup_printf("\t\t%s __%s_length;\n\t\t%s _%s[ __%s_length ];\n", types[IPROF_TYPE_u32],
                              name, types[IPROF_TYPE_hex], name, name)
            : g_strdup_printf("\t\t%s _%s;\n", types[type], name);
    return skip(text, expected);
}

static bool skip_preamble(const char **text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(preamble); i++)
        if ((i && !(*text = strstr(*text, preamble[i]))) || !skip(text, preamble[i]))
            return false;
    return true;
}

/* Returns the event's kind, or IPROF_EVENT_COUNT. */
static enum iprof_event take_name(const char **text)
{
    enum iprof_event kind = 0;
    for (; kind < IPROF_EVENT_COUNT; kind++) {
        const char *rest = *text;
        if (skip(&rest, iprof_schema_of(kind).name) && skip(&rest, "\"")) {
            *text = rest;
            break;
        }
    }
    return kind;
}

static bool take_event(const char **text, struct event_class classes[MAX_EVENT_CLASSES])
{
    if (!skip(text, "event {\n\tname = \"iprof:"))
        return false;
    enum iprof_event kind = take_name(text);
    if (kind == IPROF_EVENT_COUNT || !skip(text, ";\n\tid = "))
        return false;
    uint64_t id = g_ascii_strtoull(*text, (char **)text, 10);
    if (id >= MAX_EVENT_CLASSES || classes[id].field_count ||
        !skip(text, ";\n\tstream_id = 0;\n\tloglevel = 13;\n\tfields := struct {\n") ||
        !skip_field(text, IPROF_TYPE_hex, "process"))
        return false;
    /* An earlier release may have had fewer fields. */
    struct iprof_schema schema = iprof_schema_of(kind);
    size_t count = 1;
    while (count < schema.field_count &&
           skip_field(text, schema.fields[count].type, schema.fields[count].name))
        count++;
    classes[id] = (struct event_class){kind, count};
    return skip(text, "\t};\n};\n\n");
}

bool event_classes_find(const char *metadata, struct event_class classes[MAX_EVENT_CLASSES])
{
    bool ok = skip_preamble(&metadata);
    while (ok && *metadata)
        ok = take_event(&metadata, classes);
    return ok;
}
