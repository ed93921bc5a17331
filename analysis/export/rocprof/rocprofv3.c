/* The files of --rocprofv3: PREFIX_results.db, and a CSV file for each domain that was asked for. */
#include "export/rocprof/files.h"

/* The CSV files of rocprofv3's domains. */
static const struct {
    const char *domain, *trace, *stats;
} domain_files[] = {
    {"HIP_RUNTIME_API", "hip_api_trace.csv", "hip_api_stats.csv"},
    {"HIP_COMPILER_API", "hip_api_trace.csv", "hip_api_stats.csv"},
    {"HSA_CORE_API", "hsa_api_trace.csv", "hsa_api_stats.csv"},
    {"HSA_AMD_EXT_API", "hsa_api_trace.csv", "hsa_api_stats.csv"},
    {"HSA_IMAGE_EXT_API", "hsa_api_trace.csv", "hsa_api_stats.csv"},
    {"HSA_FINALIZE_EXT_API", "hsa_api_trace.csv", "hsa_api_stats.csv"},
    {"RCCL_API", "rccl_api_trace.csv", "rccl_api_stats.csv"},
    {"OMP_API", "omp_api_trace.csv", "omp_api_stats.csv"},
    {"OPENCL_API", "opencl_api_trace.csv", "opencl_api_stats.csv"},
    {"MARKER_API", "marker_api_trace.csv", "marker_api_stats.csv"},
    {"KERNEL_DISPATCH", "kernel_trace.csv", "kernel_stats.csv"},
    {"MEMORY_COPY", "memory_copy_trace.csv", "memory_copy_stats.csv"},
    {"MEMORY_ALLOCATION", "memory_allocation_trace.csv"},
    {"KFD", "page_fault_trace.csv"},
    {"COUNTER_COLLECTION", "counter_collection.csv"},
    {"PC_SAMPLING_HOST_TRAP", "pc_sampling_host_trap.csv"},
    {"PC_SAMPLING_HOST_TRAP", "pc_sampling_stats.csv"},
    {"PC_SAMPLING_STOCHASTIC", "pc_sampling_stochastic.csv"},
    {"PC_SAMPLING_STOCHASTIC", "pc_sampling_stats.csv"},
};

static void allow_files(struct csv_files *files, const struct scope *scope, bool with_stats)
{
    csv_files_allow(files, "agent_info.csv");
    if (with_stats)
        csv_files_allow(files, "domain_stats.csv");
    for (size_t i = 0; i < G_N_ELEMENTS(domain_files); i++) {
        if (!scope_has(scope, domain_files[i].domain))
            continue;
        csv_files_allow(files, domain_files[i].trace);
        if (with_stats && domain_files[i].stats)
            csv_files_allow(files, domain_files[i].stats);
    }
}

static void *open_rocprofv3(struct analysis *analysis, GError **error)
{
    const struct options *options = analysis->options;
    const char *prefix = export_setting(options, "prefix");
    struct scope *scope = prefix ? scope_new(analysis->run, error) : NULL;
    if (!scope)
        return NULL;
    g_autofree char *path = g_strconcat(prefix, "results.db", NULL);
    bool has_database = export_setting(options, "rocpd"), has_csv = export_setting(options, "csv");
    struct database *database = has_database ? database_create(path, true, error) : NULL;
    if (has_database && !database) {
        scope_free(scope);
        return NULL;
    }
    struct csv_files *files = csv_files_new(prefix);
    csv_files_restrict(files);
    if (has_csv)
        allow_files(files, scope, export_setting(options, "stats"));

    struct exporter *exporter = exporter_new(analysis, database, files);
    exporter->scope = scope;
    exporter->numbers_agents_by_type =
        g_strcmp0(export_setting(options, "agent_index"), "type-relative") == 0;
    if (database) {
        exporter_add(exporter, database_parts);
        exporter_add(exporter, (const struct export_part *[]){&rocpd_tables, NULL});
    }
    exporter_add(exporter, has_csv ? csv_parts : (const struct export_part *[]){&stats_files, NULL});
    exporter->notice = g_strconcat("Results: ", prefix, "*", NULL);
    return exporter;
}

const struct output rocprofv3_output = {.open = open_rocprofv3, EXPORTER_MEMBERS};
