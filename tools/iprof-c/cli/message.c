#include "cli/message.h"

#include <stdio.h>
#include <string.h>

#include "iprof/clock.h"

bool message_debugging;

char *message_escape(const char *text)
{
    GString *line = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) {
            g_string_append_printf(line, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        g_string_append_unichar(line, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(line, false);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = message_escape(text);
    g_autofree char *line = g_strconcat("iprof-c: ", safe, "\n", NULL);
    fputs(line, stderr); /* in one write, so that the lines of several ranks do not mix */
}

void debug(const char *format, ...)
{
    static uint64_t first_ns;
    if (!message_debugging)
        return;
    if (!first_ns)
        first_ns = iprof_now_ns();
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    say("[%7.1f ms] %s", (double)(iprof_now_ns() - first_ns) / 1e6, text);
}

void set_error(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("iprof-c"), 0, format, arguments));
    va_end(arguments);
}
