/* The buffers that CUPTI fills with our records. */
#ifndef CUDA_CUPTI_BUFFERS_H
#define CUDA_CUPTI_BUFFERS_H

#include "library.h"

/* For CUPTI's two callbacks, on any thread. buffer_returned() is false for a buffer that is not ours. */
void buffer_lend(uint8_t **data, size_t *bytes, size_t *max_records);
bool buffer_returned(const uint8_t *data, size_t valid_bytes);

/* How many CUPTI holds. */
uint64_t buffers_lent(void);

/* When the oldest of those was lent, or else the time now. */
uint64_t buffers_oldest_ns(void);

/* Records what the returned ones hold, and frees them. One thread at a time. */
void buffers_read(void);

/* Sizes the next buffers by how fast records came since the last call. */
void buffers_adapt(void);

#endif
