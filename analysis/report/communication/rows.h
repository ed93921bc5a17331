/* The rows of the Communication table, one for each function. Calls, time and bytes come from the totals, and
 * the kernels of a library that only enqueues from the detail. */
#ifndef REPORT_COMMUNICATION_ROWS_H
#define REPORT_COMMUNICATION_ROWS_H

#include "model/messages.h"

struct communication_row {
    const char *backend;
    const struct name *name;
    uint64_t calls, time_ns;
    uint64_t messages, sent_bytes, received_bytes, device_bytes;
    bool sends;
    uint64_t kernels, kernels_ns;
    double algorithm_bytes, bus_bytes; /* that those kernels moved, as nccl-tests count them */
};

/* What it sent, or for a function that only receives what it got. */
static inline uint64_t communication_bytes(const struct communication_row *row)
{
    return row->sends ? row->sent_bytes : row->received_bytes;
}

struct communication_rows *communication_rows_new(struct run *run);
void communication_rows_free(struct communication_rows *rows);

/* A call that communicates. */
void communication_rows_take(struct communication_rows *rows, const struct span *span);

/* Once, after the last span: struct communication_row, the longest first. The array is the caller's. */
GPtrArray *communication_rows_finish(struct communication_rows *rows);

#endif
