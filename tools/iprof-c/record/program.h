/* The file that a command names. */
#ifndef RECORD_PROGRAM_H
#define RECORD_PROGRAM_H

/* Searches PATH as a shell does. Returns a path with a slash in it, or NULL with the cause in errno. */
char *program_find(const char *name);

/* Says why the command cannot be run, given the errno, and returns the exit status for that. */
int program_complain(const char *name, int cause);

/* Why the dynamic linker will not preload our wrappers into it, as the end of a sentence; else NULL. */
const char *program_obstacle(const char *path);

#endif
