/* Keeps the address range of each loaded code object, and copies its file into the run. */
#include "timing/code_objects.h"

#include <fcntl.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents.h"
#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/record/process.h"
#include "generated-hsa.h"

#define DIRECTORY "code"

#define ASK(object, attribute, value)                        \
    (loader->hsa_ven_amd_loader_loaded_code_object_get_info( \
         object, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##attribute, &(value)) == HSA_STATUS_SUCCESS)

/* Under guest_lock(). */
static struct code_object *objects;
static size_t object_count;

/* The memory is the program's and may be gone, which write() notices without a fault. */
static bool write_file(const char *path, const char *image, uint64_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
        errno = EFBIG; /* the attempt would raise SIGXFSZ */
        return false;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    for (ssize_t written; bytes && (written = write(fd, image, bytes)) > 0; bytes -= written)
        image += written;
    int cause = errno;
    close(fd);
    if (bytes)
        unlink(path);
    errno = cause;
    return !bytes;
}

static bool keep_file(const hsa_ven_amd_loader_1_01_pfn_t *loader, hsa_loaded_code_object_t loaded,
                      const char *name)
{
    const char *part = process_setting("part-dir", NULL);
    uint64_t image = 0;
    uint64_t bytes = 0;
    char path[PATH_MAX];
    errno = ENODATA;
    if (!part || !ASK(loaded, CODE_OBJECT_STORAGE_MEMORY_BASE, image) ||
        !ASK(loaded, CODE_OBJECT_STORAGE_MEMORY_SIZE, bytes) || !bytes)
        return false;
    snprintf(path, sizeof path, "%s/" DIRECTORY, part);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "%s/%s", part, name);
    return write_file(path, (const char *)image, bytes);
}

static hsa_status_t add_object(hsa_executable_t executable, hsa_loaded_code_object_t loaded, void *data)
{
    static _Atomic uint32_t ids;
    const hsa_ven_amd_loader_1_01_pfn_t *loader = data;
    struct code_object object = {.executable = executable};
    hsa_agent_t agent;
    if (!ASK(loaded, AGENT, agent) || !gpu_of(agent) || !ASK(loaded, LOAD_BASE, object.base) ||
        !ASK(loaded, LOAD_SIZE, object.bytes) || !ASK(loaded, LOAD_DELTA, object.delta))
        return HSA_STATUS_SUCCESS;

    object.id = ++ids;
    char name[64];
    snprintf(name, sizeof name, DIRECTORY "/%u-%u.hsaco",
             (unsigned)(this_process.id - iprof_part_of(this_process.id)), object.id);
    bool is_kept = keep_file(loader, loaded, name);
    if (!is_kept)
        define_warning(IPROF_LOSS_NONE,
                       "--pc-sampling: a code object could not be copied into the run (%m), so its samples "
                       "have no names.");
    struct module runtime;
    DEFINE(code_object, .id = object.id, .device = gpu_of(agent)->device, .file = is_kept ? name : NULL,
           .runtime = module_of_api(THIS_API, 0, &runtime) ? runtime.path : NULL);

    guest_lock();
    struct code_object *grown = reallocarray(objects, object_count + 1, sizeof *objects);
    if (grown) {
        objects = grown;
        objects[object_count++] = object;
    }
    guest_unlock();
    return HSA_STATUS_SUCCESS;
}

void code_objects_add(hsa_executable_t executable)
{
    hsa_ven_amd_loader_1_01_pfn_t loader = {0};
    rocr.hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader);
    if (loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects)
        loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, add_object, &loader);
}

void code_objects_remove(hsa_executable_t executable)
{
    guest_lock();
    for (size_t i = object_count; i-- > 0;)
        if (objects[i].executable.handle == executable.handle)
            objects[i] = objects[--object_count];
    guest_unlock();
}

void code_objects_remove_all(void)
{
    guest_lock();
    object_count = 0;
    guest_unlock();
}

bool code_objects_find(uint64_t address, struct code_object *found)
{
    guest_lock();
    size_t i = 0;
    while (i < object_count && address - objects[i].base >= objects[i].bytes)
        i++;
    bool is_known = i < object_count;
    if (is_known)
        *found = objects[i];
    guest_unlock();
    return is_known;
}
