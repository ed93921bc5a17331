/* Writes an SQLite database under a temporary name, and inserts rows in batches. */
#include "export/common/database.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "write/file.h"

#define WHAT "the database"

/* One statement inserts many rows, which spares most of the cost of starting and ending one. SQLite before
 * 3.32 allows 999 parameters. */
#define BATCH_VALUES 999
#define BATCH_TEXT_BYTES (1 << 20)

/* The file is private until it is renamed, so it needs no journal, and no locks, which parallel file systems
 * may lack. */
#define NO_LOCKS_VFS "unix-none"
static const char settings[] =
    "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
    "PRAGMA cache_size = -8192; BEGIN;";

struct value {
    int type; /* SQLITE_NULL, ... */
    int bytes;
    union {
        int64_t integer;
        double real;
        size_t text_offset;
    };
};

struct inserter {
    struct database *database;
    char *table;
    unsigned columns, capacity, count;
    sqlite3_stmt *full_batch;
    GString *texts;
    struct value values[BATCH_VALUES];
};

struct database {
    sqlite3 *connection;
    struct file *file;
    bool keep;
    GPtrArray *inserters;
    GError *failure;
};

static bool check(struct database *database, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && status != SQLITE_ROW && !database->failure) {
        int cause = status == SQLITE_IOERR ? errno : status == SQLITE_FULL ? ENOSPC : 0;
        g_set_error(&database->failure, ANALYSIS_ERROR, 0,
                    "cannot write " WHAT
                    " \"%s\": %s. Make room or choose another path, and export it with -r.",
                    database->file->path, cause ? g_strerror(cause) : sqlite3_errmsg(database->connection));
    }
    return !database->failure;
}

/* Runs `statement` to its next row or, if that is NULL, all of `sql`. SIGXFSZ is blocked meanwhile: a write
 * beyond the limit on file size must return an error, and not kill the program that loaded the plugin. */
static int execute(struct database *database, sqlite3_stmt *statement, const char *sql)
{
    sigset_t too_large, before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    int status =
        statement ? sqlite3_step(statement) : sqlite3_exec(database->connection, sql, NULL, NULL, NULL);
    if (!check(database, status))
        sigtimedwait(&too_large, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!database->failure)
        check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    return statement;
}

static sqlite3_stmt *prepare_insert(const struct inserter *inserter, unsigned values)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    /* OR FAIL: a statement that need not be undone keeps no journal of its own. */
    g_string_printf(sql, "INSERT OR FAIL INTO %s VALUES (?", inserter->table);
    for (unsigned i = 1; i < values; i++)
        g_string_append(sql, i % inserter->columns ? ",?" : "),(?");
    return prepare(inserter->database, g_string_append_c(sql, ')')->str);
}

static void bind_values(const struct inserter *inserter, sqlite3_stmt *statement)
{
    for (int i = 1; i <= (int)inserter->count; i++) {
        const struct value *value = &inserter->values[i - 1];
        if (value->type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, i, value->integer);
        else if (value->type == SQLITE_NULL)
            sqlite3_bind_null(statement, i);
        else if (value->type == SQLITE_FLOAT)
            sqlite3_bind_double(statement, i, value->real);
        else
            sqlite3_bind_text(statement, i, inserter->texts->str + value->text_offset, value->bytes,
                              SQLITE_STATIC);
    }
}

static void write_batch(struct inserter *inserter)
{
    bool full = inserter->count == inserter->capacity;
    if (full && !inserter->full_batch)
        inserter->full_batch = prepare_insert(inserter, inserter->count);
    sqlite3_stmt *statement = full ? inserter->full_batch : prepare_insert(inserter, inserter->count);
    if (!inserter->database->failure) {
        bind_values(inserter, statement);
        execute(inserter->database, statement, NULL);
        sqlite3_reset(statement);
    }
    if (!full)
        sqlite3_finalize(statement);
    inserter->count = 0;
    g_string_truncate(inserter->texts, 0);
}

static inline void add(struct inserter *inserter, struct value value)
{
    inserter->values[inserter->count++] = value;
    if (inserter->count == inserter->capacity ||
        (inserter->texts->len > BATCH_TEXT_BYTES && inserter->count % inserter->columns == 0))
        write_batch(inserter);
}

void insert_null(struct inserter *inserter)
{
    add(inserter, (struct value){.type = SQLITE_NULL});
}

void insert_integer(struct inserter *inserter, int64_t value)
{
    add(inserter, (struct value){.type = SQLITE_INTEGER, .integer = value});
}

void insert_nonzero(struct inserter *inserter, uint64_t value)
{
    add(inserter, (struct value){.type = value ? SQLITE_INTEGER : SQLITE_NULL, .integer = (int64_t)value});
}

