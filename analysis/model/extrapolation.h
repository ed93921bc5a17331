/* Estimates the time of the device operations that --sample-kernels counted and did not time. */
#ifndef MODEL_EXTRAPOLATION_H
#define MODEL_EXTRAPOLATION_H

#include "model/run.h"

#define ERROR_UNKNOWN UINT64_MAX

struct estimate {
    uint64_t time_ns;  /* 0 if nothing of that name was timed */
    uint64_t error_ns; /* a 95% bound, or ERROR_UNKNOWN if fewer than three windows had such operations */
};

/* The length of the process's sampling periods, or 0 if all its operations were to be timed. */
uint64_t sampling_period_ns(const struct process *process);

/* The percentage that --sample-kernels was given, or 0. */
double sampled_percent(const struct run *run);

/* NULL if the process timed everything. */
struct extrapolation *extrapolation_new(struct run *run, struct process *process);
void extrapolation_free(struct extrapolation *extrapolation);

/* For g_int64_hash(), which in GLib 2.74 sees only the lower half of a key. */
static inline uint64_t stratum_key(uint32_t operation, uint32_t size_class)
{
    return (uint64_t)operation * IPROF_SIZE_CLASSES + size_class;
}

/* For one of the process's totals of kind IPROF_TOTAL_PASSED_OVER. */
struct estimate extrapolate(const struct extrapolation *extrapolation, const struct total *passed_over);

/* Whether a total is of device operations, timed or not. Its `key.a` is then their operation. */
static inline bool total_is_of_device(const struct total *total)
{
    return total->key.kind == IPROF_TOTAL_DEVICE || total->key.kind == IPROF_TOTAL_PASSED_OVER;
}

/* The time of a total: as measured, or for operations that were passed over, as estimated. */
static inline uint64_t total_time_ns(const struct extrapolation *extrapolation, const struct total *total)
{
    return total->key.kind == IPROF_TOTAL_PASSED_OVER ? extrapolate(extrapolation, total).time_ns
                                                      : total->values[IPROF_TIME];
}

/* Errors are added in full, since estimates that come from the same windows err together. */
static inline void estimate_add(struct estimate *sum, struct estimate part)
{
    sum->time_ns += part.time_ns;
    sum->error_ns =
        part.error_ns >= ERROR_UNKNOWN - sum->error_ns ? ERROR_UNKNOWN : sum->error_ns + part.error_ns;
}

#endif
