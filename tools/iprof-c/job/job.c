#include "job/job.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/proc.h"

/* Steps from this number up are the batch script and the interactive shell, which are not ranks. */
#define SLURM_FIRST_SPECIAL_STEP 0xfffffff0u

static pid_t iprof_pid;

static gint64 number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    gint64 number;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32, &number, NULL) ? number : -1;
}

static const char *text_in(const char *variable)
{
    return getenv(variable) ? getenv(variable) : "";
}

static char *digest(char *text)
{
    char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_free(text);
    sum[10] = '\0';
    return sum;
}

static char *torchrun_id(void)
{
    /* The run id and the port are often the defaults. On one node, the agent's own directory is unique. */
    const char *error_file = text_in("TORCHELASTIC_ERROR_FILE"), *attempt = strstr(error_file, "/attempt_");
    bool one_node = number_in("LOCAL_WORLD_SIZE") == number_in("WORLD_SIZE");
    return digest(g_strdup_printf("%s %s %s %s %s %s %.*s", text_in("TORCHELASTIC_RUN_ID"),
                                  text_in("WORLD_SIZE"), text_in("MASTER_ADDR"), text_in("MASTER_PORT"),
                                  text_in("TORCHELASTIC_RESTART_COUNT"), text_in("SLURM_JOB_ID"),
                                  one_node && attempt ? (int)(attempt - error_file) : 0, error_file));
}

static char *open_mpi_id(void)
{
    /* Up to version 4 the namespace has only 16 bits, but the transport key is random. */
    return digest(g_strjoin(" ", text_in("PMIX_NAMESPACE"), text_in("OMPI_MCA_ess_base_jobid"),
                            text_in("OMPI_MCA_orte_precondition_transports"), NULL));
}

static char *pals_id(void)
{
    return g_strdup(getenv("PALS_APID"));
}

static char *slurm_id(void)
{
    gint64 step = number_in("SLURM_STEP_ID");
    if (step < 0 || step >= SLURM_FIRST_SPECIAL_STEP || getenv("SLURM_PTY_PORT") || !getenv("SLURM_JOB_ID"))
        return NULL;
    return g_strdup_printf("%s.%u", getenv("SLURM_JOB_ID"), (unsigned)step);
}

/* Hydra names the job only over its wire protocol, which is the program's to use. But each host's proxy has
 * the address of mpiexec on its command line. */
static char *hydra_id(void)
{
    struct proc_status status = {.parent = getppid()};
    for (pid_t pid; (pid = status.parent) > 0 && proc_status(pid, &status);) {
        g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
        g_autofree char *words = NULL;
        gsize bytes;
        if (!strstr(status.name, "pmi_proxy") || !g_file_get_contents(path, &words, &bytes, NULL))
            continue;
        GString *address = g_string_new(text_in("PMI_SIZE"));
        for (const char *word = words, *before = ""; word < words + bytes; word += strlen(word) + 1) {
            if (g_strv_contains(
                    (const char *[]){"--control-port", "--upstream-host", "--upstream-port", NULL}, before))
                g_string_append(address, word);
            before = word;
        }
        return digest(g_string_free(address, false));
    }
    return NULL;
}

/* Any other launcher that speaks PMI. If it does not name the job, ranks on one host are known by their
 * parent; across hosts, only the job's size is left. */
static char *pmi_id(void)
{
    bool one_host = number_in("MPI_LOCALNRANKS") > 0 && number_in("MPI_LOCALNRANKS") == number_in("PMI_SIZE");
    bool named = getenv("PMI_JOBID") || getenv("PMI_KVSNAME");
    return digest(g_strdup_printf("%s %s %s %d", text_in("PMI_JOBID"), text_in("PMI_KVSNAME"),
                                  text_in("PMI_SIZE"), one_host && !named ? getppid() : 0));
}

