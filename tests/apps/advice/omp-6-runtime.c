/* A stand-in for a libomptarget with OpenMP 6.0's data operations, which LLVM 19 lacks. It starts the tool as
 * the runtime would, and reports work that it does not do. Device 0 is a GPU, device 1 another kind, and 2
 * the host. */
#include <omp-tools.h>
#include <string.h>

ompt_start_tool_result_t *ompt_start_tool(unsigned omp_version, const char *runtime_version)
    __attribute__((weak));
void report_work(int kernel_device);

enum {
    TRANSFER = 7,
    MEMSET,
    TRANSFER_RECT,
    ASYNC = 16,
    HOST = 2
};

static ompt_callback_t callbacks[64];

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback)
{
    callbacks[event] = callback;
    return ompt_set_always;
}

static ompt_interface_fn_t lookup(const char *name)
{
    return strcmp(name, "ompt_set_callback") == 0 ? (ompt_interface_fn_t)set_callback : NULL;
}

static void data_op(int type, int source, int target, size_t bytes)
{
    ompt_id_t id;
    for (int endpoint = ompt_scope_begin; endpoint <= ompt_scope_end; endpoint++)
        ((ompt_callback_target_data_op_emi_t)callbacks[ompt_callback_target_data_op_emi])(
            endpoint, NULL, NULL, &id, type, NULL, source, NULL, target, bytes, NULL);
}

static void kernel(int device)
{
    ompt_callback_target_emi_t target = (ompt_callback_target_emi_t)callbacks[ompt_callback_target_emi];
    ompt_data_t data = {0};
    ompt_id_t id;
    target(ompt_target, ompt_scope_begin, device, &data, &data, &data, NULL);
    for (int endpoint = ompt_scope_begin; endpoint <= ompt_scope_end; endpoint++)
        ((ompt_callback_target_submit_emi_t)callbacks[ompt_callback_target_submit_emi])(endpoint, &data, &id,
                                                                                        1);
    target(ompt_target, ompt_scope_end, device, &data, &data, &data, NULL);
}

void report_work(int kernel_device)
{
    ompt_start_tool_result_t *tool = ompt_start_tool(202411, "stand-in");
    tool->initialize(lookup, HOST, &tool->tool_data);
    ompt_callback_device_initialize_t describe =
        (ompt_callback_device_initialize_t)callbacks[ompt_callback_device_initialize];
    describe(0, "gfx942", NULL, lookup, NULL);
    describe(1, "generic-64bit", NULL, lookup, NULL);

    data_op(TRANSFER, HOST, 0, 1000);
    data_op(TRANSFER | ASYNC, 0, HOST, 200);
    data_op(TRANSFER, 0, 1, 30);
    data_op(MEMSET, HOST, 0, 4000);
    data_op(TRANSFER_RECT, HOST, 0, 500);
    kernel(kernel_device);
    tool->finalize(&tool->tool_data);
}
