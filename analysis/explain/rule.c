/* What rules have in common. */
#include "explain/rule.h"

#define MAX_DOUBTFUL_GAP_NS 100000

uint64_t scene_waited_ns(const struct scene *scene, const struct thread *thread, uint64_t from_ns,
                         uint64_t to_ns, struct site *site)
{
    uint64_t waited_ns = 0;
    const struct past_wait *waits = scene->waits[thread->index];
    for (unsigned i = 0; i < RECENT_WAITS && waits[i].end_ns > from_ns; i++) {
        if (waits[i].end_ns <= to_ns) {
            waited_ns += waits[i].end_ns - MAX(waits[i].start_ns, from_ns);
            *site = waits[i].site;
        }
    }
    return waited_ns;
}

uint64_t scene_launch_gap_ns(const struct scene *scene)
{
    const struct lull *lull = scene->lull;
    const uint64_t *idle_ns = lull->by_activity_ns;
    /* A blocking copy waits too, and setting arguments is among the other calls. */
    uint64_t gap_ns =
        idle_ns[ACTIVITY_LAUNCH] + idle_ns[ACTIVITY_WAIT] + idle_ns[ACTIVITY_COPY] + idle_ns[ACTIVITY_OTHER];
    bool is_doubtful = lull->is_novel || lull->device->host->devices->len > 1;
    return is_doubtful ? MIN(gap_ns, MAX_DOUBTFUL_GAP_NS) : gap_ns;
}

uint64_t scene_exposed_ns(const struct scene *scene, enum activity activity, uint64_t host_ns)
{
    bool is_known = false;
    uint64_t limit_ns = 0;
    for (unsigned i = 0; i < scene->sweep->device_count; i++) {
        const struct device_time *device = &scene->sweep->devices[i];
        is_known |= device->operations > 0;
        uint64_t exposed_ns = device->idle_ns[activity] + (activity == ACTIVITY_COPY ? device->copies_ns : 0);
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

static struct weighted_site *find_site(struct stake *stake, struct site site)
{
    struct weighted_site *found = g_hash_table_lookup(stake->sites, &site);
    if (!found) {
        found = g_new(struct weighted_site, 1);
        *found = (struct weighted_site){site};
        g_hash_table_add(stake->sites, found);
    }
    return found;
}

void stake_add(struct stake *stake, const struct thread *thread, struct site site, uint64_t cost_ns)
{
    if (!stake->sites) {
        stake->thread_ns = g_array_new(false, true, sizeof(uint64_t));
        stake->sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
    }
    stake->count++;
    stake->sum_ns += cost_ns;

    guint lane = thread ? thread->index + 1 : 0;
    if (lane >= stake->thread_ns->len)
        g_array_set_size(stake->thread_ns, lane + 1);
    uint64_t *thread_ns = &g_array_index(stake->thread_ns, uint64_t, lane);
    *thread_ns += cost_ns;
    stake->worst_ns = MAX(stake->worst_ns, *thread_ns);

    if (!stake->latest || !same_site(&stake->latest->site, &site))
        stake->latest = find_site(stake, site);
    stake->latest->sum_ns += cost_ns;
    if (!stake->heaviest || stake->latest->sum_ns > stake->heaviest->sum_ns)
        stake->heaviest = stake->latest;
}

struct site stake_site(const struct stake *stake)
{
    return stake->heaviest ? stake->heaviest->site : (struct site){0};
}

void stake_clear(struct stake *stake)
{
    g_clear_pointer(&stake->thread_ns, g_array_unref);
    g_clear_pointer(&stake->sites, g_hash_table_unref);
    *stake = (struct stake){0};
}
