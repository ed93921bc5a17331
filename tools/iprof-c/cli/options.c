/* Parses and checks our command line, and answers questions about it. */
#include "cli/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/moment.h"
#include "sample/cpu_sampler.h"

static const struct option_info *find(const char *name)
{
    for (const struct option_info *option = option_table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static const struct option_info *known(const char *name)
{
    const struct option_info *option = find(name);
    g_assert(option);
    return option;
}

/* Values */

static bool parse_real(const char *text, double *value, char **rest)
{
    *value = g_ascii_strtod(text, rest);
    return *rest != text && isfinite(*value) && *value >= 0;
}

static bool parse_size(const char *text, double *bytes)
{
    static const char units[] = "KMGT";
    char *rest;
    if (!parse_real(text, bytes, &rest))
        return false;
    const char *unit = *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
    if (unit) {
        *bytes = ldexp(*bytes, 10 * (int)(unit - units + 1));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    return *bytes < 0x1p63 && (!*rest || g_ascii_strcasecmp(rest, "B") == 0);
}

static bool parse_ranks(const char *text, int rank, bool *listed)
{
    g_auto(GStrv) spans = g_strsplit(text, ",", 0);
    for (char **span = spans; *span; span++) {
        if (strcmp(*span, "-1") == 0) { /* iprof's word for all */
            *listed = true;
            continue;
        }
        g_auto(GStrv) ends = g_strsplit(*span, "-", 2);
        gint64 first, last;
        if (!ends[0] || !g_ascii_string_to_signed(ends[0], 10, 0, INT_MAX, &first, NULL) ||
            !g_ascii_string_to_signed(ends[ends[1] ? 1 : 0], 10, first, INT_MAX, &last, NULL))
            return false;
        *listed |= first <= rank && rank <= last;
    }
    return true;
}

static int choice_index(const struct option_info *option, const char *value)
{
    g_auto(GStrv) choices = g_strsplit(option->choices, " ", 0);
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], value) == 0)
            return i;
    return -1;
}

static bool is_timeline_path(const char *word)
{
    return g_str_has_suffix(word, ".json") || g_str_has_suffix(word, ".json.gz") ||
           g_str_has_suffix(word, ".pftrace");
}

/* What the value should have been, or NULL if it is right. */
static char *expectation(const struct option_info *option, const char *value)
{
    double number;
    char *rest;
    bool listed = false;
    switch (option->type) {
    case TYPE_CHOICE:
        return choice_index(option, value) >= 0 ? NULL : g_strconcat("one of: ", option->choices, NULL);
    case TYPE_INTEGER:
        if (g_ascii_string_to_signed(value, 10, option->minimum, (gint64)1 << 53, NULL, NULL))
            return NULL;
        return g_strdup_printf("a whole number from %d", option->minimum);
    case TYPE_REAL:
        if (parse_real(value, &number, &rest) && !*rest && number <= 1e9)
            return NULL;
        return g_strdup("a number such as 2 or 0.5");
    case TYPE_SIZE:
        return parse_size(value, &number) ? NULL : g_strdup("a size such as 500M or 2G");
    case TYPE_MOMENT:
        return option_parse_moment(value, &number) ? NULL : g_strdup(OPTION_MOMENTS);
    case TYPE_RANKS:
        return parse_ranks(value, 0, &listed) ? NULL : g_strdup("a list of ranks such as 0,4-7");
    case TYPE_INPUT:
        return g_file_test(value, G_FILE_TEST_IS_REGULAR) ? NULL : g_strdup("a file that exists");
    case TYPE_TIMELINE:
        return is_timeline_path(value) ? NULL : g_strdup("a path that ends in .json, .json.gz or .pftrace");
    default:
        return NULL;
    }
}

static void append(GPtrArray *list, const char *text)
{
    g_ptr_array_add(list, g_strdup(text));
    g_ptr_array_add(list, NULL);
    g_ptr_array_set_size(list, (int)list->len - 1);
}

static GPtrArray *new_list(void)
{
    GPtrArray *list = g_ptr_array_new_full(1, g_free);
    list->pdata[0] = NULL;
    return list;
}

