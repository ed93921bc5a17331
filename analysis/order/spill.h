/* Bytes that are appended once and read back by offset. The newest stay in memory, the rest in an unlinked
 * file. */
#ifndef ORDER_SPILL_H
#define ORDER_SPILL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Start from {.failure = ...}. */
struct spill {
    int *failure; /* gets the errno of the first failure; reads then fail */
    uint64_t bytes;
    uint64_t flushed;
    char *buffer;
    int fd; /* open if `flushed` is not 0 */
};

const char *spill_directory(void);

/* Returns the offset. */
uint64_t spill_append(struct spill *spill, const void *data, size_t bytes);
bool spill_read(const struct spill *spill, uint64_t offset, void *data, size_t bytes);

/* Leaves it empty. */
void spill_clear(struct spill *spill);

#endif
