/* Reads rocprofv3's input file. libyaml parses both YAML and JSON, which is a subset of it. */
#include "rocprof/v3_input.h"

#include <string.h>
#include <yaml.h>

#include "cli/message.h"
#include "os/text_input.h"
#include "rocprof/text_file.h"

#define MAX_NESTING 8
#define MAX_QUOTED_BYTES 80
#define MAX_VALUES 100000 /* aliases let a small file repeat a list without end */

struct reader {
    const char *path, *text;
    yaml_document_t document;
    size_t line; /* of the node that is being read, from 1 */
};

void v3_input_add_pmc(GPtrArray *jobs, const char *counters, const char *spelling, const char *subdirectory)
{
    struct v3_job *job = v3_job_new();
    job->subdirectory = subdirectory;
    v3_job_set(job, v3_option_named("pmc"), spelling, (const char *[]){counters, NULL}, NULL);
    g_ptr_array_add(jobs, job);
}

static bool read_text(const char *text, const char *path, GPtrArray *jobs, GError **error)
{
    struct text_file file;
    bool valid = text_file_parse(&file, text, path, error);
    for (enum text_key key = 0; valid && key < KEY_PMC; key++)
        if (file.values[key]->len)
            say("\"%s\": the %s line has no effect, as in rocprofv3. --rocprof obeys it.", path,
                text_key_names[key]);
    for (guint i = 0; valid && i < file.values[KEY_PMC]->len; i++)
        v3_input_add_pmc(jobs, file.values[KEY_PMC]->pdata[i], "pmc", "pmc_");
    text_file_clear(&file);
    return valid;
}

static const yaml_node_t *visit(struct reader *reader, int id)
{
    const yaml_node_t *node = yaml_document_get_node(&reader->document, id);
    reader->line = node->start_mark.line + 1;
    return node;
}

/* "" for a list or a mapping. */
static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static bool is_null(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           g_strv_contains((const char *[]){"", "~", "null", "Null", "NULL", NULL}, text_of(node));
}

/* Appends the texts of a value, or of a list at any depth. */
static bool flatten(struct reader *reader, const yaml_node_t *node, unsigned depth, GPtrArray *values)
{
    if (node->type == YAML_SCALAR_NODE) {
        g_ptr_array_add(values, (char *)text_of(node));
        return values->len <= MAX_VALUES;
    }
    if (node->type != YAML_SEQUENCE_NODE || depth == MAX_NESTING)
        return false;
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++)
        if (!flatten(reader, visit(reader, *item), depth + 1, values))
            return false;
    return true;
}

static bool read_pair(struct reader *reader, const yaml_node_pair_t *pair, struct v3_job *job, GError **error)
{
    const yaml_node_t *value = visit(reader, pair->value);
    const char *key = text_of(visit(reader, pair->key));
    const struct v3_option *option = v3_option_named(key);
    if (!option || g_str_equal(option->name, "input")) {
        say("\"%s\", line %zu: \"%s\" is no option of a job, and has no effect.", reader->path, reader->line,
            key);
        return true;
    }
    if (is_null(value))
        return true;
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    if (!flatten(reader, value, 0, values))
        return fail(error, "%s must be a value or a list of values.", key);
    g_ptr_array_add(values, NULL);
    return values->len == 1 || v3_job_set(job, option, key, (const char *const *)values->pdata, error);
}

/* YAML's "<<: *other" brings in the keys of another mapping, and the job's own keys replace them. */
static bool read_mapping(struct reader *reader, const yaml_node_t *node, unsigned depth, struct v3_job *job,
                         GError **error)
{
    if (node->type != YAML_MAPPING_NODE || depth == MAX_NESTING)
        return fail(error, "a job must hold options and their values, such as kernel_trace: true.");
    const yaml_node_pair_t *start = node->data.mapping.pairs.start, *end = node->data.mapping.pairs.top;
    for (const yaml_node_pair_t *pair = start; pair < end; pair++)
        if (g_str_equal(text_of(visit(reader, pair->key)), "<<") &&
            !read_mapping(reader, visit(reader, pair->value), depth + 1, job, error))
            return false;
    for (const yaml_node_pair_t *pair = start; pair < end; pair++)
        if (!g_str_equal(text_of(visit(reader, pair->key)), "<<") && !read_pair(reader, pair, job, error))
            return false;
    return true;
}