struct options *options_new(void)
{
    struct options *options = g_new0(struct options, 1);
    options->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    options->operands = new_list();
    options->front_end.settings = new_list();
    options->front_end.periods = g_array_new(false, false, sizeof(struct period));
    return options;
}

void options_free(struct options *options)
{
    g_hash_table_unref(options->values);
    g_ptr_array_unref(options->operands);
    g_ptr_array_unref(options->front_end.settings);
    g_array_unref(options->front_end.periods);
    g_free(options);
}

void options_add_operand(struct options *options, const char *word)
{
    append(options->operands, word);
}

void options_add_setting(const struct options *options, const char *key, const char *value)
{
    g_autofree char *setting = g_strconcat(key, "=", value, NULL);
    append(options->front_end.settings, setting);
}

bool options_set(struct options *options, const char *name, const char *value, GError **error)
{
    const struct option_info *option = known(name);
    if (value && !option_takes_value(option))
        return fail(error, "--%s takes no value.", name);
    if (value ? !*value : option_takes_value(option) && option->type != TYPE_TIMELINE)
        return fail(error, "--%s needs a value: --%s %s.", name, name, option->argument);
    g_autofree char *expected = value ? expectation(option, value) : NULL;
    if (expected)
        return fail(error, "--%s cannot be \"%s\". Give %s.", name, value, expected);
    if (option->group == GROUP_ACTION) {
        if (options->action && options->action != option->name)
            return fail(error, "--%s and --%s cannot go together. Choose one.", options->action, name);
        options->action = option->name;
    }
    if (strcmp(name, "against") == 0) {
        if (options_given(options, name))
            return fail(error, "--against can be given once: iprof-c --diff RUN_A... --against RUN_B...");
        options->operands_before_against = options->operands->len;
    }
    if (!options_given(options, name))
        g_hash_table_insert(options->values, (char *)option->name, new_list());
    append(g_hash_table_lookup(options->values, name), value ? value : "");
    return true;
}

/* Parsing */

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    size_t distance = row[length];
    g_free(row);
    return distance;
}

static bool unknown_option(const char *word, GError **error)
{
    const char *start = word + strspn(word, "-");
    g_autofree char *name = g_strndup(start, strcspn(start, "="));
    const char *best = NULL;
    size_t best_distance = strlen(name) < 3 ? 0 : 2 + strlen(name) / 4;
    for (const struct option_info *option = option_table; option->name; option++) {
        size_t distance = edit_distance(name, option->name);
        if (g_str_has_prefix(option->name, name))
            distance = MIN(distance, 1);
        if (distance < best_distance) {
            best_distance = distance;
            best = option->name;
        }
    }
    if (best)
        return fail(error, "unknown option \"%s\". Did you mean --%s?", word, best);
    return fail(error, "unknown option \"%s\". iprof-c --help lists the options.", word);
}

/* After -l, a word such as out.pb was meant as its value if it is neither a command nor a run. */
static bool is_meant_as_timeline(const struct options *options, char *const *words)
{
    const char *dot = strrchr(*words, '.');
    if (!dot || strchr(dot, '/') || g_file_test(*words, G_FILE_TEST_IS_DIR) ||
        (!words[1] && !options->action))
        return false;
    g_autofree char *program = g_find_program_in_path(*words);
    return !program && !g_str_equal(dot, ".out");
}

/* iprof's --debug takes a level, of which 0 and 1 show the steps. */
static bool take_debug_level(struct options *options, const char *attached, char *const **next,
                             GError **error)
{
    const char *word = attached ? attached : **next;
    gint64 level = 0;
    bool has_level = word && g_ascii_string_to_signed(word, 10, INT_MIN, INT_MAX, &level, NULL);
    *next += has_level && !attached;
    return level > 1 || options_set(options, "debug", has_level ? NULL : attached, error);
}

