/* Matches each collective across the ranks, and sums who waited for whom. */
#include "report/communication/waits.h"

#include "model/compare.h"

#define MAX_OPEN \
    262144 /* collectives that some rank has not been seen to join; later ones are left to the totals */

struct collective {
    uint64_t communicator;
    uint32_t number;
    uint32_t joined;
    bool is_mismatched;
    const struct name *function;
    uint64_t sum_ns, least_ns, most_ns;
    const struct process *last;
    struct site longest;
};

struct blame {
    uint64_t wait_ns, collectives;
    uint64_t heaviest_ns;
    struct site site;
};

struct function_sum {
    struct function_wait result;
    uint64_t matched; /* calls whose collectives were seen on every rank */
    /* From the totals: */
    uint64_t calls, communicator, ranks;
    bool is_mixed; /* the ranks' calls are not all of the same collectives */
    uint64_t sum_ns, least_ns, each_calls;
    struct process *least;
    struct site site;
};

struct waits {
    struct run *run;
    GHashTable *open;      /* struct collective */
    GHashTable *functions; /* struct function_sum, by name */
    struct blame *blames;  /* by the index of a process */
};

static guint hash_collective(const void *key)
{
    const struct collective *collective = key;
    return (guint)(collective->communicator >> 20) + collective->number;
}

static gboolean same_collective(const void *left, const void *right)
{
    const struct collective *a = left, *b = right;
    return a->communicator == b->communicator && a->number == b->number;
}

struct waits *waits_new(struct run *run)
{
    struct waits *waits = g_new(struct waits, 1);
    *waits = (struct waits){run, g_hash_table_new_full(hash_collective, same_collective, g_free, NULL),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_new0(struct blame, run->processes->len + 1)};
    return waits;
}

void waits_free(struct waits *waits)
{
    g_hash_table_unref(waits->open);
    g_hash_table_unref(waits->functions);
    g_free(waits->blames);
    g_free(waits);
}

static struct function_sum *sum_of(struct waits *waits, const struct name *function)
{
    struct function_sum *sum = g_hash_table_lookup(waits->functions, function);
    if (!sum)
        g_hash_table_insert(waits->functions, (void *)function, sum = g_new0(struct function_sum, 1));
    return sum;
}

static void blame(struct waits *waits, const struct process *process, uint64_t wait_ns, struct site site)
{
    struct blame *blamed = &waits->blames[process->index];
    blamed->wait_ns += wait_ns;
    if (wait_ns >= blamed->heaviest_ns) {
        blamed->heaviest_ns = wait_ns;
        blamed->site = site;
    }
}

static void close_collective(struct waits *waits, const struct collective *collective)
{
    uint64_t wait_ns = collective->sum_ns - collective->joined * collective->least_ns;
    struct function_sum *sum = sum_of(waits, collective->function);
    sum->result.wait_ns += wait_ns;
    sum->matched += collective->joined;
    if (collective->joined > 1) {
        blame(waits, collective->last, wait_ns / (collective->joined - 1), collective->longest);
        waits->blames[collective->last->index].collectives++;
    }
}

void waits_take(struct waits *waits, const struct span *span)
{
    const struct iprof_message *message = span_next_message(span, &(uint32_t){0});
    if (!message || (message->flags & (IPROF_MESSAGE_WAITS_FOR_ALL | IPROF_MESSAGE_DEFERRED)) !=
                        IPROF_MESSAGE_WAITS_FOR_ALL)
        return;
    uint64_t time_ns =
        message->flags & IPROF_MESSAGE_BY_KERNEL ? span_kernels_ns(span) : span_duration_ns(span);
    struct collective key = {message_communicator(waits->run, span->process, message), message->tag,
                             .function = span->call.function->name, .least_ns = UINT64_MAX};
    if (!key.communicator || !time_ns)
        return;
    struct collective *collective = g_hash_table_lookup(waits->open, &key);
    if (!collective && g_hash_table_size(waits->open) >= MAX_OPEN)
        return;
    if (!collective)
        g_hash_table_add(waits->open, collective = g_memdup2(&key, sizeof key));
    collective->is_mismatched |= collective->function != key.function;
    collective->sum_ns += time_ns;
    if (time_ns < collective->least_ns) {
        collective->least_ns = time_ns;
        collective->last = span->process;
    }
    if (time_ns > collective->most_ns) {
        collective->most_ns = time_ns;
        collective->longest = site_of_call(span);
    }
    if (++collective->joined < message_group(waits->run, span->process, message)->size)
        return;
    if (!collective->is_mismatched)
        close_collective(waits, collective);
    g_hash_table_remove(waits->open, collective);
}

/* One process's calls of one function. */
struct own_calls {
    uint64_t calls, time_ns;
    uint64_t collectives, communicator;
    bool is_mixed;
};

