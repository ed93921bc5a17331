/* What a row and its table are called in a text report. Free the texts with g_free(). */
#ifndef REPORT_TALLY_TITLES_H
#define REPORT_TALLY_TITLES_H

#include "report/tally/rows.h"

/* "hipMemcpy (H2D)" */
char *row_label(const struct row *row);

/* The same, but a long C++ name loses "void" and its namespaces, which would fill a narrow column. */
char *row_short_label(const struct row *row);

/* "BACKEND_HSA called by hip" */
char *row_title(const struct row *row, enum row_table table);

/* Zero for rows under one title. The program's calls come first. */
int row_compare_titles(const struct row *a, const struct row *b);

#endif
