/* Turns the events of --args into the names and values of pairs.h, and attaches them to their calls. */
#include <math.h>

#include "model/arguments/layout.h"
#include "output.h"
#include "write/append.h"
#include "write/text.h"

/* The values of a `_read` field. */
enum {
    READ_NOTHING,
    READ_ALL,
    READ_PART
};

struct arguments {
    struct analysis *analysis;
    GPtrArray *layouts;
    GString *pairs, *escaped;
    struct thread *thread; /* of the latest event */
};

static const bt_field *member(const bt_field *payload, uint32_t index)
{
    return bt_field_structure_borrow_member_field_by_index_const(payload, index);
}

static void append_signed(GString *out, int64_t value)
{
    if (value < 0)
        append(out, "-");
    text_append_unsigned(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void append_hex(GString *out, uint64_t value, const char *zero)
{
    if (!value) {
        append(out, zero);
        return;
    }
    char digits[18], *end = digits + sizeof digits, *first = end;
    for (; value; value >>= 4)
        *--first = "0123456789abcdef"[value & 15];
    *--first = 'x';
    *--first = '0';
    append_bytes(out, first, end - first);
}

/* With no more digits than it takes to tell the value from its neighbours. */
static void append_real(GString *out, double value, bool is_float)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double shorter =
        g_ascii_strtod(g_ascii_formatd(text, sizeof text, is_float ? "%.6g" : "%.15g", value), NULL);
    if (isfinite(value) && (is_float ? (double)(float)shorter : shorter) != value)
        g_ascii_formatd(text, sizeof text, is_float ? "%.9g" : "%.17g", value);
    append(out, text);
}

static void append_text(struct arguments *self, const char *text, bool quoted)
{
    const char *plain = text;
    while (*plain >= ' ' && *plain <= '~' && !(quoted && (*plain == '"' || *plain == '\\')))
        plain++;
    append(self->pairs, quoted ? "\"" : "");
    append_bytes(self->pairs, text, plain - text);
    if (*plain) {
        g_string_truncate(self->escaped, 0);
        for (const char *at = plain; *at; at++) {
            if (*at == '\n' || *at == '\t' || (quoted && (*at == '"' || *at == '\\')))
                g_string_append_c(self->escaped, '\\');
            g_string_append_c(self->escaped, *at == '\n' ? 'n' : *at == '\t' ? 't' : *at);
        }
        text_append_safe(self->pairs, self->escaped->str, -1);
    }
    append(self->pairs, quoted ? "\"" : "");
}

static void append_enumerator(struct arguments *self, struct leaf *leaf, const bt_field *field)
{
    int64_t value = bt_field_integer_signed_get_value(field);
    if (!leaf->has_latest || leaf->latest != value) {
        bt_field_class_enumeration_mapping_label_array labels;
        uint64_t count;
        bool found = bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count) ==
                         BT_FIELD_ENUMERATION_GET_MAPPING_LABELS_STATUS_OK &&
                     count;
        leaf->has_latest = true;
        leaf->latest = value;
        leaf->latest_label = found ? labels[0] : NULL;
    }
    if (leaf->latest_label)
        append_text(self, leaf->latest_label, false);
    else
        append_signed(self->pairs, value);
}

static void append_scalar(struct arguments *self, struct leaf *leaf, const bt_field *field)
{
    GString *out = self->pairs;
    switch (leaf->type) {
    case LEAF_SIGNED:
        append_signed(out, bt_field_integer_signed_get_value(field));
        break;
    case LEAF_UNSIGNED:
        text_append_unsigned(out, bt_field_integer_unsigned_get_value(field));
        break;
    case LEAF_HEX:
    case LEAF_POINTER:
        append_hex(out, bt_field_integer_unsigned_get_value(field), leaf->type == LEAF_HEX ? "0" : "NULL");
        break;
    case LEAF_FLOAT:
        append_real(out, bt_field_real_single_precision_get_value(field), true);
        break;
    case LEAF_DOUBLE:
        append_real(out, bt_field_real_double_precision_get_value(field), false);
        break;
    case LEAF_ENUMERATION:
        append_enumerator(self, leaf, field);
        break;
    case LEAF_STRING:
    case LEAF_SPELT:
        /* Babeltrace 2.0 empties a reused string by its length alone. */
        append_text(self, bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "",
                    leaf->type == LEAF_STRING);
        break;
    case LEAF_UNKNOWN:
        append(out, "?");
        break;
    }
}

