/* Two copies of CUPTI cannot both work in one process. So the search starts with those that the program has
 * loaded or would load: the linker takes a second opening of one file for the same library. */
#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/link/linker.h"

#define CUPTI_VARIABLE "IPROF_C_CUPTI"
#define OLDEST_MAJOR 12
#define NEWEST_MAJOR 13

/* From CUDA 12.0 through 13, records keep the fields that we read where they were. */
#define OLDEST_API 18
#define FIRST_UNKNOWN_API 140000

struct cupti cupti;

/* Where to look, from what is loaded. Each is a folder, or empty. */
struct clues {
    char loaded[PATH_MAX]; /* this one is CUPTI's own path */
    char runtime[PATH_MAX];
    char packages[PATH_MAX];        /* Python's, with an nvidia/ in it */
    char interpreter_lib[PATH_MAX]; /* of a conda environment */
    int runtime_major;
};

static bool has_nvidia_wheels(const char *path, int length)
{
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%.*s/nvidia", length, path) < PATH_MAX &&
           access(folder, X_OK) == 0;
}

static int note_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct clues *clues = data;
    const char *path = info->dlpi_name, *name = basename(path);
    if (!clues->loaded[0] && strncmp(name, "libcupti", 8) == 0)
        snprintf(clues->loaded, PATH_MAX, "%s", path);
    if (!clues->runtime[0] && name > path && strncmp(name, "libcudart", 9) == 0) {
        snprintf(clues->runtime, PATH_MAX, "%.*s", (int)(name - 1 - path), path);
        const char *suffix = strstr(name, ".so.");
        clues->runtime_major = suffix ? (int)strtol(suffix + 4, NULL, 10) : 0;
    }
    const char *packages = clues->packages[0] ? NULL : strstr(path, "-packages/");
    int length = packages ? (int)(packages - path + strlen("-packages")) : 0;
    if (packages && has_nvidia_wheels(path, length))
        snprintf(clues->packages, PATH_MAX, "%.*s", length, path);
    const char *python = clues->interpreter_lib[0] ? NULL : strstr(path, "/python3");
    if (python)
        snprintf(clues->interpreter_lib, PATH_MAX, "%.*s", (int)(python - path), path);
    return 0;
}

static void *open_under(const char *root, const char *folder, int major)
{
    char path[PATH_MAX];
    if (!root || !root[0] ||
        snprintf(path, sizeof path, "%s/%slibcupti.so.%d", root, folder, major) >= PATH_MAX)
        return NULL;
    return linker_open(path, RTLD_NOW | RTLD_LOCAL);
}

static void *open_major(const struct clues *clues, int major)
{
    char wheel[32], soname[32];
    snprintf(wheel, sizeof wheel, "nvidia/cu%d/lib/", major);
    snprintf(soname, sizeof soname, "libcupti.so.%d", major);
    const char *const near_program[][2] = {
        {clues->packages, wheel},
        {clues->packages, "nvidia/cuda_cupti/lib/"},
        {clues->runtime, ""},
        {clues->runtime, "../extras/CUPTI/lib64/"},
        {clues->runtime, "../../../extras/CUPTI/lib64/"},
        {clues->interpreter_lib, ""},
    };
    void *handle = NULL;
    for (size_t i = 0; !handle && i < sizeof near_program / sizeof *near_program; i++)
        handle = open_under(near_program[i][0], near_program[i][1], major);
    if (!handle)
        handle = linker_open(soname, RTLD_NOW | RTLD_LOCAL);

    const char *const toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    for (size_t i = 0; !handle && i < sizeof toolkits / sizeof *toolkits; i++)
        if (!(handle = open_under(toolkits[i], "lib64/", major)))
            handle = open_under(toolkits[i], "extras/CUPTI/lib64/", major);
    return handle;
}

/* CUPTI runs on a driver of its own major release or a later one. That of the program's runtime is best. */
static void *search(const struct clues *clues)
{
    int newest = driver_version() / 1000 < NEWEST_MAJOR ? driver_version() / 1000 : NEWEST_MAJOR;
    void *handle = NULL;
    if (clues->runtime_major >= OLDEST_MAJOR && clues->runtime_major <= newest)
        handle = open_major(clues, clues->runtime_major);
    for (int major = newest; !handle && major >= OLDEST_MAJOR; major--)
        handle = open_major(clues, major);
    return handle;
}

static char problem[PATH_MAX + 256];

#define PROBLEM(...) (snprintf(problem, sizeof problem, __VA_ARGS__), problem)

static const char *take_functions(void *handle)
{
    struct module module;
    cupti.cuptiGetVersion = linker_symbol(handle, "cuptiGetVersion");
    if (!cupti.cuptiGetVersion || !module_at(cupti.cuptiGetVersion, &module))
        return "the library that was taken for CUPTI is not CUPTI. Name the right one in " CUPTI_VARIABLE;
    if (cupti.cuptiGetVersion(&cupti.version) != CUPTI_SUCCESS || cupti.version < OLDEST_API ||
        cupti.version >= FIRST_UNKNOWN_API)
        return PROBLEM(
            "%s has version %u of CUPTI's interface, and iprof-c reads those of CUDA %d and %d. Run "
            "the program with one of these",
            module.path, cupti.version, OLDEST_MAJOR, NEWEST_MAJOR);
#define TAKE(name)                                    \
    if (!(cupti.name = linker_symbol(handle, #name))) \
        return PROBLEM("%s lacks " #name, module.path);
    CUPTI_FUNCTIONS(TAKE)
    cupti.path = module.path;
    cupti.start = module.start;
    cupti.end = module.end;
    return NULL;
}

static const char *load(struct clues *clues, const void *inside)
{
    struct module module;
    if (inside && module_at(inside, &module))
        snprintf(clues->loaded, PATH_MAX, "%s", module.path);
    dl_iterate_phdr(note_module, clues);

    const char *named = getenv(CUPTI_VARIABLE);
    void *handle;
    if (clues->loaded[0])
        handle = linker_open(clues->loaded, RTLD_LAZY | RTLD_NOLOAD);
    else if (!named || !named[0])
        handle = search(clues);
    else if (!(handle = linker_open(named, RTLD_NOW | RTLD_LOCAL)))
        return PROBLEM("%s, which " CUPTI_VARIABLE " names, cannot be loaded. Name a libcupti.so there",
                       named);
    if (!handle)
        return "no CUPTI for this driver was found. Install it (the CUDA toolkit has it, and so has the "
               "Python package nvidia-cuda-cupti), then set CUDA_HOME or name its libcupti.so "
               "in " CUPTI_VARIABLE;
    return take_functions(handle);
}

const char *cupti_load(const void *inside)
{
    struct clues *clues = calloc(1, sizeof *clues);
    if (!clues)
        return "there was no memory to look for CUPTI";
    struct guest guest = linker_enter();
    const char *reason = load(clues, inside);
    linker_leave(guest);
    free(clues);
    return reason;
}

const char *cupti_result_name(CUptiResult result)
{
    const char *name = NULL;
    return cupti.cuptiGetResultString(result, &name) == CUPTI_SUCCESS && name ? name : "an unknown error";
}
