/* Small operations on files and directory trees. Those that return bool leave the cause in errno. */
#ifndef OS_FILES_H
#define OS_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The paths of a directory's entries whose names start with `prefix`; none if it cannot be read. */
GPtrArray *files_list(const char *dir, const char *prefix);

/* The contents without white space at either end, or NULL. */
char *files_read(const char *path);

/* Replaces the contents in place, with no temporary file and no sync. */
bool files_write(const char *path, const char *text);

/* Removes a tree, without following links. */
void files_remove(const char *path);

/* Moves a tree of directories and files to a path that does not exist, also across file systems. It appears
 * there whole or not at all, and on failure `from` is untouched. */
bool files_move(const char *from, const char *to);

/* The size of the files directly in a directory whose names start with `prefix`. */
uint64_t files_bytes(const char *dir, const char *prefix);

/* What we may still write to the file system of `path`; 0 if it is read-only or absent. */
uint64_t files_free_bytes(const char *path);
bool files_disk_is_full(const char *path);

#endif
