/* A set of CSV files, quoted as RFC 4180 says, that are renamed into place together.
 *
 * The first failure is kept, and reported at the end. */
#ifndef EXPORT_SHEET_H
#define EXPORT_SHEET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct sheets;
struct sheet;

enum sheet_flags {
    /* Written also without rows. Others then only replace an earlier file, lest two runs be mixed. */
    SHEET_ALWAYS = 1 << 0,
    SHEET_BARE_HEADER = 1 << 1,
};

/* A file's path is `prefix` and its name. */
struct sheets *sheets_new(const char *prefix);

/* Takes NULL. Removes the files that were not committed. */
void sheets_free(struct sheets *sheets);

/* The sheet of that name, which is added if it is new. `header` has commas between the columns; with NULL the
 * file is plain text, for sheet_append(). */
struct sheet *sheets_get(struct sheets *sheets, const char *name, const char *header, unsigned flags);

bool sheets_flush(struct sheets *sheets, GError **error);
bool sheets_commit(struct sheets *sheets, GError **error);

/* Cells fill the rows from left to right. */
void sheet_text(struct sheet *sheet, const char *text); /* untrusted; NULL is an empty cell */
void sheet_unsigned(struct sheet *sheet, uint64_t number);
void sheet_bare(struct sheet *sheet, const char *text); /* a number that the caller has spelt */

void sheet_append(struct sheet *sheet, const char *text);

#endif
