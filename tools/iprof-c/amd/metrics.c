/* Parses counters.conf and the files of --metrics, and finds out which GPUs this machine has. */
#include "amd/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "amd/formula.h"
#include "cli/message.h"
#include "iprof/totals.h"
#include "os/files.h"
#include "os/install_paths.h"
#include "os/text_input.h"

#define BUILT_IN_FILE "counters.conf"
#define TOPOLOGY "/sys/class/kfd/kfd/topology/nodes"
#define MAX_INSTANCES 256
#define MAX_BLOCK_NAME 31

/* One line, as one architecture of its section reads it. */
struct line {
    char **words; /* before any "=" */
    unsigned count;
    const char *right, *comment;
    unsigned column, columns; /* the architecture's place in the section, and how many that has */
};

static char **split_words(const char *text)
{
    char **words = g_strsplit_set(text, " \t,", 0), **kept = words;
    for (char **word = words; *word; word++)
        **word ? (void)(*kept++ = *word) : g_free(*word);
    *kept = NULL;
    return words;
}

static bool check_value(const struct architecture *architecture, const char *name, GError **error)
{
    const struct definition *found = definitions_find(architecture, name);
    if (!found || found->kind == DEFINITION_GROUP)
        return fail(error, "\"%s\" is no counter or metric of %s. Define it on an earlier line.", name,
                    architecture->name);
    return true;
}

/* Takes the members of `definition`. */
static bool define(struct architecture *architecture, const char *name, const struct line *line,
                   struct definition definition, GError **error)
{
    const struct definition *earlier = definitions_find(architecture, name);
    bool changes_use =
        earlier && (earlier->kind == DEFINITION_GROUP) != (definition.kind == DEFINITION_GROUP);
    definition.name = g_strdup(name);
    definition.description = g_strdup(line->comment);
    definitions_add(architecture, definition);
    if (!formula_is_name(name) || formula_is_built_in(name) || changes_use)
        return fail(error, "\"%s\" cannot be its name. Choose a free one, of letters, digits and _.", name);
    return true;
}

/* A word such as 56/52 has a value for each architecture of the section. To be freed. */
static char *own_value(const struct line *line, unsigned word, GError **error)
{
    g_auto(GStrv) values = g_strsplit(line->words[word], "/", 0);
    if (!values[1] || g_strv_length(values) == line->columns)
        return g_strdup(values[values[1] ? line->column : 0]);
    set_error(error, "\"%s\" must have one value, or one for each of the %u architectures.",
              line->words[word], line->columns);
    return NULL;
}

static bool read_number(const char *word, guint64 least, guint64 most, guint64 *number, GError **error)
{
    return g_ascii_string_to_unsigned(word, 10, least, most, number, NULL) ||
           fail(error, "\"%s\" is not a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT ".",
                word, least, most);
}

static bool read_block(struct architecture *architecture, const struct line *line, GError **error)
{
    guint64 slots, instances = 0;
    if (!formula_is_name(line->words[1]) || strlen(line->words[1]) > MAX_BLOCK_NAME)
        return fail(error, "\"%s\" is not the name of a block, such as SQ.", line->words[1]);
    if (!read_number(line->words[2], 1, IPROF_MAX_COUNTERS, &slots, error))
        return false;
    g_autofree char *count = line->words[3] ? own_value(line, 3, error) : NULL;
    if (line->words[3] && (!count || !read_number(count, 1, MAX_INSTANCES, &instances, error)))
        return false;
    struct block block = {(unsigned)slots, (unsigned)instances};
    g_hash_table_insert(architecture->blocks, g_strdup(line->words[1]), g_memdup2(&block, sizeof block));
    return true;
}

