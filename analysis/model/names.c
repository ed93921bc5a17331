/* Interns names, demangles them, and shortens them for --basenames. */
#include "model/names.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* The demangler keeps its work on the stack, in proportion to the symbol's length. */
#define MAX_MANGLED_BYTES 16384
/* Back-references let a short symbol expand exponentially. */
#define MAX_DEMANGLED_BYTES (1 << 20)

struct names {
    GHashTable *by_text;
};

struct names *names_new(void)
{
    struct names *names = g_new(struct names, 1);
    names->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return names;
}

void names_free(struct names *names)
{
    g_hash_table_unref(names->by_text);
    g_free(names);
}

struct name *names_intern(struct names *names, const char *text)
{
    if (!text)
        text = "";
    struct name *name = g_hash_table_lookup(names->by_text, text);
    if (name)
        return name;
    size_t bytes = strlen(text) + 1;
    name = g_malloc(sizeof *name + bytes);
    *name = (struct name){.text = memcpy(name + 1, text, bytes), .index = g_hash_table_size(names->by_text)};
    g_hash_table_insert(names->by_text, name + 1, name);
    return name;
}

struct name *names_printf(struct names *names, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return names_intern(names, text);
}

struct expansion {
    GString *text;
    jmp_buf too_long;
};

static void append_piece(const char *piece, size_t bytes, void *data)
{
    struct expansion *expansion = data;
    if (expansion->text->len + bytes > MAX_DEMANGLED_BYTES)
        longjmp(expansion->too_long, 1); /* the callback interface allocates nothing */
    g_string_append_len(expansion->text, piece, (gssize)bytes);
}

static bool expand(const char *symbol, int options, struct expansion *expansion)
{
    if (setjmp(expansion->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, append_piece, expansion);
}

static struct name *demangle(struct names *names, struct name *symbol, int options)
{
    if (!g_str_has_prefix(symbol->text, "_Z") || strlen(symbol->text) > MAX_MANGLED_BYTES)
        return symbol;
    struct expansion expansion = {.text = g_string_new(NULL)};
    bool ok = expand(symbol->text, options, &expansion);
    struct name *name = ok ? names_intern(names, expansion.text->str) : symbol;
    g_string_free(expansion.text, true);
    return name;
}

struct name *names_demangled(struct names *names, struct name *symbol)
{
    if (!symbol->demangled)
        symbol->demangled = demangle(names, symbol, DMGL_PARAMS | DMGL_ANSI);
    return symbol->demangled;
}

/* The length of the operator's name that starts here, such as operator<<, or 0. Its brackets pair with none.
 */
static size_t operator_length(const char *text, const char *start)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                        "<=",  ">=",  "->",  "()",  "<",  ">"};
    static const char word[] = "operator";
    if (!g_str_has_prefix(text, word) || (text > start && (g_ascii_isalnum(text[-1]) || text[-1] == '_')))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(text + strlen(word), signs[i]))
            return strlen(word) + strlen(signs[i]);
    return 0;
}

/* Just past the template arguments that open at `text`, or NULL if they do not close. The demangler puts the
 * operands of an expression in parentheses, and a whole comparison with > too. So an angle bracket is no
 * bracket inside parentheses, and neither is a < that follows them. */
static const char *skip_arguments(const char *text)
{
    unsigned angles = 0, parentheses = 0;
    for (const char *c = text; *c; c++) {
        size_t operator= operator_length(c, text);
        if (operator)
            c += operator- 1;
        else if (*c == '(')
            parentheses++;
        else if (*c == ')' && parentheses && !--parentheses)
            c += strspn(c + 1, "<");
        else if (*c == '<' && !parentheses)
            angles++;
        else if (*c == '>' && !parentheses && !--angles)
            return c + 1;
    }
    return NULL;
}

struct name *names_base(struct names *names, struct name *symbol)
{
    if (symbol->base)
        return symbol->base;
    const struct name *bare = demangle(names, symbol, DMGL_ANSI);
    if (bare == symbol)
        return symbol->base = symbol;

    g_autoptr(GString) base = g_string_new(NULL);
    const char *c = bare->text;
    while (c && *c) {
        size_t length = MAX(operator_length(c, bare->text), 1);
        if (*c == '<' || g_str_has_prefix(c, " <")) {
            c = skip_arguments(c);
        } else {
            g_string_append_len(base, c, (gssize)length);
            c += length;
        }
    }
    return symbol->base = names_intern(names, c && base->len ? base->str : bare->text);
}

struct name *names_unqualified(struct names *names, struct name *symbol)
{
    struct name *base = names_base(names, symbol);
    const char *last = base == symbol ? NULL : g_strrstr(base->text, "::");
    return last && !strchr(last, '}') ? names_intern(names, last + 2) : base;
}
