#include "cli/rocprof_input.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/message.h"

#define MAX_BYTES (1 << 20)

enum key {
    KEY_KERNEL,
    KEY_GPU,
    KEY_RANGE,
    KEY_PMC,
    KEY_COUNT
};

static const char *const key_names[KEY_COUNT] = {"kernel", "gpu", "range", "pmc"};

/* The text in UTF-8, without a byte-order mark. The file may be a pipe. */
static char *read_text(const char *path, GError **error)
{
    FILE *stream = fopen(path, "re");
    g_autoptr(GString) buffer = g_string_sized_new(MAX_BYTES);
    char *bytes = buffer->str;
    size_t count = stream ? fread(bytes, 1, MAX_BYTES, stream) : 0;
    int cause = !stream || ferror(stream) ? errno : count == MAX_BYTES ? EFBIG : 0;
    if (stream)
        fclose(stream);
    if (cause) {
        set_error(error, "cannot read the input file \"%s\": %s.", path, g_strerror(cause));
        return NULL;
    }
    bytes[count] = '\0';
    char *text = NULL;
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff"))
        text = g_convert(bytes, (gssize)count, "UTF-8", "UTF-16", NULL, NULL, NULL);
    else if (strlen(bytes) == count)
        text = g_strdup(bytes);
    if (!text)
        set_error(error, "the input file \"%s\" is not text. Save it as UTF-8.", path);
    return text;
}

/* Turns what editors and web pages leave unseen into spaces, and every line end into a newline. */
static void tidy(char *text)
{
    static const char *const unseen[] = {"\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b",
                                         "\xe2\x80\xaf", "\t",       "\x1a"};
    for (size_t i = 0; i < G_N_ELEMENTS(unseen); i++)
        for (char *found = text; (found = strstr(found, unseen[i]));)
            memset(found, ' ', strlen(unseen[i]));
    for (char *end = text; (end = strchr(end, '\r'));)
        *end = end[1] == '\n' ? ' ' : '\n';
}

/* Values are separated by spaces or commas, except inside double quotes. NULL if a quote is left open. */
static GPtrArray *split_values(const char *text)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    while (*(text += strspn(text, " ,"))) {
        bool quoted = *text == '"';
        size_t length = strcspn(text + quoted, quoted ? "\"" : " ,");
        if (quoted && !text[1 + length])
            return NULL;
        if (length)
            g_ptr_array_add(values, g_strndup(text + quoted, length));
        text += length + (quoted ? 2 : 0);
    }
    return g_steal_pointer(&values);
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool parse_range(const char *text, GPtrArray *values, GError **error)
{
    if (!values->len)
        return true;
    if (!matches("^ *[0-9]{1,18} *(: *[0-9]{0,18})?[ ,]*$", text))
        return fail(error, "\"%s\" is not a range of kernels. Give FIRST:END, FIRST: or one index.", text);
    const char *colon = strchr(text, ':');
    bool has_end = colon && strpbrk(colon, G_CSET_DIGITS);
    guint64 first = g_ascii_strtoull(text, NULL, 10);
    guint64 end = has_end ? g_ascii_strtoull(colon + 1, NULL, 10) : colon ? INT64_MAX : first + 1;
    if (end <= first)
        return fail(error, "the range \"%s\" is empty: its end is not included.", text);
    g_ptr_array_set_size(values, 0);
    g_ptr_array_add(values, g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, first, end));
    return true;
}

static bool check_values(enum key key, const GPtrArray *values, GError **error)
{
    for (guint i = 0; i < values->len; i++) {
        const char *value = values->pdata[i];
        if (key == KEY_GPU && !matches("^[0-9]{1,9}$", value))
            return fail(error, "\"%s\" is not the index of a GPU. List them as in gpu: 0 1.", value);
        if (key == KEY_PMC && !matches("^[A-Za-z_][A-Za-z0-9_]*(\\[[0-9]+\\])?$", value))
            return fail(error, "\"%s\" is not the name of a counter. --list-basic names them.", value);
        if (key == KEY_KERNEL && !g_utf8_validate(value, -1, NULL))
            return fail(error, "a kernel's name is not in UTF-8. Save the file as UTF-8.");
    }
    return true;
}

static bool parse_key(const char *word, enum key *key, GError **error)
{
    for (*key = 0; *key < KEY_COUNT; (*key)++)
        if (g_ascii_strcasecmp(word, key_names[*key]) == 0)
            return true;
    if (g_ascii_strcasecmp(word, "hip") == 0 || g_ascii_strcasecmp(word, "hsa") == 0)
        return fail(error, "\"%s:\" lines are not supported. Choose functions with iprof-c --include.", word);
    return fail(error, "unknown key \"%s\". The keys are pmc, kernel, range and gpu.", word);
}

/* Of two filters with one key the later holds, as in rocprof. */
static bool read_line(struct options *options, char *line, GPtrArray **filters, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    if (!*g_strstrip(line))
        return true;
    if (*line == '<')
        return fail(error, "XML input is not supported. Write lines such as pmc: Wavefronts.");
    char *text = strchr(line, ':');
    if (!text)
        return fail(error, "\"%s\" has no colon. Write lines such as pmc: Wavefronts.", line);
    *text++ = '\0';
    enum key key;
    if (!parse_key(g_strstrip(line), &key, error))
        return false;
    g_autoptr(GPtrArray) values = split_values(g_strstrip(text));
    if (!values)
        return fail(error, "a quote is not closed.");
    if (!(key == KEY_RANGE ? parse_range(text, values, error) : check_values(key, values, error)))
        return false;
    if (key != KEY_PMC) {
        g_clear_pointer(&filters[key], g_ptr_array_unref);
        filters[key] = g_steal_pointer(&values);
        return true;
    }
    g_ptr_array_add(values, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)values->pdata);
    return !*list || options_set(options, "counters", list, error);
}

bool rocprof_input_read(struct options *options, const char *path, GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text)
        return false;
    tidy(text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    GPtrArray *filters[KEY_COUNT] = {0};
    bool valid = true;
    for (unsigned i = 0; lines[i] && valid; i++)
        if (!(valid = read_line(options, lines[i], filters, error)))
            g_prefix_error(error, "\"%s\", line %u: ", path, i + 1);
    for (enum key key = 0; key < KEY_COUNT; key++) {
        g_autoptr(GPtrArray) values = filters[key];
        for (guint i = 0; values && i < values->len && valid; i++) {
            g_autofree char *filter = g_strjoin("=", key_names[key], values->pdata[i], NULL);
            valid = options_set(options, "results-filter", filter, error);
        }
    }
    return valid;
}
