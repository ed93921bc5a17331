#include "write/json.h"

#include <math.h>

#include "write/text.h"

void json_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    while (*text) {
        const char *plain = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        g_string_append_len(out, plain, text - plain);
        if (!*text)
            break;
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (character > 0x10ffff) {
            g_string_append(out, "\xef\xbf\xbd");
            text++;
            continue;
        }
        if (character == '"' || character == '\\')
            g_string_append_printf(out, "\\%c", (char)character);
        else if (character < 0xa0) /* DEL and the C1 controls too: the file may be shown on a terminal */
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
        text = g_utf8_next_char(text);
    }
    g_string_append_c(out, '"');
}

static void begin_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        g_string_append_c(json->out, ',');
    if (json->depth == 1 || (json->depth == 2 && !key))
        g_string_append(json->out, json->depth == 1 ? "\n  " : "\n    ");
    else if (json->needs_comma)
        g_string_append_c(json->out, ' ');
    json->needs_comma = true;
    if (!key)
        return;
    if (json->depth == 1 && json->top_keys)
        g_hash_table_add(json->top_keys, g_strdup(key));
    json_append_string(json->out, key);
    g_string_append(json->out, ": ");
}

static void begin_container(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    g_string_append_c(json->out, bracket);
    json->depth++;
    json->needs_comma = false;
}

void json_begin_object(struct json *json, const char *key)
{
    begin_container(json, key, '{');
}

void json_begin_list(struct json *json, const char *key)
{
    begin_container(json, key, '[');
}

void json_end_object(struct json *json)
{
    g_string_append(json->out, --json->depth ? "}" : "\n}\n");
    json->needs_comma = true;
}

void json_end_list(struct json *json)
{
    g_string_append(json->out, --json->depth == 1 && json->needs_comma ? "\n  ]" : "]");
    json->needs_comma = true;
}

void json_text(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        json_append_string(json->out, text);
    else
        g_string_append(json->out, "null");
}

void json_unsigned(struct json *json, const char *key, uint64_t number)
{
    begin_value(json, key);
    text_append_unsigned(json->out, number);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
    begin_value(json, key);
    g_string_append_printf(json->out, "%" G_GINT64_FORMAT, number);
}

void json_real(struct json *json, const char *key, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    begin_value(json, key);
    g_string_append(json->out, isfinite(number) ? g_ascii_dtostr(digits, sizeof digits, number) : "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    g_string_append(json->out, value ? "true" : "false");
}
