/* Sums each rank's time on its devices, in the program's calls, and in those of them that wait. */
#include "export/html/ranks.h"

#include "model/compare.h"
#include "model/extrapolation.h"
#include "report/breakdown/sweep.h"

struct rank {
    const struct part *part;
    int32_t number;
    uint64_t start_ns, end_ns; /* on its host's clock; the end is 0 if it is not known */
    uint64_t kernels_ns, copies_ns, calls_ns, waiting_ns;
};

static void add_total(struct rank *rank, struct run *run, struct process *process, const struct total *total,
                      uint64_t time_ns)
{
    if (total_is_of_device(total)) {
        const struct operation *operation = run_operation(run, process, total->key.a);
        if (!operation->hidden)
            *(operation->info.kind == IPROF_KIND_KERNEL ? &rank->kernels_ns : &rank->copies_ns) += time_ns;
    } else if (total->key.kind == IPROF_TOTAL_CALLS && iprof_caller_acts_for_program(total->key.b)) {
        const struct function *function = run_function(run, process, total->key.a);
        time_ns = function->hidden ? 0 : time_ns;
        rank->calls_ns += time_ns;
        rank->waiting_ns += activity_of_class[function->class] == ACTIVITY_WAIT ? time_ns : 0;
    }
}

/* `ranks` begins with one for each part. Ranks that share a part, as under `iprof-c mpirun`, follow. */
static struct rank *rank_of(GArray *ranks, const struct run *run, const struct process *process)
{
    if (process->rank == process->part->begin.rank)
        return &g_array_index(ranks, struct rank, process->part->index);
    guint i = run->parts->len;
    while (i < ranks->len && (g_array_index(ranks, struct rank, i).part != process->part ||
                              g_array_index(ranks, struct rank, i).number != process->rank))
        i++;
    if (i == ranks->len)
        g_array_append_val(ranks, ((struct rank){process->part, process->rank, UINT64_MAX}));
    struct rank *rank = &g_array_index(ranks, struct rank, i);
    rank->start_ns = MIN(rank->start_ns, process->start_ns);
    rank->end_ns = MAX(rank->end_ns, process->end_ns);
    return rank;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    RETURN_IF_DIFFERENT(a->number, b->number);
    RETURN_IF_DIFFERENT(a->part->id, b->part->id);
    return 0;
}

static GArray *sum_ranks(struct run *run)
{
    GArray *ranks = g_array_new(false, false, sizeof(struct rank));
    for (guint i = 0; i < run->parts->len; i++) {
        const struct part *part = run->parts->pdata[i];
        struct rank rank = {part, part->begin.rank, part->begin.start_ns, part->ended ? part->end.end_ns : 0};
        g_array_append_val(ranks, rank);
    }
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        struct rank *rank = rank_of(ranks, run, process);
        struct extrapolation *extrapolation = extrapolation_new(run, process);
        EACH_TOTAL (total, &process->totals)
            add_total(rank, run, process, total, total_time_ns(extrapolation, total));
        extrapolation_free(extrapolation);
    }
    g_array_sort(ranks, compare_ranks);
    return ranks;
}

void ranks_json(struct run *run, struct json *json)
{
    g_autoptr(GArray) ranks = sum_ranks(run);
    if (ranks->len < 2)
        return;
    json_begin_list(json, "ranks");
    for (guint i = 0; i < ranks->len; i++) {
        const struct rank *rank = &g_array_index(ranks, struct rank, i);
        if (rank->number < 0)
            continue;
        json_begin_object(json, NULL);
        json_signed(json, "rank", rank->number);
        json_text(json, "host", rank->part->begin.host);
        if (rank->end_ns > rank->start_ns)
            json_unsigned(json, "wall_ns", rank->end_ns - rank->start_ns);
        json_unsigned(json, "kernels_ns", rank->kernels_ns);
        json_unsigned(json, "copies_ns", rank->copies_ns);
        json_unsigned(json, "calls_ns", rank->calls_ns);
        json_unsigned(json, "waiting_ns", rank->waiting_ns);
        json_end_object(json);
    }
    json_end_list(json);
}
