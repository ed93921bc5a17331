/* What a call of a communication library moved. Part of the trace format: the numbers only append. */
#ifndef IPROF_MESSAGE_H
#define IPROF_MESSAGE_H

#include <stdint.h>

enum iprof_message_kind {
    IPROF_MESSAGE_POINT, /* point to point */
    IPROF_MESSAGE_ONE_SIDED,
    IPROF_MESSAGE_FILE,
    IPROF_MESSAGE_COLLECTIVE, /* of none of the following kinds, whose bus bandwidth has a factor */
    IPROF_MESSAGE_ALL_REDUCE,
    IPROF_MESSAGE_ALL_GATHER,
    IPROF_MESSAGE_ALL_TO_ALL, /* or a reduce-scatter */
};

enum iprof_message_flags {
    IPROF_MESSAGE_RECEIVED = 1 << 0,      /* else the bytes were sent */
    IPROF_MESSAGE_ON_DEVICE = 1 << 1,     /* the buffer is in a device's memory */
    IPROF_MESSAGE_WAITS_FOR_ALL = 1 << 2, /* no rank of the group finishes before all have begun */
    IPROF_MESSAGE_BY_KERNEL = 1 << 3,     /* the call only enqueues, and kernels do the work */
    IPROF_MESSAGE_DEFERRED = 1 << 4,      /* a later call of the thread launches those kernels */
};

#define IPROF_NO_PEER (-1)

/* A communicator is a `group` and an `instance`: how many with the same members the process had made before.
 */
struct iprof_message {
    uint64_t call; /* that sent it, or that completed its receipt */
    uint64_t bytes;
    uint32_t group; /* 0 for a file */
    uint32_t instance;
    int32_t peer;      /* its rank in the group, or IPROF_NO_PEER */
    uint32_t tag;      /* for a collective, how many the communicator has had before it */
    uint32_t function; /* that the bytes are counted under: for a receipt, the one that posted it */
    uint16_t kind;
    uint16_t flags;
};

#define IPROF_MESSAGE_WORDS (sizeof(struct iprof_message) / sizeof(uint64_t))

/* The last key of IPROF_TOTAL_MESSAGES. */
#define IPROF_MAX_GROUPS (1 << 20)

static inline uint32_t iprof_message_key(const struct iprof_message *message)
{
    return message->group << 12 | message->kind << 8 | message->flags;
}

static inline struct iprof_message iprof_message_of_key(uint32_t function, uint32_t peer, uint32_t key)
{
    return (struct iprof_message){.group = key >> 12,
                                  .peer = (int32_t)peer,
                                  .function = function,
                                  .kind = key >> 8 & 15,
                                  .flags = key & 255};
}

#endif
