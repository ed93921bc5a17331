/* Gives the database of --rocprofv3 the layout that rocprofv3's has. There each rocpd_* view stands over a
 * table whose name ends in the run's id, and scripts find the tables by that name. */
#include "export/rocprof/files.h"
#include "export/sql.h"

static void end(void *self, struct exporter *exporter)
{
    (void)self;
    struct database *database = exporter->database;
    g_autofree char *guid = g_uuid_string_random();
    g_autofree char *suffix = g_strdelimit(g_strconcat("_", guid, NULL), "-", '_');
    g_autoptr(GPtrArray) views = database_texts(
        database,
        "SELECT name FROM sqlite_master WHERE type = 'view' AND name GLOB 'rocpd_*' ORDER BY rowid");
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "UPDATE processes SET guid = '%s';", guid);
    for (guint i = 0; i < views->len; i++) {
        const char *view = views->pdata[i];
        g_string_append_printf(sql,
                               "CREATE TABLE %1$s%2$s AS SELECT * FROM %1$s; DROP VIEW %1$s;"
                               "CREATE UNIQUE INDEX id_of_%1$s ON %1$s%2$s (id);"
                               "CREATE VIEW %1$s AS SELECT * FROM %1$s%2$s;",
                               view, suffix);
    }
    g_string_append_printf(sql, "UPDATE rocpd_metadata%1$s SET value = '%1$s' WHERE tag = 'uuid';", suffix);
    database_run(database, sql->str);
    database_run(database, ROCPROFV3_SQL);
}

const struct export_part rocpd_tables = {.end = end};
