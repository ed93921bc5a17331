/* Appends fields in the wire format of protocol buffers. */
#ifndef EXPORT_TIMELINE_WIRE_H
#define EXPORT_TIMELINE_WIRE_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define WIRE_MAX_VARINT_BYTES 10

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2
};

static inline size_t wire_encode(char *bytes, uint64_t value)
{
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (char)(value | 0x80);
    bytes[count++] = (char)value;
    return count;
}

static inline void wire_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static inline void wire_number(GString *out, unsigned field, uint64_t value)
{
    wire_varint(out, field << 3 | WIRE_VARINT);
    wire_varint(out, value);
}

static inline void wire_fixed64(GString *out, unsigned field, uint64_t value)
{
    value = GUINT64_TO_LE(value);
    wire_varint(out, field << 3 | WIRE_FIXED64);
    g_string_append_len(out, (const char *)&value, sizeof value);
}

static inline void wire_double(GString *out, unsigned field, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    wire_fixed64(out, field, bits);
}

static inline void wire_bytes(GString *out, unsigned field, const void *bytes, size_t count)
{
    wire_varint(out, field << 3 | WIRE_BYTES);
    wire_varint(out, count);
    g_string_append_len(out, bytes, (gssize)count);
}

/* Invalid UTF-8 becomes U+FFFD. */
static inline void wire_text(GString *out, unsigned field, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    wire_bytes(out, field, mended ? mended : text, strlen(mended ? mended : text));
}

/* Starts a nested message. Give the result to wire_end(). */
static inline size_t wire_begin(GString *out, unsigned field)
{
    wire_varint(out, field << 3 | WIRE_BYTES);
    g_string_append_c(out, 0); /* room for the length of all but the rare long message */
    return out->len;
}

static inline void wire_end(GString *out, size_t start)
{
    char length[WIRE_MAX_VARINT_BYTES];
    size_t count = wire_encode(length, out->len - start);
    out->str[start - 1] = length[0];
    if (count > 1)
        g_string_insert_len(out, (gssize)start, length + 1, (gssize)count - 1);
}

#endif
