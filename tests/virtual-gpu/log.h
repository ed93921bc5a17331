/* The record of what was executed: a JSON object a line, each appended with one write, so that processes
 * can share the file and a killed one loses nothing. Log work before signalling its completion. */
#pragma once

#include <stdint.h>

struct transfer {
    const char *engine;
    int gpu;
    unsigned queue;
    uint64_t source; /* 0 for a fill */
    uint64_t target;
    uint64_t bytes;
    uint64_t start_ns, end_ns;
};

void log_open(void);

/* `format` gives the members that follow "type" and "pid". Safe on any thread. */
void log_record(const char *type, const char *format, ...) __attribute__((format(printf, 2, 3)));

void log_transfer(const struct transfer *transfer);

/* `text` as the inside of a JSON string. The caller frees it. */
char *log_escape(const char *text);
