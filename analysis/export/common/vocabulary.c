#include "export/common/vocabulary.h"

#include <string.h>

#define HEADING_PREFIX "BACKEND_"
#define MAX_STEM_BYTES 32

/* The first that matches holds. Another API's domain is its stem in capitals. */
static const struct {
    const char *backend, *prefix, *domain;
} domains[] = {
    {"hip", "__hip", "HIP_COMPILER_API"},
    {"hip", "", "HIP_RUNTIME_API"},
    {"hsa", "hsa_amd_", "HSA_AMD_EXT_API"},
    {"hsa", "hsa_ext_", "HSA_IMAGE_EXT_API"},
    {"hsa", "", "HSA_CORE_API"},
};

const char *vocabulary_stem(struct run *run, const char *backend, const char *heading)
{
    const char *word = g_str_has_prefix(heading, HEADING_PREFIX) ? heading + strlen(HEADING_PREFIX) : backend;
    g_autofree char *lower = g_ascii_strdown(word, (gssize)strnlen(word, MAX_STEM_BYTES));
    return names_printf(run->names, "%s_api", g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_'))->text;
}

const char *vocabulary_domain(struct run *run, const struct function *function)
{
    const struct api *api = function->api;
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        if (strcmp(domains[i].backend, api->name) == 0 &&
            g_str_has_prefix(function->name->text, domains[i].prefix))
            return domains[i].domain;
    g_autofree char *upper = g_ascii_strup(vocabulary_stem(run, api->name, api->heading), -1);
    return names_intern(run->names, upper)->text;
}

const char *vocabulary_copy(enum iprof_direction direction)
{
    static const char *const names[IPROF_DIRECTION_COUNT] = {
        [IPROF_DIRECTION_H2D] = "MEMORY_COPY_HOST_TO_DEVICE",
        [IPROF_DIRECTION_D2H] = "MEMORY_COPY_DEVICE_TO_HOST",
        [IPROF_DIRECTION_D2D] = "MEMORY_COPY_DEVICE_TO_DEVICE",
        [IPROF_DIRECTION_H2H] = "MEMORY_COPY_HOST_TO_HOST",
    };
    return names[direction] ? names[direction] : "MEMORY_COPY_NONE";
}
