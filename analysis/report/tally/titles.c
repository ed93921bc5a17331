#include "report/tally/titles.h"

#include <string.h>

#include "model/compare.h"

char *row_label(const struct row *row)
{
    const char *name = row->key.name->text;
    enum iprof_direction direction = row->key.operation.direction;
    if (direction == IPROF_DIRECTION_NONE || direction == IPROF_DIRECTION_FILL ||
        strstr(name, direction_name(direction)))
        return g_strdup(name);
    return g_strdup_printf("%s (%s)", name, direction_name(direction));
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
