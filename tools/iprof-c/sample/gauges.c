/* The process that reads the counter tracks of --sample, 20 times a second, and emits them. */
#include "sample/gauges.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "lttng/writer.h"
#include "os/files.h"
#include "os/install_paths.h"
#include "os/proc.h"
#include "record/signal_witness.h"
#include "record/signals.h"
#include "sample/nvml.h"
#include "summary/event_list.h"

#define INTERVAL_MS 50
#define EVENT_BYTES 64
#define PCI_DEVICES "/sys/bus/pci/devices"

/* Lines of /proc/PID/status, which are in KiB. */
static const struct {
    const char *key, *name;
} memory_lines[] = {
    {"\nVmRSS:", "Resident memory (bytes)"},
    {"\nVmHWM:", "Peak resident memory (bytes)"},
    {"\nVmSize:", "Virtual memory (bytes)"},
};

/* Files of amdgpu, under the device's directory. Of two with one name, the first that exists is read. */
static const struct {
    const char *pattern, *name;
    double scale;
} gpu_files[] = {
    {"gpu_busy_percent", "GPU load (%)", 1},
    {"mem_info_vram_used", "GPU memory used (bytes)", 1},
    {"hwmon/hwmon*/power1_average", "GPU power (W)", 1e-6},
    {"hwmon/hwmon*/power1_input", "GPU power (W)", 1e-6},
};

struct gauge {
    char *device, *path;
    const char *name;
    double scale;
};

struct sampler {
    GByteArray *events;
    struct iprof_control *control;
    pid_t launcher;
    GArray *gauges;
    struct nvml *nvml;
    uint64_t now_ns;
};

static void emit(const struct sampler *sampler, pid_t pid, const char *device, const char *name, double value)
{
    sampler->control->spent_bytes += EVENT_BYTES;
    event_list_add(
        sampler->events, IPROF_EVENT_sample,
        &(struct iprof_sample){sampler->control->part, (uint32_t)pid, device, name, sampler->now_ns, value});
}

static double number_after(const char *text, const char *key)
{
    const char *line = text ? strstr(text, key) : NULL;
    return line ? g_ascii_strtod(line + strlen(key), NULL) : 0;
}

/* The kernel counts these per thread, so those of threads that have ended are missing. */
static void sample_switches(const struct sampler *sampler, pid_t pid)
{
    g_autofree char *dir = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GPtrArray) threads = files_list(dir, "");
    double voluntary = 0, forced = 0;
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *path = g_build_filename(threads->pdata[i], "status", NULL);
        g_autofree char *text = files_read(path);
        voluntary += number_after(text, "\nvoluntary_ctxt_switches:");
        forced += number_after(text, "\nnonvoluntary_ctxt_switches:");
    }
    emit(sampler, pid, NULL, "Voluntary context switches", voluntary);
    emit(sampler, pid, NULL, "Involuntary context switches", forced);
}

static void sample_process(const struct sampler *sampler, pid_t pid, const struct proc_status *status)
{
    g_autofree char *text = proc_read(pid, "status");
    if (!text || !strstr(text, memory_lines[0].key)) /* it has ended */
        return;
    double ticks_per_s = (double)sysconf(_SC_CLK_TCK);
    emit(sampler, pid, NULL, "CPU user time (s)", (double)status->user_ticks / ticks_per_s);
    emit(sampler, pid, NULL, "CPU system time (s)", (double)status->system_ticks / ticks_per_s);
    for (size_t i = 0; i < G_N_ELEMENTS(memory_lines); i++)
        emit(sampler, pid, NULL, memory_lines[i].name, 1024 * number_after(text, memory_lines[i].key));
    emit(sampler, pid, NULL, "Minor page faults", (double)status->minor_faults);
    emit(sampler, pid, NULL, "Major page faults", (double)status->major_faults);
    sample_switches(sampler, pid);
}

static void sample_descendants(const struct sampler *sampler, pid_t parent)
{
    g_autoptr(GArray) children = proc_children(parent);
    for (guint i = 0; i < children->len; i++) {
        pid_t pid = g_array_index(children, pid_t, i);
        struct proc_status status;
        if (pid == getppid() || !proc_status(pid, &status) || strcmp(status.name, WITNESS_NAME) == 0 ||
            strcmp(status.name, INSTALLED_WRITER_PROGRAM) == 0)
            continue;
        sample_process(sampler, pid, &status);
        sample_descendants(sampler, pid);
    }
}

/* The first match of a pattern under `dir` that can be read. */
static char *find_gauge(const char *dir, const char *pattern)
{
    g_autofree char *full = g_build_filename(dir, pattern, NULL);
    glob_t matches;
    if (glob(full, GLOB_NOMAGIC, NULL, &matches) != 0)
        return NULL;
    g_autofree char *value = files_read(matches.gl_pathv[0]);
    char *path = value ? g_strdup(matches.gl_pathv[0]) : NULL;
    globfree(&matches);
    return path;
}

static GArray *find_gauges(void)
{
    GArray *gauges = g_array_new(false, false, sizeof(struct gauge));
    g_autoptr(GPtrArray) devices = files_list(PCI_DEVICES, "");
    for (guint i = 0; i < devices->len; i++) {
        const char *found = "";
        for (size_t j = 0; j < G_N_ELEMENTS(gpu_files); j++) {
            char *path =
                strcmp(found, gpu_files[j].name) ? find_gauge(devices->pdata[i], gpu_files[j].pattern) : NULL;
            if (!path && j == 0) /* not an AMD GPU */
                break;
            if (!path)
                continue;
            found = gpu_files[j].name;
            struct gauge gauge = {g_path_get_basename(devices->pdata[i]), path, found, gpu_files[j].scale};
            g_array_append_val(gauges, gauge);
        }
    }
    return gauges;
}

static void take_gpu_gauge(void *sampler, const char *device, const char *name, double value)
{
    emit(sampler, 0, device, name, value);
}

static void sample_gpus(struct sampler *sampler)
{
    nvml_sample(sampler->nvml, take_gpu_gauge, sampler);
    for (guint i = 0; i < sampler->gauges->len; i++) {
        const struct gauge *gauge = &g_array_index(sampler->gauges, struct gauge, i);
        g_autofree char *value = files_read(gauge->path);
        if (value)
            emit(sampler, 0, gauge->device, gauge->name, g_ascii_strtod(value, NULL) * gauge->scale);
    }
}

pid_t gauges_start(const struct session *session, struct iprof_control *control, pid_t launcher)
{
    pid_t pid = proc_fork("iprof-sampler", true);
    if (pid != 0)
        return pid;
    struct writer writer = writer_start(session_home(session));
    struct sampler sampler = {g_byte_array_new(), control, launcher, find_gauges(), nvml_open()};
    do {
        sampler.now_ns = iprof_now_ns();
        bool paused = control->switched & 1;
        if (paused || control->spent_bytes >= control->budget_bytes)
            continue;
        sample_descendants(&sampler, launcher);
        sample_gpus(&sampler);
        if (!writer_send(&writer, sampler.events))
            break;
        g_byte_array_set_size(sampler.events, 0);
    } while (!signals_take_one(GAUGES_STOP_SIGNAL, INTERVAL_MS * NS_PER_MS));
    _exit(writer_finish(&writer) ? EXIT_SUCCESS : EXIT_FAILURE);
}
