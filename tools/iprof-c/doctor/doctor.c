/* --doctor: checks the installation and the machine, one line for each finding, and says how to mend it. */
#include "doctor/doctor.h"

#include <errno.h>
#include <glob.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "doctor/runtimes.h"
#include "doctor/self_test.h"
#include "iprof/backend.h"
#include "lttng/daemon.h"
#include "lttng/locate.h"
#include "lttng/trace_session.h"
#include "os/files.h"
#include "os/install_paths.h"
#include "os/resource_limits.h"
#include "record/backends.h"
#include "record/control.h"
#include "record/signals.h"

#define ROOMY_SHARED_BYTES (32 << 20)

enum verdict {
    FINE,
    LIMITED, /* some programs cannot be traced, or not fully */
    BROKEN,  /* none can */
};

/* Prints one line, and returns the verdict. */
G_GNUC_PRINTF(3, 4)
static enum verdict finding(enum verdict verdict, const char *topic, const char *format, ...)
{
    static const char *const words[] = {[FINE] = "ok", [LIMITED] = "note", [BROKEN] = "FAIL"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = message_escape(text);
    printf("%-5s %-14s %s\n", words[verdict], topic, safe);
    return verdict;
}

static enum verdict check_installation(void)
{
    g_autoptr(GError) error = NULL;
    uint32_t apis;
    struct scratch *links = scratch_new(SCRATCH_MEMORY, 1, &error);
    g_auto(GStrv) environment =
        links && backends_parse(NULL, &apis, &error) ? backends_environment(apis, links->path, &error) : NULL;
    scratch_free(links);
    if (!environment)
        return finding(BROKEN, "iprof-c", "%s", error->message);
    return finding(FINE, "iprof-c", "%s, with its libraries in %s", IPROF_VERSION,
                   install_paths_get()->library_dir);
}

static enum verdict check_backends(void)
{
    if (!*BACKENDS_LEFT_OUT)
        return finding(FINE, "back ends", "this build has them all");
    return finding(LIMITED, "back ends",
                   "this build lacks %s. To trace those, build it again where their headers are installed.",
                   BACKENDS_LEFT_OUT);
}

static enum verdict check_lttng(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *daemon = locate_sessiond(&error);
    struct scratch *dir =
        daemon && limits_check(daemon_cpus(), &error) ? scratch_new(SCRATCH_MEMORY, 1, &error) : NULL;
    struct session *session = dir ? session_start(dir->path, &error) : NULL;
    bool enabled = session && session_enable(session, false, &error);
    session_free(session);
    scratch_free(dir);
    if (dir)
        limits_explain(&error);
    if (!enabled)
        return finding(BROKEN, "LTTng", "%s", error->message);
    return finding(FINE, "LTTng", "%s started a session", daemon);
}

static enum verdict check_shared_memory(void)
{
    uint64_t bytes = access("/dev/shm", W_OK) == 0 ? files_free_bytes("/dev/shm") : 0;
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    if (bytes >= ROOMY_SHARED_BYTES)
        return finding(FINE, "shared memory", "/dev/shm has %s free", size);
    return finding(
        LIMITED, "shared memory",
        "/dev/shm has only %s free, which many threads can use up. Make room, or start the container "
        "with a larger --shm-size.",
        size);
}

static enum verdict check_clock(void)
{
    if (control_trusts_cycle_counter())
        return finding(FINE, "clock", "calls are timed with the cycle counter");
    return finding(LIMITED, "clock",
                   "calls are timed with clock_gettime, which costs more: IPROF_C_CLOCK asks for it, or the "
                   "kernel does not use the cycle counter as its clocksource.");
}

static void check_runtime(unsigned number, const char *path, GHashTable *wrapped)
{
    const struct iprof_api_info *api = &iprof_apis[number];
    g_autoptr(GHashTable) exported = runtimes_exports(path, number);
    if (!exported) {
        finding(LIMITED, api->name,
                "%s cannot be read as a library. Check its permissions, or install it again.", path);
        return;
    }
    g_autoptr(GList) names = g_hash_table_get_keys(exported);
    const char *example = NULL;
    unsigned unwrapped = 0;
    for (const GList *name = names; name; name = name->next) {
        if (g_hash_table_contains(wrapped, name->data))
            continue;
        unwrapped++;
        if (!example || strcmp(name->data, example) < 0)
            example = name->data;
    }
    if (!unwrapped && !*api->built_for)
        finding(FINE, api->name, "%s", path);
    else if (!unwrapped)
        finding(FINE, api->name, "%s (built for %s)", path, api->built_for);
    else
        finding(
            LIMITED, api->name,
            "%s has %u functions, such as %s, that are not traced: iprof-c was built for %s. Build it again "
            "with this runtime's headers.",
            path, unwrapped, example, *api->built_for ? api->built_for : "another release");
}

static enum verdict check_runtimes(void)
{
    enum verdict verdict = FINE;
    IPROF_EACH_API (number) {
        const struct iprof_api_info *api = &iprof_apis[number];
        if (!api->exports[0])
            continue;
        g_autofree char *wrapper = backends_wrapper_path(install_paths_get()->library_dir, api->name);
        g_autoptr(GHashTable) wrapped = runtimes_exports(wrapper, number);
        if (!wrapped) {
            verdict =
                finding(BROKEN, api->name, "%s cannot be read as a library. Install iprof-c again.", wrapper);
            continue;
        }
        g_autoptr(GPtrArray) found = runtimes_find(number);
        for (guint i = 0; i < found->len; i++)
            check_runtime(number, found->pdata[i], wrapped);
        g_autofree char *names = g_strjoinv(" or ", (char **)api->exports);
        if (found->len == 0)
            finding(
                LIMITED, api->name,
                "no %s was found. Install it or add it to LD_LIBRARY_PATH; a program that brings its own is "
                "traced all the same.",
                names);
    }
    return verdict;
}

static enum verdict check_device_file(const struct iprof_device_file *file)
{
    glob_t found;
    if (glob(file->glob, 0, NULL, &found) != 0)
        return finding(LIMITED, file->glob, "is absent, %s", file->remedy);
    size_t index = 0;
    while (index + 1 < found.gl_pathc && access(found.gl_pathv[index], R_OK | W_OK) != 0)
        index++;
    g_autofree char *path = g_strdup(found.gl_pathv[index]);
    globfree(&found);
    if (access(path, R_OK | W_OK) == 0)
        return finding(FINE, path, "can be opened");
    const char *cause = g_strerror(errno);
    struct stat status;
    const mode_t group_may_use = S_IRGRP | S_IWGRP;
    if (stat(path, &status) != 0 || !status.st_gid || (status.st_mode & group_may_use) != group_may_use)
        return finding(LIMITED, path, "%s. Ask the administrator to give one of your groups access to it.",
                       cause);
    const struct group *group = getgrgid(status.st_gid);
    return finding(LIMITED, path, "%s. Join its group (sudo usermod -aG %s \"$USER\") and log in again.",
                   cause, group ? group->gr_name : "render");
}

static enum verdict check_devices(void)
{
    IPROF_EACH_API (api) {
        const struct iprof_device_file *file = iprof_backends[api].device_files;
        while (file->glob && check_device_file(file) == FINE)
            file++;
    }
    return FINE;
}

static enum verdict check_recording(void)
{
    uint32_t apis;
    if (!backends_parse("roctx", &apis, NULL))
        return finding(LIMITED, "self-test",
                       "was not run: it uses markers, and this build has no roctx backend.");
    g_autofree char *failure = self_test_run();
    if (failure)
        return finding(BROKEN, "self-test", "%s", failure);
    return finding(FINE, "self-test", "recorded %d ranges, and the report and the timeline have them all",
                   SELF_TEST_RANGES);
}

int doctor(const struct options *options, GError **error)
{
    static enum verdict (*const checks[])(void) = {check_installation,  check_backends, check_lttng,
                                                   check_shared_memory, check_clock,    check_runtimes,
                                                   check_devices,       check_recording};
    (void)options, (void)error;
    signals_hold();
    bool broken = false;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        broken |= checks[i]() == BROKEN;
    return broken ? EXIT_OWN_FAILURE : EXIT_SUCCESS;
}
