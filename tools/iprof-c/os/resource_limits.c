/* One table of the limits of `ulimit` that matter to a recording, with what each has to allow. */
#include "os/resource_limits.h"

#include <sys/resource.h>

#include "cli/message.h"

#define KIB ((rlim_t)1 << 10)
#define MIB ((rlim_t)1 << 20)

/* LTTng sizes its tables by this limit, and raises a root daemon's no further. */
#define LTTNG_DESCRIPTORS 65535
/* Each of its 20 threads gets a stack as large as the limit, and at least this. */
#define LTTNG_STACK_BYTES (2 * MIB)

static const struct limit {
    int resource;
    char option; /* of ulimit */
    const char *what;
    rlim_t unit; /* in which bash's ulimit counts it */
    rlim_t for_totals, for_lttng, for_each_cpu;
    rlim_t ample;
} limits[] = {
    {RLIMIT_STACK, 's', "stack size", KIB, 128 * KIB, 256 * KIB, 0, LTTNG_STACK_BYTES},
    {RLIMIT_AS, 'v', "virtual memory", KIB, 64 * MIB, 64 * MIB, 0, 1024 * MIB},
    {RLIMIT_DATA, 'd', "data size", KIB, 16 * MIB, 16 * MIB, 0, 1024 * MIB},
    {RLIMIT_NPROC, 'u', "processes and threads", 1, 4, 64, 0, 8192},
    {RLIMIT_NOFILE, 'n', "open files", 1, 16, 80, 8, 1024},
    {RLIMIT_FSIZE, 'f', "file size", KIB, 256 * KIB, 5 * MIB, 0, RLIM_INFINITY},
};

static rlim_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool limits_check(unsigned lttng_cpus, GError **error)
{
    for (const struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        rlim_t allowed = soft_limit(limit->resource);
        rlim_t needed = lttng_cpus ? limit->for_lttng + lttng_cpus * limit->for_each_cpu : limit->for_totals;
        if (allowed < needed)
            return fail(error, "the limit on %s is too low (ulimit -%c %llu). Raise it to %llu%s.",
                        limit->what, limit->option, (unsigned long long)(allowed / limit->unit),
                        (unsigned long long)(needed / limit->unit),
                        allowed >= limit->for_totals ? ", or use --no-timeline" : "");
    }
    return true;
}

static bool is_tight(const struct limit *limit)
{
    return soft_limit(limit->resource) < limit->ample;
}

bool limits_are_tight(void)
{
    bool tight = false;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        tight |= is_tight(&limits[i]);
    return tight;
}

void limits_explain(GError **error)
{
    if (!error || !*error || !limits_are_tight())
        return;
    GString *text = g_string_new((*error)->message);
    const char *before = " The cause may be the limit on";
    for (const struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        if (!is_tight(limit))
            continue;
        g_string_append_printf(text, "%s %s (ulimit -%c %llu)", before, limit->what, limit->option,
                               (unsigned long long)(soft_limit(limit->resource) / limit->unit));
        before = ", or on";
    }
    g_free((*error)->message);
    (*error)->message = g_string_free(g_string_append_c(text, '.'), false);
}

uint64_t limits_file_bytes(void)
{
    return soft_limit(RLIMIT_FSIZE);
}

static void set_soft_limit(int resource, rlim_t wanted)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = MIN(limit.rlim_max, wanted);
    setrlimit(resource, &limit);
}

void limits_fit_to_lttng(void)
{
    set_soft_limit(RLIMIT_NOFILE, LTTNG_DESCRIPTORS);
    set_soft_limit(RLIMIT_STACK, LTTNG_STACK_BYTES);
    set_soft_limit(RLIMIT_NPROC, RLIM_INFINITY);
    set_soft_limit(RLIMIT_AS, RLIM_INFINITY);
    set_soft_limit(RLIMIT_DATA, RLIM_INFINITY);
}