/* Sets an option whose value is `attached` to it or else, if it takes one, is the next word. */
static bool take(struct options *options, const struct option_info *option, const char *attached,
                 char *const **next, GError **error)
{
    if (strcmp(option->name, "debug") == 0)
        return take_debug_level(options, attached, next, error);
    if (attached && option->group == GROUP_ACTION && option->argument) {
        options_add_operand(options, attached);
        attached = NULL;
    } else if (!attached && option_takes_value(option) && **next &&
               (option->type != TYPE_TIMELINE ||
                (***next != '-' && (is_timeline_path(**next) || is_meant_as_timeline(options, *next))))) {
        attached = *(*next)++;
    }
    return options_set(options, option->name, attached, error);
}

/* Of a switch of iprof and its --no- form, the later holds. True if the word needs nothing more: analysis is
 * our default, and --archive chooses a way of analysing that makes no difference here. */
static bool take_iprof_switch(struct options *options, const char *word)
{
    static const char *const undone[][2] = {
        {"--profile", "no-profile"}, {"--no-profile", "profile"}, {"--analysis", "no-analysis"}};
    for (size_t i = 0; i < G_N_ELEMENTS(undone); i++)
        if (strcmp(word, undone[i][0]) == 0)
            g_hash_table_remove(options->values, undone[i][1]);
    return g_strv_contains((const char *[]){"--analysis", "--archive", "--no-archive", NULL}, word);
}

static bool parse_long(struct options *options, const char *word, char *const **next, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    if (take_iprof_switch(options, word))
        return true;
    bool is_backend = strcmp(name, "backend") == 0; /* iprof takes it too */
    const struct option_info *option = find(is_backend ? "backends" : name);
    if (!option)
        return unknown_option(word, error);
    if (is_backend)
        message_rename("--backends", "--backend");
    return take(options, option, equals ? equals + 1 : NULL, next, error);
}

static bool parse_letters(struct options *options, const char *word, char *const **next, GError **error)
{
    if (find(word + 1))
        return unknown_option(word, error);
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option_info *option = option_table;
        while (option->name && option->letter != *letter)
            option++;
        if (!option->name)
            return unknown_option(word, error);
        g_autofree char *long_form = g_strconcat("--", option->name, NULL);
        g_autofree char *both_forms = g_strdup_printf("-%c/%s", *letter, long_form);
        message_rename(long_form, both_forms);
        if (!letter[1])
            return take(options, option, NULL, next, error);
        if (option->type == TYPE_TIMELINE ? is_timeline_path(letter + 1) : option_takes_value(option))
            return take(options, option, letter + 1, next, error);
        if (!options_set(options, option->name, NULL, error))
            return false;
    }
    return true;
}

bool options_parse(struct options *options, char *const *words, GError **error)
{
    bool ended = false;
    while (*words) {
        const char *word = *words++;
        if (!ended && strcmp(word, "--") == 0) {
            ended = true;
        } else if (ended || word[0] != '-' || !word[1]) {
            options_add_operand(options, word);
            ended |= !options->action;
        } else if (!(word[1] == '-' ? parse_long : parse_letters)(options, word, &words, error)) {
            return false;
        }
    }
    return true;
}

static bool goes_with(const char *action, const struct option_info *option)
{
    static const char *const of_diff[] = {
        "analysis-output", "json",      "all-rows", "basenames", "max-name-size", "range", "include",
        "exclude",         "fail-over", "html",     "against",   "from",          "to",    NULL};
    if (option->group == GROUP_ACTION || option->group == GROUP_GENERAL)
        return true;
    if (strcmp(action, "diff") == 0)
        return g_strv_contains(of_diff, option->name);
    if (strcmp(action, "runs") == 0)
        return strcmp(option->name, "json") == 0;
    if (strcmp(action, "list-counters") == 0)
        return option->group != GROUP_RECORDING;
    return strcmp(action, "replay") == 0 && option->group != GROUP_RECORDING;
}

