/* -t: a line for each call, device operation and marker, as text or as a list in the JSON report. */
#ifndef REPORT_LISTING_LISTING_H
#define REPORT_LISTING_LISTING_H

#include "output.h"

#define LISTING_TYPES (SPAN_BIT(SPAN_CALL) | SPAN_BIT(SPAN_DEVICE_OP) | SPAN_BIT(SPAN_RANGE))

struct listing {
    struct analysis *analysis;
    struct file *file;
    GArray *open_ranges; /* by thread */
    /* For text. */
    GPtrArray *names, *threads; /* safe texts by index, made on first use */
    int who_columns;
    bool on_terminal;
    uint64_t lines;
    uint64_t calls[IPROF_MAX_APIS][2]; /* without and with arguments */
};

/* How many calls and ranges of its thread hold the span. Ask once for each span, in their order. */
unsigned listing_depth(struct listing *listing, const struct span *span);

void listing_print_heading(struct listing *listing);
void listing_print(struct listing *listing, const struct span *span);

/* Replays the spans. */
void listing_write_json(struct listing *listing, struct json *json);

#endif
