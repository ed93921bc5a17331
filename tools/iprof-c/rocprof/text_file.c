/* Parses rocprof's input file. */
#include "rocprof/text_file.h"

#include <stdint.h>
#include <string.h>

#include "cli/message.h"

#define SEPARATORS " \t\n,"
#define COUNTER_NAME "^[A-Za-z_]\\w*(\\[[0-9]+\\]|:[0-9]+)?(:device=[0-9]+)?$"

const char *const text_key_names[KEY_COUNT] = {"kernel", "gpu", "range", "hip", "hsa", "pmc"};

/* Values are separated by spaces or commas, except inside quotes. NULL if a quote is left open. */
static GPtrArray *split_values(const char *text)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    while (*(text += strspn(text, SEPARATORS))) {
        bool quoted = *text == '"' || *text == '\'';
        size_t length = strcspn(text + quoted, quoted ? (char[]){*text, '\0'} : SEPARATORS);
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
    if (!matches("^\\s*[0-9]{1,18}\\s*(:\\s*[0-9]{0,18})?[\\s,]*$", text))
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

static bool check_values(enum text_key key, const GPtrArray *values, GError **error)
{
    for (guint i = 0; i < values->len; i++) {
        const char *value = values->pdata[i];
        if (key == KEY_GPU && !matches("^[0-9]{1,9}$", value))
            return fail(error, "\"%s\" is not the index of a GPU. List them as in gpu: 0 1.", value);
        if (key == KEY_PMC && !matches(COUNTER_NAME, value))
            return fail(error, "\"%s\" is not the name of a counter. --list-counters names them.", value);
        if ((key == KEY_HIP || key == KEY_HSA) && !matches("^\\w+$", value))
            return fail(error, "\"%s\" is not the name of a function.", value);
    }
    return true;
}

/* Of two filters with one key the later holds, as in rocprof. The other keys add up. */
static bool take(struct text_file *file, enum text_key key, const char *text, GError **error)
{
    g_autoptr(GPtrArray) values = split_values(text);
    if (!values)
        return fail(error, "a quote is not closed.");
    if (!(key == KEY_RANGE ? parse_range(text, values, error) : check_values(key, values, error)))
        return false;
    if (key <= KEY_RANGE)
        g_ptr_array_set_size(file->values[key], 0);
    if (key != KEY_PMC) {
        g_ptr_array_extend_and_steal(file->values[key], g_steal_pointer(&values));
    } else if (values->len) {
        g_ptr_array_add(values, NULL);
        g_ptr_array_add(file->values[key], g_strjoinv(",", (char **)values->pdata));
    }
    return true;
}

/* KEY_COUNT if there is none. */
static enum text_key key_named(const char *word)
{
    enum text_key key = 0;
    while (key < KEY_COUNT && g_ascii_strcasecmp(word, text_key_names[key]) != 0)
        key++;
    return key;
}

static bool read_line(struct text_file *file, char *line, GError **error)
{
    if (!*g_strstrip(line))
        return true;
    char *text = strchr(line, ':');
    if (!text)
        return fail(error, "\"%s\" has no colon. Write lines such as pmc: Wavefronts.", line);
    *text++ = '\0';
    enum text_key key = key_named(g_strstrip(line));
    if (key == KEY_COUNT)
        return fail(error, "unknown key \"%s\". The keys are pmc, kernel, range, gpu, hip and hsa.", line);
    return take(file, key, g_strstrip(text), error);
}

/* `api` is that of the <trace> element that is open. */
static bool read_attribute(struct text_file *file, const char *element, const char *name, const char *value,
                           enum text_key *api, GError **error)
{
    enum text_key key = KEY_COUNT;
    if (g_str_equal(element, "trace") && g_str_equal(name, "name")) {
        *api = key_named(value);
        return *api == KEY_HIP || *api == KEY_HSA ||
               fail(error, "the trace \"%s\" is neither HIP nor HSA.", value);
    }
    if (g_str_equal(element, "parameters") && (g_str_equal(name, "api") || g_str_equal(name, "list")))
        key = *api;
    else if (g_str_equal(element, "metric"))
        key = g_str_equal(name, "name") ? KEY_PMC : key_named(g_str_equal(name, "gpu_index") ? "gpu" : name);
    if (key == KEY_COUNT)
        return fail(error, "<%s> has no attribute \"%s\".", element, name);
    return take(file, key, value, error);
}

/* rocprof's XML has comments with # and values without quotes, so no XML library reads it. `line` is left at
 * the line of an error. */
static bool read_xml(struct text_file *file, const char *text, unsigned *line, GError **error)
{
    g_autoptr(GRegex) token =
        g_regex_new("\\s+|<!--.*?-->|<\\?.*?\\?>|</\\w+|/"
                    "?>|<(\\w+)|(\\w+)\\s*=\\s*(?|\"([^\"]*)\"|'([^']*)'|([^\\s<>/\"']+))",
                    G_REGEX_ANCHORED | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *element = g_strdup("");
    enum text_key api = KEY_COUNT;
    for (*line = 1; *text;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(token, text, 0, &match))
            return fail(error, "\"%.*s\" is no part of an element such as <metric name=SQ_WAVES></metric>.",
                        (int)strcspn(text, "\n"), text);
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        guint count = g_strv_length(groups);
        if (count == 2) {
            g_free(element);
            element = g_strdup(groups[1]);
        } else if (count > 2 &&
                   !read_attribute(file, element, groups[2], count > 3 ? groups[3] : "", &api, error)) {
            return false;
        }
        for (const char *end = text + strlen(groups[0]); text < end; text++)
            *line += *text == '\n';
    }
    return true;
}

static bool read_lines(struct text_file *file, char **lines, unsigned *line, GError **error)
{
    for (*line = 1; *lines; lines++, ++*line)
        if (!read_line(file, *lines, error))
            return false;
    return true;
}

/* A # begins a comment, except in a quoted value: the names of lambdas have one. */
static void cut_comment(char *line)
{
    char *at = line;
    for (; *at && *at != '#'; at++) {
        bool opens = (*at == '"' || *at == '\'') && (at == line || strchr(SEPARATORS ":=", at[-1]));
        char *closing = opens ? strchr(at + 1, *at) : NULL;
        at = closing ? closing : at;
    }
    *at = '\0';
}

bool text_file_parse(struct text_file *file, const char *text, const char *path, GError **error)
{
    for (enum text_key key = 0; key < KEY_COUNT; key++)
        file->values[key] = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        cut_comment(*line);
    g_autofree char *bare = g_strjoinv("\n", lines);
    unsigned line;
    if (!(bare[strspn(bare, " \t\n")] == '<' ? read_xml(file, bare, &line, error)
                                             : read_lines(file, lines, &line, error))) {
        g_prefix_error(error, "\"%s\", line %u: ", path, line);
        return false;
    }
    guint values = 0;
    for (enum text_key key = 0; key < KEY_COUNT; key++)
        values += file->values[key]->len;
    if (!values)
        say("the input file \"%s\" asks for nothing.", path);
    return true;
}

void text_file_clear(struct text_file *file)
{
    for (enum text_key key = 0; key < KEY_COUNT; key++)
        g_clear_pointer(&file->values[key], g_ptr_array_unref);
}
