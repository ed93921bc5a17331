/* For the many short pieces of a line: GLib's own functions take several times as long. */
#ifndef WRITE_APPEND_H
#define WRITE_APPEND_H

#include <glib.h>
#include <string.h>

static inline void append_bytes(GString *out, const char *bytes, size_t count)
{
    if (G_UNLIKELY(out->len + count >= out->allocated_len)) {
        g_string_append_len(out, bytes, (gssize)count);
        return;
    }
    memcpy(out->str + out->len, bytes, count);
    out->str[out->len += count] = '\0';
}

static inline void append(GString *out, const char *text)
{
    append_bytes(out, text, strlen(text));
}

#endif
