/* Chooses between our own command line, rocprof's and rocprofv3's, and holds what the last two share. */
#include "rocprof/front_end.h"

#include <string.h>

#include "cli/message.h"
#include "iprof/api.h"
#include "job/job.h"
#include "record/run_dir.h"
#include "rocprof/v1.h"
#include "rocprof/v3.h"

#define DIGEST_LENGTH 8

static const struct front_end {
    const char *name; /* of the tool, and of the option that selects it */
    bool (*parse)(struct options *options, char *const *words, GError **error);
    void (*help)(void);
} front_ends[] = {{"rocprof", v1_parse, v1_help}, {"rocprofv3", v3_parse, v3_help}, {0}};

/* Our own command line would pass over these mistakes. */
static bool check_own(const struct options *options, GError **error)
{
    for (const struct front_end *it = front_ends; it->name; it++)
        if (options_given(options, it->name))
            return fail(error, "--%s must come first: all that follows it is %s's command line.", it->name,
                        it->name);
    bool results = options_given(options, "results");
    if (!results && (options_given(options, "results-parts") || options_given(options, "results-filter")))
        return fail(error, "--results-parts and --results-filter need --results FILE.csv.");
    return true;
}

bool front_end_parse(struct options *options, char **argv, GError **error)
{
    g_autofree char *program = g_path_get_basename(argv[0]);
    const struct front_end *chosen = NULL;
    char **words = argv + 1;
    for (const struct front_end *it = front_ends; it->name; it++) {
        bool is_first = argv[1] && g_str_has_prefix(argv[1], "--") && g_str_equal(argv[1] + 2, it->name);
        if (is_first || (!chosen && g_str_equal(program, it->name)))
            chosen = it;
        words += is_first;
    }
    if (!chosen)
        return options_parse(options, words, error) && check_own(options, error);
    return options_set(options, chosen->name, NULL, error) && chosen->parse(options, words, error);
}

bool front_end_help(const struct options *options)
{
    const struct front_end *it = front_ends;
    while (it->name && !options_given(options, it->name))
        it++;
    if (it->name)
        it->help();
    return it->name != NULL;
}

void front_end_rename(const struct options *options, const char *ours, const char *typed)
{
    g_autofree char *both = g_strjoin(" ", ours, typed, NULL);
    options_add_setting(options, "typed", both);
    message_rename(ours, typed);
}

bool front_end_add_backend(GString *list, const char *name)
{
    for (unsigned api = 1; api < IPROF_MAX_APIS && iprof_apis[api].name; api++) {
        if (g_str_equal(iprof_apis[api].name, name)) {
            g_string_append_printf(list, "%s%s", list->len ? "," : "", name);
            return true;
        }
    }
    return false;
}

bool front_end_knows_backend(const char *name)
{
    static const char *const names[] = {"cl",  "cuda", "cudart", "cxi", "hip",   "hsa", "itt", "kokkos",
                                        "mpi", "nccl", "nvtx",   "omp", "roctx", "ze",  NULL};
    return g_strv_contains(names, name);
}

static char *shared_name(const struct job *job, const char *output)
{
    g_autofree char *expanded = job_expand(job, output);
    g_autofree char *absolute = g_canonicalize_filename(expanded, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, absolute, -1);
    return g_strdup_printf("rpl_data_%%j_%.*s", DIGEST_LENGTH, digest);
}

bool front_end_set_run_dir(struct options *options, const char *parent, const char *output, bool is_private,
                           GError **error)
{
    struct job job = job_detect();
    options->front_end.names_run = true;
    if (!parent && !job_is_shared(&job))
        return true;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = !job_is_shared(&job) ? g_date_time_format(now, "rpl_data_%y%m%d_%H%M%S_%%p")
                            : is_private         ? g_date_time_format(now, "rpl_data_%y%m%d_%H%M%S_%%h_%%p")
                                                 : shared_name(&job, output);
    g_autofree char *path = g_build_filename(parent ? parent : RUN_DIR_DEFAULT_PARENT, name, NULL);
    return options_set(options, "trace-output", path, error);
}
