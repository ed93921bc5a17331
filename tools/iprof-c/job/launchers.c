/* One row for each launcher: the variables that hold a rank's number and the job's size, and a function that
 * names the job. The hard part is that variables are inherited, also by what is no rank of that job. */
#include "job/launchers.h"

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/proc.h"

/* Steps from this number up are the batch script and the interactive shell, which are not ranks. */
#define SLURM_FIRST_SPECIAL_STEP 0xfffffff0u

/* -1 if it is not set, or is no number. */
static gint64 number_in(char **environment, const char *variable)
{
    const char *text = variable ? g_environ_getenv(environment, variable) : NULL;
    gint64 number;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32, &number, NULL) ? number : -1;
}

static const char *text_in(char **environment, const char *variable)
{
    const char *text = g_environ_getenv(environment, variable);
    return text ? text : "";
}

/* A short name for the values of the variables, whose list ends with NULL, and for `more`. */
G_GNUC_NULL_TERMINATED static char *digest(char **environment, const char *more, ...)
{
    g_autoptr(GString) text = g_string_new(more);
    va_list variables;
    va_start(variables, more);
    for (const char *variable; (variable = va_arg(variables, const char *));)
        g_string_append_printf(text, " %s", text_in(environment, variable));
    va_end(variables);
    char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    sum[10] = '\0';
    return sum;
}

