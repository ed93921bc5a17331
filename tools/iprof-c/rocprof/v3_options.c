/* The table of rocprofv3's options, and the parser of its command line. */
#include "rocprof/v3_options.h"

#include <string.h>

#include "cli/message.h"

#define THREAD_TRACE "--pc-sampling-method host_trap finds the hot instructions."
#define STREAMING "--pmc reads the counters once for each kernel."
#define ATTACHING "Start the program with iprof-c --start-paused, and switch it on with iprof-c --resume."
#define NO_API "The HIP calls and the kernels of that library are traced."

/* clang-format off */
const struct v3_option v3_options[] = {
    {"input", 'i', V3_ONE, "FILE", "pmc: lines, or jobs in JSON or YAML; the program runs once for each"},
    {"output-directory", 'd', V3_ONE, "DIR", "where the files go (default: here)"},
    {"output-file", 'o', V3_ONE, "NAME", "what their names start with (default: %hostname%/%pid%)"},
    {"output-format", 'f', V3_MANY, "csv|pftrace|rocpd|json|otf2", "default: rocpd and csv. Not json or otf2"},

    {"sys-trace", 's', V3_FLAG, NULL, "--runtime-trace, with HSA and all of HIP"},
    {"runtime-trace", 'r', V3_FLAG, NULL, "HIP's runtime, RCCL, OpenCL, markers, kernels, copies, allocations"},
    {"hip-trace", 0, V3_FLAG, NULL, "both of the next two"},
    {"hip-runtime-trace", 0, V3_FLAG, NULL, "hip* calls"},
    {"hip-compiler-trace", 0, V3_FLAG, NULL, "__hip* calls"},
    {"hsa-trace", 0, V3_FLAG, NULL, "all of the next four"},
    {"hsa-core-trace", 0, V3_FLAG, NULL, "HSA's core calls"},
    {"hsa-amd-trace", 0, V3_FLAG, NULL, "hsa_amd_* calls"},
    {"hsa-image-trace", 0, V3_FLAG, NULL, "hsa_ext_* calls for images"},
    {"hsa-finalizer-trace", 0, V3_FLAG, NULL, "hsa_ext_program_* calls"},
    {"kernel-trace", 0, V3_FLAG, NULL, "kernels"},
    {"memory-copy-trace", 0, V3_FLAG, NULL, "copies"},
    {"memory-allocation-trace", 0, V3_FLAG, NULL, "allocations"},
    {"marker-trace", 0, V3_FLAG, NULL, "ROCTx ranges and marks"},
    {"kokkos-trace", 0, V3_FLAG, NULL, "Kokkos regions, with --marker-trace and --kernel-rename"},
    {"rccl-trace", 0, V3_FLAG, NULL, "RCCL calls"},
    {"ompt-trace", 0, V3_MANY, "[CATEGORY]", "OpenMP's target constructs, whatever the categories"},
    {"kfd-trace", 0, V3_FLAG, NULL, "the driver's page faults, migrations and queue evictions"},
    {"kfd-page-migration-trace", 0, V3_FLAG, NULL, "the same"},
    {"kfd-page-mapping-trace", 0, V3_FLAG, NULL, "the same"},
    {"kfd-queue-trace", 0, V3_FLAG, NULL, "the same"},

    {"stats", 0, V3_FLAG, NULL, "add the *_stats.csv files"},
    {"summary", 'S', V3_FLAG, NULL, "print one table of statistics"},
    {"summary-per-domain", 'D', V3_FLAG, NULL, "print one for each domain"},
    {"summary-groups", 0, V3_MANY, "REGEX", "print one for the domains that each matches"},
    {"summary-output-file", 0, V3_ONE, "NAME", "stderr, stdout, or a name among the files"},
    {"summary-units", 'u', V3_ONE, "sec|msec|usec|nsec", "of the summary"},

    {"mangled-kernels", 'M', V3_FLAG, NULL, "kernel names as symbols"},
    {"truncate-kernels", 'T', V3_FLAG, NULL, "without namespaces, template arguments and parameters"},
    {"kernel-rename", 0, V3_FLAG, NULL, "named after the range that launched them"},
    {"agent-index", 'A', V3_ONE, "absolute|relative|type-relative", "the last gives GPU 0 for Agent 1"},

    {"pmc", 0, V3_MANY, "COUNTER", "hardware counters; given again, the program runs again"},
    {"pmc-groups", 0, V3_MANY, "COUNTER", "in an input file: all are read for every kernel"},
    {"kernel-include-regex", 0, V3_ONE, "REGEX", "counters only of the kernels that match"},
    {"kernel-exclude-regex", 0, V3_ONE, "REGEX", "and not of these"},
    {"kernel-iteration-range", 0, V3_MANY, "RANGE", "and only of these launches of each, as in [1-3] 7"},
    {"list-avail", 'L', V3_FLAG, NULL, "name the counters"},
    {"pc-sampling-method", 0, V3_ONE, "host_trap|stochastic", "sample the GPU's program counters"},
    {"pc-sampling-unit", 0, V3_ONE, "time|cycles|instructions", "time for host_trap, cycles for stochastic"},
    {"pc-sampling-interval", 0, V3_ONE, "N", "in microseconds or cycles"},

    {"collection-period", 'P', V3_MANY, "DELAY:TIME:REPEAT", "record only then; a REPEAT of 0 never ends"},
    {"collection-period-unit", 0, V3_ONE, "hour|min|sec|msec|usec|nsec", "default: sec"},
    {"selected-regions", 0, V3_FLAG, NULL, "record only after roctxProfilerResume"},
    {"profile-mpi-ranks", 0, V3_ONE, "LIST", "such as 0-3,8; the other ranks run untraced"},
    {"preload", 0, V3_MANY, "LIBRARY", "added to the program's LD_PRELOAD"},
    {"echo", 0, V3_FLAG, NULL, "print the command, and do not run it"},
    {"version", 'v', V3_FLAG, NULL, "show the version"},
    {"help", 'h', V3_FLAG, NULL, "show these options"},

    {"pc-sampling-beta-enabled", 0, V3_FLAG, .support = V3_HARMLESS},
    {"log-level", 0, V3_ONE, "LEVEL", .support = V3_HARMLESS},
    {"group-by-queue", 0, V3_FLAG, .support = V3_HARMLESS},
    {"perfetto-backend", 0, V3_ONE, "NAME", .support = V3_HARMLESS},
    {"perfetto-buffer-size", 0, V3_ONE, "KB", .support = V3_HARMLESS},
    {"perfetto-buffer-fill-policy", 0, V3_ONE, "POLICY", .support = V3_HARMLESS},
    {"perfetto-shmem-size-hint", 0, V3_ONE, "KB", .support = V3_HARMLESS},
    {"minimum-output-data", 0, V3_ONE, "KB", .support = V3_HARMLESS},
    {"disable-signal-handlers", 0, V3_FLAG, .support = V3_HARMLESS},
    {"process-sync", 0, V3_FLAG, .support = V3_HARMLESS},
    {"suppress-marker-preload", 0, V3_FLAG, .support = V3_HARMLESS},
    {"readlink", 0, V3_FLAG, .support = V3_HARMLESS},
    {"realpath", 0, V3_FLAG, .support = V3_HARMLESS},
    {"rocm-root", 0, V3_ONE, "DIR", .support = V3_HARMLESS},
    {"sdk-soversion", 0, V3_ONE, "N", .support = V3_HARMLESS},
    {"sdk-version", 0, V3_ONE, "VERSION", .support = V3_HARMLESS},
    {"pmc-group-interval", 0, V3_ONE, "N", .support = V3_HARMLESS},
    {"kernel-replay-beta-enabled", 0, V3_FLAG, .support = V3_HARMLESS},

    {"scratch-memory-trace", 0, V3_FLAG, NULL, "--kernel-trace has each kernel's Scratch_Size.", V3_LACKING},
    {"hip-graph-trace", 0, V3_FLAG, NULL, "--hip-trace and --kernel-trace have a graph's launch and kernels.", V3_LACKING},
    {"hip-event-trace", 0, V3_FLAG, NULL, "--hip-trace has the calls that record and await events.", V3_LACKING},
    {"kfd-dropped-events-trace", 0, V3_FLAG, NULL, "The report of --kfd-trace says if events were dropped.", V3_LACKING},
    {"rocdecode-trace", 0, V3_FLAG, NULL, NO_API, V3_LACKING},
    {"rocjpeg-trace", 0, V3_FLAG, NULL, NO_API, V3_LACKING},
    {"rocshmem-trace", 0, V3_FLAG, NULL, NO_API, V3_LACKING},
    {"hipfile-trace", 0, V3_FLAG, NULL, NO_API, V3_LACKING},
    {"output-config", 0, V3_FLAG, NULL, "iprof-c -r --metadata shows how a run was recorded.", V3_LACKING},
    {"replay-mode", 0, V3_ONE, "kernel|application", "The program runs again if the counters need it.", V3_LACKING},

    {"att", 0, V3_FLAG, NULL, THREAD_TRACE, V3_REFUSED},
    {"advanced-thread-trace", 0, V3_FLAG, NULL, THREAD_TRACE, V3_REFUSED},
    {"spm", 0, V3_MANY, "COUNTER", STREAMING, V3_REFUSED},
    {"extra-counters", 'E', V3_ONE, "FILE", "Without --rocprofv3, --metrics FILE takes definitions of your own.", V3_REFUSED},
    {"pid", 'p', V3_ONE, "PID", ATTACHING, V3_REFUSED},
    {"attach", 0, V3_ONE, "PID", ATTACHING, V3_REFUSED},
    {"selected-regions-ref-count", 0, V3_FLAG, NULL, "With --selected-regions alone, the latest pause or resume holds.", V3_REFUSED},
    {"mpi-world-rank-variable", 0, V3_ONE, "NAME", "Put %env{NAME}% in the name of the output.", V3_REFUSED},
    {"mpi-world-size-variable", 0, V3_ONE, "NAME", "Put %env{NAME}% in the name of the output.", V3_REFUSED},
    {0},
};
/* clang-format on */

