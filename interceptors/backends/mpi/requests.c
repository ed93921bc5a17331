/* Follows requests from their start to the wait or test that completes them. */
#include "requests.h"

#include <stdlib.h>

#include "abi.h"
#include "core/guest/map.h"
#include "core/record/definitions.h"

/* One for each value of a handle, which MPI reuses. So only a new value takes a lock. */
struct request {
    _Atomic uint64_t awaited; /* a serial number while a receipt is under way, else 0 */
    uint64_t serial;
    bool is_persistent;
    struct iprof_message message;
};

/* Once a request is complete, another thread may get its handle before our hook runs. So a wait works on
 * copies, and so does a start. */
struct awaited {
    struct request *request; /* NULL if the call does nothing to it that we follow */
    mpi_handle handle;
    uint64_t serial;
    struct iprof_message message;
};

static struct map requests;
static _Atomic bool has_cancelled;

static THREAD_LOCAL struct {
    struct awaited *awaited;
    struct mpi_status *statuses;
    int capacity;
    const struct call *user; /* a callback may wait inside a wait */
} scratch;

static void lose_bytes(void)
{
    define_warning(IPROF_LOSS_TOTALS,
                   "there was no memory to follow some MPI requests: their bytes are missing");
}

struct request *request_watch(mpi_handle handle, const struct iprof_message *message, bool is_persistent)
{
    struct request *request = map_get(&requests, handle_key(handle));
    if (unlikely(!request) &&
        (!(request = calloc(1, sizeof *request)) || !map_set(&requests, handle_key(handle), request))) {
        free(request);
        lose_bytes();
        return NULL;
    }
    request->message = *message;
    request->is_persistent = is_persistent;
    atomic_store_explicit(&request->awaited, is_persistent ? 0 : ++request->serial, memory_order_release);
    return request;
}

void receipt_record(const struct call *call, struct iprof_message *message, const void *status)
{
    int64_t bytes = 0;
    int is_cancelled = 0;
    if (message->kind == IPROF_MESSAGE_POINT) {
        const int *source_and_tag = (const void *)((const char *)status + mpi.source_offset);
        if (source_and_tag[0] < 0 ||
            (has_cancelled && mpi.Test_cancelled(status, &is_cancelled) == 0 && is_cancelled))
            return;
        message->peer = source_and_tag[0];
        message->tag = (uint32_t)source_and_tag[1];
    }
    if (mpi.Get_elements_x(status, mpi.byte, &bytes) == 0 && bytes > 0)
        message->bytes = (uint64_t)bytes;
    message_record(call, message);
}

void mpi_drop_request_before(struct call *call, struct mpi_drop_request *facts)
{
    (void)call;
    if (facts->cancels) {
        has_cancelled = true;
        return;
    }
    struct request *request = facts->request && abi_is_known()
                                  ? map_get(&requests, handle_key(handle_at(facts->request, 0)))
                                  : NULL;
    if (request) {
        request->is_persistent = false;
        request->awaited = 0;
    }
}

static void free_scratch(void *unused)
{
    (void)unused;
    free(scratch.awaited);
    scratch = (__typeof__(scratch)){0};
}

static bool fit_scratch(int count)
{
    static struct thread_exit hook = {free_scratch};
    if (likely(count <= scratch.capacity))
        return true;
    free_scratch(NULL);
    size_t capacity = 2 * (size_t)count;
    if (capacity > INT32_MAX ||
        !(scratch.awaited = malloc(capacity * (sizeof *scratch.awaited + sizeof *scratch.statuses)))) {
        lose_bytes();
        return false;
    }
    scratch.statuses = (struct mpi_status *)(scratch.awaited + capacity);
    scratch.capacity = (int)capacity;
    guest_at_thread_exit(&hook);
    return true;
}

/* Stacks grow down, so a user at or below this call was left by a jump. */
static bool can_use_scratch(const struct call *call, int count)
{
    return abi_is_known() && (uintptr_t)scratch.user <= (uintptr_t)call && fit_scratch(count);
}

/* Open MPI replaces a request that is started while its last message is still buffered. So each is forgotten
 * before the start, and watched again under the handle that it has afterwards. */
void mpi_start_requests_before(struct call *call, struct mpi_start_requests *facts)
{
    if (!facts->requests || !can_use_scratch(call, facts->count))
        return;
    for (int i = 0; i < facts->count; i++) {
        struct request *request = map_get(&requests, handle_key(handle_at(facts->requests, i)));
        scratch.awaited[i].request = NULL;
        if (request && request->is_persistent) {
            scratch.awaited[i] = (struct awaited){request, .message = request->message};
            request->is_persistent = false;
            facts->is_watched = true;
        }
    }
    scratch.user = facts->is_watched ? call : NULL;
}

void mpi_start_requests_after(struct call *call, struct mpi_start_requests *facts)
{
    if (!facts->is_watched)
        return;
    scratch.user = NULL;
    for (int i = 0; i < facts->count; i++) {
        if (!scratch.awaited[i].request)
            continue;
        struct request *request =
            request_watch(handle_at(facts->requests, i), &scratch.awaited[i].message, true);
        if (!request || call->failed || !call->recorded)
            continue;
        if (request->message.flags & IPROF_MESSAGE_RECEIVED)
            request->awaited = ++request->serial;
        else
            message_record(call, &request->message);
    }
}

void mpi_complete_before(struct call *call, struct mpi_complete *facts)
{
    if (!facts->requests || !can_use_scratch(call, facts->count))
        return;
    for (int i = 0; i < facts->count; i++) {
        mpi_handle handle = handle_at(facts->requests, i);
        struct request *request = map_get(&requests, handle_key(handle));
        uint64_t serial = request ? atomic_load_explicit(&request->awaited, memory_order_acquire) : 0;
        scratch.awaited[i].request = NULL;
        if (serial) {
            scratch.awaited[i] = (struct awaited){request, handle, serial, request->message};
            facts->is_watched = true;
        }
    }
    scratch.user = facts->is_watched ? call : NULL;
    if (facts->is_watched && *facts->statuses == mpi.status_ignore)
        *facts->statuses = scratch.statuses;
}

static void stop_awaiting(struct awaited *awaited)
{
    atomic_compare_exchange_strong(&awaited->request->awaited, &awaited->serial, 0);
}

static int completed_count(const struct mpi_complete *facts)
{
    if (facts->flag && !*facts->flag)
        return 0;
    if (facts->completed)
        return *facts->completed;
    return facts->indices ? *facts->indices != MPI_UNDEFINED : facts->count;
}

void mpi_complete_after(struct call *call, struct mpi_complete *facts)
{
    if (!facts->is_watched)
        return;
    scratch.user = NULL;
    if (call->failed) {
        /* The statuses cannot be trusted. A request that is over has become the null request. */
        for (int i = 0; i < facts->count; i++)
            if (scratch.awaited[i].request && handle_at(facts->requests, i) != scratch.awaited[i].handle)
                stop_awaiting(&scratch.awaited[i]);
        return;
    }
    for (int i = 0, count = completed_count(facts); i < count; i++) {
        int index = facts->indices ? facts->indices[i] : i;
        if (index < 0 || index >= facts->count || !scratch.awaited[index].request)
            continue;
        stop_awaiting(&scratch.awaited[index]);
        receipt_record(call, &scratch.awaited[index].message,
                       (const char *)*facts->statuses + (size_t)i * mpi.status_bytes);
    }
}
