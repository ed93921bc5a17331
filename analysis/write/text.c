/* Formats numbers without the locale, and escapes what a terminal could act on. */
#include "write/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "write/append.h"

/* Two decimals of the largest unit that leaves a whole part; the first unit has none. Integer arithmetic
 * keeps the locale out of it. */
static struct short_text scaled(uint64_t value, const char *const *units)
{
    struct short_text out;
    if (value < 1000) {
        snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", value, units[0]);
        return out;
    }
    uint64_t hundredths = 0;
    for (uint64_t hundredth = 10; *++units; hundredth *= 1000) {
        hundredths = value / hundredth + (value % hundredth >= hundredth / 2);
        if (hundredths < 100000 || !units[1])
            break;
    }
    snprintf(out.text, sizeof out.text, "%" PRIu64 ".%02u%s", hundredths / 100, (unsigned)(hundredths % 100),
             *units);
    return out;
}

struct short_text text_duration(uint64_t duration_ns)
{
    return scaled(duration_ns, (const char *[]){"ns", "us", "ms", "s", NULL});
}

struct short_text text_bytes(uint64_t bytes)
{
    return scaled(bytes, (const char *[]){"B", "kB", "MB", "GB", "TB", "PB", NULL});
}

/* Writes the digits backwards from `end`, and returns the first. A timeline has millions of numbers, which
 * printf is too slow for. */
static char *write_digits(char *end, uint64_t number)
{
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    return end;
}

struct short_text text_count(uint64_t count)
{
    char digits[20], *end = digits + sizeof digits;
    struct short_text out;
    char *next = out.text;
    for (const char *digit = write_digits(end, count); digit < end; digit++) {
        if (next > out.text && (end - digit) % 3 == 0)
            *next++ = ',';
        *next++ = *digit;
    }
    *next = '\0';
    return out;
}

struct short_text text_percent(uint64_t part, uint64_t whole)
{
    uint64_t hundredths = whole ? (uint64_t)(((unsigned __int128)part * 10000 + whole / 2) / whole) : 0;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 ".%02u%%", hundredths / 100, (unsigned)(hundredths % 100));
    return out;
}

struct short_text text_share(uint64_t part, uint64_t whole)
{
    uint64_t tenths = whole ? (uint64_t)(((unsigned __int128)part * 1000 + whole / 2) / whole) : 0;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 ".%u%%", tenths / 10, (unsigned)(tenths % 10));
    return out;
}

void text_append_unsigned(GString *out, uint64_t number)
{
    char digits[20], *end = digits + sizeof digits, *first = write_digits(end, number);
    append_bytes(out, first, (size_t)(end - first));
}

void text_append_shell_word(GString *out, const char *word)
{
    g_autofree char *quoted =
        !*word || strpbrk(word, " \t\n\"'\\$&|;<>()*?[]{}!#~`") ? g_shell_quote(word) : NULL;
    g_string_append(out, quoted ? quoted : word);
}

static bool is_harmless(gunichar character)
{
    if (character > 0x10ffff)
        return false;
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Appends the character at *text and moves past it. Returns its columns. */
static int append_character(GString *out, const char **text)
{
    const char *start = (*text)++;
    if (*start >= ' ' && *start <= '~') {
        g_string_append_c(out, *start);
        return 1;
    }
    gunichar character = g_utf8_get_char_validated(start, -1);
    if (!is_harmless(character)) {
        g_string_append_printf(out, "\\x%02x", (unsigned char)*start);
        return 4;
    }
    *text = g_utf8_next_char(start);
    g_string_append_len(out, start, *text - start);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int text_append_safe(GString *out, const char *text, int max_columns)
{
    int dots = max_columns > 3 ? 3 : 0;
    int columns = 0, kept_columns = 0;
    gsize kept_bytes = out->len;
    while (*text) {
        columns += append_character(out, &text);
        if (max_columns < 0)
            continue;
        if (columns > max_columns) {
            g_string_truncate(out, kept_bytes);
            g_string_append_len(out, "...", dots);
            return kept_columns + dots;
        }
        if (columns <= max_columns - dots) {
            kept_bytes = out->len;
            kept_columns = columns;
        }
    }
    return columns;
}
