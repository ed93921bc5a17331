/* A rule of advice. To add one, define `const struct rule NAME_rule` in a file of rules/, and name it in
 * RULES below and its file in meson.build. Wrong advice is worse than none: where the trace leaves doubt,
 * stay silent.
 */
#ifndef REPORT_ADVICE_RULE_H
#define REPORT_ADVICE_RULE_H

#include "report/advice/site.h"
#include "report/breakdown/idle_causes.h"
#include "report/breakdown/sweep.h"
#include "write/text.h"

/* clang-format off */
#define RULES(RULE) \
    RULE(sync_after_every_launch) \
    RULE(tiny_kernels) \
    RULE(use_graphs) \
    RULE(host_bound) \
    RULE(alloc_in_loop) \
    RULE(pageable_async_copy) \
    RULE(read_back_every_step) \
    RULE(small_copies) \
    RULE(copy_on_apu) \
    RULE(first_touch_faults) \
    RULE(rebuilt_program) \
    RULE(late_rank) \
    RULE(leaked_memory) \
    RULE(failed_calls) \
    /* end */
/* clang-format on */

#define RECENT_WAITS 4

struct past_wait {
    uint64_t start_ns, end_ns;
    struct site site;
};

/* What all rules may know, as of the span that they are given. */
struct rule_context {
    struct run *run;
    const struct sweep *sweep;             /* its results are final in `conclude` */
    const struct idle_causes *idle_causes; /* likewise */
    const struct idle_gap *idle_gap;       /* before the span, if that is a device operation */
    uint64_t copy_wait_ns; /* if it is a call that copies: the part that it waited for earlier operations */
    /* By the index of a process: when it last asked for a device's times, or 0. A program that does so
     * between two steps is measuring them, and takes them one by one on purpose. */
    uint64_t *measured_ns;
    struct past_wait (*waits)[RECENT_WAITS]; /* by the index of a thread, the latest first */
};

/* How long a thread spent after `from_ns` in waits that were over by `to_ns`. `site` is set to one of them.
 */
uint64_t rule_context_waited_ns(const struct rule_context *rule_context, const struct thread *thread,
                                uint64_t from_ns, uint64_t to_ns, struct site *site);

/* The part of the idle gap before a kernel that is the price of launching it. The host's own code is no part
 * of that, and nor is what may be a compilation at the first launch or a wait for another device. */
uint64_t rule_context_launch_gap_ns(const struct rule_context *rule_context);

/* Host time that a device's work hides is not lost. Cuts `host_ns` down to the longest time for which a
 * device was idle during that activity, or, for ACTIVITY_COPY, ran no kernel. */
uint64_t rule_context_exposed_ns(const struct rule_context *rule_context, enum activity activity,
                                 uint64_t host_ns);

/* Sums the occurrences of a fault. All zeros is empty. */
struct cost_sum {
    uint64_t count;
    uint64_t sum_ns;
    uint64_t worst_ns; /* the sum of the thread that has the most: threads and ranks lose time side by side */
    GArray *thread_ns;
    GHashTable *sites;
    struct weighted_site *latest, *heaviest;
};

/* `thread` may be NULL. */
void cost_sum_add(struct cost_sum *cost_sum, const struct thread *thread, struct site site, uint64_t cost_ns);
struct site cost_sum_site(const struct cost_sum *cost_sum); /* the one with the largest sum */
void cost_sum_clear(struct cost_sum *cost_sum);

enum certainty {
    COST_NONE, /* not a matter of time */
    COST_MEASURED,
    COST_ESTIMATED,
    COST_AT_MOST
};

/* The change to make. A back end's `advice` file words it in its own terms, under `key`. */
struct wording {
    const char *key;
    const char *fallback; /* names no vendor */
};

struct finding {
    uint64_t count; /* of occurrences */
    uint64_t cost_ns;
    enum certainty certainty;
    struct site site; /* its function's API selects the change */
    const struct wording *change;
};

struct advice;

/* Drops a finding whose cost is no real share of the run. The evidence is one or two whole sentences. */
void advice_add(struct advice *advice, struct finding finding, const char *evidence, ...) G_GNUC_PRINTF(3, 4);

struct rule;

/* Whether a rule that is earlier in RULES has made a finding. */
bool advice_has(const struct advice *advice, const struct rule *rule);

#define CLASS_BIT(name) (1u << IPROF_CLASS_##name)
#define FAILED_CALLS (1u << IPROF_CLASS_COUNT)

struct rule {
    const char *id;
    size_t state_bytes; /* of `state`, which begins as zeros */
    /* The spans that it gets. Of calls, only those that the program made: the successful ones of the
     * CLASS_BITs, and with FAILED_CALLS every failed one. */
    unsigned calls;
    unsigned other_spans; /* SPAN_BITs */

    void (*begin)(void *state, const struct rule_context *rule_context); /* may be NULL */
    void (*span)(void *state, const struct rule_context *rule_context, const struct span *span);
    void (*conclude)(void *state, const struct rule_context *rule_context, struct advice *advice);
    void (*clear)(void *state);
};

#define DECLARE_RULE(name) extern const struct rule name##_rule;
RULES(DECLARE_RULE)

#endif
