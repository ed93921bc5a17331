/* Where a kernel stands against the peaks of its device. */
#ifndef AMD_ROOFLINE_H
#define AMD_ROOFLINE_H

#include "amd/counters.h"
#include "write/text.h"

struct roofline_point {
    const struct counted *kernel;
    double flops, bytes;
    double intensity; /* FLOPs for each byte; not finite without bytes */
    double flops_per_s, bytes_per_s;
    double compute_share; /* of its time: what each kind of FLOP would take at its own peak, summed */
    double memory_share;
};

/* An array of struct roofline_point, for those of the kernels that have both FLOPs and bytes counted. */
GArray *roofline_points(const GPtrArray *kernels);

/* FLOPs or bytes in a second. */
double roofline_peak(const struct metric *roof, const struct device *device);

/* 1.25 TFLOP/s, with `unit` "FLOP/s". */
struct short_text roofline_rate(double per_s, const char *unit);

#endif
