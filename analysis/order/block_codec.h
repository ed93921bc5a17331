/* Blocks as the spill keeps them: five bytes for a call that is short, soon after the one before and like an
 * earlier one, which is what a run of very many calls consists of. Nothing is lost, whatever the slots hold.
 */
#ifndef ORDER_BLOCK_CODEC_H
#define ORDER_BLOCK_CODEC_H

#include <stddef.h>
#include <stdint.h>

#include "iprof/block.h"

#define BLOCK_CODEC_MAX_BYTES (IPROF_BLOCK_SLOTS * (1 + sizeof(struct iprof_record)))

/* `words` are two for each of at most IPROF_BLOCK_SLOTS slots. Returns how many bytes it wrote. */
uint32_t block_encode(const uint64_t *words, uint32_t slots, uint8_t *bytes);
void block_decode(const uint8_t *bytes, uint32_t slots, struct iprof_record *records);

#endif
