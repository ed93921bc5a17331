/* Creates the LTTng session of a recording, and ends it once its files are whole. */
#include "lttng/trace_session.h"

#include <errno.h>
#include <lttng/lttng.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "lttng/daemon.h"
#include "os/files.h"
#include "os/proc.h"
#include "os/resource_limits.h"

#define SESSION_NAME "iprof-c"
#define CHANNEL_NAME "events"
#define TRACES_DIR "ust/pid"

#define PROCESS_BUFFER_BYTES (4u << 20)
#define METADATA_SUBBUFFER_BYTES (64u << 10)
#define PACKET_OVERHEAD_BYTES 512
#define SWITCH_TIMER_US 100000 /* a killed daemon loses at most this much time's events */
#define CLOSING_MS 1000
#define LINGER_MS 100

struct session {
    struct daemon *daemon;
    char *dir;      /* with no link in it, as /proc shows open files */
    pid_t consumer; /* 0 if /proc does not tell */
};

struct session_buffers session_detail_buffers(void)
{
    struct session_buffers buffers = {PROCESS_BUFFER_BYTES / 4, 4, 2000};
    for (unsigned cpus = daemon_cpus();
         cpus * buffers.subbuffers * buffers.subbuffer_bytes > PROCESS_BUFFER_BYTES;)
        buffers.subbuffer_bytes /= 2;
    return buffers;
}

uint32_t session_max_event_bytes(struct session_buffers buffers)
{
    return buffers.subbuffer_bytes - PACKET_OVERHEAD_BYTES;
}

/* These return 0 or an LTTng error, which is negative. */

static int enable_channel(struct lttng_handle *handle, const char *name, struct session_buffers buffers)
{
    struct lttng_channel *channel = lttng_channel_create(&handle->domain);
    if (!channel)
        return -LTTNG_ERR_NOMEM;
    g_strlcpy(channel->name, name, sizeof channel->name);
    channel->enabled = 1; /* LTTng 2.16 would leave the channel disabled */
    channel->attr.subbuf_size = buffers.subbuffer_bytes;
    channel->attr.num_subbuf = buffers.subbuffers;
    channel->attr.switch_timer_interval = SWITCH_TIMER_US;
    /* Under `ulimit -f`, a stream goes on in another file. */
    if (limits_file_bytes() < G_MAXINT64 && strcmp(name, CHANNEL_NAME) == 0)
        channel->attr.tracefile_size = limits_file_bytes();
    lttng_channel_set_monitor_timer_interval(channel, 0);
    lttng_channel_set_blocking_timeout(channel, (int64_t)buffers.blocking_ms * 1000);
    int result = lttng_enable_channel(handle, channel);
    lttng_channel_destroy(channel);
    return MIN(result, 0);
}

static int enable_events(struct lttng_handle *handle, const char *pattern)
{
    struct lttng_event *event = lttng_event_create();
    if (!event)
        return -LTTNG_ERR_NOMEM;
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel = -1;
    g_strlcpy(event->name, pattern, sizeof event->name);
    int result = lttng_enable_event(handle, event, CHANNEL_NAME);
    lttng_event_destroy(event);
    return MIN(result, 0);
}

static int create_session(const char *output)
{
    struct lttng_session_descriptor *descriptor = lttng_session_descriptor_local_create(SESSION_NAME, output);
    if (!descriptor)
        return -LTTNG_ERR_NOMEM;
#if LTTNG_TOOLS_MINOR >= 15
    /* From 2.15 the default is CTF 2, which Babeltrace 2.0 on another machine could not read. */
    lttng_session_descriptor_set_trace_format(descriptor, LTTNG_TRACE_FORMAT_CTF_1_8);
#endif
    enum lttng_error_code code = lttng_create_session_ext(descriptor);
    lttng_session_descriptor_destroy(descriptor);
    return code == LTTNG_OK ? 0 : -(int)code;
}

static int configure(const char *output, struct session_buffers buffers, bool arguments)
{
    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID};
    struct lttng_handle *handle = lttng_create_handle(SESSION_NAME, &domain);
    int result = handle ? create_session(output) : -LTTNG_ERR_NOMEM;
    /* A timer on the metadata keeps a trace readable if the daemons are killed. From 2.14, LTTng hangs or
     * refuses to set one. */
    if (result == 0 && LTTNG_TOOLS_MINOR < 14)
        result = enable_channel(handle, "metadata", (struct session_buffers){METADATA_SUBBUFFER_BYTES, 2, 0});
    if (result == 0)
        result = enable_channel(handle, CHANNEL_NAME, buffers);
    if (result == 0)
        result = enable_events(handle, "iprof:*");
    if (result == 0 && arguments)
        result = enable_events(handle, "iprof_*");
    if (result == 0)
        result = lttng_start_tracing(SESSION_NAME);
    lttng_destroy_handle(handle);
    return result;
}

struct session *session_start(const char *dir, GError **error)
{
    struct session *session = g_new0(struct session, 1);
    session->dir = realpath(dir, NULL);
    if (!session->dir)
        set_error(error, "cannot record into \"%s\": %s.", dir, g_strerror(errno));
    else if ((session->daemon = daemon_start(error)))
        return session;
    session_free(session);
    return NULL;
}

bool session_holds_writers_back(const struct session *session)
{
    return session->daemon->gate >= 0;
}

