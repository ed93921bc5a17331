/* The formulas of derived metrics. */
#ifndef AMD_FORMULA_H
#define AMD_FORMULA_H

#include <glib.h>
#include <stdbool.h>

/* The words in postfix order: numbers, names, + - * /, min and max. To be freed with g_strfreev(). */
char **formula_parse(const char *text, GError **error);

/* Whether a word is spelt like a name. */
bool formula_is_name(const char *word);

/* Whether a word of a parsed formula must be a counter or a metric. */
bool formula_needs_definition(const char *word);

/* Whether it is a name that formulas have without a definition, such as CUS or min. */
bool formula_is_built_in(const char *word);

#endif
