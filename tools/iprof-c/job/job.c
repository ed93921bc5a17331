/* This process's place in a parallel job, and the placeholders of output paths that refer to it. */
#include "job/job.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "job/launchers.h"

static pid_t iprof_pid; /* helpers that we fork expand %p alike */

struct job job_detect(void)
{
    iprof_pid = getpid();
    struct job job = launchers_find_job();
    job.start_ns = iprof_now_ns();
    return job;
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
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun",
                                        "aprun",  "prun",    "jsrun",   NULL};
    g_autofree char *name = g_path_get_basename(program);
    name[strcspn(name, ".")] = '\0'; /* mpirun.openmpi */
    return g_strv_contains(names, name);
}
