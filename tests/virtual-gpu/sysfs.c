/* Makes up the files and folders under /sys from the model, when one is asked for. */
#include "sysfs.h"

#include "config.h"
#include "usage.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KFD "/sys/devices/virtual/kfd/kfd"
#define KFD_LINK "/sys/class/kfd/kfd"
#define MODULE "/sys/module/amdgpu"
#define PCI "/sys/bus/pci/devices/"

/* A domain of their own keeps the cards clear of the machine's real devices. */
#define PCI_DOMAIN 0x00a1
#define PCI_DOMAIN_TEXT "00a1:"

enum {
    FIRST_BUS = 0x1b,
    IDLE_WATTS = 130,
    BUSY_WATTS = 550
};
enum {
    DOORBELL_64_BIT = 2 << 12,
    SRAM_ECC = 1 << 26,
    SVM_API = 1 << 27,
    DEBUG_FIRMWARE = 1 << 29
};

/* The tree is not stored: each lookup walks its description and keeps what it was looking for. */
struct walk {
    char wanted[PATH_MAX];
    char directory[PATH_MAX];
    char *content; /* if `wanted` is a file */
    char *names;   /* if it is a directory */
};

static __attribute__((format(printf, 2, 3))) void enter(struct walk *walk, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(walk->directory, sizeof walk->directory, format, arguments);
    va_end(arguments);
}

/* What lies below one name is described in one go, so a repeat can only be of the last name. */
static void list_once(struct walk *walk, const char *name, size_t length)
{
    size_t used = walk->names ? strlen(walk->names) : 0;
    const char *previous = used ? memrchr(walk->names, '\n', used - 1) : NULL;
    previous = previous ? previous + 1 : walk->names;
    if (used && strncmp(previous, name, length) == 0 && previous[length] == '\n')
        return;
    walk->names = realloc(walk->names, used + length + 2);
    if (!walk->names)
        fatal("out of memory");
    sprintf(walk->names + used, "%.*s\n", (int)length, name);
}

static __attribute__((format(printf, 3, 4))) void file(struct walk *walk, const char *name,
                                                       const char *format, ...)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", walk->directory, name);
    size_t length = strlen(walk->wanted);
    if (strncmp(path, walk->wanted, length) != 0)
        return;
    if (path[length] == '/') {
        list_once(walk, path + length + 1, strcspn(path + length + 1, "/"));
    } else if (!path[length]) {
        va_list arguments;
        va_start(arguments, format);
        if (vasprintf(&walk->content, format, arguments) < 0)
            fatal("out of memory");
        va_end(arguments);
    }
}

static void describe_memory_and_links(struct walk *walk, unsigned node, unsigned long bytes)
{
    /* Heap type 1 is device memory that the CPU can map. */
    file(walk, "mem_banks/0/properties",
         "heap_type %d\nsize_in_bytes %lu\nflags 0\nwidth 8192\nmem_clk_max 1300\n", node > 0, bytes);
    for (unsigned peer = 0, link = 0; peer <= config()->gpus; peer++) {
        if (peer == node)
            continue;
        enter(walk, KFD "/topology/nodes/%u/io_links/%u", node, link++);
        file(walk, "properties", "type 11\nnode_from %u\nnode_to %u\nweight 15\nflags 1\n", node, peer);
    }
}