static char *torchrun_id(char **environment)
{
    /* RANK alone is too common a name to mean torchrun. */
    gint64 ranks = number_in(environment, "WORLD_SIZE");
    if (ranks < 0 || !g_environ_getenv(environment, "TORCHELASTIC_RUN_ID"))
        return NULL;
    /* The run id and the port are often the defaults. On one node, the agent's own directory is unique. */
    const char *error_file = text_in(environment, "TORCHELASTIC_ERROR_FILE");
    const char *attempt = strstr(error_file, "/attempt_");
    bool one_node = number_in(environment, "LOCAL_WORLD_SIZE") == ranks;
    g_autofree char *agent = g_strndup(error_file, one_node && attempt ? (gsize)(attempt - error_file) : 0);
    return digest(environment, agent, "TORCHELASTIC_RUN_ID", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT",
                  "TORCHELASTIC_RESTART_COUNT", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", NULL);
}

/* A namespace is unique only within its allocation. */
static char *pmix_id(char **environment)
{
    if (!g_environ_getenv(environment, "PMIX_NAMESPACE"))
        return NULL;
    return digest(environment, "", "PMIX_NAMESPACE", "LSB_JOBID", "PBS_JOBID", "SLURM_RESTART_COUNT", NULL);
}

static char *jsrun_id(char **environment)
{
    return digest(environment, "", "PMIX_NAMESPACE", "LSB_JOBID", "JSM_NAMESPACE_SIZE", NULL);
}

static char *open_mpi_id(char **environment)
{
    /* Up to version 4 the namespace has only 16 bits, but the transport key is random. */
    return digest(environment, "", "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                  "OMPI_MCA_orte_precondition_transports", NULL);
}

/* A job id is unique only within its Flux instance, and every batch job is an instance. */
static char *flux_id(char **environment)
{
    if (!g_environ_getenv(environment, "FLUX_JOB_ID"))
        return NULL;
    return digest(environment, "", "FLUX_JOB_ID", "FLUX_JOB_ID_PATH", "FLUX_ENCLOSING_ID", NULL);
}

static char *pals_id(char **environment)
{
    return g_strdup(g_environ_getenv(environment, "PALS_APID"));
}

/* PALS has no variable for the size. It is in the header of a file, which begins alike in versions 1 to 5. */
static uint32_t pals_ranks(char **environment)
{
    struct section {
        size_t entry_bytes, offset;
        int entries;
    };
    struct {
        int version;
        size_t total_bytes;
        struct section network_profiles, commands, ranks;
    } header;
    int file = open(text_in(environment, "PALS_APINFO"), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return 0;
    bool is_sound = read(file, &header, sizeof header) == sizeof header && header.version >= 1 &&
                    header.ranks.entries > 0 && header.ranks.entry_bytes >= 3 * sizeof(int) &&
                    (size_t)header.ranks.entries <= header.total_bytes / header.ranks.entry_bytes;
    close(file);
    return is_sound ? (uint32_t)header.ranks.entries : 0;
}

/* Hydra names the job only over its wire protocol, which is the program's to use. But each host's proxy has
 * the address of mpiexec on its command line. */
static char *hydra_id(char **environment)
{
    static const char *const address_options[] = {"--control-port", "--upstream-host", "--upstream-port",
                                                  NULL};
    struct proc_status status = {.parent = getppid()};
    for (pid_t pid; (pid = status.parent) > 0 && proc_status(pid, &status);) {
        g_auto(GStrv) words = strstr(status.name, "pmi_proxy") ? proc_read_list(pid, "cmdline") : NULL;
        if (!words)
            continue;
        g_autoptr(GString) address = g_string_new(NULL);
        for (char **word = words; word[0] && word[1]; word++)
            if (g_strv_contains(address_options, *word))
                g_string_append(address, word[1]);
        return digest(environment, address->str, "PMI_SIZE", NULL);
    }
    return NULL;
}

/* Any other launcher that speaks PMI. If it does not name the job, ranks on one host are known by their
 * parent; across hosts, only the job's size is left. */
static char *pmi_id(char **environment)
{
    gint64 local_ranks = number_in(environment, "MPI_LOCALNRANKS");
    bool one_host = local_ranks > 0 && local_ranks == number_in(environment, "PMI_SIZE");
    bool named = g_environ_getenv(environment, "PMI_JOBID") || g_environ_getenv(environment, "PMI_KVSNAME");
    g_autofree char *parent = g_strdup_printf("%d", one_host && !named ? getppid() : 0);
    return digest(environment, parent, "PMI_JOBID", "PMI_KVSNAME", "PMI_SIZE", NULL);
}

static char *slurm_id(char **environment)
{
    gint64 step = number_in(environment, "SLURM_STEP_ID"),
           restarts = number_in(environment, "SLURM_RESTART_COUNT");
    const char *job = g_environ_getenv(environment, "SLURM_JOB_ID");
    if (!job || step < 0 || step >= SLURM_FIRST_SPECIAL_STEP)
        return NULL;
    /* A requeued job keeps its number, and may number its steps from 0 again. */
    if (restarts > 0)
        return g_strdup_printf("%s.%u-restart%u", job, (unsigned)step, (unsigned)restarts);
    return g_strdup_printf("%s.%u", job, (unsigned)step);
}

/* Slurm gives the tasks of all nodes at once, as in "4(x2),3". */
static uint32_t slurm_local_ranks(char **environment)
{
    g_auto(GStrv) groups = g_strsplit(text_in(environment, "SLURM_STEP_TASKS_PER_NODE"), ",", 0);
    gint64 node = number_in(environment, "SLURM_NODEID");
    for (char **group = groups; *group && node >= 0; group++) {
        char *rest;
        uint32_t tasks = (uint32_t)strtoul(*group, &rest, 10);
        node -= g_str_has_prefix(rest, "(x") ? strtol(rest + 2, NULL, 10) : 1;
        if (node < 0)
            return tasks;
    }
    return 0;
}

/* One launcher may run inside another and inherit its variables, or imitate another's. So the first row that
 * matches counts. */
static const struct launcher {
    const char *prefix;
    const char *rank, *ranks[2], *local_ranks;
    char *(*id)(char **environment); /* NULL if it was not this launcher after all */
} launchers[] = {
    {"torch-", "RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torchrun_id},
    {"jsrun-", "JSM_NAMESPACE_RANK", {"JSM_NAMESPACE_SIZE"}, "JSM_NAMESPACE_LOCAL_SIZE", jsrun_id},
    {"ompi-", "OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE"}, "OMPI_COMM_WORLD_LOCAL_SIZE", open_mpi_id},
    {"hydra-", "PMI_ID", {NULL}, "MPI_LOCALNRANKS", hydra_id}, /* with -pmi-port */
    {"hydra-", "PMI_RANK", {"PMI_SIZE"}, "MPI_LOCALNRANKS", hydra_id},
    {"flux-", "FLUX_TASK_RANK", {"FLUX_JOB_SIZE"}, NULL, flux_id},
    {"", "SLURM_PROCID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, NULL, slurm_id},
    {"", "PALS_RANKID", {"PMI_SIZE", "PALS_NRANKS"}, "PALS_LOCAL_SIZE", pals_id},
    {"pmi-", "PMI_RANK", {"PMI_SIZE"}, "MPI_LOCALNRANKS", pmi_id},
    {"pmix-", "PMIX_RANK", {NULL}, NULL, pmix_id},
};

static struct job job_by(const struct launcher *launcher, char **environment)
{
    gint64 rank = number_in(environment, launcher->rank), ranks = number_in(environment, launcher->ranks[0]);
    if (ranks < 0)
        ranks = number_in(environment, launcher->ranks[1]);
    bool fits = rank >= 0 && rank <= INT_MAX && (ranks < 0 || rank < ranks);
    g_autofree char *id = fits ? launcher->id(environment) : NULL;
    if (!id)
        return (struct job){.rank = -1};
    struct job job = {.rank = (int)rank,
                      .ranks = (uint32_t)MAX(ranks, 0),
                      .local_ranks = (uint32_t)MAX(number_in(environment, launcher->local_ranks), 0)};
    if (launcher->id == slurm_id)
        job.local_ranks = slurm_local_ranks(environment);
    if (launcher->id == flux_id && number_in(environment, "FLUX_JOB_NNODES") == 1)
        job.local_ranks = job.ranks;
    uint32_t listed = launcher->id == pals_id && !job.ranks ? pals_ranks(environment) : 0;
    if (listed > rank)
        job.ranks = listed;
    job.ranks_in_run = job.ranks;
    g_snprintf(job.id, sizeof job.id, "%s%s", launcher->prefix, id);
    g_strcanon(job.id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
    return job;
}

/* The process that Slurm started, if we are it or descend from it. Otherwise 0. */
static pid_t slurm_task(char **environment)
{
    gint64 task = number_in(environment, "SLURM_TASK_PID");
    struct proc_status status = {.parent = getpid()};
    while (task > 0 && status.parent > 0 && status.parent != task)
        if (!proc_status(status.parent, &status))
            return 0;
    return status.parent == task ? status.parent : 0;
}

/* A batch script is named slurm_script until it calls exec. Its parent's title has ".batch", but /proc may
 * hide root's processes.
 */
static bool is_batch_script(pid_t task)
{
    struct proc_status status;
    if (!task || !proc_status(task, &status))
        return false;
    g_autofree char *title = proc_read(status.parent, "cmdline");
    return g_str_equal(status.name, "slurm_script") || (title && strstr(title, ".batch]"));
}

/* `srun --pty` gives a terminal to one task alone, and a shell on it puts each command in a process group of
 * its own. The variable alone proves nothing: the tasks of an srun that is typed there inherit it. */
static bool is_typed_in_slurm_shell(char **environment)
{
    int terminal = g_environ_getenv(environment, "SLURM_PTY_PORT")
                       ? open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
    if (terminal < 0)
        return false;
    close(terminal);
    return getpgrp() != getsid(0);
}

/* Whether Slurm's variables describe a step that we are no task of: that of the task which ran sbatch or
 * salloc, or that of an interactive shell. */
static bool is_outside_slurm_step(char **environment, pid_t task, char **task_environment)
{
    return is_batch_script(task) || is_typed_in_slurm_shell(environment) ||
           (task_environment &&
            !g_str_equal(text_in(task_environment, "SLURM_JOB_ID"), text_in(environment, "SLURM_JOB_ID")));
}

struct job launchers_find_job(void)
{
    g_auto(GStrv) environment = g_get_environ();
    pid_t task = slurm_task(environment);
    g_auto(GStrv) task_environment = task ? proc_read_list(task, "environ") : NULL;
    bool outside_step = is_outside_slurm_step(environment, task, task_environment);
    for (const struct launcher *launcher = launchers; launcher < launchers + G_N_ELEMENTS(launchers);
         launcher++) {
        struct job job = job_by(launcher, environment);
        if (job.rank < 0 || (launcher->id == slurm_id && outside_step))
            continue;
        /* Variables that Slurm's task had from its start are those of whoever submitted it. Hydra's cannot
         * be: they count only below its proxy. */
        bool may_be_inherited = task_environment && launcher->id != slurm_id && launcher->id != hydra_id;
        struct job inherited =
            may_be_inherited ? job_by(launcher, task_environment) : (struct job){.rank = -1};
        if (inherited.rank != job.rank || !g_str_equal(inherited.id, job.id))
            return job;
    }
    return (struct job){.rank = -1};
}
