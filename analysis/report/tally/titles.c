/* Words the labels of rows and the titles of tables. */
#include "report/tally/titles.h"

#include <string.h>

#include "model/compare.h"

#define SHORT_LABEL_BYTES 40

char *row_label(const struct row *row)
{
    const char *name = row->key.name->text;
    enum iprof_direction direction = row->key.operation.direction;
    if (direction == IPROF_DIRECTION_NONE || direction == IPROF_DIRECTION_FILL ||
        strstr(name, direction_name(direction)))
        return g_strdup(name);
    return g_strdup_printf("%s (%s)", name, direction_name(direction));
}

char *row_short_label(const struct row *row)
{
    static const char anonymous[] = "(anonymous namespace)";
    g_autofree char *label = row_label(row);
    if (strlen(label) <= SHORT_LABEL_BYTES || row->key.backend || !row->symbol ||
        row->symbol == row->key.name)
        return g_steal_pointer(&label);
    GString *out = g_string_new(NULL);
    for (const char *next = label + (g_str_has_prefix(label, "void ") ? strlen("void ") : 0); *next;) {
        size_t word = g_str_has_prefix(next, anonymous)
                          ? strlen(anonymous)
                          : strspn(next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        bool is_scope = word && g_str_has_prefix(next + word, "::");
        if (!is_scope)
            g_string_append_len(out, next, (gssize)MAX(word, 1));
        next += is_scope ? word + strlen("::") : MAX(word, 1);
    }
    return g_string_free(out, false);
}

char *row_title(const struct row *row, enum row_table table)
{
    if (table == ROWS_DEVICE || table == ROWS_MARKERS)
        return g_strdup(table == ROWS_DEVICE ? "Device profiling" : "Markers");
    g_autofree char *caller =
        row->key.caller ? g_strconcat(" called by ", row->key.caller, NULL) : g_strdup("");
    if (table == ROWS_TRAFFIC)
        return g_strdup_printf("Explicit memory traffic (%s)%s", row->heading, caller);
    return g_strconcat(row->heading, caller, NULL);
}

int row_compare_titles(const struct row *a, const struct row *b)
{
    RETURN_IF_ORDERED(g_strcmp0(a->key.caller, b->key.caller));
    RETURN_IF_ORDERED(g_strcmp0(a->heading, b->heading));
    return g_strcmp0(a->key.backend, b->key.backend);
}
