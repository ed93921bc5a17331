/* What the program's look-ups get: a wrapper where there is a runtime behind it, and nothing where there is
 * not. */
#ifndef CORE_INTERPOSE_LOOKUP_H
#define CORE_INTERPOSE_LOOKUP_H

#include <stdbool.h>

/* For dlsym, or with `version` for dlvsym, called from `caller`. False leaves the look-up to the linker. */
bool lookup_answer(void *handle, const char *name, const char *version, const void *caller, void **answer);

void lookup_note_open(const char *path, int flags);
void lookup_before_close(void);
void lookup_after_close(void);

#endif
