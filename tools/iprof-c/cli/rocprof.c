#include "cli/rocprof.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/rocprof_input.h"
#include "iprof/api.h"
#include "job/job.h"
#include "record/run_dir.h"

#define CSV ".csv"

enum word {
    STATS,
    HIP_TRACE,
    HSA_TRACE,
    SYS_TRACE,
    ROCTX_TRACE,
    KFD_TRACE,
    BASENAMES,
    TIMESTAMP,
    TRACE_START,
    INPUT,
    OUTPUT,
    DATA_DIR,
    TEMPORARY_DIR,
    METRICS,
    LIST_BASIC,
    LIST_DERIVED,
    VERBOSE,
    VERSION,
    HELP,
    LONG_HELP,
    WORD_COUNT
};

static const char on_off[] = "on|off";

static const struct {
    const char *name, *argument, *help;
    const char *ours; /* the option that it simply becomes, if it is given and is not off */
} known[WORD_COUNT] = {
    [STATS] = {"--stats", NULL, "add .stats.csv, .db, .json and .sysinfo.txt"},
    [HIP_TRACE] = {"--hip-trace", NULL, "those, with .hip_stats.csv and .copy_stats.csv"},
    [HSA_TRACE] = {"--hsa-trace", NULL, "those, with .hsa_stats.csv and .copy_stats.csv"},
    [SYS_TRACE] = {"--sys-trace", NULL, "both --hip-trace and --hsa-trace"},
    [ROCTX_TRACE] = {"--roctx-trace", NULL, "record rocTX ranges and marks"},
    [KFD_TRACE] = {"--kfd-trace", NULL, "record the driver's page faults and migrations", "page-faults"},
    [BASENAMES] = {"--basenames", on_off, "kernel names without parameters", "basenames"},
    [TIMESTAMP] = {"--timestamp", on_off, "time columns in the results"},
    [TRACE_START] = {"--trace-start", on_off, "off: record only when the program asks"},
    [INPUT] = {"-i", "FILE.txt", "pmc:, kernel:, range: and gpu: lines"},
    [OUTPUT] = {"-o", "FILE.csv", "the results (default: results.csv, or named after the input)"},
    [DATA_DIR] = {"-d", "DIR", "where the run directory is made"},
    [TEMPORARY_DIR] = {"-t", "DIR", "the same, without -d"},
    [METRICS] = {"-m", "FILE", "more definitions of counters and derived metrics", "metrics"},
    [LIST_BASIC] = {"--list-basic", NULL, "name the hardware counters and derived metrics", "list-counters"},
    [LIST_DERIVED] = {"--list-derived", NULL, "the same", "list-counters"},
    [VERBOSE] = {"--verbose", NULL, "show each step", "debug"},
    [VERSION] = {"--version", NULL, "show the version", "version"},
    [HELP] = {"-h", NULL, "show these options", "help"},
    [LONG_HELP] = {"--help", NULL, "the same", "help"},
};

/* Options of rocprof that we lack, and the nearest thing. */
static const struct {
    const char *name, *instead;
} lacking[] = {
    {"--trace-period", "iprof-c --delay S --duration S records one window."},
    {"--flush-rate", "It is not needed: iprof-c -r reports on a run in progress."},
    {"--merge-traces", "mpirun -n N iprof-c ./app gives one timeline for all ranks."},
    {"--roctx-rename", "iprof-c --range NAME reports on the kernels of a range."},
    {"--obj-tracking", "It is not needed: kernels are always named."},
};

char **rocprof_words(char **argv)
{
    const char *slash = strrchr(argv[0], '/');
    if (g_strcmp0(argv[1], "--rocprof") == 0)
        return argv + 2;
    return strcmp(slash ? slash + 1 : argv[0], "rocprof") == 0 ? argv + 1 : NULL;
}

bool rocprof_check(const struct options *options, GError **error)
{
    bool results = options_given(options, "results");
    if (options_given(options, "rocprof"))
        return fail(error, "--rocprof must come first: all that follows it is rocprof's command line.");
    if (!results && (options_given(options, "results-parts") || options_given(options, "results-filter")))
        return fail(error, "--results-parts and --results-filter need --results FILE.csv.");
    if (results && options_given(options, "no-analysis"))
        return fail(error, "--no-analysis leaves out what --results needs. Choose one.");
    return true;
}

void rocprof_help(void)
{
    puts("Usage: iprof-c --rocprof [options] COMMAND [ARG]...\n\n"
         "Takes rocprof's options and writes its files. A link to iprof-c named rocprof does the same.\n");
    for (size_t i = 0; i < WORD_COUNT; i++) {
        g_autofree char *form = g_strjoin(" ", known[i].name, known[i].argument, NULL);
        printf("  %-22s%s\n", form, known[i].help);
    }
}

static bool refuse(const char *word, GError **error)
{
    const char *instead = "iprof-c --rocprof -h lists those that are.";
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++)
        if (strcmp(word, lacking[i].name) == 0)
            instead = lacking[i].instead;
    return fail(error, "the rocprof option %s is not supported. %s", word, instead);
}