/* NULL if there is none. */
static const struct v3_option *find(const char *name, size_t length)
{
    for (const struct v3_option *option = v3_options; option->name; option++)
        if (strncmp(option->name, name, length) == 0 && !option->name[length])
            return option;
    return NULL;
}

const struct v3_option *v3_option_named(const char *name)
{
    g_autofree char *dashed = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
    const struct v3_option *option = find(dashed, strlen(dashed));
    /* The many options of a refused feature, such as --att-activity, start with its name. */
    const struct v3_option *feature = find(dashed, strcspn(dashed, "-"));
    return option ? option : feature && feature->support == V3_REFUSED ? feature : NULL;
}

struct v3_job *v3_job_new(void)
{
    struct v3_job job = {g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev),
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    return g_memdup2(&job, sizeof job);
}

void v3_job_free(void *job)
{
    g_hash_table_unref(((struct v3_job *)job)->values);
    g_hash_table_unref(((struct v3_job *)job)->spellings);
    g_free(job);
}

static bool is_one_of(const char *word, const char *choices)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    g_auto(GStrv) list = g_strsplit(choices, "|", 0);
    return g_strv_contains((const char *const *)list, lower);
}

static bool is_true(const char *word)
{
    return is_one_of(word, "true|t|yes|y|on|1");
}

