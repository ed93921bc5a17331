/* --results: writes the files of rocprof. It fills the database of --sqlite, adds rocprof's tables as views,
 * and makes the CSV files from queries. */
#include "export/rocprof/results.h"

#include <string.h>

#include "export/sql.h"

#define SUFFIX ".csv"
#define BEFORE_COUNTERS "obj"
#define STATS_COLUMNS "Name,Calls,TotalDurationNs,AverageNs,Percentage"

/* What the parameter "results-parts" can list. */
enum parts {
    KERNELS = 1 << 0, /* always written; listing it alone asks for nothing else */
    TIMESTAMPS = 1 << 1,
    STATS = 1 << 2,
    HIP = 1 << 3,
    HSA = 1 << 4,
    ALL_PARTS = (1 << 5) - 1
};
static const char *const part_names[] = {"kernels", "timestamps", "stats", "hip", "hsa", NULL};

/* The columns of KERN and of the main file, over the view device_operations. */
static const struct {
    const char *name, *expression;
    unsigned written_with; /* any of these parts, or 0 for always */
} columns[] = {
    {"Index", "kernel_index"},
    {"KernelName", "o.name"},
    {"gpu-id", "d.number"},
    {"queue-id", "ifnull(queue - 1, 0)"},
    {"queue-index", "queue_index"},
    {"pid", "pid"},
    {"tid", "ifnull(tid, 0)"},
    {"grd", "grid_x * grid_y * grid_z"},
    {"wgr", "workgroup_x * workgroup_y * workgroup_z"},
    {"lds", "lds_bytes"},
    {"scr", "scratch_bytes"},
    {"arch_vgpr", "vgprs"},
    {"accum_vgpr", "agprs"},
    {"sgpr", "sgprs"},
    {"wave_size", "wave_size"},
    {"sig", "'0x0'"},
    {"obj", "'0x0'"},
    {"DispatchNs", "min(submit_ns, start_ns)", TIMESTAMPS | STATS},
    {"BeginNs", "start_ns", TIMESTAMPS | STATS},
    {"EndNs", "end_ns", TIMESTAMPS | STATS},
    {"CompleteNs", "end_ns", TIMESTAMPS | STATS},
    {"DurationNs", "duration_ns", STATS},
};

static const struct {
    const char *name, *part; /* of the view rocprof_totals */
    unsigned written_with;
} stats_files[] = {
    {".stats.csv", "kernel", STATS},
    {".hip_stats.csv", "hip", HIP},
    {".hsa_stats.csv", "hsa", HSA},
    {".copy_stats.csv", "copy", HIP | HSA},
};

static bool parse_parts(const struct options *options, unsigned *parts, GError **error)
{
    const char *list = options_text(options, "results-parts");
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", 0);
    *parts = list ? 0 : ALL_PARTS;
    for (char **word = words; *word; word++) {
        unsigned bit = 0;
        while (part_names[bit] && strcmp(part_names[bit], *word) != 0)
            bit++;
        if (!part_names[bit]) {
            g_set_error(error, ANALYSIS_ERROR, 0,
                        "--results-parts cannot list \"%s\". Choose from kernels,timestamps,stats,hip,hsa.",
                        *word);
            return false;
        }
        *parts |= 1u << bit;
    }
    return true;
}

static void append_counter_column(GString *sql, const char *name)
{
    char *column = sqlite3_mprintf(", (SELECT value FROM dispatch_counters c"
                                   " WHERE c.operation_id = o.id AND c.name = %Q AND xcc IS NULL) AS \"%w\"",
                                   name, name);
    g_string_append(sql, column);
    sqlite3_free(column);
}

static void create_views(struct database *database, const char *condition, const GPtrArray *counters)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql,
                    "INSERT INTO dispatches SELECT id, kernel_index, queue_index FROM ("
                    "  SELECT o.id, name_id, device_id,"
                    "    row_number() OVER (PARTITION BY process_id ORDER BY dispatch) - 1 AS kernel_index,"
                    "    row_number() OVER (PARTITION BY process_id, device_id, queue ORDER BY dispatch) - 1"
                    "      AS queue_index"
                    "  FROM device_operations o WHERE kind = 'kernel')"
                    "JOIN (SELECT id AS name_id, text AS name FROM names) USING (name_id)"
                    "JOIN (SELECT id AS device_id, number AS gpu FROM devices) USING (device_id) WHERE %s;"
                    "CREATE VIEW KERN AS SELECT",
                    *condition ? condition : "1");
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_string_append_printf(sql, "%s %s AS \"%s\"", i ? "," : "", columns[i].expression, columns[i].name);
        for (guint j = 0; strcmp(columns[i].name, BEFORE_COUNTERS) == 0 && j < counters->len; j++)
            append_counter_column(sql, counters->pdata[j]);
    }
    g_string_append(sql, "\nFROM dispatches JOIN device_operations o ON o.id = operation_id"
                         " JOIN devices d ON d.id = device_id\nORDER BY process_id, kernel_index");
    database_run(database, sql->str);
}

struct dump {
    struct csv_file *sheet;
    int columns;
    int quoted_column; /* the only text to quote, or -1 for all */
};

/* As Python prints a float: the fewest digits that read back the same, and never like an integer. */
static void put_float(struct csv_file *sheet, double value)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE + sizeof ".0"];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, formats[i], value), NULL) == value)
            break;
    if (!strpbrk(text, ".e"))
        g_strlcat(text, ".0", sizeof text);
    csv_bare(sheet, text);
}