/* A switch that is given has the value "on". Leaves *words at the command. */
static bool read_words(char *const **words, const char **values, GError **error)
{
    while (**words && ***words == '-') {
        const char *word = *(*words)++;
        if (strcmp(word, "--") == 0)
            break;
        size_t i = 0;
        while (i < WORD_COUNT && strcmp(word, known[i].name) != 0)
            i++;
        if (i == WORD_COUNT)
            return refuse(word, error);
        const char *value = !known[i].argument ? "on" : **words ? *(*words)++ : "";
        if (!*value || *value == '-')
            return fail(error, "%s needs a value: %s %s.", word, word, known[i].argument);
        if (known[i].argument == on_off && strcmp(value, "on") != 0 && strcmp(value, "off") != 0)
            return fail(error, "%s cannot be \"%s\". Give on or off.", word, value);
        values[i] = value;
    }
    return true;
}

static bool is_off(const char *const *values, enum word word)
{
    return known[word].argument == on_off && g_strcmp0(values[word], "off") == 0;
}

static bool is_on(const char *const *values, enum word word)
{
    return values[word] && !is_off(values, word);
}

/* One that was not asked for is left out if this build lacks it. */
static void add_backend(GString *list, const char *name, bool asked_for, bool useful)
{
    for (unsigned api = 1; useful && api < IPROF_MAX_APIS && iprof_apis[api].name; api++)
        asked_for |= strcmp(iprof_apis[api].name, name) == 0;
    if (asked_for)
        g_string_append_printf(list, "%s%s", list->len ? "," : "", name);
}

static bool set_recording(struct options *options, const char *const *values, bool hip, bool hsa,
                          GError **error)
{
    bool paused = is_off(values, TRACE_START);
    g_autoptr(GString) list = g_string_new(NULL);
    /* rocprof times the kernels of any program, and ours are timed through the API that launches them. */
    add_backend(list, "hip", hip, !hsa || paused);
    add_backend(list, "hsa", hsa, false);
    add_backend(list, "cl", false, true);
    add_backend(list, "roctx", values[ROCTX_TRACE], paused);
    return (!list->len || options_set(options, "backends", list->str, error)) &&
           (!paused || options_set(options, "start-paused", NULL, error));
}

static char *output_stem(const char *const *values, GError **error)
{
    if (values[OUTPUT] && !g_str_has_suffix(values[OUTPUT], CSV)) {
        set_error(error, "-o cannot be \"%s\". Give a name that ends in " CSV ".", values[OUTPUT]);
        return NULL;
    }
    if (values[OUTPUT])
        return g_strndup(values[OUTPUT], strlen(values[OUTPUT]) - strlen(CSV));
    /* The results must not replace an input that is named like one of them. */
    if (!values[INPUT] || !g_str_has_suffix(values[INPUT], ".txt"))
        return g_strdup("results");
    char *stem = g_path_get_basename(values[INPUT]);
    *strrchr(stem, '.') = '\0';
    return stem;
}

/* Ranks share a run, and so one set of files, unless the files are named after the rank or the process. */
static bool set_run_dir(struct options *options, const char *const *values, const char *stem, GError **error)
{
    const char *parent = values[DATA_DIR] ? values[DATA_DIR] : values[TEMPORARY_DIR];
    struct job job = job_detect();
    bool apart = job_is_shared(&job) && job_path_uses(stem, "rp");
    if (!parent && !apart)
        return true;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = job_is_shared(&job) && !apart ? g_strdup("rpl_data_%j")
                            : apart ? g_date_time_format(now, "rpl_data_%y%m%d_%H%M%S_%%h_%%p")
                                    : g_date_time_format(now, "rpl_data_%y%m%d_%H%M%S_%%p");
    g_autofree char *path = g_build_filename(parent ? parent : RUN_DIR_DEFAULT_PARENT, name, NULL);
    return options_set(options, "trace-output", path, error);
}

static bool set_outputs(struct options *options, const char *const *values, bool hip, bool hsa,
                        GError **error)
{
    g_autofree char *stem = output_stem(values, error);
    if (!stem)
        return false;
    bool stats = values[STATS] || hip || hsa || values[ROCTX_TRACE] || values[KFD_TRACE];
    g_autofree char *results = g_strconcat(stem, CSV, NULL), *timeline = g_strconcat(stem, ".json", NULL);
    g_autofree char *parts = g_strconcat("kernels", is_on(values, TIMESTAMP) ? ",timestamps" : "",
                                         stats ? ",stats" : "", hip ? ",hip" : "", hsa ? ",hsa" : "", NULL);
    return options_set(options, "results", results, error) &&
           options_set(options, "results-parts", parts, error) &&
           (!stats || options_set(options, "timeline", timeline, error)) &&
           set_run_dir(options, values, stem, error);
}

bool rocprof_parse(struct options *options, char *const *words, GError **error)
{
    const char *values[WORD_COUNT] = {0};
    if (!read_words(&words, values, error) || !options_set(options, "rocprof", NULL, error))
        return false;
    for (enum word i = 0; i < WORD_COUNT; i++) {
        const char *value = known[i].argument && known[i].argument != on_off ? values[i] : NULL;
        if (known[i].ours && is_on(values, i) && !options_set(options, known[i].ours, value, error))
            return false;
    }
    if (options->action || options_given(options, "help") || options_given(options, "version"))
        return true;
    if (!*words)
        return fail(error, "no command was given. Try iprof-c --rocprof --stats ./app.");
    for (; *words; words++)
        options_add_operand(options, *words);
    bool hip = values[HIP_TRACE] || values[SYS_TRACE], hsa = values[HSA_TRACE] || values[SYS_TRACE];
    return (!values[INPUT] || rocprof_input_read(options, values[INPUT], error)) &&
           set_recording(options, values, hip, hsa, error) && set_outputs(options, values, hip, hsa, error);
}