static bool is_truth_value(const char *word)
{
    return is_true(word) || is_one_of(word, "false|f|no|n|off|0");
}

/* The choices, in lower case. "csv,pftrace" and "csv pftrace" in one value are two. */
static char **read_choices(const struct v3_option *option, const char *spelling, const char *const *values,
                           GError **error)
{
    g_autofree char *joined = g_strjoinv(" ", (char **)values), *lower = g_ascii_strdown(joined, -1);
    g_auto(GStrv) words = g_regex_split_simple("[\\s,]+", g_strstrip(lower), G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        if (!is_one_of(*word, option->argument) || (option->arity == V3_ONE && word > words)) {
            set_error(error, "%s cannot be \"%s\". Give %s.", spelling, *word, option->argument);
            return NULL;
        }
    }
    return g_steal_pointer(&words);
}

bool v3_job_set(struct v3_job *job, const struct v3_option *option, const char *spelling,
                const char *const *values, GError **error)
{
    bool is_off = option->arity == V3_FLAG && *values && is_truth_value(*values) && !is_true(*values);
    if (option->support == V3_REFUSED && !is_off)
        return fail(error, "the rocprofv3 option %s is not supported. %s", spelling, option->help);
    if (option->arity != V3_MANY && *values && values[1])
        return fail(error, "%s takes one value, not a list.", spelling);
    if (option->arity == V3_FLAG && *values && !is_truth_value(*values))
        return fail(error, "%s cannot be \"%s\". Give true or false.", spelling, *values);
    if (option->arity != V3_FLAG && !*values && *option->argument != '[')
        return fail(error, "%s needs a value: %s %s.", spelling, spelling, option->argument);
    char **kept = option->argument && strchr(option->argument, '|')
                      ? read_choices(option, spelling, values, error)
                      : g_strdupv((char **)values);
    if (!kept)
        return false;
    g_hash_table_insert(job->values, (char *)option->name, kept);
    g_hash_table_insert(job->spellings, (char *)option->name, g_strdup(spelling));
    return true;
}

