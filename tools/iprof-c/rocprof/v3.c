/* Gathers rocprofv3's jobs from its command line, its environment and its input file, and starts each in
 * turn. */
#include "rocprof/v3.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "amd/metrics.h"
#include "amd/plan.h"
#include "cli/message.h"
#include "job/job.h"
#include "record/program.h"
#include "record/signals.h"
#include "rocprof/front_end.h"
#include "rocprof/v3_input.h"
#include "rocprof/v3_translate.h"

#define HELP_COLUMN 34

/* What rocprofv3 takes from the environment where an option is not given. */
static const struct {
    const char *variable, *option;
} variables[] = {
    {"ROCPROF_OUTPUT_PATH", "output-directory"},
    {"ROCPROF_OUTPUT_FILE_NAME", "output-file"},
    {"ROCPROF_OUTPUT_FORMAT", "output-format"},
    {"ROCPROF_MPI_RANKS", "profile-mpi-ranks"},
    {"ROCPROF_PRELOAD", "preload"},
};

void v3_help(void)
{
    puts(
        "Usage: iprof-c --rocprofv3 [options] -- COMMAND [ARG]...\n\n"
        "Takes rocprofv3's options and writes its files. A link to iprof-c named rocprofv3 does the same.\n");
    for (const struct v3_option *option = v3_options; option->name; option++) {
        if (option->support != V3_DONE)
            continue;
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        width += printf("--%s %s%s", option->name, option->argument ? option->argument : "",
                        option->arity == V3_MANY ? "..." : "");
        if (width >= HELP_COLUMN)
            width = printf("\n") - 1;
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

/* Messages from the rest of iprof-c are to name the options of rocprofv3. */
static void rename_our_options(const struct options *options, const struct v3_job *job)
{
    static const char *const names[][2] = {
        {"--counters", "pmc"},
        {"--list-counters", "list-avail"},
        {"--trace-output", "output-directory"},
        {"--timeline", "output-directory"},
        {"--page-faults", "kfd-trace"},
        {"--pc-sampling", "pc-sampling-method"},
        {"--pc-interval", "pc-sampling-interval"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *usual = g_strconcat("--", names[i][1], NULL);
        front_end_rename(options, names[i][0],
                         v3_given(job, names[i][1]) ? v3_spelling(job, names[i][1]) : usual);
    }
    front_end_rename(options, "--metrics", "iprof-c --metrics");
}

static bool add_environment(struct v3_job *job, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_getenv(variables[i].variable);
        if (value && *value && !v3_given(job, variables[i].option) &&
            !v3_job_set(job, v3_option_named(variables[i].option), variables[i].variable,
                        (const char *[]){value, NULL}, error))
            return false;
    }
    return true;
}

/* One --pmc goes with all the jobs of an input file that have no counters; otherwise each is a job of its
 * own. */
static bool gather_jobs(struct v3_job *line, const GPtrArray *pmc, GPtrArray *jobs, GError **error)
{
    if (v3_given(line, "input") && !v3_input_read(*v3_texts(line, "input"), jobs, error))
        return false;
    bool file_counts = false;
    for (guint i = 0; i < jobs->len; i++)
        file_counts |= v3_given(jobs->pdata[i], "pmc");
    if (pmc->len == 1 && !file_counts)
        v3_job_set(line, v3_option_named("pmc"), "--pmc", (const char *[]){pmc->pdata[0], NULL}, NULL);
    else
        for (guint i = 0; i < pmc->len; i++)
            v3_input_add_pmc(jobs, pmc->pdata[i], "--pmc", "pass_");
    if (!jobs->len)
        g_ptr_array_add(jobs, v3_job_new());
    for (guint i = 0; i < jobs->len; i++) {
        v3_job_merge(jobs->pdata[i], line);
        if (!add_environment(jobs->pdata[i], error))
            return false;
    }
    return true;
}

/* Returns the directory of the job's files. */
static char *translate(struct options *options, const GPtrArray *jobs, guint index, char *const *command,
                       GPtrArray *notes, GError **error)
{
    const struct v3_job *job = jobs->pdata[index];
    rename_our_options(options, job);
    for (; *command; command++)
        options_add_operand(options, *command);
    options->front_end.expects_reruns = jobs->len > 1;
    bool has_subdirectory = job->subdirectory && (jobs->len > 1 || v3_given(job, "pmc"));
    return v3_translate(options, job, has_subdirectory ? index + 1 : 0, notes, error);
}

/* A mistake in the last job must not come to light only after the first has run. The counters of all are
 * looked up together, so that one message names every unknown one. */
static bool check_jobs(const GPtrArray *jobs, char *const *command, GError **error)
{
    struct options *all = options_new();
    bool valid = true;
    for (guint i = 0; valid && i < jobs->len; i++) {
        struct options *options = options_new();
        g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
        g_autofree char *dir = translate(options, jobs, i, command, notes, error);
        valid = dir != NULL;
        for (const char *const *list = options_texts(options, "counters"); valid && *list; list++)
            valid = options_set(all, "counters", *list, error);
        options_free(options);
    }
    valid = valid && (!options_given(all, "counters") || plan_check_names(all, error));
    options_free(all);
    return valid;
}

static void add_preloads(const struct v3_job *job)
{
    if (!v3_text(job, "preload"))
        return;
    g_autofree char *libraries = g_strjoinv(":", (char **)v3_texts(job, "preload"));
    g_autofree char *list = g_strjoin(":", libraries, g_getenv("LD_PRELOAD"), NULL);
    g_setenv("LD_PRELOAD", list, true);
}

/* Fills `options` for one job, and makes its directory. */
static bool prepare(struct options *options, const GPtrArray *jobs, guint index, char *const *command,
                    GError **error)
{
    const struct v3_job *job = jobs->pdata[index];
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dir = translate(options, jobs, index, command, notes, error);
    if (!dir)
        return false;
    g_autofree char *program = program_find(*command);
    if (!program)
        return true; /* recording says so, and no directory is left behind */
    if (g_mkdir_with_parents(dir, 0777) != 0 || access(dir, W_OK) != 0)
        return fail(error, "cannot write to \"%s\": %s. Choose another directory with --trace-output.", dir,
                    g_strerror(errno));
    for (guint i = 0; i < notes->len; i++)
        say("%s", (const char *)notes->pdata[i]);
    add_preloads(job);
    return true;
}

/* Passes on the signals that other processes send to this one; the terminal's reach the child by themselves.
 * If the child fails, or a signal told us to end, this process ends too. */
static void await_job(pid_t child)
{
    sigset_t all;
    sigfillset(&all);
    int status = 0, ending_signal = 0;
    for (pid_t ended; (ended = waitpid(child, &status, WNOHANG)) != child;) {
        if (ended < 0)
            exit(EXIT_OWN_FAILURE);
        siginfo_t info;
        int number = signals_take(&all, &info, UINT64_MAX);
        if (number && number != SIGCHLD && info.si_code <= 0)
            kill(child, number);
        if (number == SIGTSTP)
            signals_obey(number);
        if (signals_is_termination(number))
            ending_signal = number;
    }
    if (WIFEXITED(status) && WEXITSTATUS(status))
        exit(WEXITSTATUS(status));
    if (WIFSIGNALED(status) || ending_signal) {
        int number = WIFSIGNALED(status) ? WTERMSIG(status) : ending_signal;
        signals_obey(number);
        exit(128 + number);
    }
}

static bool run_jobs(struct options *options, const GPtrArray *jobs, char *const *command, GError **error)
{
    if (jobs->len > 1 && !check_jobs(jobs, command, error))
        return false;
    off_t input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    guint index = 0;
    for (; index + 1 < jobs->len; index++) {
        fflush(stdout);
        signals_hold();
        pid_t child = fork();
        if (child < 0)
            return fail(error, "cannot start job %u of %u: %s.", index + 1, jobs->len, g_strerror(errno));
        if (child > 0)
            await_job(child);
        signals_restore();
        if (child == 0)
            break;
        say("running the program again, for job %u of %u.", index + 2, jobs->len);
        if (input_offset >= 0)
            lseek(STDIN_FILENO, input_offset, SEEK_SET);
    }
    return prepare(options, jobs, index, command, error);
}

/* A rank that is not to be profiled becomes the program. */
static bool leave_if_unprofiled(const struct v3_job *job, char *const *command, GError **error)
{
    const char *ranks = v3_text(job, "profile-mpi-ranks");
    if (!ranks)
        return true;
    struct options *choice = options_new();
    message_rename("--traced-ranks", v3_spelling(job, "profile-mpi-ranks"));
    bool valid = options_set(choice, "traced-ranks", ranks, error);
    bool is_profiled = !valid || options_has_rank(choice, "traced-ranks", MAX(job_detect().rank, 0));
    options_free(choice);
    if (is_profiled)
        return valid;
    add_preloads(job);
    execvp(*command, command);
    exit(program_complain(*command, errno));
}

static bool start(struct options *options, const GPtrArray *jobs, char *const *command, GError **error)
{
    const struct v3_job *first = jobs->pdata[0];
    if (v3_flag(first, "list-avail", false) && !*command)
        return options_set(options, "list-counters", NULL, error);
    if (v3_flag(first, "list-avail", false) &&
        (metrics_list(options, error) != EXIT_SUCCESS || fflush(stdout) != 0))
        return false;
    if (v3_flag(first, "echo", false)) {
        g_autofree char *words = g_strjoinv(" ", (char **)command), *safe = message_escape(words);
        printf("command: %s\n", safe);
        exit(EXIT_SUCCESS);
    }
    if (!*command)
        return fail(error, "no command was given after --. Try iprof-c --rocprofv3 --kernel-trace -- ./app.");
    return leave_if_unprofiled(first, command, error) && run_jobs(options, jobs, command, error);
}

bool v3_parse(struct options *options, char *const *words, GError **error)
{
    struct v3_job *line = v3_job_new();
    g_autoptr(GPtrArray) pmc = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(v3_job_free);
    bool valid = v3_job_parse(line, &words, pmc, error);
    if (valid && (v3_given(line, "help") || v3_given(line, "version")))
        valid = options_set(options, v3_given(line, "help") ? "help" : "version", NULL, error);
    else if (valid)
        valid = gather_jobs(line, pmc, jobs, error) && start(options, jobs, words, error);
    v3_job_free(line);
    return valid;
}
