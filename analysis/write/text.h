/* Numbers and untrusted names as text. */
#ifndef WRITE_TEXT_H
#define WRITE_TEXT_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Returned by value, so that `text_duration(ns).text` can be an argument of printf. */
struct short_text {
    char text[32];
};

struct short_text text_duration(uint64_t duration_ns);         /* 412.06ms */
struct short_text text_bytes(uint64_t bytes);                  /* 4.19MB */
struct short_text text_count(uint64_t count);                  /* 10,342 */
struct short_text text_percent(uint64_t part, uint64_t whole); /* 98.10% */
struct short_text text_share(uint64_t part, uint64_t whole);   /* 98.1% */

static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* The last component of a path. */
static inline const char *text_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Fast enough for every span. */
void text_append_unsigned(GString *out, uint64_t number);

/* Quotes the word if a shell would split or expand it. */
void text_append_shell_word(GString *out, const char *word);

/* Appends what cannot drive a terminal: control characters, direction overrides and invalid UTF-8 become
 * escapes such as \x1b. Beyond `max_columns` it ends in "..."; a negative limit is none. Returns the columns.
 */
int text_append_safe(GString *out, const char *text, int max_columns);

#endif
