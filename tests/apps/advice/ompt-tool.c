/* A user's OMPT tool, which prints what it saw. TOOL=older takes the callbacks of OpenMP 5.0, and
 * TOOL=declines sets its callbacks but then does not take part. */
#include <omp-tools.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic unsigned long parallels, constructs, data_ops, bytes, submits, devices, strays;
static _Thread_local ompt_id_t open_construct;

static bool is_mode(const char *mode)
{
    const char *chosen = getenv("TOOL");
    return chosen && strcmp(chosen, mode) == 0;
}

static void on_parallel(void)
{
    parallels++;
}

static void on_device(void)
{
    devices++;
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                      ompt_id_t id)
{
    (void)kind, (void)device, (void)task;
    constructs++;
    strays += endpoint == ompt_scope_end && id != open_construct;
    open_construct = id;
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                          ompt_data_t *target_task, ompt_data_t *target)
{
    (void)target_task;
    if (endpoint == ompt_scope_begin)
        target->value = 1000 + constructs;
    on_target(kind, endpoint, device, task, target->value);
}

static void on_data_op(ompt_id_t construct, ompt_id_t id, ompt_target_data_op_t type, void *source,
                       int source_device, void *target, int target_device, size_t size)
{
    (void)construct, (void)id, (void)type, (void)source, (void)source_device, (void)target,
        (void)target_device;
    data_ops++;
    bytes += size;
}

static void on_data_op_emi(void)
{
    data_ops++;
}

static void on_submit(ompt_id_t construct)
{
    submits++;
    strays += !construct || construct != open_construct;
}

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target)
{
    (void)endpoint;
    on_submit(target->value);
}

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data)
{
    (void)initial_device;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    set(ompt_callback_parallel_begin, on_parallel);
    set(ompt_callback_device_initialize, on_device);
    if (is_mode("older")) {
        set(ompt_callback_target, (ompt_callback_t)on_target);
        set(ompt_callback_target_data_op, (ompt_callback_t)on_data_op);
        set(ompt_callback_target_submit, (ompt_callback_t)on_submit);
    } else {
        set(ompt_callback_target_emi, (ompt_callback_t)on_target_emi);
        set(ompt_callback_target_data_op_emi, on_data_op_emi);
        set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit_emi);
    }
    data->value++;
    return !is_mode("declines");
}

static void finalize(ompt_data_t *data)
{
    printf("finalized with %lu\n", (unsigned long)data->value);
}

static void print_counts(void)
{
    printf("parallels %lu, constructs %lu, data ops %lu, bytes %lu, submits %lu, devices %lu, strays %lu\n",
           parallels, constructs, data_ops, bytes, submits, devices, strays);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned omp_version, const char *runtime_version)
{
    (void)omp_version, (void)runtime_version;
    static ompt_start_tool_result_t result = {initialize, finalize, {.value = 41}};
    atexit(print_counts);
    return &result;
}
