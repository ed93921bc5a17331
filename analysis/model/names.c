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

struct name *names_base(struct names *names, struct name *symbol)
{
    if (symbol->base)
        return symbol->base;
    const struct name *bare = demangle(names, symbol, DMGL_ANSI);
    if (bare == symbol)
        return symbol->base = symbol;

    g_autoptr(GString) base = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *c = bare->text; *c; c++) {
        if (*c == '<')
            depth++;
        else if (*c == '>' && depth)
            depth--;
        else if (!depth)
            g_string_append_c(base, *c);
    }
    return symbol->base = names_intern(names, depth || !base->len ? bare->text : base->str);
}
