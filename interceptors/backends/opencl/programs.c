/* Kernels' names, and digests that tell when a program is built again. */
#include <stdlib.h>
#include <string.h>

#include "core/record/emit.h"
#include "core/record/intern.h"
#include "state.h"

#define FILTERED_OUT UINTPTR_MAX

/* An entry stays until its address is a new object's. */
static struct map kernel_names;
static struct map program_digests;

static uintptr_t query_name(cl_kernel kernel)
{
    size_t size = 0;
    char *name = NULL;
    if (REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) == CL_SUCCESS)
        name = calloc(1, size + 1);
    if (name)
        REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    const char *text = name && name[0] ? name : "(unnamed kernel)";
    uintptr_t id = device_selects_kernel(text) ? intern_name(text, strlen(text)) : FILTERED_OUT;
    free(name);
    return id;
}

uint32_t kernel_name(cl_kernel kernel)
{
    uintptr_t id = (uintptr_t)map_get(&kernel_names, (uintptr_t)kernel);
    if (unlikely(!id)) {
        id = query_name(kernel);
        map_set(&kernel_names, (uintptr_t)kernel, (void *)id);
    }
    return id == FILTERED_OUT ? 0 : (uint32_t)id;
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
            map_set(&kernel_names, (uintptr_t)facts->kernels[i], NULL);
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
    EMIT(build, .thread = call->thread, .call = call->number, .digest = digest);
}
