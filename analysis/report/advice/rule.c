/* What rules have in common. */
#include "report/advice/rule.h"

#define MAX_DOUBTFUL_GAP_NS 100000

uint64_t rule_context_waited_ns(const struct rule_context *rule_context, const struct thread *thread,
                                uint64_t from_ns, uint64_t to_ns, struct site *site)
{
    uint64_t waited_ns = 0;
    const struct past_wait *waits = rule_context->waits[thread->index];
    for (unsigned i = 0; i < RECENT_WAITS && waits[i].end_ns > from_ns; i++) {
        if (waits[i].end_ns <= to_ns) {
            waited_ns += waits[i].end_ns - MAX(waits[i].start_ns, from_ns);
            *site = waits[i].site;
        }
    }
    return waited_ns;
}

uint64_t rule_context_launch_gap_ns(const struct rule_context *rule_context)
{
    const struct idle_gap *idle_gap = rule_context->idle_gap;
    const uint64_t *idle_ns = idle_gap->by_activity_ns;
    /* A blocking copy waits too, and setting arguments is among the other calls. */
    uint64_t gap_ns =
        idle_ns[ACTIVITY_LAUNCH] + idle_ns[ACTIVITY_WAIT] + idle_ns[ACTIVITY_COPY] + idle_ns[ACTIVITY_OTHER];
    bool is_doubtful = idle_gap->is_novel || idle_gap->device->host->devices->len > 1;
    return is_doubtful ? MIN(gap_ns, MAX_DOUBTFUL_GAP_NS) : gap_ns;
}

uint64_t rule_context_exposed_ns(const struct rule_context *rule_context, enum activity activity,
                                 uint64_t host_ns)
{
    bool is_known = false;
    uint64_t limit_ns = 0;
    for (unsigned i = 0; i < rule_context->sweep->device_count; i++) {
        const struct device_time *device = &rule_context->sweep->devices[i];
        is_known |= device->operations > 0;
        uint64_t exposed_ns =
            device->times.idle_ns[activity] + (activity == ACTIVITY_COPY ? device->times.copies_ns : 0);
        limit_ns = MAX(limit_ns, exposed_ns);
    }
    return is_known ? MIN(host_ns, limit_ns) : host_ns;
}

struct weighted_site {
    struct site site;
    uint64_t sum_ns;
};

static guint hash_site(const void *key)
{
    const struct site *site = key;
    return g_direct_hash(site->function) * 31 + site->stack;
}

static gboolean same_site(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return a->function == b->function && a->stack == b->stack;
}

static struct weighted_site *find_site(struct cost_sum *cost_sum, struct site site)
{
    struct weighted_site *found = g_hash_table_lookup(cost_sum->sites, &site);
    if (!found) {
        found = g_new(struct weighted_site, 1);
        *found = (struct weighted_site){site};
        g_hash_table_add(cost_sum->sites, found);
    }
    return found;
}

void cost_sum_add(struct cost_sum *cost_sum, const struct thread *thread, struct site site, uint64_t cost_ns)
{
    if (!cost_sum->sites) {
        cost_sum->thread_ns = g_array_new(false, true, sizeof(uint64_t));
        cost_sum->sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
    }
    cost_sum->count++;
    cost_sum->sum_ns += cost_ns;

    guint slot = thread ? thread->index + 1 : 0;
    if (slot >= cost_sum->thread_ns->len)
        g_array_set_size(cost_sum->thread_ns, slot + 1);
    uint64_t *thread_ns = &g_array_index(cost_sum->thread_ns, uint64_t, slot);
    *thread_ns += cost_ns;
    cost_sum->worst_ns = MAX(cost_sum->worst_ns, *thread_ns);

    if (!cost_sum->latest || !same_site(&cost_sum->latest->site, &site))
        cost_sum->latest = find_site(cost_sum, site);
    cost_sum->latest->sum_ns += cost_ns;
    if (!cost_sum->heaviest || cost_sum->latest->sum_ns > cost_sum->heaviest->sum_ns)
        cost_sum->heaviest = cost_sum->latest;
}

struct site cost_sum_site(const struct cost_sum *cost_sum)
{
    return cost_sum->heaviest ? cost_sum->heaviest->site : (struct site){0};
}

void cost_sum_clear(struct cost_sum *cost_sum)
{
    g_clear_pointer(&cost_sum->thread_ns, g_array_unref);
    g_clear_pointer(&cost_sum->sites, g_hash_table_unref);
    *cost_sum = (struct cost_sum){0};
}
