/* A recursive-descent parser that turns a metric's formula into postfix words. */
#include "amd/formula.h"

#include <math.h>
#include <string.h>

#include "cli/message.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define MAX_NESTING 64

struct parser {
    const char *next;
    GPtrArray *words;
    unsigned nesting;
    GError **error;
};

bool formula_is_name(const char *word)
{
    return *word && !g_ascii_isdigit(*word) && !word[strspn(word, NAME_CHARACTERS)];
}

bool formula_is_built_in(const char *word)
{
    return g_strv_contains((const char *[]){"CUS", "XCCS", "CLOCK_MHZ", "NS", "min", "max", NULL}, word);
}

bool formula_needs_definition(const char *word)
{
    return (g_ascii_isalpha(*word) || *word == '_') && !formula_is_built_in(word);
}

/* Takes the next character if it is one of these, and returns it; else 0. */
static char accept(struct parser *parser, const char *characters)
{
    parser->next += strspn(parser->next, " \t");
    return *parser->next && strchr(characters, *parser->next) ? *parser->next++ : '\0';
}

static bool complain(const struct parser *parser, const char *wanted)
{
    if (!*parser->next)
        return fail(parser->error, "the formula ends where %s must follow.", wanted);
    return fail(parser->error, "the formula needs %s before \"%s\".", wanted, parser->next);
}

static bool add_word(struct parser *parser, const char *word, size_t length)
{
    g_ptr_array_add(parser->words, g_strndup(word, length));
    return true;
}

static bool parse_sum(struct parser *parser);

static bool parse_sum_until(struct parser *parser, const char *end, const char *wanted)
{
    return parse_sum(parser) && (accept(parser, end) || complain(parser, wanted));
}

static bool parse_word(struct parser *parser)
{
    const char *word = parser->next;
    if (g_ascii_isdigit(*word) || *word == '.') {
        char *end;
        if (!isfinite(g_ascii_strtod(word, &end)) || end == word)
            return complain(parser, "a finite number");
        parser->next = end;
        return add_word(parser, word, end - word);
    }
    size_t length = strspn(word, NAME_CHARACTERS);
    if (!length)
        return complain(parser, "a name or a number");
    if (word[length] == '[') {
        length += 1 + strspn(word + length + 1, G_CSET_DIGITS);
        length += word[length] == ']';
    }
    parser->next += length;
    bool is_function = length == 3 && (strncmp(word, "min", 3) == 0 || strncmp(word, "max", 3) == 0);
    if (is_function && !((accept(parser, "(") || complain(parser, "\"(\"")) &&
                         parse_sum_until(parser, ",", "a comma") && parse_sum_until(parser, ")", "\")\"")))
        return false;
    return add_word(parser, word, length);
}

static bool parse_factor(struct parser *parser)
{
    if (++parser->nesting > MAX_NESTING)
        return fail(parser->error, "the formula is nested more than %d deep.", MAX_NESTING);
    bool parsed;
    if (accept(parser, "-"))
        parsed = add_word(parser, "0", 1) && parse_factor(parser) && add_word(parser, "-", 1);
    else
        parsed = accept(parser, "(") ? parse_sum_until(parser, ")", "\")\"") : parse_word(parser);
    parser->nesting--;
    return parsed;
}

static bool parse_chain(struct parser *parser, const char *operators, bool (*parse_operand)(struct parser *))
{
    bool parsed = parse_operand(parser);
    for (char sign; parsed && (sign = accept(parser, operators));)
        parsed = parse_operand(parser) && add_word(parser, &sign, 1);
    return parsed;
}

static bool parse_product(struct parser *parser)
{
    return parse_chain(parser, "*/", parse_factor);
}

static bool parse_sum(struct parser *parser)
{
    return parse_chain(parser, "+-", parse_product);
}

char **formula_parse(const char *text, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    struct parser parser = {text, words, .error = error};
    if (!parse_sum(&parser) || (*parser.next && !complain(&parser, "an operator")))
        return NULL;
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&words), false);
}
