/* Survives a crash inside Babeltrace2, with signal handlers and a limit on memory: see crash_guard.h. */
#include "replay/crash_guard.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>
#include <sys/resource.h>

#define MAX_NEW_BYTES ((rlim_t)1 << 30)

/* SIGTRAP is how GLib ends a process that is out of memory. */
static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGTRAP};
static struct sigaction usual[G_N_ELEMENTS(crashes)];
static const volatile sig_atomic_t *is_ours;
static sigjmp_buf escape;

static void restore_handlers(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &usual[i], NULL);
}

static void on_crash(int signal_number)
{
    if (!*is_ours)
        siglongjmp(escape, 1);
    restore_handlers();
    raise(signal_number);
}

static void limit_memory(struct rlimit limit)
{
    g_autofree char *status = NULL;
    const char *line =
        g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, "VmData:") : NULL;
    if (!line)
        return;
    rlim_t used = g_ascii_strtoull(line + strlen("VmData:"), NULL, 10) * 1024;
    limit.rlim_cur = MIN(limit.rlim_cur, used + MAX_NEW_BYTES);
    setrlimit(RLIMIT_DATA, &limit);
}

static bool survives(void (*work)(void *data), void *data)
{
    if (sigsetjmp(escape, true))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, &usual[i]);
    work(data);
    return true;
}

bool crash_guard(void (*work)(void *data), void *data, const volatile sig_atomic_t *in_own_code)
{
    struct rlimit usual_limit;
    getrlimit(RLIMIT_DATA, &usual_limit);
    limit_memory(usual_limit);
    is_ours = in_own_code;
    bool ok = survives(work, data);
    restore_handlers();
    setrlimit(RLIMIT_DATA, &usual_limit);
    return ok;
}
