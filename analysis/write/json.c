/* Writes JSON into a string, and keeps that of the HTML page within bounds. */
#include "write/json.h"

#include <math.h>
#include <string.h>

#include "write/append.h"
#include "write/text.h"

#define PAGE_LIST_BYTES (300 * 1000)
#define PAGE_INNER_LIST_BYTES (10 * 1000)
#define PAGE_TEXT_BYTES 1000

void json_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    while (*text) {
        const char *plain = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        append_bytes(out, plain, (size_t)(text - plain));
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

/* Before an item of a list. One that has no room is written like any other, and then taken back. */
static void limit_list(struct json *json)
{
    struct json_list *list = &json->lists[json->depth];
    if (!list->cut &&
        json->out->len - list->start > (json->depth == 2 ? PAGE_LIST_BYTES : PAGE_INNER_LIST_BYTES))
        list->cut = json->out->len;
    if (list->cut) {
        g_string_truncate(json->out, list->cut);
        list->omitted++;
    }
}

static void end_limited_list(struct json *json)
{
    const struct json_list *list = &json->lists[json->depth];
    if (!list->cut)
        return;
    g_string_truncate(json->out, list->cut);
    if (json->depth != 2)
        return;
    json->omitted = json->omitted ? g_string_append(json->omitted, ", ") : g_string_new(NULL);
    json_append_string(json->omitted, list->key);
    text_append_unsigned(g_string_append(json->omitted, ": "), list->omitted);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->is_for_page && !key && json->depth)
        limit_list(json);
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
    g_assert(json->depth < JSON_MAX_DEPTH);
    json->lists[json->depth] = (struct json_list){key, json->out->len};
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
    if (json->depth == 1 && json->omitted) {
        begin_value(json, "omitted");
        g_string_append_printf(json->out, "{%s}", json->omitted->str);
        g_string_free(g_steal_pointer(&json->omitted), true);
    }
    g_string_append(json->out, --json->depth ? "}" : "\n}\n");
    json->needs_comma = true;
}

void json_end_list(struct json *json)
{
    end_limited_list(json);
    g_string_append(json->out, --json->depth == 1 && json->needs_comma ? "\n  ]" : "]");
    json->needs_comma = true;
}

void json_text(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text && json->is_for_page && strnlen(text, PAGE_TEXT_BYTES + 1) > PAGE_TEXT_BYTES) {
        const char *end = g_utf8_find_prev_char(text, text + PAGE_TEXT_BYTES + 1);
        g_autofree char *cut = g_strdup_printf("%.*s...", end ? (int)(end - text) : 0, text);
        json_append_string(json->out, cut);
    } else if (text) {
        json_append_string(json->out, text);
    } else {
        g_string_append(json->out, "null");
    }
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
