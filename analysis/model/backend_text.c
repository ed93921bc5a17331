/* Looks up the texts of the back ends' `advice` files. */
#include "model/backend_text.h"

#include <glib.h>
#include <string.h>

const char *backend_text(const char *backend, const char *key)
{
    for (const struct backend_text *entry = backend_texts; entry->key; entry++)
        if (strcmp(entry->key, key) == 0 && strcmp(entry->backend, backend) == 0)
            return entry->text;
    return NULL;
}

void backend_kernel_terms(const char *backend, const char *key, const char *terms[KERNEL_FIGURES])
{
    const char *text = backend_text(backend, key);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 0);
    for (unsigned i = 0; i < KERNEL_FIGURES && words[i]; i++)
        terms[i] = strcmp(words[i], "-") == 0 ? NULL : g_intern_string(words[i]);
}