static const yaml_node_t *find_jobs(struct reader *reader)
{
    const yaml_node_t *root = yaml_document_get_root_node(&reader->document), *jobs = NULL;
    if (!root || root->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start; pair < root->data.mapping.pairs.top;
         pair++) {
        const char *key = text_of(visit(reader, pair->key));
        if (g_ascii_strcasecmp(key, "jobs") == 0)
            jobs = visit(reader, pair->value);
        else if (v3_option_named(key))
            say("\"%s\", line %zu: \"%s\" is outside the jobs, and has no effect.", reader->path,
                reader->line, key);
    }
    return jobs;
}

static bool read_jobs(struct reader *reader, GPtrArray *jobs, GError **error)
{
    const yaml_node_t *list = find_jobs(reader);
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        list->data.sequence.items.start == list->data.sequence.items.top)
        return fail(error, "there is no list of jobs, such as {\"jobs\": [{\"kernel_trace\": true}]}.");
    for (const int *item = list->data.sequence.items.start; item < list->data.sequence.items.top; item++) {
        struct v3_job *job = v3_job_new();
        job->subdirectory = "pass_";
        g_ptr_array_add(jobs, job);
        if (!read_mapping(reader, visit(reader, *item), 0, job, error))
            return false;
    }
    return true;
}

static bool load(struct reader *reader, yaml_parser_t *parser, GError **error)
{
    if (yaml_parser_load(parser, &reader->document))
        return true;
    reader->line = parser->problem_mark.line + 1;
    const char *line = reader->text;
    for (size_t i = 1; i < reader->line && strchr(line, '\n'); i++)
        line = strchr(line, '\n') + 1;
    if (line[strspn(line, " ")] == '\t')
        return fail(error, "it is indented with a tab, which YAML forbids. Use spaces.");
    return fail(error, "this is not JSON or YAML: %s, in \"%.*s\".",
                parser->problem ? parser->problem : "out of memory",
                (int)MIN(strcspn(line, "\n"), MAX_QUOTED_BYTES), line);
}

static bool check_end(struct reader *reader, yaml_parser_t *parser, GError **error)
{
    if (!load(reader, parser, error))
        return false;
    bool has_more = yaml_document_get_root_node(&reader->document) && !is_null(visit(reader, 1));
    yaml_document_delete(&reader->document);
    return !has_more || fail(error, "a second document begins. Put all jobs in one list.");
}

static bool read_yaml(const char *text, const char *path, GPtrArray *jobs, GError **error)
{
    struct reader reader = {path, text, .line = 1};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return fail(error, "out of memory.");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    bool valid = load(&reader, &parser, error);
    if (valid) {
        valid = read_jobs(&reader, jobs, error);
        yaml_document_delete(&reader.document);
    }
    valid = valid && check_end(&reader, &parser, error);
    yaml_parser_delete(&parser);
    if (!valid)
        g_prefix_error(error, "\"%s\", line %zu: ", path, reader.line);
    return valid;
}

bool v3_input_read(const char *path, GPtrArray *jobs, GError **error)
{
    g_autofree char *text = text_input_read(path, "the input file", error);
    if (!text)
        return false;
    bool is_json = text[strspn(text, " \t\n")] == '{';
    if (is_json)
        g_strdelimit(text, "\t", ' '); /* JSON may be indented with tabs, and YAML may not */
    bool has_jobs = is_json ||
                    g_regex_match_simple("\\.(json|ya?ml)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
                    g_regex_match_simple("^ *jobs *:", text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return has_jobs ? read_yaml(text, path, jobs, error) : read_text(text, path, jobs, error);
}
