/* Describes the fields of a function's two events to LTTng. */
#include "lttng/arguments/fields.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/record/definitions.h"
#include "core/record/process.h"

#define DEFAULT_MAX_TEXT 256
/* An event must fit one of LTTng's sub-buffers, with several strings that escapes make longer. */
#define TEXTS_PER_SUBBUFFER 16

size_t arg_max_text(void)
{
    static _Atomic size_t known;
    size_t bytes = atomic_load_explicit(&known, memory_order_relaxed);
    if (likely(bytes))
        return bytes;
    const char *setting = process_setting("max-string-size", NULL);
    size_t room = this_process.control->max_event_bytes / TEXTS_PER_SUBBUFFER;
    room = room < UINT16_MAX ? room : UINT16_MAX;
    bytes = setting ? (size_t)atoll(setting) : DEFAULT_MAX_TEXT;
    if (bytes > room) {
        define_warning(IPROF_LOSS_NONE, "--max-string-size: LTTng's buffers here allow %zu bytes", room);
        bytes = room;
    }
    known = bytes;
    return bytes;
}

typedef const struct lttng_ust_type_common *type;

/* Everything is aligned on a byte, so a payload is the same on every architecture. */
#define INTEGER(bytes, is_signed, radix)                                                          \
    {                                                                                             \
        .parent = {lttng_ust_type_integer}, .struct_size = sizeof(struct lttng_ust_type_integer), \
        .size = 8 * (bytes), .alignment = 8, .signedness = (is_signed), .base = (radix)           \
    }
#define INTEGERS(is_signed, radix)                                                                \
    {                                                                                             \
        INTEGER(1, is_signed, radix), INTEGER(2, is_signed, radix), INTEGER(4, is_signed, radix), \
            INTEGER(8, is_signed, radix)                                                          \
    }
#define REAL(bytes, digits)                                                                   \
    {                                                                                         \
        .parent = {lttng_ust_type_float}, .struct_size = sizeof(struct lttng_ust_type_float), \
        .exp_dig = 8 * (bytes) - (digits), .mant_dig = (digits), .alignment = 8               \
    }

static const struct lttng_ust_type_integer integers[][4] = {
    [ARG_SIGNED] = INTEGERS(true, 10), [ARG_UNSIGNED] = INTEGERS(false, 10), [ARG_HEX] = INTEGERS(false, 16)};
static const struct lttng_ust_type_float reals[] = {REAL(4, FLT_MANT_DIG), REAL(8, DBL_MANT_DIG)};
static const struct lttng_ust_type_string string = {
    {lttng_ust_type_string}, sizeof string, lttng_ust_string_encoding_UTF8};

static struct arg_names read_names = {
    "iprof_read", false, 3,
    (const struct arg_name[]){{ARG_READ_NOTHING, "nothing"}, {ARG_READ_ALL, "all"}, {ARG_READ_PART, "part"}}};

static type number_type(enum arg_style style, unsigned bytes)
{
    return style == ARG_REAL ? &reals[bytes == 8].parent : &integers[style][__builtin_ctz(bytes)].parent;
}

struct enumeration {
    struct lttng_ust_type_enum type;
    struct lttng_ust_enum_desc description;
    struct lttng_ust_enum_entry entries[]; /* and then a pointer to each */
};

/* NULL without memory. A set of names is always used with the same `bytes`. */
static type enumeration_type(struct arg_names *names, unsigned bytes)
{
    static const struct lttng_ust_probe_desc version = {
        .struct_size = sizeof version,
        .provider_name = arg_provider_name,
        .major = LTTNG_UST_PROVIDER_MAJOR,
        .minor = LTTNG_UST_PROVIDER_MINOR,
    };
    const void *known = names->lttng_type;
    struct enumeration *made =
        known ? NULL : malloc(sizeof *made + names->count * (sizeof *made->entries + sizeof(void *)));
    if (!made)
        return known;

    const struct lttng_ust_enum_entry **pointers = (void *)(made->entries + names->count);
    for (unsigned i = 0; i < names->count; i++) {
        struct lttng_ust_enum_value value = {names->names[i].value, true};
        made->entries[i] =
            (struct lttng_ust_enum_entry){sizeof *made->entries, value, value, names->names[i].text};
        pointers[i] = &made->entries[i];
    }
    made->description = (struct lttng_ust_enum_desc){sizeof made->description, names->title, pointers,
                                                     names->count, &version};
    made->type = (struct lttng_ust_type_enum){
        {lttng_ust_type_enum}, sizeof made->type, &made->description, number_type(ARG_SIGNED, bytes)};
    if (!atomic_compare_exchange_strong(&names->lttng_type, &known, made))
        free(made);
    return names->lttng_type;
}

