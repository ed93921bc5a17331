#include "write/report.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "write/text.h"

#define SCREEN_ROWS 24
#define BRIEF_ROWS 5
#define DEFAULT_NAME_COLUMNS 80
#define MIN_NAME_COLUMNS 32
#define MIN_TIGHT_NAME_COLUMNS 16
#define MIN_WRAP_COLUMNS 40
#define PARAGRAPH_COLUMNS 100

struct table {
    guint columns;
    GPtrArray *cells; /* the headers, then row by row; NULL is empty */
};

struct report *report_new(struct file *file, const struct options *options)
{
    struct report *report = g_new(struct report, 1);
    *report =
        (struct report){.file = file,
                        .name_columns = (int)CLAMP(options_count(options, "max-name-size", 0), -1, G_MAXINT),
                        .all_rows = options->all_rows};
    if (isatty(file->fd)) {
        const char *no_colour = g_getenv("NO_COLOR");
        report->colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
        struct winsize size;
        if (ioctl(file->fd, TIOCGWINSZ, &size) == 0)
            report->columns = size.ws_col;
    }
    return report;
}

static GString *begin_line(struct report *report, enum style style)
{
    static const char *const colours[] = {"", "\033[1m", "\033[32m", "\033[33m"};
    GString *out = report->file->buffer;
    if (report->gap_due && report->started)
        g_string_append_c(out, '\n');
    report->gap_due = false;
    report->started = true;
    if (report->colour)
        g_string_append(out, colours[style]);
    return out;
}

static void end_line(struct report *report, enum style style)
{
    g_string_append(report->file->buffer, report->colour && style != STYLE_PLAIN ? "\033[0m\n" : "\n");
    file_drain(report->file);
}

/* A bar stays with the word before it. */
static size_t word_bytes(const char *text)
{
    size_t bytes = strcspn(text, " ");
    return bytes + (strncmp(text + bytes, " |", 2) == 0 ? 2 : 0);
}

/* The most words that fit, but at least one. Text other than ASCII makes the line shorter. */
static size_t fitting_bytes(const char *text, size_t columns)
{
    size_t bytes = word_bytes(text);
    for (size_t more; text[bytes] && (more = bytes + 1 + word_bytes(text + bytes + 1)) <= columns;)
        bytes = more;
    return bytes;
}

/* Lines after the first are indented as it is, and by `hang` more. */
static void print_wrapped(struct report *report, enum style style, const char *text, int columns, int hang)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_safe(safe, text, -1);
    int first_indent = (int)strspn(safe->str, " "), indent = first_indent;
    const char *rest = safe->str + indent;
    do {
        size_t bytes =
            fitting_bytes(rest, columns ? (size_t)MAX(columns - indent, MIN_WRAP_COLUMNS) : SIZE_MAX);
        g_string_append_printf(begin_line(report, style), "%*s%.*s", indent, "", (int)bytes, rest);
        end_line(report, style);
        rest += bytes + (rest[bytes] == ' ');
        indent = first_indent + hang;
    } while (*rest);
}

void report_line(struct report *report, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_wrapped(report, style, text, report->columns, 2);
}

void report_paragraph(struct report *report, int indent, const char *text)
{
    g_autofree char *indented = g_strdup_printf("%*s%s", indent, "", text);
    print_wrapped(report, STYLE_PLAIN, indented,
                  report->columns ? MIN(report->columns, PARAGRAPH_COLUMNS) : PARAGRAPH_COLUMNS, 0);
}

void report_gap(struct report *report)
{
    report->gap_due = true;
}

unsigned report_rows(const struct report *report, unsigned rows, bool brief)
{
    unsigned limit = brief ? BRIEF_ROWS : SCREEN_ROWS;
    return report->all_rows || rows <= limit + 1 ? rows : limit; /* the rest take a row of their own */
}

char *report_name(const struct report *report, const char *name)
{
    GString *out = g_string_new(NULL);
    text_append_safe(out, name, report->name_columns ? report->name_columns : DEFAULT_NAME_COLUMNS);
    return g_string_free(out, false);
}

struct table *table_new(const char *headers)
{
    struct table *table = g_new(struct table, 1);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = g_strsplit(headers, "|", -1);
    for (table->columns = 0; words[table->columns]; table->columns++)
        table_cell(table, words[table->columns]);
    return table;
}

void table_cell(struct table *table, const char *text)
{
    g_ptr_array_add(table->cells, g_strdup(text));
}

void table_cellf(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(table->cells, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void table_end_row(struct table *table)
{
    while (table->cells->len % table->columns)
        table_cell(table, NULL);
}

/* Replaces the cells of a column by their safe text. Returns the width of the widest. */
static int make_safe(struct table *table, guint column, int max_columns, int *cell_widths)
{
    int width = 0;
    for (guint i = column; i < table->cells->len; i += table->columns) {
        g_autofree char *text = table->cells->pdata[i];
        if (!text)
            continue;
        GString *safe = g_string_new(NULL);
        cell_widths[i] = text_append_safe(safe, text, i < table->columns ? -1 : max_columns);
        table->cells->pdata[i] = g_string_free(safe, false);
        width = MAX(width, cell_widths[i]);
    }
    return width;
}

static int widest_name(const struct table *table)
{
    g_autoptr(GString) unused = g_string_new(NULL);
    int width = 0;
    for (guint i = 0; i < table->cells->len; i += table->columns) {
        int columns =
            table->cells->pdata[i] ? text_append_safe(unused, table->cells->pdata[i], MIN_NAME_COLUMNS) : 0;
        width = MAX(width, columns);
    }
    return width;
}

void table_print(struct table *table, struct report *report)
{
    table_end_row(table);
    int *widths = g_new0(int, table->columns);
    int *cell_widths = g_new0(int, table->cells->len);
    int name_columns = report->name_columns ? report->name_columns : DEFAULT_NAME_COLUMNS;
    int room = report->columns - 2;
    for (guint column = 1; column < table->columns; column++) {
        widths[column] = make_safe(table, column, name_columns < 0 ? -1 : DEFAULT_NAME_COLUMNS, cell_widths);
        room -= widths[column] + 3;
    }
    /* On a narrow terminal the bars lose their spaces, if that keeps the rows from wrapping. */
    int margin = 1;
    if (!report->name_columns && report->columns) {
        int tight_room = room + 2 * (int)table->columns - 1;
        margin = room >= widest_name(table) || tight_room < MIN_TIGHT_NAME_COLUMNS;
        name_columns = margin ? MAX(room, MIN_NAME_COLUMNS) : tight_room;
    }
    widths[0] = make_safe(table, 0, name_columns, cell_widths);

    report_gap(report);
    for (guint first = 0; first < table->cells->len; first += table->columns) {
        GString *out = begin_line(report, STYLE_PLAIN);
        int spaces = 0;
        for (guint column = 0; column < table->columns; column++) {
            const char *text = table->cells->pdata[first + column];
            spaces += widths[column] - cell_widths[first + column];
            if (text)
                g_string_append_printf(out, "%*s%s%*s|", spaces, "", text, margin, "");
            spaces = text ? margin : spaces + 2 * margin + 1;
        }
        end_line(report, STYLE_PLAIN);
    }
    report_gap(report);
    g_free(widths);
    g_free(cell_widths);
    g_ptr_array_unref(table->cells);
    g_free(table);
}
