/* Keeps the groups that each process defined, and finds a message's peer among those of the others. */
#include "model/messages.h"

struct groups {
    GHashTable *by_id;     /* struct iprof_group, by process and id. It owns them. */
    GHashTable *by_member; /* by key and rank */
};

static guint hash_pair(uint64_t wide, uint32_t narrow)
{
    return (guint)((wide + narrow) * 0x9e3779b97f4a7c15 >> 32);
}

static guint hash_id(const void *group)
{
    return hash_pair(((const struct iprof_group *)group)->process * 8191,
                     ((const struct iprof_group *)group)->id);
}

static gboolean same_id(const void *left, const void *right)
{
    const struct iprof_group *a = left, *b = right;
    return a->process == b->process && a->id == b->id;
}

static guint hash_member(const void *group)
{
    return hash_pair(((const struct iprof_group *)group)->key, ((const struct iprof_group *)group)->rank);
}

static gboolean same_member(const void *left, const void *right)
{
    const struct iprof_group *a = left, *b = right;
    return a->key == b->key && a->rank == b->rank;
}

struct groups *groups_new(void)
{
    struct groups *groups = g_new(struct groups, 1);
    *groups = (struct groups){g_hash_table_new_full(hash_id, same_id, g_free, NULL),
                              g_hash_table_new(hash_member, same_member)};
    return groups;
}

void groups_free(struct groups *groups)
{
    g_hash_table_unref(groups->by_member);
    g_hash_table_unref(groups->by_id);
    g_free(groups);
}

void groups_add(struct groups *groups, const struct iprof_group *event)
{
    if (!event->id || g_hash_table_contains(groups->by_id, event))
        return;
    struct iprof_group *group = g_memdup2(event, sizeof *event);
    g_hash_table_add(groups->by_id, group);
    if (group->key)
        g_hash_table_add(groups->by_member, group);
}

bool messages_in(const struct run *run)
{
    return g_hash_table_size(run->groups->by_id);
}

const struct iprof_group *message_group(const struct run *run, const struct process *process,
                                        const struct iprof_message *message)
{
    static const struct iprof_group unknown;
    const struct iprof_group *group = g_hash_table_lookup(
        run->groups->by_id, &(struct iprof_group){.process = process->id, .id = message->group});
    return group ? group : &unknown;
}

int32_t message_peer_rank(struct run *run, const struct process *process, const struct iprof_message *message)
{
    if (message->peer < 0)
        return -1;
    const struct iprof_group *group = message_group(run, process, message);
    if (group->peers_are_ranks)
        return message->peer;
    const struct iprof_group *peers =
        g_hash_table_lookup(run->groups->by_member,
                            &(struct iprof_group){.key = group->peers_key, .rank = (uint32_t)message->peer});
    return peers ? run_process(run, peers->process)->rank : -1;
}

uint64_t message_communicator(const struct run *run, const struct process *process,
                              const struct iprof_message *message)
{
    const struct iprof_group *group = message_group(run, process, message);
    if (!group->key || !group->peers_key)
        return 0;
    return (MIN(group->key, group->peers_key) * 3 + MAX(group->key, group->peers_key)) * 8191 +
           message->instance;
}
