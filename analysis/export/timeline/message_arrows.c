/* Messages between two ranks with one communicator and tag do not overtake each other, so the nth send
 * belongs to the nth receipt. Where the two sides differ in number or bytes, as after a pause, that channel
 * gets no arrows. */
#include "export/timeline/message_arrows.h"

#include <string.h>

#include "model/messages.h"

#define MAX_MESSAGES 2000000
#define FIRST_ARROW ((uint64_t)1 << 48) /* above the ids of device operations */

struct channel_key {
    uint64_t communicator;
    int32_t from, to;
    uint64_t tag;
};

struct end {
    uint64_t time_ns, bytes;
};

struct channel {
    struct channel_key key;
    GArray *ends[2]; /* struct end: the sends, and the receipts */
    guint given[2];
    uint64_t first_arrow; /* 0 if it has none */
};

struct message_arrows {
    struct run *run;
    GHashTable *channels;
    uint64_t messages;
};

static guint hash_channel(const void *data)
{
    const struct channel_key *key = data;
    return (
        guint)((((key->communicator + (uint32_t)key->from) * 8191 + (uint32_t)key->to) * 8191 + key->tag) *
                   0x9e3779b97f4a7c15 >>
               32);
}

static gboolean same_channel(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct channel_key)) == 0;
}

static void free_channel(void *data)
{
    struct channel *channel = data;
    g_array_unref(channel->ends[0]);
    g_array_unref(channel->ends[1]);
    g_free(channel);
}

static bool is_receipt(const struct iprof_message *message)
{
    return message->flags & IPROF_MESSAGE_RECEIVED;
}

/* False for a message that has no arrow. One that a kernel carries is neither sent nor received by its call.
 */
static bool key_of(struct run *run, const struct span *call, const struct iprof_message *message,
                   struct channel_key *key)
{
    if (message->kind != IPROF_MESSAGE_POINT || message->flags & IPROF_MESSAGE_BY_KERNEL)
        return false;
    int32_t own = call->process->rank, peer = message_peer_rank(run, call->process, message);
    *key = (struct channel_key){message_communicator(run, call->process, message),
                                is_receipt(message) ? peer : own, is_receipt(message) ? own : peer,
                                message->tag};
    return key->communicator && own >= 0 && peer >= 0;
}

static void note_ends(void *data, const struct span *call)
{
    struct message_arrows *arrows = data;
    struct channel_key key;
    uint32_t next = 0;
    for (const struct iprof_message *message; (message = span_next_message(call, &next));) {
        if (!key_of(arrows->run, call, message, &key) || ++arrows->messages > MAX_MESSAGES)
            continue;
        struct channel *channel = g_hash_table_lookup(arrows->channels, &key);
        if (!channel) {
            channel = g_new(struct channel, 1);
            *channel = (struct channel){key,
                                        {g_array_new(false, false, sizeof(struct end)),
                                         g_array_new(false, false, sizeof(struct end))}};
            g_hash_table_add(arrows->channels, channel);
        }
        struct end end = {is_receipt(message) ? call->end_ns : call->start_ns, message->bytes};
        g_array_append_val(channel->ends[is_receipt(message)], end);
    }
}

static bool sides_agree(const struct channel *channel)
{
    uint64_t bytes[2] = {0};
    for (int side = 0; side < 2; side++)
        for (guint i = 0; i < channel->ends[side]->len; i++)
            bytes[side] += g_array_index(channel->ends[side], struct end, i).bytes;
    return channel->ends[0]->len == channel->ends[1]->len && bytes[0] == bytes[1];
}

struct message_arrows *message_arrows_new(struct run *run, struct order *order, GError **error)
{
    struct message_arrows *arrows = g_new(struct message_arrows, 1);
    *arrows =
        (struct message_arrows){run, g_hash_table_new_full(hash_channel, same_channel, free_channel, NULL)};
    if (!order_replay(order, SPAN_BIT(SPAN_CALL), note_ends, arrows, error)) {
        message_arrows_free(arrows);
        return NULL;
    }
    uint64_t next_arrow = FIRST_ARROW;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, arrows->channels);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct channel *channel = item;
        channel->first_arrow = arrows->messages <= MAX_MESSAGES && sides_agree(channel) ? next_arrow : 0;
        next_arrow += channel->ends[0]->len;
    }
    return arrows;
}

void message_arrows_free(struct message_arrows *arrows)
{
    g_hash_table_unref(arrows->channels);
    g_free(arrows);
}

void message_arrows_take(struct message_arrows *arrows, const struct span *call, span_taker *take, void *data)
{
    struct channel_key key;
    uint32_t next = 0;
    for (const struct iprof_message *message; (message = span_next_message(call, &next));) {
        struct channel *channel =
            key_of(arrows->run, call, message, &key) ? g_hash_table_lookup(arrows->channels, &key) : NULL;
        if (!channel || !channel->first_arrow)
            continue;
        guint index = channel->given[is_receipt(message)]++;
        const struct end *sent = &g_array_index(channel->ends[0], struct end, index);
        const struct end *got = &g_array_index(channel->ends[1], struct end, index);
        /* Two hosts' clocks may put the receipt first, and receipts may complete in another order than they
         * matched. */
        if (sent->time_ns >= got->time_ns || sent->bytes != got->bytes)
            continue;
        struct span mark = {.type = SPAN_NOTE, .process = call->process};
        mark.start_ns = mark.end_ns = is_receipt(message) ? got->time_ns : sent->time_ns;
        mark.note = (struct span_note){
            .track = "Messages",
            .name = is_receipt(message) ? names_printf(arrows->run->names, "from rank %d", key.from)
                                        : names_printf(arrows->run->names, "to rank %d", key.to),
            .attachment = {ATTACHMENT_MESSAGE, sizeof *message, message},
            .arrow = channel->first_arrow + index,
            .arrow_leaves = !is_receipt(message)};
        take(data, &mark);
    }
}
