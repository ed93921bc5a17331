/* The text report: lines and tables. All text is made safe for a terminal here, so pass names as they are. */
#ifndef WRITE_REPORT_H
#define WRITE_REPORT_H

#include "options.h"
#include "write/file.h"

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_FAINT,
};

struct report {
    struct file *file; /* a long listing appends safe text to its buffer and drains it */
    bool colour;
    int columns; /* of the terminal, or 0 */
    int rows;    /* likewise */
    bool is_terminal;
    bool is_compact;  /* on a terminal, unless an option asks for detail: the report should fit about a screen
                       */
    int name_columns; /* --max-name-size: negative for no limit, 0 to fit the terminal */
    bool all_rows;
    bool gap_due;
    bool started;
};

/* Takes the file. */
struct report *report_new(struct file *file, const struct options *options);

/* A line, without its newline. On a terminal it is wrapped between words. */
void report_line(struct report *report, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prose, which is wrapped in a file too. */
void report_paragraph(struct report *report, int indent, const char *text);

/* Indented and never wrapped, so that it can be pasted. */
void report_command(struct report *report, const char *command);

/* One empty line, if more follows. */
void report_gap(struct report *report);

/* How many of a table's rows to show: a page, or `brief`ly a few, or in a compact report its share of the
 * screen; all with --all-rows. */
unsigned report_rows(const struct report *report, unsigned rows, bool brief);

/* A name cut as --max-name-size says, for use in a line. Free it with g_free(). */
char *report_name(const struct report *report, const char *name);

/* A table in iprof's layout. The first column is a name, and is cut to fit. */
struct table;

/* `headers` are separated by '|'. A column whose header begins with '?' is left out on a terminal that is too
 * narrow, from the left. One that begins with '&' goes with the one before it. */
struct table *table_new(const char *headers);

/* Cells fill the rows from left to right. */
void table_cell(struct table *table, const char *text);
void table_cellf(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes the current row that of the rows left out: "(3 more: --all-rows)". */
void table_begin_rest(struct table *table, unsigned rows);

/* Leaves the rest of the current row empty. */
void table_end_row(struct table *table);

/* Prints the table between gaps, and frees it. */
void table_print(struct table *table, struct report *report);

#endif