static pid_t find_consumer(pid_t daemon)
{
    g_autoptr(GArray) children = proc_children(daemon);
    for (guint i = 0; i < children->len; i++) {
        struct proc_status status;
        if (proc_status(g_array_index(children, pid_t, i), &status) &&
            strcmp(status.name, "lttng-consumerd") == 0)
            return g_array_index(children, pid_t, i);
    }
    return 0;
}

bool session_enable(struct session *session, bool arguments, GError **error)
{
    /* LTTng takes the output as a URL of limited length, so it is given a plain name for it. */
    g_autofree char *output = g_build_filename(session_home(session), "output", NULL);
    if (symlink(session->dir, output) != 0)
        return fail(error, "cannot create the link \"%s\": %s.", output, g_strerror(errno));
    struct session_buffers buffers = session_detail_buffers();
    daemon_begin_commands(session->daemon);
    int result = configure(output, buffers, arguments);
    daemon_end_commands();
    if (result < 0) {
        g_autofree char *complaint = daemon_complaint(session->daemon);
        return fail(error, "LTTng cannot record into \"%s\": %s%s%s.", session->dir, lttng_strerror(result),
                    complaint ? ". Its daemon's reason: " : "", complaint ? complaint : "");
    }
    daemon_open_gate(session->daemon);
    session->consumer = find_consumer(session->daemon->pid);
    debug("recording into %s, with %u x %u KiB per CPU", session->dir, buffers.subbuffers,
          buffers.subbuffer_bytes >> 10);
    return true;
}

const char *session_home(const struct session *session)
{
    return session->daemon->home->path;
}

static bool daemons_are_alive(const struct session *session)
{
    return daemon_is_alive(session->daemon) && (!session->consumer || proc_is_running(session->consumer));
}

/* The consumer closes a process's files when it has written all that the process left. LTTng's own answer,
 * "no data pending", can come too early for a process that has only just ended. */
static bool files_are_open(const struct session *session)
{
    g_autofree char *dir = g_strdup_printf("/proc/%d/fd", session->consumer);
    g_autofree char *traces = g_build_filename(session->dir, TRACES_DIR "/", NULL);
    g_autoptr(GPtrArray) descriptors = files_list(dir, "");
    for (guint i = 0; i < descriptors->len; i++) {
        g_autofree char *target = g_file_read_link(descriptors->pdata[i], NULL);
        if (target && g_str_has_prefix(target, traces))
            return true;
    }
    return descriptors->len == 0; /* /proc hides them, so assume that they are */
}

static bool wait_for_files(const struct session *session, uint64_t timeout_ns)
{
    uint64_t deadline_ns = iprof_now_ns() + timeout_ns;
    while (files_are_open(session)) {
        if (!daemons_are_alive(session) || iprof_now_ns() > deadline_ns)
            return false;
        g_usleep(1000);
    }
    return true;
}

/* Flushes the buffers of processes that are still running. */
static bool stop(const struct session *session)
{
    daemon_begin_commands(session->daemon);
    int result = lttng_stop_tracing_no_wait(SESSION_NAME);
    while (result >= 0 && (result = lttng_data_pending(SESSION_NAME)) > 0)
        g_usleep(1000);
    daemon_end_commands();
    return result == 0;
}

static bool drain(const struct session *session, bool writers_remain)
{
    bool expect_closing = session->consumer && !writers_remain;
    if (wait_for_files(session, (expect_closing ? CLOSING_MS : LINGER_MS) * NS_PER_MS))
        return daemons_are_alive(session);
    /* After a failed write, the consumer has data pending for ever. */
    if (!daemons_are_alive(session) || files_disk_is_full(session->dir) || !stop(session))
        return false;
    wait_for_files(session, LINGER_MS * NS_PER_MS);
    return true;
}

/* LTTng gives its files to the whole group and to nobody else, whatever the umask. */
static void apply_umask(const char *dir, mode_t mask)
{
    g_autoptr(GPtrArray) entries = files_list(dir, "");
    for (guint i = 0; i < entries->len; i++) {
        bool is_dir = g_file_test(entries->pdata[i], G_FILE_TEST_IS_DIR);
        chmod(entries->pdata[i], (is_dir ? 0777 : 0666) & ~mask);
        if (is_dir)
            apply_umask(entries->pdata[i], mask);
    }
}

/* A process that loaded LTTng and emitted nothing leaves a trace that readers would call damaged. */
static void remove_empty_traces(const char *dir)
{
    g_autofree char *parent = g_build_filename(dir, TRACES_DIR, NULL);
    g_autoptr(GPtrArray) traces = files_list(parent, "");
    for (guint i = 0; i < traces->len; i++)
        if (files_bytes(traces->pdata[i], CHANNEL_NAME) == 0)
            files_remove(traces->pdata[i]);
}

bool session_finish(struct session *session, bool writers_remain)
{
    bool whole = drain(session, writers_remain);
    daemon_free(g_steal_pointer(&session->daemon));
    remove_empty_traces(session->dir);
    mode_t mask = umask(0);
    umask(mask);
    apply_umask(session->dir, mask);
    debug("%s is %s", session->dir, whole ? "written" : "not whole");
    session_free(session);
    return whole;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    daemon_free(session->daemon);
    free(session->dir);
    g_free(session);
}