static void put_row(void *data, sqlite3_stmt *row)
{
    const struct dump *dump = data;
    for (int i = 0; i < dump->columns; i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_FLOAT)
            put_float(dump->sheet, sqlite3_column_double(row, i));
        else if (type == SQLITE_NULL ||
                 (type == SQLITE_TEXT && (dump->quoted_column < 0 || dump->quoted_column == i)))
            csv_text(dump->sheet, (const char *)sqlite3_column_text(row, i));
        else
            csv_bare(dump->sheet, (const char *)sqlite3_column_text(row, i));
    }
}

/* The header is not taken from KERN, because SQLite renames a column that differs from another only in case,
 * as LdsBankConflict does from LDSBankConflict. */
static void write_dispatches(struct exporter *exporter, unsigned parts, const GPtrArray *counters)
{
    g_autoptr(GString) header = g_string_new(NULL);
    int count = (int)counters->len;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (columns[i].written_with && !(columns[i].written_with & parts))
            break; /* the optional ones are the last */
        g_string_append_printf(header, "%s%s", i ? "," : "", columns[i].name);
        count++;
        for (guint j = 0; strcmp(columns[i].name, BEFORE_COUNTERS) == 0 && j < counters->len; j++)
            g_string_append_printf(header, ",%s", (const char *)counters->pdata[j]);
    }
    unsigned flags = CSV_ALWAYS | (parts & STATS ? 0 : CSV_BARE_HEADER);
    struct dump dump = {csv_files_get(exporter->sheets, SUFFIX, header->str, flags), count,
                        parts & STATS ? -1 : 1};
    database_query(exporter->database, "SELECT * FROM KERN", put_row, &dump);
}

static void write_stats(struct exporter *exporter, const char *name, const char *source)
{
    g_autofree char *sql = g_strdup_printf("SELECT name, sum(calls), sum(time_ns), sum(time_ns) / sum(calls),"
                                           "  ifnull(sum(time_ns) * 100.0 / sum(sum(time_ns)) OVER (), 0.0) "
                                           "FROM (%s) GROUP BY name ORDER BY 3 DESC, 1",
                                           source);
    struct dump dump = {csv_files_get(exporter->sheets, name, STATS_COLUMNS, CSV_ALWAYS), 5, -1};
    database_query(exporter->database, sql, put_row, &dump);
}

static void add_traced_functions(struct exporter *exporter, const char *backend)
{
    g_auto(GStrv) functions = export_settings(exporter->run->options, backend);
    struct inserter *row = database_inserter(exporter->database, "traced_functions");
    for (char **function = functions; *function; function++) {
        insert_text(row, backend);
        insert_text(row, *function);
    }
}

static void warn_of_empty_filters(struct exporter *exporter)
{
    g_autoptr(GPtrArray) kernels =
        database_texts(exporter->database, "SELECT count(*) FROM device_operations WHERE kind = 'kernel'"
                                           " AND NOT EXISTS (SELECT 1 FROM dispatches)");
    if (!kernels->len || g_str_equal(kernels->pdata[0], "0"))
        return;
    g_autofree char *filters = results_filters(exporter->run->options);
    run_warn(exporter->run, IPROF_LOSS_NONE,
             "No kernel of %s passes the filters (%s), so the results have no rows.",
             (const char *)kernels->pdata[0], filters);
}

static void end(void *self, struct exporter *exporter)
{
    (void)self;
    unsigned parts;
    parse_parts(exporter->run->options, &parts, NULL);
    g_autofree char *condition = results_condition(exporter->run->options, NULL);
    g_autoptr(GPtrArray) counters = database_texts(
        exporter->database, "SELECT name FROM kernel_counters GROUP BY name ORDER BY min(rowid)");
    database_run(exporter->database, RESULTS_SQL);
    add_traced_functions(exporter, "hip");
    add_traced_functions(exporter, "hsa");
    create_views(exporter->database, condition, counters);
    if (*condition)
        warn_of_empty_filters(exporter);
    write_dispatches(exporter, parts, counters);
    for (size_t i = 0; i < G_N_ELEMENTS(stats_files); i++) {
        /* The totals are exact whatever the budget, but cannot be filtered: a filter needs the detail. */
        g_autofree char *source =
            *condition && strcmp(stats_files[i].part, "kernel") == 0
                ? g_strdup("SELECT KernelName AS name, 1 AS calls, DurationNs AS time_ns FROM KERN")
                : g_strdup_printf("SELECT * FROM rocprof_totals WHERE part = '%s'", stats_files[i].part);
        if (stats_files[i].written_with & parts)
            write_stats(exporter, stats_files[i].name, source);
    }
}

static const struct export_part result_files = {.end = end};

static void *open_results(struct analysis *analysis, GError **error)
{
    const char *path = options_text(analysis->options, "results");
    unsigned parts;
    if (!path || !parse_parts(analysis->options, &parts, error))
        return NULL;
    g_autofree char *condition = results_condition(analysis->options, error);
    if (!condition)
        return NULL;
    g_autofree char *stem =
        g_strndup(path, strlen(path) - (g_str_has_suffix(path, SUFFIX) ? strlen(SUFFIX) : 0));
    g_autofree char *database_path = g_strconcat(stem, ".db", NULL);
    struct database *database = database_create(database_path, parts & STATS, error);
    if (!database)
        return NULL;
    struct exporter *exporter = exporter_new(analysis, database, csv_files_new(stem));
    exporter_add(exporter, database_parts);
    exporter_add(exporter,
                 (const struct export_part *[]){&result_files, parts & STATS ? &sysinfo_file : NULL, NULL});
    exporter->notice = g_strconcat("Results: ", stem, parts & (STATS | HIP | HSA) ? ".*" : SUFFIX, NULL);
    return exporter;
}

const struct output results_output = {
    .default_path = "results" SUFFIX, .open = open_results, EXPORTER_MEMBERS};
