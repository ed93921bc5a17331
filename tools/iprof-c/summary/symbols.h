/* Finds the function, file and line of an address in a program or library, with libdw. Only local files are
 * read. */
#ifndef SUMMARY_SYMBOLS_H
#define SUMMARY_SYMBOLS_H

#include <glib.h>
#include <stdint.h>

/* Texts are NULL where unknown. */
struct position {
    const char *function; /* a symbol, if there is one: the analysis demangles it */
    const char *file;
    uint32_t line;
};

struct symbols;

/* Never NULL: a file that cannot be read, or a `path` of NULL, knows no address. */
struct symbols *symbols_open(const char *path);
void symbols_close(struct symbols *symbols);

/* At least one struct position: the functions that were inlined at an address of the file's own, innermost
 * first, then the one that holds them. It all lives as long as `symbols`. */
const GArray *symbols_find(struct symbols *symbols, uint64_t address);

#endif
