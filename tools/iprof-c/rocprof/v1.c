/* rocprof's options, and which of ours record and write the same. */
#include "rocprof/v1.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "job/job.h"
#include "os/text_input.h"
#include "rocprof/front_end.h"
#include "rocprof/text_file.h"

#define DEFAULTS_FILE "rpl_rc.xml"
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
    ROCTX_RENAME,
    TRACE_START,
    TRACE_PERIOD,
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
    [TRACE_PERIOD] = {"--trace-period", "D:L:R", "after D record for L, once every R; as in 1s:10ms:100ms"},
    [ROCTX_RENAME] = {"--roctx-rename", NULL, "name kernels after the range that launched them"},
    [INPUT] = {"-i", "FILE", "pmc:, kernel:, range:, gpu:, hip: and hsa: lines, or their XML"},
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

/* Options that tune how rocprof works. They change nothing in what we write. */
static const struct {
    const char *name, *argument;
} harmless[] = {
    {"--obj-tracking", on_off}, {"--ctx-wait", on_off}, {"--cmd-qts", on_off},  {"--flush-rate", "TIME"},
    {"--ctx-limit", "N"},       {"--heartbeat", "S"},   {"--parallel-kernels"},
};

/* Options that we lack, and the nearest thing. */
static const struct {
    const char *name, *instead;
} lacking[] = {
    {"--merge-traces", "mpirun -n N iprof-c ./app gives one timeline for all ranks."},
    {"--kernel-trace", "It is rocprofv3's: see iprof-c --rocprofv3 -h. Here --stats times the kernels."},
};

void v1_help(void)
{
    puts("Usage: iprof-c --rocprof [options] COMMAND [ARG]...\n\n"
         "Takes rocprof's options and writes its files. A link to iprof-c named rocprof does the same.\n");
    for (size_t i = 0; i < WORD_COUNT; i++) {
        g_autofree char *form = g_strjoin(" ", known[i].name, known[i].argument, NULL);
        printf("  %-23s%s\n", form, known[i].help);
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

/* A switch has the value "on". NULL on failure. */
static const char *read_value(const char *word, const char *argument, char *const **words, GError **error)
{
    const char *value = !argument ? "on" : **words ? *(*words)++ : "";
    if (!*value || *value == '-')
        set_error(error, "%s needs a value: %s %s.", word, word, argument);
    else if (argument == on_off && strcmp(value, "on") != 0 && strcmp(value, "off") != 0)
        set_error(error, "%s cannot be \"%s\". Give on or off.", word, value);
    else
        return value;
    return NULL;
}

static bool read_word(const char *word, char *const **words, const char **values, GError **error)
{
    for (size_t i = 0; i < WORD_COUNT; i++)
        if (strcmp(word, known[i].name) == 0)
            return (values[i] = read_value(word, known[i].argument, words, error)) != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (strcmp(word, harmless[i].name) == 0)
            return read_value(word, harmless[i].argument, words, error) != NULL;
    /* Version 1 is the tool that we stand in for. */
    if (strcmp(word, "--tool-version") != 0 || g_strcmp0(**words, "1") != 0)
        return refuse(word, error);
    ++*words;
    return true;
}

/* Leaves *words at the command. */
static bool read_words(char *const **words, const char **values, GError **error)
{
    while (**words && ***words == '-') {
        const char *word = *(*words)++;
        if (strcmp(word, "--") == 0)
            break;
        if (!read_word(word, words, values, error))
            return false;
    }
    return true;
}

/* rocprof's file of defaults, here or in the home directory. Its other settings are among the harmless. */
static bool read_defaults(const char **values, GError **error)
{
    g_autofree char *at_home = g_build_filename(g_get_home_dir(), DEFAULTS_FILE, NULL);
    const char *path = access(DEFAULTS_FILE, F_OK) == 0 ? DEFAULTS_FILE : at_home;
    if (access(path, F_OK) != 0)
        return true;
    g_autofree char *text = text_input_read(path, "rocprof's file of defaults", error);
    for (enum word word = BASENAMES; text && word <= TIMESTAMP; word++) {
        g_autofree char *pattern = g_strdup_printf("^[^#\n]*\\b%s\\s*=\\s*[\"']?on\\b", known[word].name + 2);
        if (!values[word] && g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            values[word] = "on";
    }
    return text != NULL;
}

static bool is_off(const char *const *values, enum word word)
{
    return known[word].argument == on_off && g_strcmp0(values[word], "off") == 0;
}

static bool is_on(const char *const *values, enum word word)
{
    return values[word] && !is_off(values, word);
}

static bool read_input(struct options *options, const char *path, GError **error)
{
    g_autofree char *text = text_input_read(path, "the input file", error);
    struct text_file file = {0};
    bool valid = text && text_file_parse(&file, text, path, error);
    for (enum text_key key = 0; valid && key < KEY_COUNT; key++) {
        for (guint i = 0; valid && i < file.values[key]->len; i++) {
            const char *value = file.values[key]->pdata[i];
            g_autofree char *filter = g_strjoin("=", text_key_names[key], value, NULL);
            if (key == KEY_PMC)
                valid = options_set(options, "counters", value, error);
            else if (key <= KEY_RANGE)
                valid = options_set(options, "results-filter", filter, error);
            else
                options_add_setting(options, text_key_names[key], value);
        }
    }
    options->front_end.expects_reruns = valid && file.values[KEY_PMC]->len > 1;
    text_file_clear(&file);
    return valid;
}

/* A whole number with m, s, ms or us. */
static bool parse_time(const char *text, uint64_t *time_ns)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"m", 60000000000}, {"s", 1000000000}, {"ms", 1000000}, {"us", 1000}, {"", 1000}};
    size_t digits = strspn(text, G_CSET_DIGITS);
    for (size_t i = 0; digits && digits <= 8 && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(text + digits, units[i].name) == 0) {
            *time_ns = g_ascii_strtoull(text, NULL, 10) * units[i].ns;
            return true;
        }
    }
    return false;
}

