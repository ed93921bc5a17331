/* Turns the values of --results-filter, which are the filters of rocprof's input file, into SQL. */
#include <inttypes.h>
#include <string.h>

#include "export/rocprof/results.h"

static bool parse_index(const char *text, guint64 *index)
{
    return g_ascii_string_to_unsigned(text, 10, 0, INT64_MAX, index, NULL);
}

static bool append_kernel(GString *sql, const char *text)
{
    char *test = sqlite3_mprintf("instr(name, %Q)", text);
    g_string_append(sql, test);
    sqlite3_free(test);
    return *text;
}

static bool append_gpu(GString *sql, const char *text)
{
    guint64 gpu = 0;
    bool valid = parse_index(text, &gpu);
    g_string_append_printf(sql, "gpu = %" PRIu64, gpu);
    return valid;
}

static bool append_range(GString *sql, const char *text)
{
    g_auto(GStrv) ends = g_strsplit(text, ":", 2);
    guint64 first, end = INT64_MAX;
    if (!ends[0] || !parse_index(ends[0], &first) || (ends[1] && *ends[1] && !parse_index(ends[1], &end)))
        return false;
    g_string_append_printf(sql, "kernel_index >= %" PRIu64 " AND kernel_index < %" PRIu64, first,
                           ends[1] ? end : first + 1);
    return true;
}

/* Filters of one kind are alternatives, and a kernel must pass every kind that is given. */
static const struct {
    const char *prefix;
    bool (*append)(GString *sql, const char *text);
} kinds[] = {{"kernel=", append_kernel}, {"gpu=", append_gpu}, {"range=", append_range}};

static bool add_filter(GString **alternatives, const char *filter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(filter, kinds[i].prefix))
            return kinds[i].append(g_string_append(alternatives[i], alternatives[i]->len ? " OR " : ""),
                                   filter + strlen(kinds[i].prefix));
    return false;
}

static GPtrArray *filters_of(const struct options *options)
{
    const bt_value *value = bt_value_map_borrow_entry_value_const(options->params, "results-filter");
    bool is_array = value && bt_value_is_array(value);
    GPtrArray *filters = g_ptr_array_new();
    for (uint64_t i = 0; i < (is_array ? bt_value_array_get_length(value) : value != NULL); i++)
        g_ptr_array_add(filters,
                        (char *)bt_value_string_get(
                            is_array ? bt_value_array_borrow_element_by_index_const(value, i) : value));
    return filters;
}

char *results_filters(const struct options *options)
{
    g_autoptr(GPtrArray) filters = filters_of(options);
    g_ptr_array_add(filters, NULL);
    return g_strjoinv(", ", (char **)filters->pdata);
}

char *results_condition(const struct options *options, GError **error)
{
    g_autoptr(GPtrArray) filters = filters_of(options);
    bool valid = true;
    GString *alternatives[G_N_ELEMENTS(kinds)], *sql = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        alternatives[i] = g_string_new(NULL);
    for (guint i = 0; i < filters->len && valid; i++) {
        const char *filter = filters->pdata[i];
        if (!(valid = add_filter(alternatives, filter)))
            g_set_error(error, ANALYSIS_ERROR, 0,
                        "--results-filter cannot be \"%s\". Give kernel=TEXT, gpu=N or range=FIRST:END.",
                        filter);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (alternatives[i]->len)
            g_string_append_printf(sql, "%s(%s)", sql->len ? " AND " : "", alternatives[i]->str);
        g_string_free(alternatives[i], true);
    }
    return g_string_free(sql, !valid);
}
