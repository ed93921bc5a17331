/* Gives APIs and copies the names that they have in rocprofv3's files. */
#include "export/common/vocabulary.h"

#include <string.h>

#include "export/common/export.h"
#include "model/backend_text.h"

#define HEADING_PREFIX "BACKEND_"
#define MAX_STEM_BYTES 32

const char *vocabulary_stem(struct run *run, const char *backend, const char *heading)
{
    const char *word = g_str_has_prefix(heading, HEADING_PREFIX) ? heading + strlen(HEADING_PREFIX) : backend;
    g_autofree char *key = g_strconcat("stem.", backend, NULL);
    if (export_setting(run->options, key))
        word = export_setting(run->options, key);
    g_autofree char *lower = g_ascii_strdown(word, (gssize)strnlen(word, MAX_STEM_BYTES));
    return names_printf(run->names, "%s_api", g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_'))->text;
}

const char *vocabulary_domain(struct run *run, const struct function *function)
{
    const struct api *api = function->api;
    /* Words of the form PREFIX=DOMAIN, of which the first that matches holds. */
    const char *domains = backend_text(api->name, "domains");
    g_auto(GStrv) words = g_strsplit_set(domains ? domains : "", " =", 0);
    for (char **word = words; word[0] && word[1]; word += 2)
        if (g_str_has_prefix(function->name->text, word[0]))
            return names_intern(run->names, word[1])->text;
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