static struct own_calls *own_calls_of(GHashTable *own, const struct function *function)
{
    struct own_calls *calls = g_hash_table_lookup(own, function);
    if (!calls)
        g_hash_table_insert(own, (void *)function, calls = g_new0(struct own_calls, 1));
    return calls;
}

static void add_own_calls(struct waits *waits, const struct function *function, const struct own_calls *own)
{
    struct function_sum *sum = sum_of(waits, function->name);
    if (!sum->ranks++) {
        sum->communicator = own->communicator;
        sum->each_calls = own->calls;
    }
    sum->is_mixed |= own->is_mixed || !own->communicator || own->collectives != own->calls ||
                     own->communicator != sum->communicator || own->calls != sum->each_calls;
    sum->calls += own->collectives;
    sum->sum_ns += own->time_ns;
    if (!sum->least || own->time_ns < sum->least_ns) {
        sum->least = function->process;
        sum->least_ns = own->time_ns;
        sum->site = (struct site){function};
    }
}

static void add_totals(struct waits *waits, struct process *process, GHashTable *own)
{
    EACH_TOTAL (total, &process->totals) {
        struct iprof_message message = message_of_total(total);
        if (total->key.kind == IPROF_TOTAL_CALLS && total->key.b == IPROF_CALLER_PROGRAM) {
            const struct function *function = run_function(waits->run, process, total->key.a);
            if (function->class != IPROF_CLASS_COMMUNICATE)
                continue;
            own_calls_of(own, function)->calls += total->values[IPROF_COUNT];
            own_calls_of(own, function)->time_ns += total->values[IPROF_TIME];
        } else if (total->key.kind == IPROF_TOTAL_MESSAGES && message.flags & IPROF_MESSAGE_WAITS_FOR_ALL) {
            struct own_calls *calls = own_calls_of(own, run_function(waits->run, process, message.function));
            uint64_t communicator = message_communicator(waits->run, process, &message);
            calls->is_mixed |= message.flags & IPROF_MESSAGE_BY_KERNEL ||
                               (calls->collectives && communicator != calls->communicator);
            calls->communicator = communicator;
            calls->collectives += total->values[IPROF_COUNT];
        }
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, own);
    for (void *function, *calls; g_hash_table_iter_next(&iterator, &function, &calls);)
        if (((struct own_calls *)calls)->collectives)
            add_own_calls(waits, function, calls);
    g_hash_table_remove_all(own);
}

void waits_finish(struct waits *waits)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < waits->run->processes->len; i++)
        add_totals(waits, waits->run->processes->pdata[i], own);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->functions);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        struct function_sum *sum = value;
        if (sum->matched && sum->matched >= sum->calls)
            continue;
        bool has_bound = !sum->is_mixed && sum->ranks > 1;
        uint64_t bound_ns = has_bound ? sum->sum_ns - sum->ranks * sum->least_ns : 0;
        sum->result.is_lower_bound = true;
        if (bound_ns > sum->result.wait_ns) {
            blame(waits, sum->least, (bound_ns - sum->result.wait_ns) / (sum->ranks - 1), sum->site);
            waits->blames[sum->least->index].collectives = 0;
            sum->result.wait_ns = bound_ns;
        }
        if (!has_bound && !sum->matched)
            g_hash_table_iter_remove(&iterator);
    }
}

const struct function_wait *waits_of(const struct waits *waits, const struct name *function)
{
    const struct function_sum *sum = g_hash_table_lookup(waits->functions, function);
    return sum ? &sum->result : NULL;
}

static int compare_ns(const void *left, const void *right)
{
    RETURN_IF_DIFFERENT(*(const uint64_t *)left, *(const uint64_t *)right);
    return 0;
}

/* Some rank is always last. One is late if it kept the others waiting far longer than the typical rank did.
 */
struct late_rank waits_late_rank(const struct waits *waits)
{
    g_autoptr(GArray) all_ns = g_array_new(false, false, sizeof(uint64_t));
    struct late_rank late = {0};
    for (guint i = 0; i < waits->run->processes->len; i++) {
        struct process *process = waits->run->processes->pdata[i];
        const struct blame *blamed = &waits->blames[i];
        if (!process->events_read[IPROF_EVENT_group])
            continue;
        g_array_append_val(all_ns, blamed->wait_ns);
        if (blamed->wait_ns > late.wait_ns)
            late = (struct late_rank){process, blamed->wait_ns, blamed->collectives, blamed->site};
    }
    g_array_sort(all_ns, compare_ns);
    bool stands_out =
        all_ns->len > 1 && late.wait_ns > 3 * g_array_index(all_ns, uint64_t, (all_ns->len - 2) / 2);
    return stands_out && late.process && late.process->rank >= 0 ? late : (struct late_rank){0};
}
