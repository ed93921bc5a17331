/* Reads through a pointer that the program gave, which may lead anywhere. Never faults. Inside
 * guest_enter(). */
#ifndef CORE_GUEST_SAFE_READ_H
#define CORE_GUEST_SAFE_READ_H

#include <stddef.h>

#include "core/guest/guest.h"

/* False unless all the bytes could be read. */
bool safe_read(void *copy, const void *source, size_t bytes) SHARED(safe_read);

/* Whether the bytes are in the frames of our callers on the thread's own stack, and so can simply be read.
 * This one needs no guest_enter(). */
bool safe_read_is_direct(const void *source, size_t bytes);

/* Copies a string, and stops after its NUL, after `capacity` bytes, or before a page that cannot be read.
 * Returns how many bytes that made, the NUL included. */
size_t safe_read_text(char *copy, const char *source, size_t capacity) SHARED(safe_read_text);

#endif
