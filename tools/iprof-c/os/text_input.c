/* Decodes a user's text file: byte-order marks, UTF-16 and UTF-32, Windows-1252, and every kind of line end.
 */
#include "os/text_input.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/message.h"

#define MAX_BYTES (1 << 20)
#define END_OF_FILE_MARK 0x1a /* DOS editors append it */

static bool read_bytes(const char *path, GString *bytes)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    g_string_set_size(bytes, MAX_BYTES);
    g_string_set_size(bytes, fread(bytes->str, 1, MAX_BYTES, stream));
    int cause = ferror(stream) ? errno : bytes->len == MAX_BYTES ? EFBIG : 0;
    fclose(stream);
    errno = cause;
    return !cause;
}

static bool starts_with(const GString *bytes, const char *start, size_t length)
{
    return bytes->len >= length && memcmp(bytes->str, start, length) == 0;
}

static const char *encoding_of(const GString *bytes)
{
    if (starts_with(bytes, "\xff\xfe\0\0", 4) || starts_with(bytes, "\0\0\xfe\xff", 4))
        return "UTF-32";
    if (starts_with(bytes, "\xff\xfe", 2) || starts_with(bytes, "\xfe\xff", 2))
        return "UTF-16";
    /* Without a mark, UTF-16 shows by the NUL in its first character, which is ASCII in all our formats. */
    if (bytes->len >= 2 && !bytes->str[0] != !bytes->str[1])
        return bytes->str[0] ? "UTF-16LE" : "UTF-16BE";
    return g_utf8_validate(bytes->str, (gssize)bytes->len, NULL) ? "UTF-8" : "WINDOWS-1252";
}

/* The plain form of a character that editors and web pages put in, or 0 if it is to be dropped. */
static gunichar plain(gunichar character)
{
    if (character == END_OF_FILE_MARK || g_unichar_type(character) == G_UNICODE_FORMAT)
        return 0;
    if (g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR)
        return ' ';
    if (character == '\r' || character == 0x85 || character == 0x2028 || character == 0x2029)
        return '\n';
    if (character >= 0x2018 && character <= 0x201f)
        return character < 0x201c ? '\'' : '"';
    return character;
}

char *text_input_read(const char *path, const char *what, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!read_bytes(path, bytes)) {
        set_error(error, "cannot read %s \"%s\": %s.", what, path, g_strerror(errno));
        return NULL;
    }
    gsize length;
    g_autofree char *decoded =
        g_convert(bytes->str, (gssize)bytes->len, "UTF-8", encoding_of(bytes), NULL, &length, NULL);
    if (!decoded || strlen(decoded) != length) {
        set_error(error, "%s \"%s\" is not text. Save it as UTF-8.", what, path);
        return NULL;
    }
    GString *text = g_string_new(NULL);
    for (const char *next = decoded; *next; next = g_utf8_next_char(next)) {
        gunichar character = plain(g_utf8_get_char(next));
        if (character && !g_str_has_prefix(next, "\r\n"))
            g_string_append_unichar(text, character);
    }
    return g_string_free(text, false);
}