static bool read_counter(struct architecture *architecture, const struct line *line, GError **error)
{
    const char *block = line->words[2], *reduction = line->words[4], *level = line->words[5];
    if (!g_hash_table_contains(architecture->blocks, block))
        return fail(error, "%s has no block \"%s\". Declare it first: block %s N.", architecture->name, block,
                    block);
    g_autofree char *id = own_value(line, 3, error);
    if (g_strcmp0(id, "-") == 0)
        return true;
    guint64 event;
    if (!id || !read_number(id, 0, UINT32_MAX, &event, error))
        return false;
    if (!g_str_equal(reduction, "sum") && !g_str_equal(reduction, "max"))
        return fail(error, "\"%s\" is neither sum nor max.", reduction);
    if (level && !definitions_can_accumulate(architecture, level, block))
        return fail(error, "\"%s\" is no counter of %s that can be accumulated.", level, block);
    g_auto(GStrv) names = g_strsplit(line->words[1], "|", 0);
    for (char **name = names; *name; name++) {
        struct definition counter = {DEFINITION_COUNTER, .block = g_strdup(block), .event = (uint32_t)event,
                                     .accumulates = g_strdup(level)};
        g_strlcpy(counter.reduction, reduction, sizeof counter.reduction);
        if (!define(architecture, *name, line, counter, error))
            return false;
    }
    return true;
}

static bool read_metric(struct architecture *architecture, const struct line *line, GError **error)
{
    g_auto(GStrv) words = formula_parse(line->right, error);
    if (!words)
        return false;
    for (char **word = words; *word; word++)
        if (formula_needs_definition(*word) && !check_value(architecture, *word, error))
            return false;
    struct definition metric = {DEFINITION_METRIC, .unit = g_strdup(line->words[2]),
                                .words = g_steal_pointer(&words)};
    g_autoptr(GPtrArray) expanded = g_ptr_array_new();
    return define(architecture, line->words[1], line, metric, error) &&
           (definitions_expand(architecture, line->words[1], expanded) ||
            fail(error, "the formula of %s depends on itself, or is too long.", line->words[1]));
}

static bool read_group(struct architecture *architecture, const struct line *line, GError **error)
{
    g_auto(GStrv) members = split_words(line->right);
    if (!*members)
        return fail(error, "the group has no members.");
    for (char **member = members; *member; member++)
        if (!check_value(architecture, *member, error))
            return false;
    return define(architecture, line->words[1], line,
                  (struct definition){DEFINITION_GROUP, .words = g_steal_pointer(&members)}, error);
}

/* There is one roof for memory, and one for each metric of FLOPs. */
static bool read_roof(struct architecture *architecture, const struct line *line, GError **error)
{
    char *end;
    const char *metric = line->words[1];
    struct roof roof = {g_str_equal(line->words[0], "memory") ? IPROF_METRIC_MEMORY : IPROF_METRIC_COMPUTE,
                        .peak = g_ascii_strtod(line->words[2], &end)};
    if (*end || !isfinite(roof.peak) || roof.peak <= 0)
        return fail(error, "the peak \"%s\" is not a positive number.", line->words[2]);
    if (!check_value(architecture, metric, error))
        return false;
    for (guint i = architecture->roofs->len; i-- > 0;) {
        const struct roof *other = architecture->roofs->pdata[i];
        if (other->role == roof.role &&
            (roof.role == IPROF_METRIC_MEMORY || g_str_equal(other->metric, metric)))
            g_ptr_array_remove_index(architecture->roofs, i);
    }
    roof.metric = g_strdup(metric);
    roof.label = g_strdup(*line->comment ? line->comment : metric);
    g_ptr_array_add(architecture->roofs, g_memdup2(&roof, sizeof roof));
    return true;
}

static const struct statement {
    const char *keyword, *form;
    unsigned least_words, most_words;
    bool (*read)(struct architecture *architecture, const struct line *line, GError **error);
} statements[] = {
    {"block", "BLOCK N [INSTANCES]", 3, 4, read_block},
    {"counter", "NAME BLOCK EVENT sum|max [LEVEL]", 5, 6, read_counter},
    {"metric", "NAME [UNIT] = FORMULA", 2, 3, read_metric},
    {"group", "NAME = NAME ...", 2, 2, read_group},
    {"compute", "METRIC PEAK", 3, 3, read_roof},
    {"memory", "METRIC PEAK", 3, 3, read_roof},
};

static bool read_statement(GPtrArray *section, struct line *line, GError **error)
{
    const char *keyword = line->count ? line->words[0] : "=";
    for (const struct statement *it = statements; it < statements + G_N_ELEMENTS(statements); it++) {
        if (!g_str_equal(it->keyword, keyword))
            continue;
        if (line->count < it->least_words || line->count > it->most_words ||
            !line->right != !strchr(it->form, '='))
            return fail(error, "the form is: %s %s.", keyword, it->form);
        if (!section->len)
            return fail(error, "no architecture has been named. Begin with a line such as [gfx942].");
        for (line->columns = section->len; line->column < line->columns; line->column++)
            if (!it->read(section->pdata[line->column], line, error))
                return false;
        return true;
    }
    if (*keyword == '<')
        return fail(error, "rocprof's XML is not supported. Write lines such as: metric NAME = FORMULA.");
    return fail(error, "\"%s\" is none of block, counter, metric, group, compute and memory.", keyword);
}

