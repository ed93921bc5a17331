/* --csv: the run as the CSV files of rocprofv3. */
#include <errno.h>
#include <stdio.h>

#include "export/rocprof/files.h"

const struct export_part *const csv_parts[] = {&trace_files, &stats_files, &info_files, &hardware_files,
                                               NULL};

void csv_agent(const struct exporter *exporter, struct csv_file *sheet, const struct device *device)
{
    char text[32];
    if (exporter->numbers_agents_by_type)
        snprintf(text, sizeof text, "%s %u", device && device->info.is_gpu ? "GPU" : "CPU",
                 device ? device->number : 0);
    else
        snprintf(text, sizeof text, "Agent %u", vocabulary_agent(device));
    csv_text(sheet, text);
}

struct csv_file *api_sheet(struct exporter *exporter, const char *stem, const char *suffix,
                           const char *header)
{
    g_autofree char *name = g_strconcat(stem, suffix, NULL);
    return csv_files_get(exporter->sheets, name, header, 0);
}

void add_api_sheets(struct exporter *exporter, const char *suffix, const char *header)
{
    struct run *run = exporter->run;
    const struct part *part = run->parts->len ? run->parts->pdata[0] : NULL;
    for (unsigned i = 1; part && i < IPROF_MAX_APIS; i++)
        if (part->apis[i].name && part->apis[i].heading)
            api_sheet(exporter, vocabulary_stem(run, part->apis[i].name, part->apis[i].heading), suffix,
                      header);
}

static void *open_csv(struct analysis *analysis, GError **error)
{
    const char *dir = options_text(analysis->options, "csv");
    if (!dir)
        return NULL;
    if (g_mkdir_with_parents(dir, 0777) != 0) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "cannot create the directory \"%s\": %s. Choose another with --csv.", dir,
                    g_strerror(errno));
        return NULL;
    }
    g_autofree char *prefix = g_build_filename(dir, "/", NULL);
    struct exporter *exporter = exporter_new(analysis, NULL, csv_files_new(prefix));
    exporter_add(exporter, csv_parts);
    exporter->notice = g_strconcat("CSV files: ", prefix, NULL);
    return exporter;
}

const struct output csv_output = {.default_path = "iprof-c-csv", .open = open_csv, EXPORTER_MEMBERS};
