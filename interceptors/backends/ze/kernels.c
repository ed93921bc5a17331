/* Keeps the names and sizes of kernels, and hashes each build so that the advice can tell when one is
 * repeated. */
#include <stdlib.h>
#include <string.h>

#include "core/record/emit.h"
#include "core/record/intern.h"
#include "state.h"

/* Several threads may launch one kernel at once, but none may set its group size meanwhile. */
struct kernel {
    uint32_t name; /* 0 if it is filtered out */
    uint32_t group_size[3];
    uint32_t local_bytes, private_bytes, subgroup_size;
};

/* An entry stays until its address is a new kernel's. */
static struct map kernels;

void ze_build_after(struct call *call, struct ze_build *facts)
{
    const ze_module_desc_t *module = facts->description;
    /* An extension may give the code elsewhere, and only the code tells how long its constants are. */
    if (call->failed || !call->recorded || module->pNext || !module->pInputModule ||
        (module->pConstants && module->pConstants->numConstants))
        return;
    uint64_t digest = hash_bytes((uintptr_t)facts->device, module->pInputModule, module->inputSize);
    digest = hash_bytes(digest, module->pBuildFlags, module->pBuildFlags ? strlen(module->pBuildFlags) : 0);
    EMIT(build, .thread = call->thread, .call = call->number, .digest = digest);
}

void ze_new_kernel_after(struct call *call, struct ze_new_kernel *facts)
{
    if (call->failed || !timing_is_on())
        return;
    struct kernel *kernel = map_get(&kernels, (uintptr_t)facts->kernel);
    if (!kernel &&
        (!(kernel = malloc(sizeof *kernel)) || !map_set(&kernels, (uintptr_t)facts->kernel, kernel))) {
        free(kernel);
        return;
    }
    ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    REAL(zeKernelGetProperties)(facts->kernel, &properties);
    const char *name = facts->description->pKernelName;
    *kernel = (struct kernel){
        .name = device_selects_kernel(name) ? intern_name(name, strlen(name)) : 0,
        .group_size = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                       properties.requiredGroupSizeZ},
        .local_bytes = properties.localMemSize,
        .private_bytes = properties.privateMemSize + properties.spillMemSize,
        .subgroup_size = properties.maxSubgroupSize,
    };
}

void ze_group_size_after(struct call *call, struct ze_group_size *facts)
{
    struct kernel *kernel = call->failed ? NULL : map_get(&kernels, (uintptr_t)facts->kernel);
    if (kernel)
        memcpy(kernel->group_size, (uint32_t[]){facts->x, facts->y, facts->z}, sizeof kernel->group_size);
}

bool kernel_describe(const struct ze_command *facts, struct iprof_operation *operation)
{
    const struct kernel *kernel = map_get(&kernels, (uintptr_t)facts->kernel);
    if (!kernel)
        return true;
    const uint32_t *size = facts->group_size[0] ? facts->group_size : kernel->group_size;
    operation->name = kernel->name;
    operation->workgroup_x = size[0];
    operation->workgroup_y = size[1];
    operation->workgroup_z = size[2];
    if (facts->groups) {
        operation->grid_x = (uint64_t)facts->groups->groupCountX * size[0];
        operation->grid_y = (uint64_t)facts->groups->groupCountY * size[1];
        operation->grid_z = (uint64_t)facts->groups->groupCountZ * size[2];
    }
    operation->lds_bytes = kernel->local_bytes;
    operation->scratch_bytes = kernel->private_bytes;
    operation->wave_size = kernel->subgroup_size;
    return kernel->name;
}
