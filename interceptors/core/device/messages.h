/* The messages of a communication library. Call these from a hook. */
#ifndef CORE_DEVICE_MESSAGES_H
#define CORE_DEVICE_MESSAGES_H

#include "core/record/call.h"
#include "iprof/message.h"

/* The id of a group of ranks, which is defined if it is new. Ignores `process` and `id`. 0 if there is no
 * room. */
uint32_t message_group(const struct iprof_group *group) SHARED(message_group);

/* Counts the message, and if `call` is recorded keeps it as that call's detail. Ignores `message->call`.
 * Needs no guest_enter(). */
void message_record(const struct call *call, const struct iprof_message *message) SHARED(message_record);

#endif