static void describe_cpu(struct walk *walk)
{
    enter(walk, KFD "/topology/nodes/0");
    file(walk, "gpu_id", "0\n");
    file(walk, "name", "\n");
    file(walk, "properties",
         "cpu_cores_count %ld\nsimd_count 0\nmem_banks_count 1\ncaches_count 0\nio_links_count %u\n"
         "p2p_links_count 0\ncpu_core_id_base 0\nmax_engine_clk_ccompute 3700\n",
         sysconf(_SC_NPROCESSORS_ONLN), config()->gpus);
    describe_memory_and_links(walk, 0, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

static unsigned bus_of(unsigned gpu)
{
    return FIRST_BUS + 0x10 * (gpu / config()->model->gpus_per_card);
}

static void describe_gpu(struct walk *walk, unsigned gpu)
{
    const struct model *model = config()->model;
    unsigned node = gpu + 1, first_simd = 0x80001000 + gpu * 0x1000;
    /* Partitions of one card differ in the function bits of their location, though no such function exists.
     */
    unsigned location = bus_of(gpu) << 8 | gpu % model->gpus_per_card;
    enter(walk, KFD "/topology/nodes/%u", node);
    file(walk, "gpu_id", "%u\n", gpu_id_of((int)gpu));
    file(walk, "name", "ip discovery\n");
    file(walk, "properties",
         "cpu_cores_count 0\nsimd_count %u\nmem_banks_count 1\ncaches_count 2\nio_links_count %u\n"
         "p2p_links_count 0\ncpu_core_id_base 0\nsimd_id_base %u\nmax_waves_per_simd 8\nlds_size_in_kb 64\n"
         "gds_size_in_kb 0\nnum_gws 64\nwave_front_size 64\narray_count %u\nsimd_arrays_per_engine 1\n"
         "cu_per_simd_array %u\nsimd_per_cu 4\nmax_slots_scratch_cu 32\ngfx_target_version %u\n"
         "vendor_id 4098\ndevice_id %u\nlocation_id %u\ndomain %u\ndrm_render_minor %u\nhive_id 4660\n"
         "num_sdma_engines 2\nnum_sdma_xgmi_engines 6\nnum_sdma_queues_per_engine 8\nnum_cp_queues 24\n"
         "max_engine_clk_fcompute %u\nlocal_mem_size 0\nfw_version 150\ncapability %u\nsdma_fw_version 19\n"
         "unique_id %u\nnum_xcc %u\nmax_engine_clk_ccompute 3700\n",
         4 * model->cus, config()->gpus, first_simd, model->xccs * model->engines_per_xcc,
         model->cus_per_engine, model->gfx_version, model->device_id, location, PCI_DOMAIN,
         FIRST_RENDER_MINOR + gpu, model->clock_mhz, DOORBELL_64_BIT | SRAM_ECC | SVM_API | DEBUG_FIRMWARE,
         0x1000 + gpu, model->xccs);
    for (unsigned level = 1; level <= 2; level++)
        file(walk, level == 1 ? "caches/0/properties" : "caches/1/properties",
             "processor_id_low %u\nlevel %u\nsize %u\ncache_line_size 128\ntype 9\nsibling_map 1\n",
             first_simd, level, level == 1 ? 32 : 4096);
    describe_memory_and_links(walk, node, (unsigned long)model->vram_gib << 30);
}

static void describe_card(struct walk *walk, unsigned first_gpu)
{
    const struct model *model = config()->model;
    int64_t kernels = 0, vram_bytes = 0;
    for (unsigned gpu = first_gpu; gpu < first_gpu + model->gpus_per_card; gpu++) {
        kernels += usage_total((int)gpu, GAUGE_RUNNING_KERNELS);
        vram_bytes += usage_total((int)gpu, GAUGE_VRAM_BYTES);
    }
    enter(walk, PCI PCI_DOMAIN_TEXT "%02x:00.0", bus_of(first_gpu));
    file(walk, "vendor", "0x1002\n");
    file(walk, "device", "%#x\n", model->device_id);
    file(walk, "product_name", "%s\n", model->product);
    if (model->compute_partition) {
        file(walk, "current_compute_partition", "%s\n", model->compute_partition);
        file(walk, "current_memory_partition", "NPS1\n");
    }
    file(walk, "gpu_busy_percent", "%d\n", kernels ? 100 : 0);
    file(walk, "mem_info_vram_used", "%ld\n", vram_bytes);
    file(walk, "mem_info_vram_total", "%lu\n", (unsigned long)model->vram_gib * model->gpus_per_card << 30);
    enter(walk, PCI PCI_DOMAIN_TEXT "%02x:00.0/hwmon/hwmon%u", bus_of(first_gpu), 3 + first_gpu);
    file(walk, "name", "amdgpu\n");
    file(walk, "power1_average", "%d000000\n", kernels ? BUSY_WATTS : IDLE_WATTS);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool sysfs_covers(const char *path)
{
    return path && starts_with(path, "/sys/") &&
           (starts_with(path, KFD) || starts_with(path, KFD_LINK) || starts_with(path, MODULE) ||
            starts_with(path, PCI PCI_DOMAIN_TEXT));
}

static void look_up(struct walk *walk, const char *path)
{
    char *end = walk->wanted;
    if (starts_with(path, KFD_LINK)) {
        end = stpcpy(end, KFD);
        path += strlen(KFD_LINK);
    }
    for (; *path && end < walk->wanted + PATH_MAX - 1; path++)
        if (*path != '/' || (path[1] && path[1] != '/'))
            *end++ = *path;
    *end = '\0';

    enter(walk, MODULE);
    file(walk, "initstate", "live\n");
    enter(walk, KFD "/topology");
    file(walk, "generation_id", "1\n");
    file(walk, "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
    describe_cpu(walk);
    for (unsigned gpu = 0; gpu < config()->gpus; gpu++) {
        describe_gpu(walk, gpu);
        if (gpu % config()->model->gpus_per_card == 0 && starts_with(walk->wanted, PCI))
            describe_card(walk, gpu);
    }
}

int sysfs_open(const char *path)
{
    struct walk walk = {0};
    look_up(&walk, path);
    int fd = -1;
    errno = walk.names ? EISDIR : ENOENT;
    if (walk.content) {
        fd = memfd_create("virtual-gpu-sysfs", MFD_CLOEXEC);
        if (fd >= 0 && pwrite(fd, walk.content, strlen(walk.content), 0) < 0)
            fatal("cannot present %s: %s.", path, strerror(errno));
    }
    free(walk.content);
    free(walk.names);
    return fd;
}

char *sysfs_list(const char *path)
{
    struct walk walk = {0};
    look_up(&walk, path);
    errno = walk.content ? ENOTDIR : ENOENT;
    free(walk.content);
    return walk.names;
}