void insert_real(struct inserter *inserter, double value)
{
    add(inserter, (struct value){.type = SQLITE_FLOAT, .real = value});
}

void insert_text(struct inserter *inserter, const char *text)
{
    if (!text) {
        insert_null(inserter);
        return;
    }
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    size_t offset = inserter->texts->len;
    g_string_append(inserter->texts, mended ? mended : text);
    add(inserter, (struct value){.type = SQLITE_TEXT,
                                 .bytes = (int)(inserter->texts->len - offset),
                                 .text_offset = offset});
}

static unsigned count_columns(struct database *database, const char *table)
{
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s", table);
    sqlite3_stmt *statement = prepare(database, sql);
    int count = sqlite3_column_count(statement);
    sqlite3_finalize(statement);
    return (unsigned)count;
}

struct inserter *database_inserter(struct database *database, const char *table)
{
    unsigned columns = count_columns(database, table);
    struct inserter *inserter = g_new0(struct inserter, 1);
    inserter->database = database;
    inserter->table = g_strdup(table);
    inserter->columns = MAX(columns, 1);
    inserter->capacity = BATCH_VALUES / inserter->columns * inserter->columns;
    inserter->texts = g_string_new(NULL);
    g_ptr_array_add(database->inserters, inserter);
    return inserter;
}

static void free_inserter(void *data)
{
    struct inserter *inserter = data;
    sqlite3_finalize(inserter->full_batch);
    g_string_free(inserter->texts, true);
    g_free(inserter->table);
    g_free(inserter);
}

bool database_flush(struct database *database, GError **error)
{
    for (guint i = 0; i < database->inserters->len; i++) {
        struct inserter *inserter = database->inserters->pdata[i];
        if (inserter->count)
            write_batch(inserter);
    }
    if (database->failure)
        g_propagate_error(error, g_error_copy(database->failure));
    return !database->failure;
}

void database_run(struct database *database, const char *sql)
{
    if (database_flush(database, NULL))
        execute(database, NULL, sql);
}

void database_query(struct database *database, const char *sql, void (*take)(void *data, sqlite3_stmt *row),
                    void *data)
{
    database_flush(database, NULL);
    sqlite3_stmt *statement = prepare(database, sql);
    while (statement && execute(database, statement, NULL) == SQLITE_ROW)
        take(data, statement);
    sqlite3_finalize(statement);
}

static void add_text(void *texts, sqlite3_stmt *row)
{
    g_ptr_array_add(texts, g_strdup((const char *)sqlite3_column_text(row, 0)));
}

GPtrArray *database_texts(struct database *database, const char *sql)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    database_query(database, sql, add_text, texts);
    return texts;
}

struct database *database_create(const char *path, bool keep, GError **error)
{
    if (strcmp(path, "-") == 0 || file_is_stream(path)) {
        g_set_error(error, ANALYSIS_ERROR, 0, "cannot write " WHAT " \"%s\": it must be a regular file.",
                    path);
        return NULL;
    }
    struct file *file = file_create(path, WHAT, error);
    if (!file)
        return NULL;
    struct database *database = g_new0(struct database, 1);
    database->file = file;
    database->keep = keep;
    database->inserters = g_ptr_array_new_with_free_func(free_inserter);
    /* A name that starts with "file:" would be taken for a URI. */
    g_autofree char *name =
        g_strconcat(g_path_is_absolute(file->temporary) ? "" : "./", file->temporary, NULL);
    check(database, sqlite3_open_v2(name, &database->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                    NO_LOCKS_VFS));
    database_run(database, settings);
    if (database_flush(database, error))
        return database;
    database_free(database);
    return NULL;
}

bool database_finish(struct database *database, GError **error)
{
    database_run(database, "COMMIT");
    return database_flush(database, error);
}

static void disconnect(struct database *database)
{
    g_ptr_array_set_size(database->inserters, 0);
    g_clear_pointer(&database->connection, sqlite3_close);
}

bool database_commit(struct database *database, GError **error)
{
    disconnect(database);
    if (!database->keep)
        return true;
    g_autofree char *path = g_strdup(database->file->path);
    if (!file_commit(g_steal_pointer(&database->file), WHAT, error))
        return false;
    /* SQLite would replay a journal that an earlier database of this name left, and so damage the new one. */
    for (const char *const *suffix = (const char *const[]){"-journal", "-wal", "-shm", NULL}; *suffix;
         suffix++) {
        g_autofree char *leftover = g_strconcat(path, *suffix, NULL);
        unlink(leftover);
    }
    return true;
}

void database_free(struct database *database)
{
    if (!database)
        return;
    disconnect(database);
    g_ptr_array_unref(database->inserters);
    file_discard(database->file);
    g_clear_error(&database->failure);
    g_free(database);
}
