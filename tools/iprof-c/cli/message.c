/* Prints the launcher's messages, safely for a terminal and under the names that the user gave the options.
 */
#include "cli/message.h"

#include <stdio.h>
#include <string.h>

#include "iprof/clock.h"

bool message_debugging;

static GHashTable *renamed; /* what the user typed, by our option */

void message_rename(const char *ours, const char *typed)
{
    if (!renamed)
        renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(renamed, g_strdup(ours), g_strdup(typed));
}

static char *with_options_renamed(const char *text)
{
    GString *line = g_string_new(NULL);
    for (bool is_quoted = false; *text;) {
        size_t length = MAX(strspn(text, G_CSET_a_2_z "-"), 1);
        g_autofree char *word = g_strndup(text, length);
        const char *typed = renamed && !is_quoted ? g_hash_table_lookup(renamed, word) : NULL;
        g_string_append(line, typed ? typed : word);
        is_quoted ^= *text == '"';
        text += length;
    }
    return g_string_free(line, false);
}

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
    g_autofree char *spelt = with_options_renamed(text);
    g_autofree char *safe = message_escape(spelt);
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
