/* Writes strict JSON. Strings are raw UTF-8, with U+FFFD for invalid bytes. */
#ifndef WRITE_JSON_H
#define WRITE_JSON_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define JSON_MAX_DEPTH 8

/* An open list of the page's JSON. */
struct json_list {
    const char *key;
    size_t start, cut; /* in `out`; `cut` is 0 while it has room */
    uint64_t omitted;
};

/* Start from {.out = ...}. The members of the outermost object, and the items of its lists, get a line each.
 */
struct json {
    GString *out;
    int depth;
    bool needs_comma;
    GHashTable *top_keys; /* if set, collects the keys of the outermost object */
    /* The JSON of the HTML page must stay small. Texts are cut, and a list loses the items beyond a fixed
     * size. For each outermost list that did, the member "omitted" has their count. Outputs may also add what
     * only pictures need. */
    bool is_for_page;
    struct json_list lists[JSON_MAX_DEPTH]; /* by depth */
    GString *omitted;
};

/* `key` is NULL inside a list and for the outermost value. */
void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_list(struct json *json, const char *key);
void json_end_list(struct json *json);
void json_text(struct json *json, const char *key, const char *text); /* NULL gives null */
void json_unsigned(struct json *json, const char *key, uint64_t number);
void json_signed(struct json *json, const char *key, int64_t number);
void json_real(struct json *json, const char *key, double number); /* null unless finite */
void json_bool(struct json *json, const char *key, bool value);

/* A string with its quotes. */
void json_append_string(GString *out, const char *text);

#endif
