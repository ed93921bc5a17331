/* Writes an SQLite database, fast and in a fixed amount of memory. It appears whole or not at all.
 *
 * The first failure is kept, and what follows it does nothing. */
#ifndef EXPORT_COMMON_DATABASE_H
#define EXPORT_COMMON_DATABASE_H

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct database;
struct inserter;

/* Without `keep` the database is temporary: it can be queried, and is removed at the end. */
struct database *database_create(const char *path, bool keep, GError **error);

/* Takes NULL. Removes the file unless it was committed. */
void database_free(struct database *database);

/* Runs statements, after the rows inserted so far. */
void database_run(struct database *database, const char *sql);

/* Calls `take` with each row of a query, after the rows inserted so far. */
void database_query(struct database *database, const char *sql, void (*take)(void *data, sqlite3_stmt *row),
                    void *data);

/* The first column of a query's rows, as an array that owns its texts. */
GPtrArray *database_texts(struct database *database, const char *sql);

/* The database owns the result. */
struct inserter *database_inserter(struct database *database, const char *table);

/* Values fill the rows from left to right. */
void insert_null(struct inserter *inserter);
void insert_integer(struct inserter *inserter, int64_t value);
void insert_nonzero(struct inserter *inserter, uint64_t value); /* NULL for 0 */
void insert_real(struct inserter *inserter, double value);
void insert_text(struct inserter *inserter, const char *text); /* copied as valid UTF-8; takes NULL */

/* Each reports the first failure. After database_finish() the file is complete, under its temporary name. */
bool database_flush(struct database *database, GError **error);
bool database_finish(struct database *database, GError **error);
bool database_commit(struct database *database, GError **error);

#endif