bool options_check(const struct options *options, GError **error)
{
    static const char *const conflicts[][2] = {
        {"no-timeline", "timeline"},    {"no-timeline", "args"},
        {"no-timeline", "trace"},       {"no-timeline", "sample"},
        {"no-timeline", "range"},       {"no-timeline", "from"},
        {"no-timeline", "to"},          {"no-timeline", "breakdown"},
        {"no-analysis", "timeline"},    {"no-analysis", "sqlite"},
        {"no-analysis", "csv"},         {"no-analysis", "results"},
        {"no-analysis", "folded"},      {"no-analysis", "html"},
        {"no-analysis", "roofline"},    {"no-profile", "sample-kernels"},
        {"sample-kernels", "counters"}, {"sample-kernels", "page-faults"},
    };
    for (const struct option_info *option = option_table; options->action && option->name; option++)
        if (options_given(options, option->name) && !goes_with(options->action, option))
            return fail(error, "--%s %scannot go with --%s.", option->name,
                        option->group == GROUP_RECORDING ? "is for recording, and " : "", options->action);
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++)
        if (options_given(options, conflicts[i][0]) && options_given(options, conflicts[i][1]))
            return fail(error, "--%s leaves out what --%s needs. Choose one.", conflicts[i][0],
                        conflicts[i][1]);
    if (!options->action && options_given(options, "folded") && !options_given(options, "stacks") &&
        !options_given(options, "cpu"))
        return fail(error, "--folded needs call stacks. Add --stacks or --cpu.");
    if (options_given(options, "cpu-rate") && !options_given(options, "cpu"))
        return fail(error, "--cpu-rate sets the rate of CPU samples. Add --cpu.");
    if (options_number(options, "cpu-rate") > CPU_MAX_RATE_HZ)
        return fail(error, "--cpu-rate must be at most %d: each sample takes the program about 10 us.",
                    CPU_MAX_RATE_HZ);
    double sampled =
        options_given(options, "sample-kernels") ? options_number(options, "sample-kernels") : 100;
    if (sampled < 0.01 || sampled > 100)
        return fail(error, "--sample-kernels takes a percentage from 0.01 to 100, such as 5.");
    if (options_given(options, "duration") && options_number(options, "duration") == 0)
        return fail(error, "--duration 0 would record nothing. Give a number such as 2 or 0.5.");
    double from, to;
    if (options_given(options, "from") && options_given(options, "to") &&
        option_parse_moment(options_text(options, "from"), &from) &&
        option_parse_moment(options_text(options, "to"), &to) && to >= 0 && from >= to)
        return fail(error, "--from must be earlier than --to. Both count from the start of the run.");
    if (options_given(options, "against") && !options_given(options, "diff"))
        return fail(error, "--against is for comparing: iprof-c --diff RUN_A... --against RUN_B...");
    if (options_given(options, "fail-over") && !options_given(options, "diff"))
        return fail(error, "--fail-over is for comparing: iprof-c --diff RUN_A RUN_B --fail-over PERCENT.");
    return true;
}

/* Reading */

bool options_given(const struct options *options, const char *name)
{
    return g_hash_table_contains(options->values, known(name)->name);
}

const char *options_text(const struct options *options, const char *name)
{
    GPtrArray *values = g_hash_table_lookup(options->values, name);
    return values ? values->pdata[values->len - 1] : known(name)->fallback;
}

const char *const *options_texts(const struct options *options, const char *name)
{
    static const char *const none[] = {NULL};
    GPtrArray *values = g_hash_table_lookup(options->values, known(name)->name);
    return values ? (const char *const *)values->pdata : none;
}

double options_number(const struct options *options, const char *name)
{
    const char *text = options_text(options, name);
    double number = 0;
    if (text && known(name)->type == TYPE_SIZE)
        parse_size(text, &number);
    else if (text)
        number = g_ascii_strtod(text, NULL);
    return number;
}

uint64_t options_duration_ns(const struct options *options, const char *name)
{
    return (uint64_t)(options_number(options, name) * 1e9);
}

unsigned options_choice(const struct options *options, const char *name)
{
    const char *text = options_text(options, name);
    return text ? (unsigned)choice_index(known(name), text) : 0;
}

bool options_has_rank(const struct options *options, const char *name, int rank)
{
    bool listed = false;
    return parse_ranks(options_text(options, name), rank, &listed) && listed;
}
