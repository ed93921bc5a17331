/* The names of a wave's states, the advice for each stall, and sums of them. */
#include "amd/wave_states.h"

#include "iprof/pc_sample.h"
#include "write/text.h"

#define STALL(reason) (ISSUE_CLASSES + (reason))

/* clang-format off */
static const struct outcome_names names[OUTCOMES] = {
    {"vector", "vector", "VALU"},
    {"matrix", "matrix", "MATRIX"},
    {"scalar", "scalar", "SCALAR"},
    {"texture", "texture", "TEX"},
    {"lds", "LDS", "LDS"},
    {"flat", "flat", "FLAT"},
    {"export", "export", "EXPORT"},
    {"message", "message", "MESSAGE"},
    {"barrier", "barrier", "BARRIER"},
    {"branch_not_taken", "branch not taken", "BRANCH_NOT_TAKEN"},
    {"branch_taken", "branch taken", "BRANCH_TAKEN"},
    {"jump", "jump", "JUMP"},
    {"other", "other", "OTHER"},
    {"none", "none", "NO_INST"},
    {"class_14", "class 14", "NONE"},
    {"class_15", "class 15", "NONE"},
    [STALL(0)] = {"no_instruction", "no instruction", "NO_INSTRUCTION_AVAILABLE",
                  "waves wait for instructions: unroll and inline less, and take fewer branches"},
    {"alu_dependency", "ALU dependency", "ALU_DEPENDENCY",
     "waves wait for earlier results: interleave independent arithmetic, or keep more waves on each CU"},
    {"wait_count", "wait count", "WAITCNT",
     "waves wait for memory: coalesce or reuse the accesses before it, issue them earlier, or keep more waves on each CU"},
    {"internal", "internal", "INTERNAL_INSTRUCTION",
     "waves run instructions such as s_nop, which pad hazards: put independent work between dependent instructions"},
    {"barrier", "barrier", "BARRIER_WAIT",
     "waves wait at a barrier: even out the work within a workgroup, synchronize less, or use smaller workgroups"},
    {"lost_arbitration", "lost arbitration", "ARBITER_NOT_WIN",
     "waves compete for one pipe: more waves will not help, so use fewer instructions of that kind"},
    {"pipe_stalled", "pipe stalled", "ARBITER_WIN_EX_STALL",
     "the pipe is backed up: use fewer or wider accesses, and look for LDS bank conflicts"},
    {"other", "other", "OTHER_WAIT",
     "waves wait for something else, such as the replay of a faulting access: try --page-faults"},
};
/* clang-format on */

const struct outcome_names *outcome_names(unsigned outcome)
{
    return &names[outcome];
}

unsigned outcome_of(uint32_t state)
{
    return state & IPROF_PC_ISSUED ? IPROF_PC_CLASS(state) : STALL(IPROF_PC_REASON(state));
}

void wave_states_add(struct wave_states *states, uint32_t state, uint64_t samples, uint64_t waves)
{
    states->samples += samples;
    if (!(state & IPROF_PC_HAS_STATE))
        return;
    states->described += samples;
    states->issued += state & IPROF_PC_ISSUED ? samples : 0;
    states->waves += waves;
    states->of_outcome[outcome_of(state)] += samples;
}

/* OUTCOMES if all are 0. */
static unsigned commonest(const uint64_t *counts, bool issued)
{
    unsigned best = OUTCOMES;
    for (unsigned i = issued ? 0 : ISSUE_CLASSES; i < (issued ? ISSUE_CLASSES : OUTCOMES); i++)
        if (counts[i] > (best == OUTCOMES ? 0 : counts[best]))
            best = i;
    return best;
}

unsigned wave_states_main_stall(const struct wave_states *states)
{
    return commonest(states->of_outcome, false) % OUTCOMES;
}

char *wave_states_list(const struct wave_states *states, bool issued)
{
    GString *text = g_string_new(NULL);
    struct wave_states left = *states;
    for (unsigned next; (next = commonest(left.of_outcome, issued)) < OUTCOMES; left.of_outcome[next] = 0)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", names[next].text,
                               text_percent(left.of_outcome[next], states->described).text);
    return g_string_free(text, false);
}

static void write_outcomes(const struct wave_states *states, const char *key, unsigned first, unsigned end,
                           struct json *json)
{
    json_begin_object(json, key);
    for (unsigned i = first; i < end; i++)
        if (states->of_outcome[i])
            json_unsigned(json, names[i].key, states->of_outcome[i]);
    json_end_object(json);
}

void wave_states_write(const struct wave_states *states, struct json *json)
{
    json_unsigned(json, "samples", states->samples);
    if (!states->described)
        return;
    write_outcomes(states, "issued", 0, ISSUE_CLASSES, json);
    write_outcomes(states, "stalled", ISSUE_CLASSES, OUTCOMES, json);
    json_real(json, "waves", (double)states->waves / (double)states->described);
}
