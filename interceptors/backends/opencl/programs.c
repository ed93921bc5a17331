/* Finds the names and memory sizes of kernels, and hashes each build so that the advice can tell when one is
 * repeated. */
#include <stdlib.h>
#include <string.h>

#include "core/device/sampling.h"
#include "core/record/emit.h"
#include "core/record/intern.h"
#include "state.h"

/* An entry stays until its address is a new object's. */
static struct map kernels;
static struct map program_digests;

char *kernel_symbol(cl_kernel kernel)
{
    size_t size = 0;
    char *name = NULL;
    if (REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) == CL_SUCCESS)
        name = calloc(1, size + 1);
    if (name)
        REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    return name;
}

static uint32_t query_name(cl_kernel kernel)
{
    char *name = kernel_symbol(kernel);
    const char *text = name && name[0] ? name : "(unnamed kernel)";
    uint32_t id = device_selects_kernel(text) ? intern_name(text, strlen(text)) : 0;
    free(name);
    return id;
}

static uint32_t query_memory(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info which)
{
    cl_ulong bytes = 0;
    REAL(clGetKernelWorkGroupInfo)(kernel, device, which, sizeof bytes, &bytes, NULL);
    return (uint32_t)bytes;
}

/* Several threads may launch one kernel at once, but none may set its arguments meanwhile. */
struct kernel {
    _Atomic bool has_name;
    _Atomic uint32_t name;
    _Atomic cl_device_id measured_on; /* NULL when the sizes must be asked for again */
    _Atomic uint32_t local_bytes, private_bytes;
};

static struct kernel *kernel_of(cl_kernel handle)
{
    struct kernel *kernel = map_get(&kernels, (uintptr_t)handle);
    if (likely(kernel))
        return kernel;
    guest_lock();
    if (!(kernel = map_get(&kernels, (uintptr_t)handle)) && (kernel = calloc(1, sizeof *kernel)) &&
        !map_set(&kernels, (uintptr_t)handle, kernel)) {
        free(kernel);
        kernel = NULL;
    }
    guest_unlock();
    return kernel;
}

void kernel_describe(cl_kernel handle, cl_device_id device, struct iprof_operation *operation)
{
    struct kernel unlisted = {0};
    struct kernel *kernel = kernel_of(handle) ?: &unlisted;
    if (unlikely(!kernel->has_name)) {
        kernel->name = query_name(handle);
        kernel->has_name = true;
    }
    if (unlikely(kernel->measured_on != device)) {
        kernel->local_bytes = query_memory(handle, device, CL_KERNEL_LOCAL_MEM_SIZE);
        kernel->private_bytes = query_memory(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE);
        kernel->measured_on = device;
    }
    operation->name = kernel->name;
    operation->lds_bytes = kernel->local_bytes;
    operation->scratch_bytes = kernel->private_bytes;
}

/* An argument without a value may be local memory. This never answers: as an `instead` hook it costs other
 * arguments only the comparison. */
bool cl_kernel_argument_instead(struct call *call, struct cl_kernel_argument *facts)
{
    (void)call;
    struct kernel *kernel = facts->value ? NULL : map_get(&kernels, (uintptr_t)facts->kernel);
    if (kernel)
        kernel->measured_on = NULL;
    return false;
}

uint32_t kernel_known_name(cl_kernel handle)
{
    const struct kernel *kernel = map_get(&kernels, (uintptr_t)handle);
    return kernel && kernel->has_name ? kernel->name : 0;
}

/* The address may have been another kernel's. Sampling needs the name before the first launch. */
static void note_new_kernel(cl_kernel handle)
{
    struct kernel *kernel = sampling_is_on() ? kernel_of(handle) : map_get(&kernels, (uintptr_t)handle);
    if (!kernel)
        return;
    kernel->name = sampling_is_on() ? query_name(handle) : 0;
    kernel->has_name = sampling_is_on();
    kernel->measured_on = NULL;
}

void cl_new_kernels_before(struct call *call, struct cl_new_kernels *facts)
{
    (void)call;
    if (facts->count_ret && !*facts->count_ret)
        *facts->count_ret = &facts->own_count;
}

void cl_new_kernels_after(struct call *call, struct cl_new_kernels *facts)
{
    for (cl_uint i = 0; !call->failed && facts->kernels && i < facts->count; i++)
        if (!facts->count_ret || i < **facts->count_ret)
            note_new_kernel(facts->kernels[i]);
    if (facts->count_ret && *facts->count_ret == &facts->own_count)
        *facts->count_ret = NULL;
}

void cl_new_program_after(struct call *call, struct cl_new_program *facts)
{
    uint64_t digest = 0;
    for (cl_uint i = 0; !call->failed && i < facts->count; i++) {
        size_t length = facts->lengths && facts->lengths[i] ? facts->lengths[i] : strlen(facts->parts[i]);
        digest = hash_bytes(digest, facts->parts[i], length);
    }
    map_set(&program_digests, (uintptr_t)facts->result, (void *)digest);
}

void cl_build_after(struct call *call, struct cl_build *facts)
{
    uint64_t digest = (uintptr_t)map_get(&program_digests, (uintptr_t)facts->program);
    if (!digest || call->failed || !call->recorded)
        return;
    /* With no list, the build is for all devices of the program's context. */
    cl_device_id all[64];
    size_t bytes = facts->device_count * sizeof *all;
    if (!facts->devices &&
        REAL(clGetProgramInfo)(facts->program, CL_PROGRAM_DEVICES, sizeof all, all, &bytes) != CL_SUCCESS)
        return;
    digest = hash_bytes(digest, facts->devices ? facts->devices : all, bytes);
    digest = hash_bytes(digest, facts->options, facts->options ? strlen(facts->options) : 0);
    for (cl_uint i = 0; i < facts->header_count; i++) {
        uint64_t header = (uintptr_t)map_get(&program_digests, (uintptr_t)facts->headers[i]);
        digest = hash_bytes(digest, &header, sizeof header);
        digest = hash_bytes(digest, facts->header_names[i], strlen(facts->header_names[i]));
    }
    EMIT(build, .thread = call->thread, .call = call->number, .digest = digest);
}
