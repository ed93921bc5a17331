/* Writes flags, lists and untyped values as text. */
#include "lttng/arguments/spell.h"

static void spell_bytes(struct spelling *out, const char *text, size_t bytes)
{
    out->overflowed |= bytes > (size_t)(out->end - out->at);
    if (!out->overflowed)
        out->at = mempcpy(out->at, text, bytes);
}

static inline void spell_letter(struct spelling *out, char letter)
{
    out->overflowed |= out->at == out->end;
    if (!out->overflowed)
        *out->at++ = letter;
}

void spell(struct spelling *out, const char *text)
{
    spell_bytes(out, text, strlen(text));
}

void spell_quoted(struct spelling *out, const char *text, size_t bytes)
{
    spell_letter(out, '"');
    for (size_t i = 0; i < bytes; i++) {
        if (text[i] == '"' || text[i] == '\\')
            spell_letter(out, '\\');
        spell_letter(out, text[i]);
    }
    spell_letter(out, '"');
}

static inline void spell_number(struct spelling *out, uint64_t value, unsigned radix)
{
    char digits[24], *first = digits + sizeof digits;
    do
        *--first = "0123456789abcdef"[value % radix];
    while (value /= radix);
    if (radix == 16) {
        *--first = 'x';
        *--first = '0';
    }
    out->overflowed |= digits + sizeof digits - first > out->end - out->at;
    while (first < digits + sizeof digits)
        spell_letter(out, *first++);
}

void spell_hex(struct spelling *out, uint64_t value)
{
    spell_number(out, value, 16);
}

void spell_guessed(struct spelling *out, uint64_t value, unsigned value_bytes)
{
    if (value >> (value_bytes == 8 ? 40 : 24))
        spell_number(out, value, 16);
    else
        spell_number(out, value, 10);
}

static void spell_flags(struct spelling *out, uint64_t bits, const struct arg_names *names)
{
    for (const struct arg_name *name = names->names; bits && name < names->names + names->count; name++) {
        uint64_t flag = name->value;
        if (!flag || (bits & flag) != flag)
            continue;
        spell(out, name->text);
        if (bits &= ~flag)
            spell_letter(out, '|');
    }
    if (bits)
        spell_number(out, bits, 16);
}

const struct arg_name *spell_named(struct spelling *out, uint64_t value, const struct arg_names *names)
{
    for (const struct arg_name *name = names->names; name < names->names + names->count; name++) {
        if ((uint64_t)name->value == value) {
            spell(out, name->text);
            return name;
        }
    }
    if (names->are_flags && value)
        spell_flags(out, value, names);
    else
        spell_guessed(out, value, 8);
    return NULL;
}

static bool is_text(char letter)
{
    return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t';
}

bool spell_untyped(struct spelling *out, const char *data, size_t known, uint64_t bytes, size_t max_letters)
{
    size_t letters = 0;
    while (letters < known && is_text(data[letters]))
        letters++;
    bool is_number = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    /* A string either ends where the value does, or is too long to be the low bytes of a number. */
    bool is_string = letters == known ? known < bytes
                                      : !data[letters] && (letters >= 4 || letters + 1 == bytes) &&
                                            (!is_number || letters == 7);
    if (is_string) {
        bool is_whole = letters < known && letters <= max_letters;
        spell_quoted(out, data, letters < max_letters ? letters : max_letters);
        if (!is_whole)
            spell(out, "...");
        return is_whole;
    }
    if (is_number) {
        spell_guessed(out, load_integer(data, bytes, false), bytes);
        return true;
    }

    unsigned item_bytes = bytes % 8 == 0 ? 8 : bytes % 4 == 0 ? 4 : 1;
    size_t done = 0;
    spell_letter(out, '[');
    for (; done < known && done < (size_t)ARG_MAX_ITEMS * item_bytes; done += item_bytes) {
        spell(out, done ? ", " : "");
        spell_guessed(out, load_integer(data + done, item_bytes, false), item_bytes);
    }
    spell(out, done < bytes ? ", ...]" : "]");
    return done == bytes;
}
