/* Gathers the events of a part's summary, and writes them as a trace. */
#include "summary/summary.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "amd/instructions.h"
#include "amd/kernel_counts.h"
#include "cli/message.h"
#include "iprof/backend.h"
#include "iprof/clock.h"
#include "os/files.h"
#include "record/control.h"
#include "sample/cpu_log.h"
#include "summary/ctf_writer.h"
#include "summary/event_list.h"
#include "summary/frames.h"

#define HEAD_FILE "head"
#define METADATA_BYTES (64 << 10)

static void add_property(GByteArray *events, uint64_t part, const char *key, uint32_t index,
                         const char *value)
{
    event_list_add(events, IPROF_EVENT_property, &(struct iprof_property){part, key, index, value});
}

static int64_t wall_offset_ns(void)
{
    /* The narrowest of a few tries, in case we are preempted between the clocks. */
    int64_t offset_ns = 0;
    uint64_t narrowest_ns = UINT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t before_ns = iprof_now_ns(), wall_ns = iprof_clock_ns(CLOCK_REALTIME);
        uint64_t width_ns = iprof_now_ns() - before_ns;
        if (width_ns < narrowest_ns) {
            narrowest_ns = width_ns;
            offset_ns = (int64_t)(wall_ns - before_ns - width_ns / 2);
        }
    }
    return offset_ns;
}

/* A trace holds no other variables than these, which decide what the devices are and how they behave. */
static void add_variables(GByteArray *events, uint64_t part, const char *const *variables)
{
    for (; *variables; variables++) {
        g_autofree char *key = g_strconcat("environment.", *variables, NULL);
        if (g_getenv(*variables))
            add_property(events, part, key, 0, g_getenv(*variables));
    }
}

GByteArray *summary_head(const struct iprof_control *control, const struct job *job, char *const *command,
                         pid_t program)
{
    GByteArray *events = g_byte_array_new();
    event_list_add(events, IPROF_EVENT_part,
                   &(struct iprof_part){.process = control->part,
                                        .format = IPROF_FORMAT,
                                        .host = g_get_host_name(),
                                        .rank = job->rank,
                                        .ranks = job->ranks_in_run,
                                        .job = job->id,
                                        .pid = (uint32_t)program,
                                        .flags = control->flags,
                                        .start_ns = iprof_now_ns(),
                                        .wall_offset_ns = wall_offset_ns()});
    IPROF_EACH_API (number) {
        const struct iprof_api_info *api = &iprof_apis[number];
        event_list_add(events, IPROF_EVENT_api,
                       &(struct iprof_api){control->part, number, api->name, api->heading, api->built_for});
    }
    for (uint32_t i = 0; command[i]; i++)
        add_property(events, control->part, "argv", i, command[i]);
    add_property(events, control->part, "version", 0, IPROF_VERSION);
    add_property(events, control->part, "clock", 0,
                 control->use_cycle_counter ? IPROF_CYCLE_CLOCKSOURCE : "monotonic");
    IPROF_EACH_API (api)
        add_variables(events, control->part, iprof_backends[api].environment);
    return events;
}

bool summary_save_head(const char *shared_dir, const GByteArray *head, GError **error)
{
    g_autofree char *path = g_build_filename(shared_dir, HEAD_FILE, NULL);
    return g_file_set_contents_full(path, (const char *)head->data, head->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
                                    error);
}

GByteArray *summary_load_head(const char *shared_dir)
{
    g_autofree char *path = g_build_filename(shared_dir, HEAD_FILE, NULL);
    char *contents;
    gsize bytes;
    if (!g_file_get_contents(path, &contents, &bytes, NULL))
        return NULL;
    return g_byte_array_new_take((guint8 *)contents, bytes);
}

void summary_warn(GByteArray *events, const struct iprof_control *control, enum iprof_loss loss,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    event_list_add(events, IPROF_EVENT_warning, &(struct iprof_warning){control->part, loss, text});
}

void summary_collect(GByteArray *events, const char *shared_dir, const struct iprof_control *control,
                     struct iprof_part_end end)
{
    end.process = control->part;
    end.processes = collect_processes(shared_dir, control, end.end_ns, event_list_add, events);
    end.detail_end_ns = control->detail_end_ns;
    cpu_log_collect(shared_dir, events);
    frames_add(events);
    const char *part_dir = control_setting(control, "part-dir");
    if (control->flags & IPROF_RECORD_PC_SAMPLES && part_dir)
        instructions_add(events, part_dir, !end.running);
    if (control->flags & IPROF_RECORD_COUNTERS)
        kernel_counts_add(events, control->part, 1, events);
    event_list_add(events, IPROF_EVENT_part_end, &end);
    debug("collected %u processes, %u bytes", end.processes, events->len);
}

static bool write_into(const char *dir, const GByteArray *events)
{
    g_autofree char *trace = g_build_filename(dir, SUMMARY_TRACE, NULL);
    g_autofree char *parent = g_path_get_dirname(trace);
    return g_mkdir_with_parents(parent, 0777) == 0 && ctf_write(trace, events);
}

struct scratch *summary_write(const GByteArray *events, GError **error)
{
    static const enum scratch_use places[] = {SCRATCH_MEMORY, SCRATCH_DISK};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_clear_error(error);
        struct scratch *scratch = scratch_new(places[i], 2 * (uint64_t)events->len + METADATA_BYTES, error);
        if (scratch && write_into(scratch->path, events))
            return scratch;
        if (scratch)
            set_error(error, "cannot write the totals to \"%s\": %s.", scratch->path, g_strerror(errno));
        scratch_free(scratch);
    }
    return NULL;
}
