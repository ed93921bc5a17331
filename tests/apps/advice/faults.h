/* What the programs with faults share. `PROGRAM FAULT faulty|mended [ROUNDS]` repeats a round of work, and
 * prints "value rounds N" and "value loop_ns N". Without ROUNDS it goes on until the rounds have taken longer
 * than all that came before, so that their share of the run does not depend on the load of the machine. */
#ifndef TESTS_ADVICE_FAULTS_H
#define TESTS_ADVICE_FAULTS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MS 1000000ULL

struct fault {
    const char *name;
    void (*round)(bool mended);
    unsigned min_rounds;
};

static inline uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

/* Returns how long it really took. */
static inline uint64_t sleep_ns(uint64_t duration_ns)
{
    uint64_t start_ns = now_ns();
    nanosleep(&(struct timespec){(time_t)(duration_ns / (1000 * MS)), (long)(duration_ns % (1000 * MS))},
              NULL);
    return now_ns() - start_ns;
}

static inline void print_value(const char *key, uint64_t value)
{
    printf("value %s %" PRIu64 "\n", key, value);
}

/* `faults` ends with a null name. */
static inline int run_fault(int argc, char **argv, const struct fault *faults, void (*prepare)(void))
{
    uint64_t start_ns = now_ns();
    const struct fault *fault = faults;
    while (fault->name && (argc < 3 || strcmp(fault->name, argv[1]) != 0))
        fault++;
    if (!fault->name) {
        fprintf(stderr, "usage: %s FAULT faulty|mended [ROUNDS]\n", argv[0]);
        for (; faults->name; faults++)
            fprintf(stderr, "  %s\n", faults->name);
        return 2;
    }
    prepare();
    uint64_t loop_start_ns = now_ns();
    uint64_t until_ns = argc > 3 ? 0 : loop_start_ns + 2 * (loop_start_ns - start_ns) + 100 * MS;
    unsigned long min_rounds = argc > 3 ? strtoul(argv[3], NULL, 10) : fault->min_rounds, rounds = 0;
    for (; rounds < min_rounds || now_ns() < until_ns; rounds++)
        fault->round(strcmp(argv[2], "mended") == 0);
    print_value("loop_ns", now_ns() - loop_start_ns);
    print_value("rounds", rounds);
    return 0;
}

#endif
