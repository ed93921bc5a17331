/* Numbers streams in order of creation, and follows which of them are being captured. */
#include "core/guest/map.h"
#include "core/guest/pool.h"
#include "labels.h"
#include "state.h"

#define LEGACY_STREAM 1 /* the handles hipStreamLegacy and hipStreamPerThread */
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

static struct stream *new_stream(void)
{
    static _Atomic uint32_t count = 1;
    struct stream *stream = pool_take(&streams);
    if (stream)
        stream->number = ++count;
    return stream;
}

static struct stream *stream_of(const void *handle, bool per_thread)
{
    uintptr_t key = (uintptr_t)handle;
    if (key <= LEGACY_STREAM && !per_thread)
        return &null_stream;
    if (key <= PER_THREAD_STREAM)
        return own_stream ? own_stream : (own_stream = new_stream());

    struct stream *stream = map_get(&by_handle, key);
    if (likely(stream))
        return stream;
    guest_lock();
    if (!(stream = map_get(&by_handle, key)) && (stream = new_stream()))
        map_set(&by_handle, key, stream);
    guest_unlock();
    return stream;
}

static void forget(const void *handle)
{
    guest_lock();
    struct stream *stream = map_get(&by_handle, (uintptr_t)handle);
    if (stream) {
        map_set(&by_handle, (uintptr_t)handle, NULL);
        stream->began = stream->capture = 0;
        pool_give(&streams, stream);
    }
    guest_unlock();
}

uint32_t stream_number(hipStream_t handle, bool per_thread)
{
    const struct stream *stream = stream_of(handle, per_thread);
    return stream ? stream->number : 0;
}

uint32_t hip_stream_number(const void *stream)
{
    return stream_number((hipStream_t)stream, false);
}

void hip_new_stream_after(struct call *call, struct hip_new_stream *facts)
{
    if (call->failed)
        return;
    forget(facts->stream); /* hipDeviceReset() destroys streams unseen */
    stream_of(facts->stream, false);
}

/* Afterwards, the handle may already be another thread's new stream. */
void hip_end_stream_before(struct call *call, struct hip_end_stream *facts)
{
    (void)call;
    forget(facts->stream);
}

static bool is_open(uint64_t capture)
{
    return capture && ((struct stream *)pool_item(&streams, (uint32_t)capture))->began == capture;
}

bool stream_is_captured(hipStream_t handle, bool per_thread)
{
    const struct stream *stream = stream_of(handle, per_thread);
    return stream && is_open(stream->capture);
}

bool stream_captures_kernel(hipStream_t handle, bool per_thread)
{
    const struct stream *stream = stream_of(handle, per_thread);
    uint64_t capture = stream ? stream->capture : 0;
    if (!is_open(capture))
        return false;
    ((struct stream *)pool_item(&streams, (uint32_t)capture))->captured_kernels++;
    return true;
}

void hip_capture_after(struct call *call, struct hip_capture *facts)
{
    static _Atomic uint64_t serial;
    /* A capture that went wrong is over too, unless the wrong thread tried to end it. */
    bool happened =
        facts->step == CAPTURE_ENDS ? facts->result != hipErrorStreamCaptureWrongThread : !call->failed;
    struct stream *stream = happened ? stream_of(facts->stream, facts->per_thread) : NULL;
    if (!stream)
        return;
    uintptr_t event = (uintptr_t)facts->event;
    uint64_t capture = (uintptr_t)map_get(&event_captures, event);

    switch (facts->step) {
    case CAPTURE_BEGINS:
        stream->captured_kernels = 0;
        if (stream != &null_stream)
            stream->capture = stream->began = ++serial << 32 | stream->item.number;
        break;
    case CAPTURE_ENDS:
        stream->began = 0;
        graph_set_kernels(facts->graph, stream->captured_kernels);
        break;
    case CAPTURE_FORKS:
        if (capture != stream->capture && (is_open(capture) || is_open(stream->capture)))
            map_set(&event_captures, event, (void *)(uintptr_t)stream->capture);
        break;
    case CAPTURE_JOINS:
        if (stream != &null_stream && is_open(capture))
            stream->capture = capture;
        break;
    }
}
