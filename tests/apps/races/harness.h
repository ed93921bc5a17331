/* `PROGRAM DIRECTORY [MODE]` runs work() on several threads while the launcher's collector reads their
 * totals, and prints what was done and what was collected. */
#pragma once

#include "core/link/api.h"

enum {
    API = 1,
    THREADS = 4,
    ROUNDS = 3000,
};

struct sums {
    uint64_t calls, operations, names;
};

extern const char *mode;
void require(bool holds, const char *what);

/* Each program defines these. work() does ROUNDS rounds, and wind_up() says what all of them come to. */
extern struct api test_api;
void set_up(void);
void *work(void *unused);
struct sums wind_up(uint64_t rounds);
