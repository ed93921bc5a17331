/* Pools of operations, each of which keeps its signal from one use to the next. */
#include "timing/operations.h"

static struct pool pools[ROUTE_COUNT] = {
    {.item_bytes = sizeof(struct submitted_op)},
    {.item_bytes = sizeof(struct submitted_op)},
    {.item_bytes = sizeof(struct submitted_op)},
};

static bool arm_signal(struct submitted_op *operation)
{
    if (likely(operation->signal.handle)) {
        amd_signal_t *fields = signal_fields(operation->signal);
        fields->start_ts = fields->end_ts = 0;
        __atomic_store_n(&fields->value, 1, __ATOMIC_RELEASE);
        return true;
    }
    /* The driver has only 4096 interrupt events for a process, and they are the program's. */
    uint64_t attributes = operation->route == ROUTE_DISPATCH ? HSA_AMD_SIGNAL_AMD_GPU_ONLY : 0;
    return rocr.hsa_amd_signal_create(1, 0, NULL, attributes, &operation->signal) == HSA_STATUS_SUCCESS;
}

struct submitted_op *operation_take(enum route route)
{
    struct submitted_op *operation = pool_take(&pools[route]);
    if (!operation)
        return NULL;
    operation->route = route;
    if (route != ROUTE_WATCHED_COPY && !arm_signal(operation)) {
        pool_give(&pools[route], operation);
        return NULL;
    }
    operation->watcher = NULL;
    operation->place = 0;
    operation->pending_list = NULL;
    operation->counter_slot = NULL;
    operation->is_settled = false;
    atomic_store_explicit(&operation->holders, 1, memory_order_relaxed);
    return operation;
}

void operation_release(struct submitted_op *operation)
{
    if (atomic_fetch_sub_explicit(&operation->holders, 1, memory_order_acq_rel) == 1)
        pool_give(&pools[operation->route], operation);
}

static void destroy_signal(struct submitted_op *operation)
{
    if (operation->route != ROUTE_WATCHED_COPY && operation->signal.handle)
        rocr.hsa_signal_destroy(operation->signal);
    operation->signal.handle = 0;
}

void operations_trim(void)
{
    for (enum route route = 0; route < ROUTE_COUNT; route++) {
        struct submitted_op *taken = NULL, *operation;
        for (uint32_t left = pools[route].count; left && (operation = pool_take(&pools[route])); left--) {
            destroy_signal(operation);
            operation->next = taken;
            taken = operation;
        }
        while ((operation = taken)) {
            taken = operation->next;
            pool_give(&pools[route], operation);
        }
    }
}

void operations_unload(void)
{
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        for (uint32_t number = 1; number <= pools[route].count; number++)
            destroy_signal(pool_item(&pools[route], number));
}
