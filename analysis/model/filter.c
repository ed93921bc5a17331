/* Matches names against the patterns of --include and --exclude. */
#include "model/filter.h"

#include <fnmatch.h>

#define INCLUDE_KEY "option.include"
#define EXCLUDE_KEY "option.exclude"

bool filter_is_set(const struct options *options, const struct part *part)
{
    return *options->include || *options->exclude || run_property(part->properties, INCLUDE_KEY, 0) ||
           run_property(part->properties, EXCLUDE_KEY, 0);
}

bool filter_is_set_in(const struct run *run)
{
    for (guint i = 0; i < run->parts->len; i++)
        if (filter_is_set(run->options, run->parts->pdata[i]))
            return true;
    return false;
}

static bool matches(const char *glob, const char *const *spellings)
{
    for (; *spellings; spellings++)
        if (fnmatch(glob, *spellings, 0) == 0)
            return true;
    return false;
}

static bool given_match(char *const *globs, const char *const *spellings)
{
    for (; *globs; globs++)
        if (matches(*globs, spellings))
            return true;
    return false;
}

static bool recorded_match(const struct part *part, const char *key, const char *const *spellings)
{
    const char *glob;
    for (uint32_t i = 0; (glob = run_property(part->properties, key, i)); i++)
        if (matches(glob, spellings))
            return true;
    return false;
}

bool filter_hides(const struct options *options, const struct part *part, const char *const *spellings)
{
    return (*options->include && !given_match(options->include, spellings)) ||
           given_match(options->exclude, spellings) ||
           (run_property(part->properties, INCLUDE_KEY, 0) &&
            !recorded_match(part, INCLUDE_KEY, spellings)) ||
           recorded_match(part, EXCLUDE_KEY, spellings);
}
