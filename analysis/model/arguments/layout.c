/* Groups the fields of an event class into a function's arguments. */
#include "model/arguments/layout.h"

#include "write/text.h"

#define IDENTITY_FIELDS 3

static const char *member_name(const bt_field_class *payload, uint64_t index)
{
    return bt_field_class_structure_member_get_name(
        bt_field_class_structure_borrow_member_by_index_const(payload, index));
}

static const bt_field_class *member_class(const bt_field_class *payload, uint64_t index)
{
    return bt_field_class_structure_member_borrow_field_class_const(
        bt_field_class_structure_borrow_member_by_index_const(payload, index));
}

static bool is_a(const bt_field_class *field_class, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_class_get_type(field_class), type);
}

static enum leaf_type leaf_type_of(const bt_field_class *field_class)
{
    if (is_a(field_class, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
        return LEAF_ENUMERATION;
    if (is_a(field_class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return LEAF_SIGNED;
    if (is_a(field_class, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
        return LEAF_FLOAT;
    if (is_a(field_class, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL))
        return LEAF_DOUBLE;
    if (is_a(field_class, BT_FIELD_CLASS_TYPE_STRING))
        return LEAF_STRING;
    if (!is_a(field_class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return LEAF_UNKNOWN;
    if (bt_field_class_integer_get_preferred_display_base(field_class) !=
        BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL)
        return LEAF_UNSIGNED;
    return bt_field_class_integer_get_field_value_range(field_class) == 64 ? LEAF_POINTER : LEAF_HEX;
}

static bool identifies_call(const bt_field_class *payload)
{
    static const char *const names[IDENTITY_FIELDS] = {"process", "thread", "call"};
    if (!payload || bt_field_class_structure_get_member_count(payload) < IDENTITY_FIELDS)
        return false;
    for (unsigned i = 0; i < IDENTITY_FIELDS; i++)
        if (!g_str_equal(member_name(payload, i), names[i]) ||
            !is_a(member_class(payload, i), BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
            return false;
    return true;
}

/* What the helper fields since the last value have said. */
struct helpers {
    int address, read;
    bool is_spelt;
};

static const struct helpers no_helpers = {-1, -1, false};

static void take_helper(struct helpers *helpers, const bt_field_class *payload, int member)
{
    const char *name = member_name(payload, member);
    const bt_field_class *field_class = member_class(payload, member);
    if (g_str_has_suffix(name, "_address") && is_a(field_class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        helpers->address = member;
    else if (g_str_has_suffix(name, "_read") && is_a(field_class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        helpers->read = member;
    else if (g_str_has_suffix(name, "_length") || g_str_has_suffix(name, "_bits"))
        helpers->is_spelt = true;
}

/* The text that leads from one member's value to the next one's. `previous` is NULL for the first. */
static char *text_between(char **previous, char **path)
{
    GString *text = g_string_new(NULL);
    guint common = 1;
    if (previous) {
        while (previous[common + 1] && path[common + 1] && g_str_equal(previous[common], path[common]))
            common++;
        for (guint depth = common + 1; previous[depth]; depth++)
            g_string_append_c(text, '}');
    }
    for (guint depth = common; path[depth]; depth++) {
        g_string_append(text, previous && depth == common ? ", " : "{");
        text_append_safe(text, path[depth], -1);
        g_string_append_c(text, '=');
    }
    return g_string_free(text, false);
}

static void add_parameter(struct layout *layout, const char *name, struct helpers helpers)
{
    GString *shown = g_string_new(layout->is_exit && !g_str_equal(name, "result") ? "*" : "");
    text_append_safe(shown, name, -1);
    struct parameter parameter = {g_string_free(shown, false), helpers.address, helpers.read,
                                  layout->leaves->len};
    g_array_append_val(layout->parameters, parameter);
}

static struct leaf make_leaf(const bt_field_class *payload, uint32_t member, bool is_spelt)
{
    const bt_field_class *field_class = member_class(payload, member);
    bool is_array = is_a(field_class, BT_FIELD_CLASS_TYPE_ARRAY);
    enum leaf_type type = leaf_type_of(
        is_array ? bt_field_class_array_borrow_element_field_class_const(field_class) : field_class);
    return (struct leaf){member, type == LEAF_STRING && is_spelt ? LEAF_SPELT : type, is_array};
}

struct layout *layout_new(const bt_event_class *event_class)
{
    const char *name = bt_event_class_get_name(event_class);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(event_class);
    bool is_exit = g_str_has_suffix(name, "_exit");
    if (!(is_exit || g_str_has_suffix(name, "_entry")) || !identifies_call(payload))
        return NULL;

    struct layout *layout = g_new(struct layout, 1);
    *layout = (struct layout){is_exit, g_array_new(false, false, sizeof(struct parameter)),
                              g_array_new(false, false, sizeof(struct leaf))};
    struct helpers helpers = no_helpers;
    g_auto(GStrv) previous = NULL;
    for (uint32_t i = IDENTITY_FIELDS; i < bt_field_class_structure_get_member_count(payload); i++) {
        const char *field = member_name(payload, i);
        if (*field == '_' || !*field) {
            take_helper(&helpers, payload, (int)i);
            continue;
        }
        char **path = g_strsplit(field, "__", -1);
        bool continues = previous && previous[1] && path[1] && g_str_equal(previous[0], path[0]);
        if (!continues)
            add_parameter(layout, path[0], helpers);
        struct leaf leaf = make_leaf(payload, i, helpers.is_spelt);
        leaf.before = text_between(continues ? previous : NULL, path);
        g_array_append_val(layout->leaves, leaf);

        struct parameter *parameter =
            &g_array_index(layout->parameters, struct parameter, layout->parameters->len - 1);
        parameter->leaf_count++;
        parameter->open_braces = g_strv_length(path) - 1;
        g_strfreev(previous);
        previous = path;
        helpers = no_helpers;
    }
    return layout;
}

void layout_free(struct layout *layout)
{
    for (guint i = 0; i < layout->parameters->len; i++)
        g_free(g_array_index(layout->parameters, struct parameter, i).name);
    for (guint i = 0; i < layout->leaves->len; i++)
        g_free(g_array_index(layout->leaves, struct leaf, i).before);
    g_array_unref(layout->parameters);
    g_array_unref(layout->leaves);
    g_free(layout);
}
