/* Sums each rank's time on its devices, in the program's calls, and in those of them that wait. */
#include "export/html/ranks.h"

#include "model/compare.h"
#include "report/breakdown/sweep.h"

struct rank {
    const struct part *part;
    uint64_t kernels_ns, copies_ns, calls_ns, waiting_ns;
};

static void add_total(struct rank *rank, struct run *run, struct process *process, const struct total *total)
{
    uint64_t time_ns = total->values[IPROF_TIME];
    if (total->key.kind == IPROF_TOTAL_DEVICE) {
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

static int compare_ranks(const void *left, const void *right)
{
    const struct part *a = ((const struct rank *)left)->part, *b = ((const struct rank *)right)->part;
    RETURN_IF_DIFFERENT(a->begin.rank, b->begin.rank);
    RETURN_IF_DIFFERENT(a->id, b->id);
    return 0;
}

void ranks_json(struct run *run, struct json *json)
{
    if (run->parts->len < 2)
        return;
    g_autofree struct rank *ranks = g_new0(struct rank, run->parts->len);
    for (guint i = 0; i < run->parts->len; i++)
        ranks[i].part = run->parts->pdata[i];
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        EACH_TOTAL (total, &process->totals)
            add_total(&ranks[process->part->index], run, process, total);
    }
    qsort(ranks, run->parts->len, sizeof *ranks, compare_ranks);

    json_begin_list(json, "ranks");
    for (const struct rank *rank = ranks; rank < ranks + run->parts->len; rank++) {
        const struct part *part = rank->part;
        if (part->begin.rank < 0)
            continue;
        json_begin_object(json, NULL);
        json_signed(json, "rank", part->begin.rank);
        json_text(json, "host", part->begin.host);
        if (part->ended && part->end.end_ns > part->begin.start_ns)
            json_unsigned(json, "wall_ns", part->end.end_ns - part->begin.start_ns);
        json_unsigned(json, "kernels_ns", rank->kernels_ns);
        json_unsigned(json, "copies_ns", rank->copies_ns);
        json_unsigned(json, "calls_ns", rank->calls_ns);
        json_unsigned(json, "waiting_ns", rank->waiting_ns);
        json_end_object(json);
    }
    json_end_list(json);
}
