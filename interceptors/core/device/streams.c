/* Numbers a runtime's streams, and follows which of them are being captured into a graph. */
#include "core/device/streams.h"

#include "core/guest/map.h"
#include "core/guest/pool.h"

#define LEGACY_STREAM 1
#define PER_THREAD_STREAM 2

/* A capture is named by a serial number above the pool number of the stream that began it. So it ends for all
 * the streams that joined it when that one says so. */
struct stream {
    struct pool_item item;
    uint32_t number;
    _Atomic uint64_t began;
    _Atomic uint64_t capture;          /* the latest that it was part of */
    _Atomic uint64_t captured_kernels; /* on all streams, in the capture that this one began */
};

static struct pool streams = {.item_bytes = sizeof(struct stream)};
static struct map by_handle;
static struct map event_captures;
static struct stream null_stream = {.number = 1};
static THREAD_LOCAL struct stream *own_stream;
static _Atomic uint64_t era = 1; /* advanced after a stream_state() has changed */

static struct stream *new_stream(void)
{
    static _Atomic uint32_t count = 1;
    struct stream *stream = pool_take(&streams);
    if (stream)
        stream->number = ++count;
    return stream;
}

NEVER_INLINE struct stream *add_stream(uintptr_t key)
{
    struct guest guest = guest_enter();
    guest_lock();
    struct stream *stream = map_get(&by_handle, key);
    if (!stream && (stream = new_stream()))
        map_set(&by_handle, key, stream);
    guest_unlock();
    guest_leave(guest);
    return stream;
}

static inline struct stream *stream_of(const void *handle, bool per_thread)
{
    uintptr_t key = (uintptr_t)handle;
    if (key <= LEGACY_STREAM && !per_thread)
        return &null_stream;
    if (key <= PER_THREAD_STREAM)
        return own_stream ? own_stream : (own_stream = new_stream());

    struct stream *stream = map_get(&by_handle, key);
    return likely(stream) ? stream : add_stream(key);
}

bool stream_forget(const void *handle)
{
    guest_lock();
    struct stream *stream = map_get(&by_handle, (uintptr_t)handle);
    bool was_capturing = stream && stream->began;
    if (stream) {
        map_set(&by_handle, (uintptr_t)handle, NULL);
        stream->began = stream->capture = 0;
        pool_give(&streams, stream);
        era++;
    }
    guest_unlock();
    return was_capturing;
}

uint32_t stream_number(const void *handle, bool per_thread)
{
    const struct stream *stream = stream_of(handle, per_thread);
    return stream ? stream->number : 0;
}

void stream_created(const void *handle)
{
    stream_forget(handle); /* a reset of the device destroys streams unseen */
    stream_of(handle, false);
}

static bool is_open(uint64_t capture)
{
    return capture && ((struct stream *)pool_item(&streams, (uint32_t)capture))->began == capture;
}

bool stream_is_captured(const void *handle, bool per_thread)
{
    const struct stream *stream = stream_of(handle, per_thread);
    return stream && is_open(stream->capture);
}

struct stream_state stream_state(const void *handle, bool per_thread)
{
    /* A launch empties the first-level cache, so each pointer that the next one follows is a miss. */
    static THREAD_LOCAL struct {
        uint64_t era;
        const void *handle;
        bool per_thread;
        struct stream_state state;
    } latest;
    uint64_t now = era;
    if (likely(latest.era == now && latest.handle == handle && latest.per_thread == per_thread))
        return latest.state;
    const struct stream *stream = stream_of(handle, per_thread);
    if (!stream)
        return (struct stream_state){0};
    latest = (__typeof__(latest)){now, handle, per_thread, {stream->number, is_open(stream->capture)}};
    return latest.state;
}

bool stream_captures_kernel(const void *handle, bool per_thread)
{
    const struct stream *stream = stream_of(handle, per_thread);
    uint64_t capture = stream ? stream->capture : 0;
    if (!is_open(capture))
        return false;
    ((struct stream *)pool_item(&streams, (uint32_t)capture))->captured_kernels++;
    return true;
}

uint64_t stream_capture(enum capture_step step, const void *handle, bool per_thread, const void *event)
{
    static _Atomic uint64_t serial;
    struct stream *stream = stream_of(handle, per_thread);
    if (!stream)
        return 0;
    uint64_t capture = (uintptr_t)map_get(&event_captures, (uintptr_t)event);

    switch (step) {
    case CAPTURE_BEGINS:
        stream->captured_kernels = 0;
        if (stream != &null_stream)
            stream->capture = stream->began = ++serial << 32 | stream->item.number;
        era++;
        break;
    case CAPTURE_ENDS:
        stream->began = 0;
        era++;
        break;
    case CAPTURE_FORKS:
        if (capture != stream->capture && (is_open(capture) || is_open(stream->capture)))
            map_set(&event_captures, (uintptr_t)event, (void *)(uintptr_t)stream->capture);
        break;
    case CAPTURE_JOINS:
        if (stream != &null_stream && is_open(capture)) {
            stream->capture = capture;
            era++;
        }
        break;
    }
    return stream->captured_kernels;
}
