/* Decides what to record for a job of rocprofv3, and tells the exports which of its files to write. */
#include "rocprof/v3_translate.h"

#include <math.h>
#include <string.h>

#include "cli/message.h"
#include "record/run_dir.h"
#include "rocprof/front_end.h"
#include "rocprof/placeholders.h"

#define MAX_PERIOD_NS 1e18

struct translation {
    struct options *options;
    const struct v3_job *job;
    GPtrArray *notes;
    unsigned domains; /* how many were asked for */
};

/* An option that is not given is on if the first of its `parents` that is given is on. */
static const struct trace {
    const char *option, *domain, *backend, *parents[3];
} traces[] = {
    {"hip-runtime-trace", "HIP_RUNTIME_API", "hip", {"runtime-trace", "hip-trace", "sys-trace"}},
    {"hip-compiler-trace", "HIP_COMPILER_API", "hip", {"hip-trace", "sys-trace"}},
    {"hsa-core-trace", "HSA_CORE_API", "hsa", {"hsa-trace", "sys-trace"}},
    {"hsa-amd-trace", "HSA_AMD_EXT_API", "hsa", {"hsa-trace", "sys-trace"}},
    {"hsa-image-trace", "HSA_IMAGE_EXT_API", "hsa", {"hsa-trace", "sys-trace"}},
    {"hsa-finalizer-trace", "HSA_FINALIZE_EXT_API", "hsa", {"hsa-trace", "sys-trace"}},
    {"marker-trace", "MARKER_API", "roctx", {"kokkos-trace", "sys-trace", "runtime-trace"}},
    {"kokkos-trace", "MARKER_API", "kokkos"},
    {"rccl-trace", "RCCL_API", "nccl", {"sys-trace", "runtime-trace"}},
    {"ompt-trace", "OMP_API", "omp"},
    {"kernel-trace", "KERNEL_DISPATCH", NULL, {"sys-trace", "runtime-trace"}},
    {"memory-copy-trace", "MEMORY_COPY", NULL, {"sys-trace", "runtime-trace"}},
    {"memory-allocation-trace", "MEMORY_ALLOCATION", NULL, {"sys-trace", "runtime-trace"}},
    {"sys-trace", "OPENCL_API"},
    {"runtime-trace", "OPENCL_API"},
    {"kfd-page-migration-trace", "KFD", NULL, {"kfd-trace"}},
    {"kfd-page-mapping-trace", "KFD", NULL, {"kfd-trace"}},
    {"kfd-queue-trace", "KFD", NULL, {"kfd-trace"}},
};

