/* The run's list of what went untraced, in the file IPROF_GAPS_FILE of the shared directory (shared.h). Every
 * process maps it as it starts, and so can still write to it after it has lost its descriptors, its user id
 * or its view of the directory. */
#ifndef IPROF_GAPS_H
#define IPROF_GAPS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define IPROF_GAPS_FILE "gaps"
#define IPROF_MAX_GAPS 60
/* Programs that may have made no call leave the rest of the list to those that are known to use a runtime. */
#define IPROF_MAX_POSSIBLE_GAPS 40

enum iprof_gap_cause {
    IPROF_GAP_NONE,
    /* A traced process started a program that cannot join the run. Whether it makes any call is not known. */
    IPROF_GAP_STARTED_WITHOUT_VARIABLES,
    IPROF_GAP_STARTED_OUT_OF_REACH, /* of the shared directory, or of our libraries */
    /* A process made a call, and could not join the run. */
    IPROF_GAP_NO_DESCRIPTOR,
    IPROF_GAP_NO_MEMORY,
    IPROF_GAP_OUT_OF_REACH,
    /* The launcher saw a process that has a runtime loaded, and is not part of the run. */
    IPROF_GAP_SEEN,
    IPROF_GAP_CAUSES
};

struct iprof_gap {
    _Atomic uint32_t cause;    /* enum iprof_gap_cause; stored last */
    _Atomic int32_t processes; /* 0 if the program could not be executed after all */
    char program[256];
};

struct iprof_gaps {
    _Atomic uint32_t count;
    _Atomic uint32_t unlisted[2]; /* for lack of room, by iprof_gap_is_certain() */
    /* Calls from signal handlers that interrupted the recorder, and are not in their thread's totals yet. */
    _Atomic uint64_t handler_calls;
    struct iprof_gap gaps[IPROF_MAX_GAPS];
};

static inline bool iprof_gap_is_certain(enum iprof_gap_cause cause)
{
    return cause >= IPROF_GAP_NO_DESCRIPTOR;
}

/* Counts one more process of that program. NULL if the list is full. Safe after vfork() and in a signal
 * handler; two processes that race may both add an entry. */
static inline struct iprof_gap *iprof_gaps_add(struct iprof_gaps *list, enum iprof_gap_cause cause,
                                               const char *program)
{
    size_t length = strnlen(program, sizeof list->gaps->program - 1);
    uint32_t limit = iprof_gap_is_certain(cause) ? IPROF_MAX_GAPS : IPROF_MAX_POSSIBLE_GAPS;
    uint32_t count = list->count;
    for (struct iprof_gap *gap = list->gaps; gap < list->gaps + IPROF_MAX_GAPS; gap++) {
        if (gap->cause == cause && memcmp(gap->program, program, length) == 0 && !gap->program[length]) {
            gap->processes++;
            return gap;
        }
    }
    do {
        if (count >= limit) {
            list->unlisted[iprof_gap_is_certain(cause)]++;
            return NULL;
        }
    } while (!atomic_compare_exchange_weak(&list->count, &count, count + 1));
    struct iprof_gap *gap = &list->gaps[count];
    memcpy(gap->program, program, length);
    gap->processes = 1;
    gap->cause = cause;
    return gap;
}

#endif
