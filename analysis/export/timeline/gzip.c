/* The JSON format, compressed. A thread compresses what that format writes to a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "export/timeline/format.h"

#define CHUNK_BYTES 65536
#define GZIP_WINDOW_BITS (15 + 16)
#define MEMORY_LEVEL 8

struct gzip {
    void *json;
    struct file *plain;  /* the writing end of the pipe */
    struct file *packed; /* the thread's until it is joined */
    int pipe[2];
    z_stream stream;
    GThread *thread;
};

static void *compress_pipe(void *data)
{
    struct gzip *gzip = data;
    z_stream *stream = &gzip->stream;
    unsigned char in[CHUNK_BYTES], out[CHUNK_BYTES];
    ssize_t count;
    do {
        count = TEMP_FAILURE_RETRY(read(gzip->pipe[0], in, sizeof in));
        stream->next_in = in;
        stream->avail_in = (unsigned)MAX(count, 0);
        do {
            stream->next_out = out;
            stream->avail_out = sizeof out;
            deflate(stream, count > 0 ? Z_NO_FLUSH : Z_FINISH);
            g_string_append_len(gzip->packed->buffer, (char *)out, stream->next_out - out);
        } while (!stream->avail_out);
        file_drain(gzip->packed);
    } while (count > 0);
    if (count < 0 && !gzip->packed->failure)
        gzip->packed->failure = EIO;
    deflateEnd(stream);
    return NULL;
}

static int start_thread(struct gzip *gzip)
{
    if (pipe2(gzip->pipe, O_CLOEXEC) != 0)
        return errno;
    if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY))
        return ENOMEM;
    gzip->thread = g_thread_try_new("gzip", compress_pipe, gzip, NULL);
    if (gzip->thread)
        return 0;
    deflateEnd(&gzip->stream);
    return EAGAIN;
}

static void *open_gzip(struct file *file, const struct run *run)
{
    struct gzip *gzip = g_new(struct gzip, 1);
    *gzip = (struct gzip){.packed = file, .pipe = {-1, -1}};
    int failure = start_thread(gzip);
    gzip->plain = file_of_stream(gzip->pipe[1]);
    if (failure)
        file->failure = gzip->plain->failure = failure;
    gzip->json = timeline_json_format.open(gzip->plain, run);
    return gzip;
}

static void *json_of(void *self)
{
    return ((struct gzip *)self)->json;
}

static void add_group(void *self, const struct timeline_group *group)
{
    timeline_json_format.group(json_of(self), group);
}

static void add_track(void *self, const struct timeline_track *track)
{
    timeline_json_format.track(json_of(self), track);
}

static void add_counter(void *self, const struct timeline_counter *counter)
{
    timeline_json_format.counter(json_of(self), counter);
}

static void add_slice(void *self, const struct timeline_slice *slice)
{
    timeline_json_format.slice(json_of(self), slice);
}

static void add_value(void *self, const struct timeline_counter *counter, uint64_t time_ns, double value)
{
    timeline_json_format.value(json_of(self), counter, time_ns, value);
}

static void add_origin(void *self)
{
    timeline_json_format.origin(json_of(self));
}

static void close_gzip(void *self)
{
    struct gzip *gzip = self;
    timeline_json_format.close(gzip->json);
    file_flush(gzip->plain);
    if (gzip->pipe[1] >= 0) {
        close(gzip->pipe[1]);
        if (gzip->thread)
            g_thread_join(gzip->thread);
        close(gzip->pipe[0]);
    }
    if (!gzip->packed->failure)
        gzip->packed->failure = gzip->plain->failure;
    file_discard(gzip->plain);
    g_free(gzip);
}

const struct timeline_format timeline_gzip_format = {
    .suffix = ".json.gz",
    .open = open_gzip,
    .group = add_group,
    .track = add_track,
    .counter = add_counter,
    .slice = add_slice,
    .value = add_value,
    .origin = add_origin,
    .close = close_gzip,
    .is_compressed = true,
};
