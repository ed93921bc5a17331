/* Finds a wrapped function by its name. */
#include "core/link/api.h"

/* Without bsearch and strcmp: a sanitizer's runtime looks those up through here, before they work. */
struct function *api_find_function(const struct api *api, const char *symbol)
{
    for (size_t low = 0, high = api->function_count; low < high;) {
        size_t middle = (low + high) / 2;
        const unsigned char *wanted = (const unsigned char *)symbol;
        const unsigned char *known = (const unsigned char *)api->functions[middle].symbol;
        while (*wanted && *wanted == *known)
            wanted++, known++;
        if (*wanted == *known)
            return &api->functions[middle];
        if (*wanted < *known)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
