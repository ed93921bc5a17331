/* Reads a text file that a user wrote, however the editor saved it. */
#ifndef OS_TEXT_INPUT_H
#define OS_TEXT_INPUT_H

#include <glib.h>

/* The text in UTF-8, with newlines as line ends, and with plain spaces and quotes in place of typographic
 * ones. The file may be a pipe. `what` names it in an error, as in "the input file". To be freed. */
char *text_input_read(const char *path, const char *what, GError **error);

#endif