struct field {
    struct lttng_ust_event_field field;
    struct lttng_ust_type_sequence sequence;
    char name[];
};

struct builder {
    struct fields fields;
    const char *name, *suffix; /* of the value that is being described */
    bool failed;
};

/* With a `role`, the field is a helper, `_NAME_ROLE`. */
static struct field *add(struct builder *builder, const char *role, type field_type, size_t max_bytes)
{
    const char *mark = *role ? "_" : "";
    size_t name_bytes = strlen(builder->name) + strlen(builder->suffix) + strlen(role) + sizeof "__";
    struct field *made = field_type ? calloc(1, sizeof *made + name_bytes) : NULL;
    if (!made) {
        builder->failed = true;
        return NULL;
    }
    snprintf(made->name, name_bytes, "%s%s%s%s%s", mark, builder->name, builder->suffix, mark, role);
    made->field =
        (struct lttng_ust_event_field){sizeof made->field, made->name, field_type, .nofilter = true};
    builder->fields.list[builder->fields.count++] = &made->field;
    builder->fields.max_bytes += max_bytes;
    return made;
}

static void add_number(struct builder *builder, const char *role, enum arg_style style, unsigned bytes)
{
    add(builder, role, number_type(style, bytes), bytes);
}

static void add_scalars(struct builder *builder, const struct arg *arg)
{
    for (const struct arg_scalar *scalar = arg->scalars; scalar < arg->scalars + arg->scalar_count;
         scalar++) {
        builder->suffix = scalar->suffix;
        if (!scalar->names) {
            add_number(builder, "", scalar->style, scalar->place.bytes);
        } else if (scalar->names->are_flags) {
            add_number(builder, "bits", ARG_HEX, scalar->place.bytes);
            add(builder, "", &string.parent, ARG_MAX_SPELT + 1);
        } else {
            add(builder, "", enumeration_type(scalar->names, 8), 8);
        }
    }
}

static void add_array(struct builder *builder, const struct arg *arg)
{
    type item = number_type(arg->scalars->style, arg->item_bytes);
    struct field *made = add(builder, "", item, (size_t)ARG_MAX_ITEMS * arg->item_bytes);
    if (!made)
        return;
    /* Without a name, its length is the field before. */
    made->sequence = (struct lttng_ust_type_sequence){
        .parent = {lttng_ust_type_sequence}, .struct_size = sizeof made->sequence, .elem_type = item};
    made->field.type = &made->sequence.parent;
}

static void add_argument(struct builder *builder, const struct arg *arg)
{
    builder->name = arg->name;
    builder->suffix = "";
    if (arg->shape >= ARG_POINTEE && !arg->is_output)
        add_number(builder, "address", ARG_HEX, sizeof(void *));
    if (arg->shape != ARG_VALUE)
        add(builder, "read", enumeration_type(&read_names, 1), 1);

    if (arg->shape == ARG_VALUE || arg->shape == ARG_POINTEE) {
        add_scalars(builder, arg);
    } else if (arg->shape == ARG_TEXT) {
        add(builder, "", &string.parent, arg_max_text() + 1);
    } else {
        add_number(builder, "length", ARG_UNSIGNED, sizeof(uint16_t));
        if (arg->shape == ARG_ARRAY)
            add_array(builder, arg);
        else
            add(builder, "", &string.parent, arg_max_spelt_text() + 1);
    }
}

struct fields fields_make(const struct arg_event *event)
{
    size_t capacity = 3;
    for (unsigned i = 0; i < event->count; i++)
        capacity += 4 + 2 * event->args[i].scalar_count;
    struct builder builder = {
        .fields.list = calloc(capacity, sizeof(void *)), .name = "process", .suffix = ""};
    if (!builder.fields.list)
        return builder.fields;

    add_number(&builder, "", ARG_HEX, sizeof(uint64_t));
    builder.name = "thread";
    add_number(&builder, "", ARG_UNSIGNED, sizeof(uint32_t));
    builder.name = "call";
    add_number(&builder, "", ARG_UNSIGNED, sizeof(uint64_t));
    for (unsigned i = 0; i < event->count; i++)
        add_argument(&builder, &event->args[i]);
    if (!builder.failed)
        return builder.fields;
    fields_free(builder.fields);
    return (struct fields){0};
}

void fields_free(struct fields fields)
{
    for (size_t i = 0; i < fields.count; i++)
        free((void *)fields.list[i]);
    free(fields.list);
}