static bool set_period(struct options *options, const char *text, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 0);
    uint64_t delay_ns, length_ns, rate_ns;
    if (g_strv_length(fields) != 3 || !parse_time(fields[0], &delay_ns) ||
        !parse_time(fields[1], &length_ns) || !parse_time(fields[2], &rate_ns) || !length_ns ||
        rate_ns < length_ns)
        return fail(error,
                    "--trace-period cannot be \"%s\". Give DELAY:LENGTH:RATE, such as 1s:10ms:100ms, with a "
                    "rate no shorter than the length.",
                    text);
    const struct period periods[] = {{delay_ns, length_ns, 1}, {rate_ns - length_ns, length_ns, 0}};
    g_array_append_vals(options->front_end.periods, periods, G_N_ELEMENTS(periods));
    return !delay_ns || options_set(options, "start-paused", NULL, error);
}

static void add_backend(GString *list, const char *name, const char *option)
{
    if (!front_end_add_backend(list, name) && option)
        say("%s records nothing, because this build has no backend %s.", option, name);
}

static bool set_recording(struct options *options, const char *const *values, bool hip, bool hsa,
                          GError **error)
{
    bool paused = is_off(values, TRACE_START);
    g_autoptr(GString) list = g_string_new(NULL);
    /* rocprof times the kernels of any program. We time them through the API that launches them, so HIP and
     * OpenCL are recorded unasked. So is ROCTx, whose back end has roctracer_start and roctracer_stop. */
    if (hip || !hsa || paused)
        add_backend(list, "hip", hip ? known[values[HIP_TRACE] ? HIP_TRACE : SYS_TRACE].name : NULL);
    if (hsa)
        add_backend(list, "hsa", known[values[HSA_TRACE] ? HSA_TRACE : SYS_TRACE].name);
    add_backend(list, "cl", NULL);
    add_backend(list, "roctx", NULL);
    if (values[ROCTX_RENAME])
        options_add_setting(options, "kernel_rename", "true");
    return (!list->len || options_set(options, "backends", list->str, error)) &&
           (!values[TRACE_PERIOD] || set_period(options, values[TRACE_PERIOD], error)) &&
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
    /* With any other ending, such as .csv, the results could replace the input. */
    if (!values[INPUT] ||
        !(g_str_has_suffix(values[INPUT], ".txt") || g_str_has_suffix(values[INPUT], ".xml")))
        return g_strdup("results");
    char *stem = g_path_get_basename(values[INPUT]);
    *strrchr(stem, '.') = '\0';
    return stem;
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
           (!stats || (options_set(options, "timeline", timeline, error) &&
                       options_set(options, "max-slices", "0", error))) &&
           front_end_set_run_dir(options, values[DATA_DIR] ? values[DATA_DIR] : values[TEMPORARY_DIR], stem,
                                 job_path_uses(stem, "rp"), error);
}

/* Messages from the rest of iprof-c are to name the options of rocprof. */
static void rename_our_options(const struct options *options, const char *const *values)
{
    front_end_rename(options, "--metrics", "-m");
    front_end_rename(options, "--list-counters", "--list-basic");
    front_end_rename(options, "--counters", "pmc");
    front_end_rename(options, "--page-faults", "--kfd-trace");
    front_end_rename(options, "--results", "-o");
    front_end_rename(options, "--timeline", "-o");
    front_end_rename(options, "--trace-output", values[TEMPORARY_DIR] && !values[DATA_DIR] ? "-t" : "-d");
}

bool v1_parse(struct options *options, char *const *words, GError **error)
{
    const char *values[WORD_COUNT] = {0};
    if (!read_words(&words, values, error) || !read_defaults(values, error))
        return false;
    rename_our_options(options, values);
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
    return (!values[INPUT] || read_input(options, values[INPUT], error)) &&
           set_recording(options, values, hip, hsa, error) && set_outputs(options, values, hip, hsa, error);
}
