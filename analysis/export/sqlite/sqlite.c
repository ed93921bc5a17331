/* --sqlite: the run as a database. */
#include "export/sql.h"
#include "export/sqlite/tables.h"

static void create_tables(void *self, struct exporter *exporter)
{
    (void)self;
    database_run(exporter->database, SCHEMA_SQL);
    database_run(exporter->database, VIEWS_SQL);
    database_run(exporter->database, ROCPD_SQL);
}

static const struct export_part schema = {.begin = create_tables};

const struct export_part *const database_parts[] = {
    &schema, &span_tables, &stack_tables, &traffic_table, &hardware_tables, &run_tables, NULL};

static void *open_sqlite(struct analysis *analysis, GError **error)
{
    const char *path = options_text(analysis->options, "sqlite");
    struct database *database = path ? database_create(path, true, error) : NULL;
    if (!database)
        return NULL;
    struct exporter *exporter = exporter_new(analysis, database, NULL);
    exporter_add(exporter, database_parts);
    exporter->notice = g_strconcat("Database: ", path, NULL);
    return exporter;
}

const struct output sqlite_output = {.default_path = "iprof-c.db", .open = open_sqlite, EXPORTER_MEMBERS};