/* One launcher may run inside another, and inherit its variables: the inner ones come first. */
static const struct launcher {
    const char *prefix;
    const char *rank, *ranks[2], *local_ranks;
    char *(*id)(void); /* NULL if it was not this launcher after all */
} launchers[] = {
    {"torch-", "RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torchrun_id},
    {"ompi-", "OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE"}, "OMPI_COMM_WORLD_LOCAL_SIZE", open_mpi_id},
    {"hydra-", "PMI_RANK", {"PMI_SIZE"}, "MPI_LOCALNRANKS", hydra_id},
    {"", "SLURM_PROCID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, NULL, slurm_id},
    {"", "PALS_RANKID", {"PMI_SIZE", "PALS_NRANKS"}, "PALS_LOCAL_SIZE", pals_id},
    {"pmi-", "PMI_RANK", {"PMI_SIZE"}, "MPI_LOCALNRANKS", pmi_id},
};

/* Slurm gives the tasks of all nodes at once, as in "4(x2),3". */
static uint32_t slurm_local_ranks(void)
{
    g_auto(GStrv) groups = g_strsplit(text_in("SLURM_STEP_TASKS_PER_NODE"), ",", 0);
    gint64 node = number_in("SLURM_NODEID");
    for (char **group = groups; *group && node >= 0; group++) {
        char *rest;
        uint32_t tasks = (uint32_t)strtoul(*group, &rest, 10);
        node -= g_str_has_prefix(rest, "(x") ? strtol(rest + 2, NULL, 10) : 1;
        if (node < 0)
            return tasks;
    }
    return 0;
}

struct job job_detect(void)
{
    iprof_pid = getpid();
    for (const struct launcher *launcher = launchers; launcher < launchers + G_N_ELEMENTS(launchers);
         launcher++) {
        gint64 rank = number_in(launcher->rank), ranks = number_in(launcher->ranks[0]);
        if (ranks < 0)
            ranks = number_in(launcher->ranks[1]);
        if (rank < 0 || rank > INT_MAX || (ranks >= 0 && rank >= ranks))
            continue;
        /* RANK alone is too common a name to mean torchrun. */
        if (launcher->id == torchrun_id && (ranks < 0 || !getenv("TORCHELASTIC_RUN_ID")))
            continue;
        g_autofree char *id = launcher->id();
        if (!id)
            continue;
        struct job job = {.rank = (int)rank, .ranks = (uint32_t)MAX(ranks, 0)};
        job.ranks_in_run = job.ranks;
        job.local_ranks = launcher->id == slurm_id ? slurm_local_ranks()
                                                   : (uint32_t)MAX(number_in(launcher->local_ranks), 0);
        g_snprintf(job.id, sizeof job.id, "%s%s", launcher->prefix, id);
        g_strcanon(job.id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
        return job;
    }
    return (struct job){.rank = -1};
}

char *job_expand(const struct job *job, const char *path)
{
    GString *expanded = g_string_new(NULL);
    for (; *path; path++) {
        if (*path != '%' || !path[1] || !strchr("hprj%", path[1]))
            g_string_append_c(expanded, *path);
        else if (*++path == 'h')
            g_string_append(expanded, g_get_host_name());
        else if (*path == 'r')
            g_string_append_printf(expanded, "%d", MAX(job->rank, 0));
        else if (*path == 'j' && job->rank >= 0)
            g_string_append(expanded, job->id);
        else if (*path == '%')
            g_string_append_c(expanded, '%');
        else
            g_string_append_printf(expanded, "%d", iprof_pid);
    }
    return g_string_free(expanded, false);
}

bool job_path_uses(const char *path, const char *letters)
{
    for (; (path = strchr(path, '%')) && path[1]; path += 2)
        if (strchr(letters, path[1]))
            return true;
    return false;
}

bool job_is_launcher(const char *program)
{
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun", "aprun", NULL};
    g_autofree char *name = g_path_get_basename(program);
    name[strcspn(name, ".")] = '\0'; /* mpirun.openmpi */
    return g_strv_contains(names, name);
}
