/* A library can hold a hundred thousand kernels of which few ever run, so loading one only notes their
 * addresses. A kernel is described at its first dispatch. */
#include "timing/kernels.h"

#include <hsa/hsa_ven_amd_loader.h>
#include <stdlib.h>
#include <string.h>

#include "core/device/device.h"
#include "core/record/intern.h"
#include "hardware/pc_sampling.h"

#define RUNTIME_PREFIX "__amd_rocclr_"

/* What `kernel_object` points to: LLVM's "AMDHSA kernel descriptor". */
struct descriptor {
    uint32_t lds_bytes, scratch_bytes, argument_bytes;
    uint8_t unused[32];
    uint32_t resources3, resources1, resources2;
    uint16_t properties;
};
#define PROPERTY_WAVE32 (1 << 10)

struct entry {
    hsa_executable_symbol_t symbol;
    _Atomic bool is_described;
    struct kernel kernel;
};

static struct map entries; /* by kernel object */
static hsa_ven_amd_loader_1_00_pfn_t loader;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* These are the registers that a wave is allotted, which come in blocks. */
static void read_registers(struct iprof_operation *operation, const struct descriptor *descriptor,
                           const char *architecture)
{
    bool is_rdna = strlen(architecture) > strlen("gfx90a");
    uint32_t vector_blocks = (descriptor->resources1 & 0x3f) + 1;
    uint32_t scalar_blocks = (descriptor->resources1 >> 6 & 0xf) / 2 + 1;
    operation->wave_size = is_rdna && descriptor->properties & PROPERTY_WAVE32 ? 32 : 64;
    operation->sgprs = is_rdna ? 128 : scalar_blocks * 16;
    operation->vgprs = vector_blocks * (operation->wave_size == 32 ? 8 : 4);
    if (starts_with(architecture, "gfx908")) {
        operation->agprs = operation->vgprs;
    } else if (starts_with(architecture, "gfx90a") || starts_with(architecture, "gfx94") ||
               starts_with(architecture, "gfx95")) {
        /* One file holds both kinds, and the accumulation registers begin at an offset. */
        uint32_t all = vector_blocks * 8;
        operation->vgprs = ((descriptor->resources3 & 0x3f) + 1) * 4;
        operation->agprs = all > operation->vgprs ? all - operation->vgprs : 0;
    }
}

static struct kernel kernel_named(enum iprof_kind kind, const char *name)
{
    return (struct kernel){{.kind = kind, .name = intern_name(name, strlen(name))},
                           hash_bytes(0, name, strlen(name)),
                           .is_selected = device_selects_kernel(name)};
}

struct kernel kernel_of_transfer(enum iprof_direction direction)
{
    static const char *const names[IPROF_DIRECTION_COUNT] = {
        [IPROF_DIRECTION_NONE] = "Copy",    [IPROF_DIRECTION_H2D] = "Copy H2D",
        [IPROF_DIRECTION_D2H] = "Copy D2H", [IPROF_DIRECTION_D2D] = "Copy D2D",
        [IPROF_DIRECTION_H2H] = "Copy H2H", [IPROF_DIRECTION_FILL] = "Fill",
    };
    struct kernel kernel =
        kernel_named(direction == IPROF_DIRECTION_FILL ? IPROF_KIND_FILL : IPROF_KIND_COPY, names[direction]);
    kernel.operation.direction = direction;
    return kernel;
}

/* Without ".kd". The caller frees it. */
static char *symbol_name(hsa_executable_symbol_t symbol)
{
    uint32_t length = 0;
    rocr.hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length);
    char *name = length ? calloc(length + 1, 1) : NULL;
    if (!name)
        return NULL;
    rocr.hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name);
    if (length > 3 && strcmp(name + length - 3, ".kd") == 0)
        name[length - 3] = '\0';
    return name;
}

static struct kernel describe(const char *name, uint64_t kernel_object, const struct gpu *gpu)
{
    if (starts_with(name, RUNTIME_PREFIX "copy"))
        return kernel_of_transfer(IPROF_DIRECTION_NONE);
    if (starts_with(name, RUNTIME_PREFIX "fill"))
        return kernel_of_transfer(IPROF_DIRECTION_FILL);
    struct kernel kernel =
        kernel_named(starts_with(name, RUNTIME_PREFIX) ? IPROF_KIND_OTHER : IPROF_KIND_KERNEL, name);

    /* The host may not be able to read the GPU's copy. */
    const void *descriptor = NULL;
    if (loader.hsa_ven_amd_loader_query_host_address &&
        loader.hsa_ven_amd_loader_query_host_address((const void *)kernel_object, &descriptor) ==
            HSA_STATUS_SUCCESS &&
        descriptor) {
        read_registers(&kernel.operation, descriptor, gpu->name);
        kernel.argument_bytes = ((const struct descriptor *)descriptor)->argument_bytes;
    }
    return kernel;
}

struct kernel kernel_at(uint64_t kernel_object, const struct gpu *gpu)
{
    struct entry *entry = map_get(&entries, kernel_object);
    if (likely(entry && atomic_load_explicit(&entry->is_described, memory_order_acquire)))
        return entry->kernel;

    char *name = entry ? symbol_name(entry->symbol) : NULL;
    if (!name)
        return kernel_named(IPROF_KIND_KERNEL, "(unknown kernel)");
    struct kernel kernel = describe(name, kernel_object, gpu);
    free(name);
    guest_lock();
    if (!entry->is_described) {
        entry->kernel = kernel;
        entry->is_described = true;
    }
    guest_unlock();
    return kernel;
}

/* Addresses are used again after an unload, so an entry goes with its executable. */
static hsa_status_t note_symbol(hsa_executable_t executable, hsa_executable_symbol_t symbol, void *is_loaded)
{
    (void)executable;
    hsa_symbol_kind_t kind = HSA_SYMBOL_KIND_VARIABLE;
    uint64_t kernel_object = 0;
    rocr.hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind);
    if (kind == HSA_SYMBOL_KIND_KERNEL)
        rocr.hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel_object);
    if (!kernel_object)
        return HSA_STATUS_SUCCESS;

    struct entry *old = map_get(&entries, kernel_object);
    struct entry *entry = *(bool *)is_loaded ? calloc(1, sizeof *entry) : NULL;
    if (entry)
        entry->symbol = symbol;
    free(map_set(&entries, kernel_object, entry) ? old : entry);
    return HSA_STATUS_SUCCESS;
}

static void note_executable(hsa_executable_t executable, bool is_loaded)
{
    struct guest guest = guest_enter();
    rocr.hsa_executable_iterate_symbols(executable, note_symbol, &is_loaded);
    pc_sampling_note_executable(executable, is_loaded);
    guest_leave(guest);
}

static hsa_status_t freeze_executable(hsa_executable_t executable, const char *options)
{
    hsa_status_t status = rocr.hsa_executable_freeze(executable, options);
    if (status == HSA_STATUS_SUCCESS)
        note_executable(executable, true);
    return status;
}

static hsa_status_t destroy_executable(hsa_executable_t executable)
{
    note_executable(executable, false);
    return rocr.hsa_executable_destroy(executable);
}

void kernels_load(void)
{
    rocr.hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader);
    ROCR_REPLACE(hsa_executable_freeze, freeze_executable);
    ROCR_REPLACE(hsa_executable_destroy, destroy_executable);
}
