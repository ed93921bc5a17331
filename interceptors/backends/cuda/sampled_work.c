/* --sample-kernels: chooses whether a call's work is timed, and counts it if it is not. */
#include <stdlib.h>

#include "core/device/sampling.h"
#include "core/record/intern.h"
#include "cupti/record_switch.h"
#include "iprof/clock.h"
#include "state.h"

/* What CUPTI adds to a launch while its records are off, as measured on an H100. Until they have been
 * switched off and on again it is a quarter of that, and only cuptiFinalize() restores the lower cost. */
#define CUPTI_IDLE_COST_NS 800
#define MAX_REMEMBERED 16384

/* What a kernel was counted as, for its handle, geometry, stream and device. Between two launches a framework
 * empties the caches, so one look-up is far cheaper than those that it stands for. */
struct sampled_launch {
    uint32_t operation, queue;
    char symbol[];
};

static struct map remembered;

void work_sample(struct call *call, struct work *work, const struct iprof_operation *placeholder, bool is_new)
{
    struct submission *submission = &work->submission;
    uint64_t now_ns = iprof_now_ns(), until_ns;
    enum switch_wish wish = WISH_ON_ANYWAY;
    if (placeholder) {
        work->placeholder = placeholder;
        submission->in_window = sampling_window(now_ns, &until_ns);
        wish = is_new || submission->in_window ? WISH_ON : WISH_OFF;
    }
    bool has_records = switch_enter(call, wish, now_ns);
    work->holds_switch = true;
    work->is_passed_over = wish == WISH_OFF || (wish == WISH_ON && !has_records);
    if (work->is_passed_over && !work->device)
        work->device = driver_current_device();
}

void sample_kernel(struct call *call, struct cuda_launch *facts)
{
    const CUlaunchConfig *config = facts->config;
    struct iprof_operation *shape = &facts->placeholder;
    shape->kind = IPROF_KIND_KERNEL;
    shape->workgroup_x = config ? config->blockDimX : facts->threads_x;
    shape->workgroup_y = config ? config->blockDimY : facts->threads_y;
    shape->workgroup_z = config ? config->blockDimZ : facts->threads_z;
    shape->grid_x = (uint64_t)(config ? config->gridDimX : facts->blocks_x) * shape->workgroup_x;
    shape->grid_y = (uint64_t)(config ? config->gridDimY : facts->blocks_y) * shape->workgroup_y;
    shape->grid_z = (uint64_t)(config ? config->gridDimZ : facts->blocks_z) * shape->workgroup_z;

    struct work *work = &facts->work;
    work->device = driver_current_device();
    uint64_t kind = hash_word(hash_word((uintptr_t)facts->kernel, 0), shape->grid_x);
    kind = hash_word(kind, shape->grid_y << 32 ^ shape->grid_z);
    uint64_t block = (uint64_t)shape->workgroup_x << 32 | shape->workgroup_y << 16 | shape->workgroup_z;
    work->like_key = hash_word(hash_word(kind, block), (uint64_t)work->device << 32 | work->stream);
    work->like = map_get(&remembered, work->like_key);
    bool is_new = !work->like && sampling_is_new(kind, 0);
    if (is_new)
        work->like_key = 0; /* it stays new, even if it is passed over this time */
    work_sample(call, work, facts->kernel ? shape : NULL, is_new);
}

/* Its serial number, in the place of a grid, tells a graph's placeholder from the others. */
void sample_graph(struct call *call, struct cuda_launch *facts, struct graph graph)
{
    static const char name[] = "Graph"; /* the analysis knows it by this */
    struct guest guest = guest_enter();
    facts->placeholder = (struct iprof_operation){
        .kind = IPROF_KIND_OTHER, .name = intern_name(name, sizeof name - 1), .grid_x = graph.serial};
    work_sample(call, &facts->work, graph.kernels ? &facts->placeholder : NULL, graph.is_new);
    if (facts->work.is_passed_over)
        facts->work.kernels = 1; /* its placeholder */
    else if (graph.is_new)
        graph_was_timed(facts->graph);
    guest_leave(guest);
}

void work_describe(struct work *work, uint32_t name)
{
    struct iprof_operation operation = *work->placeholder;
    if (name)
        operation.name = name;
    struct guest guest = guest_enter();
    work->submission.operation = intern_operation(&operation);
    guest_leave(guest);
    sampling_mark(&work->submission, work->submission.in_window);
}

/* An entry that this replaces is not freed, since another thread may be reading it. */
static void remember(const struct work *work, const char *symbol)
{
    static _Atomic unsigned count;
    if (!work->like_key || count >= MAX_REMEMBERED)
        return;
    count++;
    size_t bytes = strlen(symbol) + 1;
    struct sampled_launch *launch = malloc(sizeof *launch + bytes);
    if (!launch)
        return;
    *launch = (struct sampled_launch){work->submission.operation, work->submission.queue};
    memcpy(launch->symbol, symbol, bytes);
    if (!map_set(&remembered, work->like_key, launch))
        free(launch);
}

NEVER_INLINE void name_anew(struct work *work, const char *symbol)
{
    uint32_t name = work->is_one_kernel ? kernel_named(work->kernel, symbol).name : 0;
    if (work->is_one_kernel && !name) {
        if (symbol && symbol[0])
            work->kernels = 0; /* it is filtered out */
        return;
    }
    struct guest guest = guest_enter();
    work_describe(work, name);
    work->submission.queue = work_queue(work->device, work->placeholder->kind, work->stream);
    if (name)
        remember(work, symbol);
    guest_leave(guest);
}

void work_name_passed_over(struct work *work, const char *symbol)
{
    /* After an unloading, a handle may come back as another kernel's. */
    if (likely(work->like && symbol && strcmp(work->like->symbol, symbol) == 0)) {
        work->submission.operation = work->like->operation;
        work->submission.queue = work->like->queue;
    } else {
        name_anew(work, symbol);
    }
}

void work_pass_over(struct work *work)
{
    if (!work->submission.operation)
        return;
    work->submission.driver_ns = CUPTI_IDLE_COST_NS;
    sampling_pass_over(&work->submission);
}
