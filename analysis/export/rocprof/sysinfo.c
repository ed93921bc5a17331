/* rocprof's .sysinfo.txt: what rocminfo prints, or failing that the devices of the trace. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/rocprof/results.h"
#include "write/text.h"

#define PROGRAM "rocminfo"
#define DEADLINE_US (30 * G_USEC_PER_SEC) /* rocminfo never returns if a GPU has hung */

static char *find_rocminfo(void)
{
    char *path = g_find_program_in_path(PROGRAM);
    if (path)
        return path;
    const char *rocm = g_getenv("ROCM_PATH");
    g_autofree char *installed = g_build_filename(rocm && *rocm ? rocm : "/opt/rocm", "bin", PROGRAM, NULL);
    return g_find_program_in_path(installed);
}

static bool read_to_end(int fd, GString *out)
{
    int64_t deadline_us = g_get_monotonic_time() + DEADLINE_US;
    for (;;) {
        int left_ms = (int)MAX((deadline_us - g_get_monotonic_time()) / 1000, 0);
        char bytes[4096];
        if (!left_ms || poll(&(struct pollfd){fd, POLLIN}, 1, left_ms) <= 0)
            return false;
        ssize_t count = read(fd, bytes, sizeof bytes);
        if (count <= 0)
            return count == 0;
        g_string_append_len(out, bytes, count);
    }
}

static bool run_rocminfo(GString *out)
{
    g_autofree char *path = find_rocminfo();
    GPid pid;
    int fd, status = 0;
    if (!path || !g_spawn_async_with_pipes(NULL, (char *[]){path, NULL}, NULL,
                                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                                           &pid, NULL, &fd, NULL, NULL))
        return false;
    bool ended = read_to_end(fd, out);
    close(fd);
    if (!ended)
        kill(pid, SIGKILL);
    while (waitpid(pid, &status, ended ? 0 : WNOHANG) < 0 && errno == EINTR)
        continue;
    return ended && status == 0;
}

static bool ran_here(const struct run *run)
{
    for (guint i = 0; i < run->parts->len; i++)
        if (strcmp(((const struct part *)run->parts->pdata[i])->begin.host, g_get_host_name()) == 0)
            return true;
    return false;
}

static void end(void *self, struct exporter *exporter)
{
    (void)self;
    const struct run *run = exporter->run;
    g_autoptr(GString) text = g_string_new("CMD: " PROGRAM "\n");
    size_t heading_bytes = text->len;
    if (!ran_here(run) || !run_rocminfo(text)) {
        g_string_truncate(text, heading_bytes);
        g_string_append(text,
                        PROGRAM " could not be run on the run's host. The program used these devices:\n");
        for (guint i = 0; i < run->devices->len; i++) {
            const struct device *device = run->devices->pdata[i];
            text_append_safe(text, device->label, -1);
            text_append_safe(g_string_append_c(text, ' '), device->info.product, -1);
            g_string_append_c(text, '\n');
        }
    }
    csv_append(csv_files_get(exporter->sheets, ".sysinfo.txt", NULL, 0), text->str);
}

const struct export_part sysinfo_file = {.end = end};