static void append_leaf(struct arguments *self, struct leaf *leaf, const bt_field *field, bool is_cut)
{
    append(self->pairs, leaf->before);
    if (!leaf->is_array) {
        append_scalar(self, leaf, field);
        append(self->pairs, is_cut && leaf->type == LEAF_STRING ? "..." : "");
        return;
    }
    append(self->pairs, "[");
    for (uint64_t i = 0, count = bt_field_array_get_length(field); i < count; i++) {
        append(self->pairs, i ? ", " : "");
        append_scalar(self, leaf, bt_field_array_borrow_element_field_by_index_const(field, i));
    }
    append(self->pairs, is_cut ? ", ...]" : "]");
}

static void append_pair(struct arguments *self, const struct layout *layout,
                        const struct parameter *parameter, const bt_field *payload)
{
    int64_t read =
        parameter->read < 0 ? READ_ALL : bt_field_integer_signed_get_value(member(payload, parameter->read));
    if (read == READ_NOTHING && parameter->address < 0)
        return;
    append_bytes(self->pairs, parameter->name, strlen(parameter->name) + 1);
    if (read == READ_NOTHING) {
        append_hex(self->pairs, bt_field_integer_unsigned_get_value(member(payload, parameter->address)),
                   "NULL");
    } else {
        struct leaf *leaves = &g_array_index(layout->leaves, struct leaf, parameter->first_leaf);
        for (struct leaf *leaf = leaves; leaf < leaves + parameter->leaf_count; leaf++)
            append_leaf(self, leaf, member(payload, leaf->member), read == READ_PART);
        for (uint32_t i = 0; i < parameter->open_braces; i++)
            append(self->pairs, "}");
    }
    append_bytes(self->pairs, "", 1);
}

static struct thread *thread_of(struct arguments *self, const bt_field *payload)
{
    uint64_t process = bt_field_integer_unsigned_get_value(member(payload, 0));
    uint32_t id = (uint32_t)bt_field_integer_unsigned_get_value(member(payload, 1));
    struct run *run = self->analysis->run;
    if (!self->thread || self->thread->id != id || self->thread->process->id != process)
        self->thread =
            process == iprof_part_of(process) ? NULL : run_thread(run, run_process(run, process), id);
    return self->thread;
}

static void take_event(void *data, void *learnt, const bt_event *event)
{
    struct arguments *self = data;
    const struct layout *layout = learnt;
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    const struct thread *thread = thread_of(self, payload);
    if (!thread)
        return;
    self->pairs->len = 0;
    for (guint i = 0; i < layout->parameters->len; i++)
        append_pair(self, layout, &g_array_index(layout->parameters, struct parameter, i), payload);
    order_attach(self->analysis->order, thread, bt_field_integer_unsigned_get_value(member(payload, 2)),
                 (struct attachment){layout->is_exit ? ATTACHMENT_RESULTS : ATTACHMENT_ARGUMENTS,
                                     (uint32_t)self->pairs->len, self->pairs->str});
}

static void *learn(void *data, const bt_event_class *event_class)
{
    struct arguments *self = data;
    struct layout *layout = layout_new(event_class);
    if (layout)
        g_ptr_array_add(self->layouts, layout);
    return layout;
}

static void *open_arguments(struct analysis *analysis, GError **error)
{
    (void)error;
    if (analysis->baseline)
        return NULL;
    struct arguments *self = g_new(struct arguments, 1);
    *self = (struct arguments){analysis, g_ptr_array_new_with_free_func((GDestroyNotify)layout_free),
                               g_string_new(NULL), g_string_new(NULL)};
    return self;
}

static void close_arguments(void *data)
{
    struct arguments *self = data;
    g_ptr_array_unref(self->layouts);
    g_string_free(self->pairs, true);
    g_string_free(self->escaped, true);
    g_free(self);
}

const struct output arguments_output = {
    .open = open_arguments, .learn = learn, .foreign = take_event, .close = close_arguments};
