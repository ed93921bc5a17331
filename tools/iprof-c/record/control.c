#include "record/control.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "iprof/events.h"
#include "iprof/sample_windows.h"
#include "lttng/trace_session.h"
#include "os/files.h"
#include "record/gap_list.h"

static const struct {
    const char *option;
    uint32_t set, cleared;
} flag_options[] = {
    {"args", IPROF_RECORD_ARGS},
    {"trace", IPROF_RECORD_ARGS},
    {"stacks", IPROF_RECORD_STACKS},
    {"page-faults", IPROF_RECORD_PAGE_FAULTS},
    {"pc-sampling", IPROF_RECORD_PC_SAMPLES},
    {"pc-sampling-method", IPROF_RECORD_PC_SAMPLES},
    {"counters", IPROF_RECORD_COUNTERS},
    {"sample", IPROF_RECORD_SAMPLES},
    {"cpu", IPROF_RECORD_CPU},
    {"no-profile", 0, IPROF_RECORD_DEVICES},
    {"no-timeline", 0, IPROF_RECORD_DETAIL},
};

/* Passed on in `settings`, under their long names. A switch has the empty value. */
static const char *const setting_options[] = {"include", "exclude", "max-string-size", "profile"};

/* 0 if every operation is timed. */
static uint64_t sample_period_ns(const struct options *options)
{
    double percent =
        options_given(options, "sample-kernels") ? options_number(options, "sample-kernels") : 100;
    uint64_t period_ns = (uint64_t)(IPROF_WINDOW_NS * 100.0 / percent + 0.5);
    return period_ns > IPROF_WINDOW_NS ? period_ns : 0;
}

static uint32_t flags_of(const struct options *options, const struct job *job)
{
    uint32_t flags = IPROF_RECORD_DETAIL | IPROF_RECORD_DEVICES;
    for (size_t i = 0; i < G_N_ELEMENTS(flag_options); i++)
        if (options_given(options, flag_options[i].option))
            flags = (flags | flag_options[i].set) & ~flag_options[i].cleared;
    if (sample_period_ns(options))
        flags |= IPROF_RECORD_SOME_OPERATIONS;
    if (options_given(options, "traced-ranks") &&
        !options_has_rank(options, "traced-ranks", MAX(job->rank, 0)))
        flags &= ~(IPROF_RECORD_DETAIL | IPROF_RECORD_ARGS | IPROF_RECORD_SAMPLES);
    return flags;
}

static void add_setting(GString *settings, const char *key, const char *value)
{
    g_string_append_printf(settings, "%s=%s", key, value);
    g_string_append_c(settings, '\0');
}

/* The program may change its directory. */
static void add_path_setting(GString *settings, const char *key, const char *path)
{
    g_autofree char *current = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(current, path, NULL);
    add_setting(settings, key, absolute);
}

static GString *settings_of(const struct options *options, const char *run_dir, const char *part_dir)
{
    GString *settings = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(setting_options); i++)
        for (const char *const *value = options_texts(options, setting_options[i]); *value; value++)
            add_setting(settings, setting_options[i], *value);
    /* The interval's default is in microseconds, and so only the host trap's. */
    bool is_stochastic = g_strcmp0(options_text(options, "pc-sampling-method"), "stochastic") == 0;
    if (is_stochastic)
        add_setting(settings, "pc-sampling-method", "stochastic");
    if (!is_stochastic || options_given(options, "pc-interval"))
        add_setting(settings, "pc-interval", options_text(options, "pc-interval"));
    if (sample_period_ns(options)) {
        g_autofree char *period = g_strdup_printf("%" G_GUINT64_FORMAT, sample_period_ns(options));
        add_setting(settings, IPROF_PERIOD_PROPERTY, period);
    }
    add_path_setting(settings, "run-dir", run_dir);
    add_path_setting(settings, "part-dir", part_dir);
    return settings;
}

bool control_trusts_cycle_counter(void)
{
    if (g_strcmp0(g_getenv("IPROF_C_CLOCK"), "monotonic") == 0)
        return false;
    g_autofree char *source = files_read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    return g_strcmp0(source, IPROF_CYCLE_CLOCKSOURCE) == 0;
}

