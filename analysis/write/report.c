/* Lays out the lines and tables of the text report: fixed for a file or a pipe, fitted for a terminal. */
#include "write/report.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "write/text.h"

#define SCREEN_ROWS 24
#define BRIEF_ROWS 5
#define MIN_COMPACT_ROWS 4
#define MAX_COMPACT_ROWS 12
#define SCREEN_SHARE 10 /* a compact table has this fraction of the screen's rows */
#define DEFAULT_NAME_COLUMNS 80
#define MIN_NAME_COLUMNS 32
#define READABLE_NAME_COLUMNS 24
#define WANTED_NAME_COLUMNS 48 /* optional columns give way to a name up to this long */
#define MIN_TIGHT_NAME_COLUMNS 16
#define MIN_WRAP_COLUMNS 40
#define PARAGRAPH_COLUMNS 100

/* Neighbouring columns that may be left out together. */
struct optional {
    guint first, count;
};

struct table {
    guint columns;
    GPtrArray *cells; /* the headers, then row by row; NULL is empty */
    GArray *optional; /* struct optional, in ascending order */
    guint rest_row;   /* of table_begin_rest(), or 0 */
};

struct report *report_new(struct file *file, const struct options *options)
{
    struct report *report = g_new(struct report, 1);
    *report =
        (struct report){.file = file,
                        .name_columns = (int)CLAMP(options_count(options, "max-name-size", 0), -1, G_MAXINT),
                        .all_rows = options->all_rows};
    if ((report->is_terminal = isatty(file->fd))) {
        report->is_compact = !options->all_rows && !options->extended && !options->kernel_verbose &&
                             !options_flag(options, "breakdown") && !options_flag(options, "trace");
        const char *no_colour = g_getenv("NO_COLOR");
        report->colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
        struct winsize size;
        if (ioctl(file->fd, TIOCGWINSZ, &size) == 0) {
            report->columns = size.ws_col;
            report->rows = size.ws_row;
        }
    }
    return report;
}

static GString *begin_line(struct report *report, enum style style)
{
    static const char *const colours[] = {"", "\033[1m", "\033[32m", "\033[33m", "\033[2m"};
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

void report_command(struct report *report, const char *command)
{
    g_autofree char *indented = g_strconcat("  ", command, NULL);
    print_wrapped(report, STYLE_PLAIN, indented, 0, 0);
}

void report_gap(struct report *report)
{
    report->gap_due = true;
}

unsigned report_rows(const struct report *report, unsigned rows, bool brief)
{
    unsigned limit = brief ? BRIEF_ROWS : SCREEN_ROWS;
    if (report->is_compact)
        limit = MIN(limit, (unsigned)CLAMP(report->rows / SCREEN_SHARE, MIN_COMPACT_ROWS, MAX_COMPACT_ROWS));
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
    struct table *table = g_new0(struct table, 1);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    table->optional = g_array_new(false, false, sizeof(struct optional));
    g_auto(GStrv) words = g_strsplit(headers, "|", -1);
    for (; words[table->columns]; table->columns++) {
        const char *word = words[table->columns];
        if (*word == '?')
            g_array_append_val(table->optional, ((struct optional){table->columns, 1}));
        else if (*word == '&')
            g_array_index(table->optional, struct optional, table->optional->len - 1).count++;
        table_cell(table, word + (*word == '?' || *word == '&'));
    }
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

void table_begin_rest(struct table *table, unsigned rows)
{
    table->rest_row = table->cells->len / table->columns;
    table_cellf(table, "(%u more: --all-rows)", rows);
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
        int columns = table->cells->pdata[i]
                          ? text_append_safe(unused, table->cells->pdata[i], WANTED_NAME_COLUMNS)
                          : 0;
        width = MAX(width, columns);
    }
    return width;
}

/* "(3 more)" reads better than "(3 more: --all-r...". */
static void shorten_rest(struct table *table, int columns)
{
    char *text = table->rest_row ? table->cells->pdata[(size_t)table->rest_row * table->columns] : "";
    if ((int)strlen(text) > columns)
        g_strlcpy(strchr(text, ':'), ")", sizeof ")");
}

struct layout {
    int *widths;      /* of each column; 0 if it is left out */
    int *cell_widths; /* of each cell */
    int margin;       /* spaces on either side of a bar */
};

static struct layout lay_out(struct table *table, const struct report *report)
{
    struct layout layout = {g_new0(int, table->columns), g_new0(int, table->cells->len), 1};
    bool fits_terminal = !report->name_columns && report->columns;
    int name_columns = report->name_columns ? report->name_columns : DEFAULT_NAME_COLUMNS;
    int cell_columns = name_columns < 0 ? -1
                       : fits_terminal  ? MAX(report->columns / 4, READABLE_NAME_COLUMNS)
                                        : DEFAULT_NAME_COLUMNS;
    int room = report->columns - 2, bars = (int)table->columns;
    for (guint column = 1; column < table->columns; column++) {
        layout.widths[column] = MAX(make_safe(table, column, cell_columns, layout.cell_widths), 1);
        room -= layout.widths[column] + 3;
    }
    if (fits_terminal) {
        int widest = widest_name(table);
        for (guint i = 0; i < table->optional->len && report->is_compact && room < widest; i++) {
            struct optional group = g_array_index(table->optional, struct optional, i);
            for (guint column = group.first; column < group.first + group.count; column++) {
                room += layout.widths[column] + 3;
                layout.widths[column] = 0;
                bars--;
            }
        }
        /* Then the bars lose their spaces, if that keeps the rows from wrapping. */
        int tight_room = room + 2 * bars - 1;
        bool is_roomy = room >= MIN(widest, report->is_compact ? READABLE_NAME_COLUMNS : MIN_NAME_COLUMNS);
        layout.margin = is_roomy || tight_room < MIN_TIGHT_NAME_COLUMNS;
        name_columns = is_roomy ? room : layout.margin ? MIN_NAME_COLUMNS : tight_room;
        shorten_rest(table, name_columns);
    }
    layout.widths[0] = MAX(make_safe(table, 0, name_columns, layout.cell_widths), 1);
    return layout;
}

static void print_row(const struct table *table, const struct layout *layout, guint row,
                      struct report *report)
{
    enum style style = !row || row == table->rest_row ? STYLE_FAINT : STYLE_PLAIN;
    GString *out = begin_line(report, style);
    int spaces = 0;
    for (guint column = 0, cell = row * table->columns; column < table->columns; column++, cell++) {
        const char *text = table->cells->pdata[cell];
        if (!layout->widths[column])
            continue;
        spaces += layout->widths[column] - layout->cell_widths[cell];
        if (text)
            g_string_append_printf(out, "%*s%s%*s|", spaces, "", text, layout->margin, "");
        spaces = text ? layout->margin : spaces + 2 * layout->margin + 1;
    }
    end_line(report, style);
}

void table_print(struct table *table, struct report *report)
{
    table_end_row(table);
    struct layout layout = lay_out(table, report);
    if (!report->is_compact)
        report_gap(report);
    for (guint row = 0; row < table->cells->len / table->columns; row++)
        print_row(table, &layout, row, report);
    report_gap(report);
    g_free(layout.widths);
    g_free(layout.cell_widths);
    g_array_unref(table->optional);
    g_ptr_array_unref(table->cells);
    g_free(table);
}