static struct architecture *architecture_named(GPtrArray *all, const char *name)
{
    for (guint i = 0; i < all->len; i++)
        if (g_str_equal(((struct architecture *)all->pdata[i])->name, name))
            return all->pdata[i];
    struct architecture *added = architecture_new(name);
    g_ptr_array_add(all, added);
    return added;
}

static bool read_section(GPtrArray *all, GPtrArray *section, char *text, GError **error)
{
    if (!g_str_has_suffix(text, "]"))
        return fail(error, "the \"[\" is not closed.");
    text[strlen(text) - 1] = '\0';
    g_auto(GStrv) names = split_words(text + 1);
    g_ptr_array_set_size(section, 0);
    for (char **name = names; *name; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        if (!formula_is_name(lower) || !g_str_has_prefix(lower, "gfx"))
            return fail(error, "\"%s\" is not an architecture, such as gfx942.", *name);
        g_ptr_array_add(section, architecture_named(all, lower));
    }
    return true;
}

/* Ends the text at the first `mark`, and returns what follows it, or NULL. */
static char *cut_at(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (!found)
        return NULL;
    *found = '\0';
    return g_strstrip(found + 1);
}

static bool read_line(GPtrArray *all, GPtrArray *section, char *text, GError **error)
{
    const char *comment = cut_at(text, '#');
    if (!*g_strstrip(text))
        return true;
    if (*text == '[')
        return read_section(all, section, text, error);
    const char *right = cut_at(text, '=');
    g_auto(GStrv) words = split_words(text);
    return read_statement(section, &(struct line){words, g_strv_length(words), right, comment ? comment : ""},
                          error);
}

static bool read_file(GPtrArray *all, const char *path, GError **error)
{
    g_autofree char *text = text_input_read(path, "the file of metrics", error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autoptr(GPtrArray) section = g_ptr_array_new();
    for (unsigned i = 0; lines[i]; i++) {
        if (!read_line(all, section, lines[i], error)) {
            g_prefix_error(error, "\"%s\", line %u: ", path, i + 1);
            return false;
        }
    }
    if (!section->len)
        say("\"%s\" defines no counter or metric.", path);
    return true;
}

GPtrArray *metrics_load(const struct options *options, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(architecture_free);
    g_autofree char *built_in = g_build_filename(install_paths_get()->helper_dir, BUILT_IN_FILE, NULL);
    if (!read_file(all, built_in, error))
        return NULL;
    for (const char *const *path = options_texts(options, "metrics"); *path; path++)
        if (!read_file(all, *path, error))
            return NULL;
    return g_steal_pointer(&all);
}

/* The driver writes gfx90a as 90010. */
static bool has_gpu(const GPtrArray *nodes, const char *architecture)
{
    static const char key[] = "gfx_target_version ";
    for (guint i = 0; i < nodes->len; i++) {
        g_autofree char *path = g_build_filename(nodes->pdata[i], "properties", NULL);
        g_autofree char *properties = files_read(path);
        const char *found = properties ? strstr(properties, key) : NULL;
        unsigned long version = found ? strtoul(found + strlen(key), NULL, 10) : 0;
        g_autofree char *name =
            g_strdup_printf("gfx%lu%lx%lx", version / 10000, version / 100 % 100, version % 100);
        if (g_str_equal(name, architecture))
            return true;
    }
    return false;
}

GPtrArray *metrics_of_this_machine(GPtrArray *architectures, bool *are_present)
{
    g_autoptr(GPtrArray) nodes = files_list(TOPOLOGY, "");
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < architectures->len; i++)
        if (has_gpu(nodes, ((const struct architecture *)architectures->pdata[i])->name))
            g_ptr_array_add(chosen, architectures->pdata[i]);
    *are_present = chosen->len;
    if (!chosen->len)
        g_ptr_array_extend(chosen, architectures, NULL, NULL);
    return chosen;
}