static void G_GNUC_PRINTF(2, 3) note(const struct translation *it, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(it->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_domain(struct translation *it, const char *domain)
{
    options_add_setting(it->options, "domain", domain);
    it->domains++;
}

/* The exports know the option by the key that it has in an input file. */
static void pass_on(const struct translation *it, const char *option, const char *value)
{
    g_autofree char *key = g_strdelimit(g_strdup(option), "-", '_');
    options_add_setting(it->options, key, value);
}

static bool is_traced(const struct v3_job *job, const struct trace *trace)
{
    bool implied = false;
    for (size_t i = 0; i < G_N_ELEMENTS(trace->parents) && trace->parents[i] && !implied; i++) {
        implied = v3_flag(job, trace->parents[i], false);
        /* --hip-trace=false takes HIP out of --sys-trace. */
        if (v3_given(job, trace->parents[i]) && g_str_has_prefix(trace->parents[i], "h"))
            break;
    }
    return v3_flag(job, trace->option, implied);
}

static bool renames_kernels(const struct v3_job *job)
{
    return v3_flag(job, "kernel-rename", v3_flag(job, "kokkos-trace", false));
}

static bool set_traces(struct translation *it, GError **error)
{
    const struct v3_job *job = it->job;
    g_autoptr(GString) backends = g_string_new(NULL);
    /* Kernels are timed through the API that launches them, whether or not its calls are wanted. */
    front_end_add_backend(backends, "hip");
    front_end_add_backend(backends, "cl");
    if (renames_kernels(job) || v3_flag(job, "selected-regions", false))
        front_end_add_backend(backends, "roctx");
    for (const struct trace *trace = traces; trace < traces + G_N_ELEMENTS(traces); trace++) {
        if (!is_traced(job, trace))
            continue;
        add_domain(it, trace->domain);
        if (trace->backend && !front_end_add_backend(backends, trace->backend) &&
            v3_given(job, trace->option))
            note(it, "%s records nothing, because this build has no backend %s.",
                 v3_spelling(job, trace->option), trace->backend);
        if (g_str_equal(trace->domain, "KFD") && !options_set(it->options, "page-faults", NULL, error))
            return false;
    }
    options_add_setting(it->options, "stem.nccl", "rccl"); /* one back end traces both libraries */
    return !backends->len || options_set(it->options, "backends", backends->str, error);
}

static bool set_regex(const struct translation *it, const char *option, const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause);
    if (!regex)
        return fail(error, "%s cannot be \"%s\". %s.", v3_spelling(it->job, option), pattern, cause->message);
    pass_on(it, option, pattern);
    return true;
}

/* As in "[1, 3, [8-12]]". */
static bool set_iterations(const struct translation *it, GError **error)
{
    static const char option[] = "kernel-iteration-range";
    g_autofree char *text = g_strjoinv(",", (char **)v3_texts(it->job, option));
    g_auto(GStrv) ranges = g_regex_split_simple("[\\[\\],]|(?<=\\d)\\s+(?=\\d)", text, G_REGEX_RAW, 0);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(g_strstrip(*range), "-", 2);
        guint64 first, last;
        if (!*ends)
            continue;
        if (!g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, INT64_MAX, &first, NULL) ||
            !g_ascii_string_to_unsigned(g_strstrip(ends[ends[1] ? 1 : 0]), 10, first, INT64_MAX, &last, NULL))
            return fail(error, "%s cannot hold \"%s\". Give launches and ranges of them, such as [1-3] 7.",
                        v3_spelling(it->job, option), *range);
        g_autofree char *plain = g_strdup_printf("%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT, first, last);
        pass_on(it, option, plain);
    }
    return true;
}

static bool set_counters(struct translation *it, GError **error)
{
    const struct v3_job *job = it->job;
    g_autoptr(GRegex) qualifier = g_regex_new(":device=[0-9]+", G_REGEX_RAW, 0, NULL);
    for (const char *const *option = (const char *[]){"pmc", "pmc-groups", NULL}; *option; option++) {
        g_autofree char *list = g_strjoinv(",", (char **)v3_texts(job, *option));
        g_autofree char *names = g_regex_replace_literal(qualifier, list, -1, 0, "", 0, NULL);
        if (!g_str_equal(list, names))
            note(
                it,
                ":device= has no effect: the counters are read on every GPU, and Agent_Id tells them apart.");
        if (*names && !options_set(it->options, "counters", names, error))
            return false;
    }
    bool counts = options_given(it->options, "counters");
    if (counts)
        add_domain(it, "COUNTER_COLLECTION");
    static const char *const filters[] = {"kernel-include-regex", "kernel-exclude-regex",
                                          "kernel-iteration-range"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        const char *value = v3_text(job, filters[i]);
        if (!value)
            continue;
        if (!(g_str_has_suffix(filters[i], "regex") ? set_regex(it, filters[i], value, error)
                                                    : set_iterations(it, error)))
            return false;
        if (!counts)
            note(it,
                 "%s selects among counters only, as in rocprofv3, and none are read. iprof-c -r --include "
                 "GLOB selects kernels in a report or an export.",
                 v3_spelling(job, filters[i]));
    }
    return true;
}

static bool set_pc_sampling(struct translation *it, GError **error)
{
    const char *method = v3_text(it->job, "pc-sampling-method"), *unit = v3_text(it->job, "pc-sampling-unit");
    const char *interval = v3_text(it->job, "pc-sampling-interval");
    if (!method && !unit && !interval)
        return true;
    bool is_stochastic = method ? g_str_equal(method, "stochastic") : g_strcmp0(unit, "cycles") == 0;
    if (unit && !g_str_equal(unit, is_stochastic ? "cycles" : "time"))
        return fail(error, "%s cannot be \"%s\". Give time with host_trap, or cycles with stochastic.",
                    v3_spelling(it->job, "pc-sampling-unit"), unit);
    add_domain(it, is_stochastic ? "PC_SAMPLING_STOCHASTIC" : "PC_SAMPLING_HOST_TRAP");
    return options_set(it->options, "pc-sampling", NULL, error) &&
           (!is_stochastic || options_set(it->options, "pc-sampling-method", "stochastic", error)) &&
           (!interval || options_set(it->options, "pc-interval", interval, error));
}

