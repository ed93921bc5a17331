/* The messages of communication libraries, and the groups of ranks that exchanged them. */
#ifndef MODEL_MESSAGES_H
#define MODEL_MESSAGES_H

#include "iprof/message.h"
#include "model/span.h"

struct groups *groups_new(void);
void groups_free(struct groups *groups);

/* For the decoder. */
void groups_add(struct groups *groups, const struct iprof_group *event);

/* Whether the run has any. */
bool messages_in(const struct run *run);

/* Never NULL: one that the trace lacks is all zeros. */
const struct iprof_group *message_group(const struct run *run, const struct process *process,
                                        const struct iprof_message *message);

/* The job's rank of the message's other end, or -1 if it has none or that is not known. */
int32_t message_peer_rank(struct run *run, const struct process *process,
                          const struct iprof_message *message);

/* Equal on all ranks of one communicator, the two sides of an intercommunicator included. 0 if it is not
 * known. */
uint64_t message_communicator(const struct run *run, const struct process *process,
                              const struct iprof_message *message);

static inline struct iprof_message message_of_total(const struct total *total)
{
    struct iprof_message message = iprof_message_of_key(total->key.a, total->key.b, total->key.c);
    message.bytes = total->values[IPROF_BYTES];
    return message;
}

/* The messages of a call, one after another, and then NULL. Start with *next at 0. */
static inline const struct iprof_message *span_next_message(const struct span *span, uint32_t *next)
{
    const struct call_facts *facts = span->type == SPAN_CALL ? span->call.facts : NULL;
    while (facts && *next < facts->attachment_count) {
        const struct attachment *attachment = &facts->attachments[(*next)++];
        if (attachment->tag == ATTACHMENT_MESSAGE)
            return attachment->data;
    }
    return NULL;
}

/* The time of the kernels that a call launched. */
static inline uint64_t span_kernels_ns(const struct span *span)
{
    uint64_t sum_ns = 0;
    for (uint32_t i = 0; span->call.facts && i < span->call.facts->launched_count; i++)
        if (span->call.facts->launched[i].operation->info.kind == IPROF_KIND_KERNEL)
            sum_ns += span->call.facts->launched[i].duration_ns;
    return sum_ns;
}

#endif
