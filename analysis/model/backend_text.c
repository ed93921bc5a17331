#include "model/backend_text.h"

#include <string.h>

const char *backend_text(const char *backend, const char *key)
{
    for (const struct backend_text *entry = backend_texts; entry->key; entry++)
        if (strcmp(entry->key, key) == 0 && strcmp(entry->backend, backend) == 0)
            return entry->text;
    return NULL;
}
