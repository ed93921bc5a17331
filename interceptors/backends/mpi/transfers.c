/* The bytes of sends and receives, one-sided transfers and file access. */
#include "abi.h"
#include "communicators.h"
#include "core/device/memory.h"
#include "core/guest/map.h"
#include "requests.h"

static struct map matched_on; /* by the message that a probe gave: its communicator's group and instance */

static uint16_t place_flag(const void *buffer)
{
    return memory_is_on_device(buffer) ? IPROF_MESSAGE_ON_DEVICE : 0;
}

static void set_communicator(struct iprof_message *message, const struct communicator *communicator)
{
    message->group = communicator ? communicator->group : 0;
    message->instance = communicator ? communicator->instance : 0;
}

/* Putting off cancellation would be a tenth of what a small send costs us. So this runs outside
 * guest_enter(), and whatever it calls enters for the rare work that needs it. */
void mpi_send_after_unguarded(struct call *call, struct mpi_send *facts)
{
    bool is_file = facts->kind == IPROF_MESSAGE_FILE;
    if (call->failed || !(call->recorded || facts->persistent) || !abi_is_known() ||
        (!is_file && facts->peer == mpi.proc_null))
        return;
    struct iprof_message message = {.bytes = bytes_of(facts->count, facts->type),
                                    .peer = is_file ? IPROF_NO_PEER : facts->peer,
                                    .tag = (uint32_t)facts->tag,
                                    .function = call->function,
                                    .kind = facts->kind,
                                    .flags = facts->flags | place_flag(facts->buffer)};
    if (!is_file)
        set_communicator(&message, facts->kind == IPROF_MESSAGE_POINT ? communicator_of(facts->comm)
                                                                      : communicator_of_window(facts->comm));
    if (likely(!facts->persistent)) {
        message_record(call, &message);
        return;
    }
    struct guest guest = guest_enter();
    request_watch(handle_at(facts->persistent, 0), &message, true);
    guest_leave(guest);
}

void mpi_match_after(struct call *call, struct mpi_match *facts)
{
    if (call->failed || (facts->flag && !*facts->flag) || !abi_is_known())
        return;
    const struct communicator *communicator = communicator_of(facts->comm);
    uint64_t key = handle_key(handle_at(facts->matched, 0));
    void *both =
        communicator ? (void *)((uintptr_t)communicator->instance << 32 | communicator->group) : NULL;
    if (map_get(&matched_on, key) != both)
        map_set(&matched_on, key, both);
}

static bool is_counted(const struct call *call, const struct mpi_receive *facts)
{
    return (call->recorded || facts->is_persistent) && abi_is_known();
}

void mpi_receive_before(struct call *call, struct mpi_receive *facts)
{
    if (!is_counted(call, facts))
        return;
    if (facts->status && *facts->status == mpi.status_ignore)
        *facts->status = &facts->own_status;
    /* The call makes the handle null. */
    uintptr_t both =
        facts->matched ? (uintptr_t)map_get(&matched_on, handle_key(handle_at(facts->matched, 0))) : 0;
    facts->message.group = (uint32_t)both;
    facts->message.instance = (uint32_t)(both >> 32);
}

void mpi_receive_after(struct call *call, struct mpi_receive *facts)
{
    if (call->failed || !is_counted(call, facts))
        return;
    if (facts->send)
        mpi_send_after_unguarded(call, facts->send);
    bool has_communicator = !facts->is_file && !facts->matched;
    if (has_communicator && facts->peer == mpi.proc_null)
        return;
    struct iprof_message *message = &facts->message;
    message->peer = IPROF_NO_PEER;
    message->function = call->function;
    message->kind = facts->is_file ? IPROF_MESSAGE_FILE : IPROF_MESSAGE_POINT;
    message->flags = IPROF_MESSAGE_RECEIVED | place_flag(facts->buffer);
    if (has_communicator)
        set_communicator(message, communicator_of(facts->comm));
    if (facts->request)
        request_watch(handle_at(facts->request, 0), message, facts->is_persistent);
    else
        receipt_record(call, message, *facts->status);
}
