/* What stochastic samples say of their waves: which kind of instruction issued, or why none did. */
#ifndef AMD_WAVE_STATES_H
#define AMD_WAVE_STATES_H

#include <stdbool.h>
#include <stdint.h>

#include "write/json.h"

/* An outcome is a class of instruction that issued or, after those, a reason for a stall. */
#define ISSUE_CLASSES 16
#define STALL_REASONS 8
#define OUTCOMES (ISSUE_CLASSES + STALL_REASONS)

struct outcome_names {
    const char *key;       /* in JSON and SQL */
    const char *text;      /* for people */
    const char *rocprofv3; /* the end of its enumerator */
    const char *advice;    /* of a stall */
};
const struct outcome_names *outcome_names(unsigned outcome);

/* `state` is as in iprof/pc_sample.h. */
unsigned outcome_of(uint32_t state);

/* The sums of any number of samples. Start from zero. */
struct wave_states {
    uint64_t samples;
    uint64_t described; /* those that have a state, which the rest is about */
    uint64_t issued, waves;
    uint64_t of_outcome[OUTCOMES];
};

void wave_states_add(struct wave_states *states, uint32_t state, uint64_t samples, uint64_t waves);

/* The commonest outcome that is a stall, or 0 if there is none. */
unsigned wave_states_main_stall(const struct wave_states *states);

/* "vector 20.00%, scalar 5.00%": those that issued, or those that did not, the commonest first. Free it. */
char *wave_states_list(const struct wave_states *states, bool issued);

/* The members "samples" and, if any is described, "issued", "stalled" and "waves". */
void wave_states_write(const struct wave_states *states, struct json *json);

#endif
