/* Reads and checks a sink's parameters. */
#include "options.h"

#include "cli/moment.h"
#include "cli/option_table.h"

/* What the launcher tells a sink beside the user's options. */
static const struct option_info launcher_parameters[] = {
    {.name = "stderr", .group = GROUP_REPORTING, .type = TYPE_SWITCH},
    {.name = "totals-only", .group = GROUP_REPORTING, .type = TYPE_SWITCH},
    {.name = "timeline-name", .group = GROUP_REPORTING, .type = TYPE_TEXT},
    {0},
};

static const bt_value *find(const struct options *options, const char *key)
{
    return bt_value_map_borrow_entry_value_const(options->params, key);
}

static bool is_count(const bt_value *value)
{
    return bt_value_is_signed_integer(value) || bt_value_is_unsigned_integer(value);
}

static bool is_texts(const bt_value *value)
{
    if (!bt_value_is_array(value))
        return bt_value_is_string(value);
    for (uint64_t i = 0; i < bt_value_array_get_length(value); i++)
        if (!bt_value_is_string(bt_value_array_borrow_element_by_index_const(value, i)))
            return false;
    return true;
}

/* What the value should have been, or NULL if it is right. */
static const char *expected_type(const bt_value *value, enum option_type type)
{
    switch (type) {
    case TYPE_SWITCH:
        return bt_value_is_bool(value) ? NULL : "true or false";
    case TYPE_INTEGER:
    case TYPE_SIZE:
        return is_count(value) ? NULL : "a whole number";
    case TYPE_REAL:
        return is_count(value) || bt_value_is_real(value) ? NULL : "a number";
    case TYPE_MOMENT:
        return bt_value_is_string(value) || is_count(value) || bt_value_is_real(value) ? NULL
                                                                                       : OPTION_MOMENTS;
    case TYPE_TEXTS:
        return is_texts(value) ? NULL : "a string or an array of strings";
    default:
        return bt_value_is_string(value) ? NULL : "a string";
    }
}

static bool check_types(const struct options *options, const struct option_info *table, GError **error)
{
    for (const struct option_info *option = table; option->name; option++) {
        const bt_value *value = option_is_for_sinks(option) ? find(options, option->name) : NULL;
        const char *expected = value ? expected_type(value, option->type) : NULL;
        if (expected) {
            g_set_error(error, ANALYSIS_ERROR, 0, "the parameter \"%s\" must be %s.", option->name, expected);
            return false;
        }
    }
    return true;
}

static char **copy_texts(const struct options *options, const char *key)
{
    const bt_value *value = find(options, key);
    bool is_array = value && bt_value_is_array(value);
    uint64_t count = is_array ? bt_value_array_get_length(value) : value != NULL;
    char **texts = g_new0(char *, count + 1);
    for (uint64_t i = 0; i < count; i++)
        texts[i] = g_strdup(
            bt_value_string_get(is_array ? bt_value_array_borrow_element_by_index_const(value, i) : value));
    return texts;
}

static bool read_moment(const struct options *options, const char *key, struct moment *moment, GError **error)
{
    const char *text = options_text(options, key);
    double seconds = options_real(options, key, 0);
    if (!find(options, key))
        return true;
    if (text ? !option_parse_moment(text, &seconds) : !(seconds >= 0 && seconds <= 1e9)) {
        g_set_error(error, ANALYSIS_ERROR, 0, "the parameter \"%s\" must be " OPTION_MOMENTS ".", key);
        return false;
    }
    if (seconds >= 0)
        *moment = (struct moment){MOMENT_TIME, (uint64_t)(seconds * 1e9 + 0.5)};
    else
        moment->kind = g_str_equal(text, "first-kernel") ? MOMENT_FIRST_KERNEL : MOMENT_LAST_KERNEL;
    return true;
}

bool options_init(struct options *options, const bt_value *params, GError **error)
{
    bt_value_get_ref(params);
    *options = (struct options){.params = params};
    if (!check_types(options, option_table, error) || !check_types(options, launcher_parameters, error))
        return false;
    options->json = options_flag(options, "json");
    options->extended = options_flag(options, "extended");
    options->kernel_verbose = options_flag(options, "kernel-verbose");
    options->basenames = options_flag(options, "basenames");
    options->all_rows = options_flag(options, "all-rows");
    options->include = copy_texts(options, "include");
    options->exclude = copy_texts(options, "exclude");
    options->skip_frames = copy_texts(options, "skip-frames");
    options->ranges = copy_texts(options, "range");
    if (!read_moment(options, "from", &options->from, error) ||
        !read_moment(options, "to", &options->to, error))
        return false;
    options->has_window = options->from.kind || options->to.kind;
    options->is_narrowed = options->has_window || *options->ranges;
    return true;
}

void options_clear(struct options *options)
{
    g_strfreev(options->include);
    g_strfreev(options->exclude);
    g_strfreev(options->ranges);
    g_strfreev(options->skip_frames);
    bt_value_put_ref(options->params);
}

bool options_flag(const struct options *options, const char *key)
{
    const bt_value *value = find(options, key);
    return value && bt_value_is_bool(value) && bt_value_bool_get(value);
}

const char *options_text(const struct options *options, const char *key)
{
    const bt_value *value = find(options, key);
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : NULL;
}

int64_t options_count(const struct options *options, const char *key, int64_t absent)
{
    const bt_value *value = find(options, key);
    if (!value || !is_count(value))
        return absent;
    if (bt_value_is_signed_integer(value))
        return bt_value_integer_signed_get(value);
    return (int64_t)MIN(bt_value_integer_unsigned_get(value), INT64_MAX);
}

double options_real(const struct options *options, const char *key, double absent)
{
    const bt_value *value = find(options, key);
    if (value && is_count(value))
        return (double)options_count(options, key, 0);
    return value && bt_value_is_real(value) ? bt_value_real_get(value) : absent;
}