static double period_unit_ns(const struct v3_job *job)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"hour", 3600e9}, {"min", 60e9}, {"msec", 1e6}, {"usec", 1e3}, {"nsec", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_strcmp0(v3_text(job, "collection-period-unit"), units[i].name) == 0)
            return units[i].ns;
    return 1e9;
}

static bool parse_time(const char *text, double unit_ns, uint64_t *time_ns)
{
    char *rest;
    double value_ns = g_ascii_strtod(text, &rest) * unit_ns;
    bool is_valid = *text && !*rest && value_ns >= 0 && value_ns <= MAX_PERIOD_NS;
    *time_ns = is_valid ? (uint64_t)value_ns : 0;
    return is_valid;
}

static bool set_periods(const struct translation *it, GError **error)
{
    double unit_ns = period_unit_ns(it->job);
    for (const char *const *text = v3_texts(it->job, "collection-period"); *text; text++) {
        g_auto(GStrv) fields = g_strsplit(*text, ":", 0);
        struct period period;
        if (g_strv_length(fields) != 3 || !parse_time(fields[0], unit_ns, &period.delay_ns) ||
            !parse_time(fields[1], unit_ns, &period.duration_ns) || !period.duration_ns ||
            !g_ascii_string_to_unsigned(fields[2], 10, 0, UINT32_MAX, &period.repeats, NULL))
            return fail(error, "%s cannot be \"%s\". Give DELAY:TIME:REPEAT, such as 10:5:1.",
                        v3_spelling(it->job, "collection-period"), *text);
        g_array_append_val(it->options->front_end.periods, period);
    }
    const GArray *periods = it->options->front_end.periods;
    bool is_paused = v3_flag(it->job, "selected-regions", false) ||
                     (periods->len && g_array_index(periods, struct period, 0).delay_ns);
    return !is_paused || options_set(it->options, "start-paused", NULL, error);
}

static bool set_summary(const struct translation *it, GError **error)
{
    const struct v3_job *job = it->job;
    for (const char *const *pattern = v3_texts(job, "summary-groups"); *pattern; pattern++)
        if (!set_regex(it, "summary-groups", *pattern, error))
            return false;
    if (!v3_flag(job, "summary", false) && !v3_flag(job, "summary-per-domain", false) &&
        !v3_given(job, "summary-groups"))
        return true;
    const char *target = v3_text(job, "summary-output-file");
    g_autofree char *stream = g_ascii_strdown(target ? target : "stderr", -1);
    if (target && strchr(target, '/'))
        return fail(error,
                    "%s cannot be \"%s\". Give a name without a directory: the file goes beside the others.",
                    v3_spelling(job, "summary-output-file"), target);
    pass_on(it, "summary-output-file",
            g_str_equal(stream, "stderr") || g_str_equal(stream, "stdout") ? stream : target);
    return true;
}