static struct iprof_control *map(const char *shared_dir, bool create)
{
    g_autofree char *path = g_build_filename(shared_dir, IPROF_CONTROL_FILE, NULL);
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (file < 0)
        return NULL;
    struct stat status;
    void *control = MAP_FAILED;
    if ((!create || (errno = posix_fallocate(file, 0, sizeof(struct iprof_control))) == 0) &&
        fstat(file, &status) == 0 && status.st_size == sizeof(struct iprof_control) &&
        (create || status.st_uid == geteuid()))
        control = mmap(NULL, sizeof(struct iprof_control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int cause = errno;
    close(file);
    errno = cause;
    return control == MAP_FAILED ? NULL : control;
}

struct iprof_control *control_create(const char *shared_dir, const struct options *options,
                                     const struct job *job, uint32_t apis, const char *run_dir,
                                     const char *part_dir, GError **error)
{
    struct iprof_control *control;
    g_autoptr(GString) settings = settings_of(options, run_dir, part_dir);
    if (settings->len >= sizeof control->settings) {
        set_error(error,
                  "the values of --include and --exclude take more than %zu KiB. Use wider "
                  "patterns.",
                  sizeof control->settings >> 10);
        return NULL;
    }
    struct iprof_gaps *gaps = gap_list_map(shared_dir, true);
    control = gaps ? map(shared_dir, true) : NULL;
    gap_list_unmap(gaps);
    if (!control) {
        set_error(error, "cannot create shared memory in \"%s\": %s.", shared_dir, g_strerror(errno));
        return NULL;
    }
    struct session_buffers buffers = session_detail_buffers();
    while (!control->part)
        control->part = iprof_part_of((uint64_t)g_random_int() << 32 | g_random_int());
    control->flags = flags_of(options, job);
    control->mode = options_choice(options, "tracing-mode");
    control->apis = apis;
    control->use_cycle_counter = control_trusts_cycle_counter();
    control->max_event_bytes = session_max_event_bytes(buffers);
    control->blocking_ms = buffers.blocking_ms;
    /* The budget is the host's, and its ranks share no memory. */
    control->budget_bytes = (uint64_t)options_number(options, "budget") / MAX(job->local_ranks, 1);
    if (options_given(options, "start-paused") || options_number(options, "delay") > 0)
        control_switch(control, true);
    memcpy(control->settings, settings->str, settings->len);
    control->launcher_pid = getpid();
    control->magic = IPROF_SHARED_MAGIC;
    return control;
}

struct iprof_control *control_open(const char *shared_dir)
{
    struct iprof_control *control = map(shared_dir, false);
    if (!control || control->magic == IPROF_SHARED_MAGIC)
        return control;
    control_close(control);
    return NULL;
}

void control_close(struct iprof_control *control)
{
    if (control)
        munmap(control, sizeof *control);
}

bool control_add_setting(struct iprof_control *control, const char *key, const char *value, GError **error)
{
    size_t used = 0;
    while (control->settings[used])
        used += strlen(control->settings + used) + 1;
    size_t room = sizeof control->settings - used - 1;
    if (strlen(key) + 1 + strlen(value) >= room)
        return fail(error, "the options take more than %zu KiB. Use fewer or wider patterns.",
                    sizeof control->settings >> 10);
    g_snprintf(control->settings + used, room, "%s=%s", key, value);
    return true;
}

const char *control_setting(const struct iprof_control *control, const char *key)
{
    /* The program can write here, so the end is not trusted. */
    size_t length = strlen(key);
    const char *end = control->settings + sizeof control->settings;
    for (const char *it = control->settings, *last; it < end && *it && (last = memchr(it, 0, end - it));
         it = last + 1)
        if (strncmp(it, key, length) == 0 && it[length] == '=')
            return it + length + 1;
    return NULL;
}

void control_switch(struct iprof_control *control, bool paused)
{
    uint64_t request = iprof_switch(iprof_now_ns(), paused);
    uint32_t index = control->switch_count++;
    if (index < IPROF_MAX_SWITCHES)
        control->switches[index] = request;
    control->switched = request;
}