void v3_job_merge(struct v3_job *job, const struct v3_job *other)
{
    for (const struct v3_option *option = v3_options; option->name; option++) {
        if (!v3_given(other, option->name))
            continue;
        g_hash_table_insert(job->values, (char *)option->name,
                            g_strdupv((char **)v3_texts(other, option->name)));
        g_hash_table_insert(job->spellings, (char *)option->name, g_strdup(v3_spelling(other, option->name)));
    }
}

bool v3_given(const struct v3_job *job, const char *name)
{
    g_assert(find(name, strlen(name)));
    return g_hash_table_contains(job->values, name);
}

const char *const *v3_texts(const struct v3_job *job, const char *name)
{
    static const char *const none[] = {NULL};
    return v3_given(job, name) ? g_hash_table_lookup(job->values, name) : none;
}

const char *v3_text(const struct v3_job *job, const char *name)
{
    const char *text = *v3_texts(job, name);
    return text && *text ? text : NULL;
}

bool v3_flag(const struct v3_job *job, const char *name, bool absent)
{
    const char *text = v3_text(job, name);
    return !v3_given(job, name) ? absent : !text || !is_truth_value(text) || is_true(text);
}

const char *v3_spelling(const struct v3_job *job, const char *name)
{
    return g_hash_table_lookup(job->spellings, name);
}

/* `length` is that of the option in `word`, without a value that is attached. */
static const struct v3_option *option_of_word(const char *word, size_t *length)
{
    *length = word[1] == '-' ? strcspn(word, "=") : 2;
    g_autofree char *name = g_strndup(word + 2, *length - 2);
    if (word[1] == '-')
        return v3_option_named(name);
    const struct v3_option *option = v3_options;
    while (option->name && option->letter != word[1])
        option++;
    return option->name ? option : NULL;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

/* Without a -- the command may follow a flag directly, and it could be named like a truth value. */
static void take_values(const struct v3_option *option, char *const **words, GPtrArray *values)
{
    bool has_separator = g_strv_contains((const char *const *)*words, "--");
    while (**words && !is_option(**words) && (option->arity == V3_MANY || !values->len) &&
           (option->arity != V3_FLAG || has_separator))
        g_ptr_array_add(values, *(*words)++);
}

bool v3_job_parse(struct v3_job *job, char *const **words, GPtrArray *pmc, GError **error)
{
    while (**words && is_option(**words)) {
        const char *word = *(*words)++;
        if (g_str_equal(word, "--"))
            return true;
        size_t length;
        const struct v3_option *option = option_of_word(word, &length);
        g_autofree char *spelling = g_strndup(word, length);
        if (!option)
            return fail(
                error,
                "the rocprofv3 option %s is not supported. iprof-c --rocprofv3 -h lists those that are.",
                spelling);
        g_autoptr(GPtrArray) values = g_ptr_array_new();
        if (word[length])
            g_ptr_array_add(values, (char *)word + length + (word[length] == '='));
        else
            take_values(option, words, values);
        g_ptr_array_add(values, NULL);
        if (g_str_equal(option->name, "pmc") && values->len > 1)
            g_ptr_array_add(pmc, g_strjoinv(",", (char **)values->pdata));
        else if (!v3_job_set(job, option, spelling, (const char *const *)values->pdata, error))
            return false;
    }
    if (**words && g_strv_contains((const char *const *)*words, "--"))
        return fail(error, "\"%s\" belongs to no option, and the command must follow --.", **words);
    return true;
}
