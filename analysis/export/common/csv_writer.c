/* Writes CSV files under temporary names, and quotes their cells so that a spreadsheet takes them as text. */
#include "export/common/csv_writer.h"

#include <string.h>
#include <unistd.h>

#include "write/file.h"
#include "write/text.h"

#define WHAT "the export"

struct csv_file {
    struct csv_files *sheets;
    char *path;
    char **header; /* NULL for plain text */
    unsigned flags;
    unsigned columns, column;
    bool started;
    struct file *file; /* NULL before the first row, and if it is not allowed or could not be made */
};

struct csv_files {
    char *prefix;
    GPtrArray *all;
    GPtrArray *allowed; /* names, or NULL for any */
    GError *failure;
};

static void free_sheet(void *data)
{
    struct csv_file *sheet = data;
    file_discard(sheet->file);
    g_strfreev(sheet->header);
    g_free(sheet->path);
    g_free(sheet);
}

struct csv_files *csv_files_new(const char *prefix)
{
    struct csv_files *sheets = g_new(struct csv_files, 1);
    *sheets = (struct csv_files){g_strdup(prefix), g_ptr_array_new_with_free_func(free_sheet)};
    return sheets;
}

void csv_files_restrict(struct csv_files *sheets)
{
    sheets->allowed = g_ptr_array_new_with_free_func(g_free);
}

void csv_files_allow(struct csv_files *sheets, const char *name)
{
    g_ptr_array_add(sheets->allowed, g_strdup(name));
}

void csv_files_free(struct csv_files *sheets)
{
    if (!sheets)
        return;
    g_ptr_array_unref(sheets->all);
    g_clear_pointer(&sheets->allowed, g_ptr_array_unref);
    g_clear_error(&sheets->failure);
    g_free(sheets->prefix);
    g_free(sheets);
}

struct csv_file *csv_files_get(struct csv_files *sheets, const char *name, const char *header, unsigned flags)
{
    g_autofree char *path = g_strconcat(sheets->prefix, name, NULL);
    for (guint i = 0; i < sheets->all->len; i++)
        if (strcmp(((struct csv_file *)sheets->all->pdata[i])->path, path) == 0)
            return sheets->all->pdata[i];
    struct csv_file *sheet = g_new(struct csv_file, 1);
    *sheet =
        (struct csv_file){sheets, g_steal_pointer(&path), header ? g_strsplit(header, ",", 0) : NULL, flags};
    sheet->columns = header ? g_strv_length(sheet->header) : 0;
    sheet->started =
        sheets->allowed && !g_ptr_array_find_with_equal_func(sheets->allowed, name, g_str_equal, NULL);
    g_ptr_array_add(sheets->all, sheet);
    return sheet;
}

/* A spreadsheet runs a cell that starts like a formula, quoted or not, so such a name gets an apostrophe in
 * front. So does one that already has apostrophes before the formula: a reader can then always remove one. */
static bool starts_like_formula(const char *text)
{
    char first = text[strspn(text, " '")];
    return first && strchr("=+-@\t\r\n", first);
}

static void append_quoted(GString *out, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    if (mended)
        text = mended;
    g_string_append(out, starts_like_formula(text) ? "\"'" : "\"");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
        g_string_append_c(g_string_append_len(out, text, quote + 1 - text), '"');
    g_string_append_c(g_string_append(out, text), '"');
}

/* Where to append, or NULL if the file is not being written. Creates the file on first use. */
static GString *buffer_of(struct csv_file *sheet)
{
    if (G_UNLIKELY(!sheet->started)) {
        sheet->started = true;
        if (!sheet->sheets->failure)
            sheet->file = file_create(sheet->path, WHAT, &sheet->sheets->failure);
        for (unsigned i = 0; sheet->file && i < sheet->columns; i++) {
            if (sheet->flags & CSV_BARE_HEADER)
                g_string_append(sheet->file->buffer, sheet->header[i]);
            else
                append_quoted(sheet->file->buffer, sheet->header[i]);
            g_string_append_c(sheet->file->buffer, i + 1 < sheet->columns ? ',' : '\n');
        }
    }
    return sheet->file ? sheet->file->buffer : NULL;
}

static void end_cell(struct csv_file *sheet)
{
    bool last = ++sheet->column == sheet->columns;
    g_string_append_c(sheet->file->buffer, last ? '\n' : ',');
    if (last) {
        sheet->column = 0;
        file_drain(sheet->file);
    }
}

void csv_text(struct csv_file *sheet, const char *text)
{
    GString *out = buffer_of(sheet);
    if (!out)
        return;
    if (text)
        append_quoted(out, text);
    end_cell(sheet);
}

void csv_unsigned(struct csv_file *sheet, uint64_t number)
{
    GString *out = buffer_of(sheet);
    if (!out)
        return;
    text_append_unsigned(out, number);
    end_cell(sheet);
}

void csv_append(struct csv_file *sheet, const char *text)
{
    GString *out = buffer_of(sheet);
    if (out)
        g_string_append(out, text);
}

void csv_bare(struct csv_file *sheet, const char *text)
{
    csv_append(sheet, text);
    if (sheet->file)
        end_cell(sheet);
}

bool csv_files_flush(struct csv_files *sheets, GError **error)
{
    for (guint i = 0; i < sheets->all->len && !sheets->failure; i++) {
        struct csv_file *sheet = sheets->all->pdata[i];
        if (sheet->flags & CSV_ALWAYS || access(sheet->path, F_OK) == 0)
            buffer_of(sheet);
        if (!sheet->file)
            continue;
        file_flush(sheet->file);
        if (sheet->file->failure) /* file_commit() then only reports the failure */
            file_commit(g_steal_pointer(&sheet->file), WHAT, &sheets->failure);
    }
    if (sheets->failure)
        g_propagate_error(error, g_error_copy(sheets->failure));
    return !sheets->failure;
}

bool csv_files_commit(struct csv_files *sheets, GError **error)
{
    for (guint i = 0; i < sheets->all->len; i++) {
        struct csv_file *sheet = sheets->all->pdata[i];
        if (sheet->file && !file_commit(g_steal_pointer(&sheet->file), WHAT, error))
            return false;
    }
    return true;
}
