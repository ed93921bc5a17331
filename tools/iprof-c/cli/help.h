/* The text of --help. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

/* Writes the text of --help to standard output. */
void help_print(void);

#endif
