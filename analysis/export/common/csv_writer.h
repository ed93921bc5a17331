/* A set of CSV files, quoted as RFC 4180 says, that are renamed into place together.
 *
 * The first failure is kept, and reported at the end. */
#ifndef EXPORT_COMMON_CSV_WRITER_H
#define EXPORT_COMMON_CSV_WRITER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct csv_files;
struct csv_file;

enum csv_flags {
    /* Write the file even if it has no rows. Without this flag an empty file is written only where one
     * exists already, so that an earlier run's rows do not pass for this one's. */
    CSV_ALWAYS = 1 << 0,
    CSV_BARE_HEADER = 1 << 1,
};

/* A file's path is `prefix` and its name. */
struct csv_files *csv_files_new(const char *prefix);

/* From now on only the files that are named to csv_files_allow() are written. The others take rows, and drop
 * them. */
void csv_files_restrict(struct csv_files *sheets);
void csv_files_allow(struct csv_files *sheets, const char *name);

/* Takes NULL. Removes the files that were not committed. */
void csv_files_free(struct csv_files *sheets);

/* The file of that name, which is added if it is new. `header` has commas between the columns; with NULL the
 * file is plain text, for csv_append(). */
struct csv_file *csv_files_get(struct csv_files *sheets, const char *name, const char *header,
                               unsigned flags);

bool csv_files_flush(struct csv_files *sheets, GError **error);
bool csv_files_commit(struct csv_files *sheets, GError **error);

/* Cells fill the rows from left to right. */
void csv_text(struct csv_file *sheet, const char *text); /* untrusted; NULL is an empty cell */
void csv_unsigned(struct csv_file *sheet, uint64_t number);
void csv_bare(struct csv_file *sheet, const char *text); /* a number that the caller has spelt */

/* Adds to a plain text file. */
void csv_append(struct csv_file *sheet, const char *text);

#endif