static bool set_spelling(const struct translation *it, GError **error)
{
    static const char *const flags[] = {"stats", "summary", "summary-per-domain", "mangled-kernels",
                                        "truncate-kernels"};
    static const char *const texts[] = {"summary-units", "agent-index"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (v3_flag(it->job, flags[i], false))
            pass_on(it, flags[i], "true");
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (v3_text(it->job, texts[i]))
            pass_on(it, texts[i], v3_text(it->job, texts[i]));
    if (renames_kernels(it->job))
        pass_on(it, "kernel-rename", "true");
    return !v3_flag(it->job, "truncate-kernels", false) || options_set(it->options, "basenames", NULL, error);
}

/* A job that asks for something that we lack still runs, if it asks for anything else. */
static bool settle_lacking(const struct translation *it, GError **error)
{
    for (const struct v3_option *option = v3_options; option->name; option++) {
        if (option->support != V3_LACKING || !v3_flag(it->job, option->name, false) ||
            g_strcmp0(v3_text(it->job, option->name), "application") == 0)
            continue;
        const char *spelling = v3_spelling(it->job, option->name);
        if (!it->domains)
            return fail(error, "the rocprofv3 option %s is not supported. %s", spelling, option->help);
        note(it, "the rocprofv3 option %s is not supported, and is left out. %s", spelling, option->help);
    }
    if (!it->domains)
        note(
            it,
            "no trace was asked for, so the files will have no rows. Add --kernel-trace or --runtime-trace.");
    return true;
}

/* A path in which job_expand() finds no placeholder. */
static char *escaped(const char *path)
{
    g_auto(GStrv) pieces = g_strsplit(path, "%", 0);
    return g_strjoinv("%%", pieces);
}

static bool set_timeline(const struct translation *it, const char *prefix, GError **error)
{
    g_autofree char *path = g_strconcat(prefix, "results.pftrace", NULL), *literal = escaped(path);
    return options_set(it->options, "timeline", literal, error) &&
           options_set(it->options, "max-slices", "0", error);
}

/* ROCm 6 writes CSV files by default and ROCm 7 a database, so a script may expect either. */
static bool set_formats(const struct translation *it, const char *prefix, GError **error)
{
    static const char instead[] = "rocpd has the same records in a database, and pftrace as a timeline.";
    static const char *const usual[] = {"rocpd", "csv", NULL};
    const char *const *formats =
        v3_text(it->job, "output-format") ? v3_texts(it->job, "output-format") : usual;
    bool has_any = g_strv_contains(formats, "csv") || g_strv_contains(formats, "rocpd") ||
                   g_strv_contains(formats, "pftrace");
    for (const char *const *format = formats; *format; format++) {
        if (g_strv_contains(usual, *format))
            pass_on(it, *format, "true");
        else if (!has_any)
            return fail(error, "%s %s is not supported. %s", v3_spelling(it->job, "output-format"), *format,
                        instead);
        else if (!g_str_equal(*format, "pftrace"))
            note(it, "%s %s is not supported, and is left out. %s", v3_spelling(it->job, "output-format"),
                 *format, instead);
    }
    return !g_strv_contains(formats, "pftrace") || set_timeline(it, prefix, error);
}

/* Returns the directory of the files. */
static char *set_outputs(const struct translation *it, unsigned number, GError **error)
{
    const struct v3_job *job = it->job;
    char *const *command = (char *const *)it->options->operands->pdata;
    const char *given_dir = v3_text(job, "output-directory"), *given_name = v3_text(job, "output-file");
    bool is_private = false;
    g_autofree char *dir = placeholders_expand(given_dir ? given_dir : "", command, &is_private);
    g_autofree char *name =
        placeholders_expand(given_name ? given_name : "%hostname%/%pid%", command, &is_private);
    g_autofree char *subdirectory =
        number ? g_strdup_printf("%s%u", job->subdirectory, number) : g_strdup("");
    /* An absolute name overrides the directory. Its jobs still get one each, or they would overwrite each
     * other. */
    bool is_absolute = g_path_is_absolute(name);
    g_autofree char *above = is_absolute ? g_path_get_dirname(name) : g_strdup(dir);
    g_autofree char *stem =
        g_build_filename(above, subdirectory, is_absolute ? strrchr(name, '/') : name, NULL);
    g_autofree char *prefix = g_strconcat(stem, "_", NULL), *literal = escaped(prefix);
    g_autofree char *runs = g_build_filename(above, RUN_DIR_DEFAULT_PARENT, NULL), *parent = escaped(runs);
    options_add_setting(it->options, "prefix", prefix);
    if (!set_formats(it, prefix, error) ||
        !front_end_set_run_dir(it->options, *above ? parent : NULL, literal, is_private, error))
        return NULL;
    return g_path_get_dirname(prefix);
}

char *v3_translate(struct options *options, const struct v3_job *job, unsigned number, GPtrArray *notes,
                   GError **error)
{
    struct translation it = {options, job, notes};
    bool valid = set_traces(&it, error) && set_counters(&it, error) && set_pc_sampling(&it, error) &&
                 set_periods(&it, error) && set_summary(&it, error) && set_spelling(&it, error) &&
                 settle_lacking(&it, error);
    return valid ? set_outputs(&it, number, error) : NULL;
}
