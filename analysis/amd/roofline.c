/* Computes each kernel's arithmetic intensity and rate, and the peaks that bound them. */
#include "amd/roofline.h"

#include <math.h>

double roofline_peak(const struct metric *roof, const struct device *device)
{
    if (roof->info.role == IPROF_METRIC_MEMORY)
        return roof->info.peak;
    return roof->info.peak * device->info.compute_units * device->info.clock_mhz * 1e6;
}

static bool place(const struct counted *kernel, struct roofline_point *point)
{
    double seconds = (double)kernel->time_ns / 1e9;
    bool has_flops = false, has_bytes = false;
    *point = (struct roofline_point){kernel};
    for (guint i = 0; i < kernel->set->roofs->len; i++) {
        const struct metric *roof = kernel->set->roofs->pdata[i];
        double amount = counted_value(kernel, roof, WHOLE_DEVICE), peak = roofline_peak(roof, kernel->device);
        if (!(amount >= 0 && peak > 0 && isfinite(peak)))
            return false;
        bool is_memory = roof->info.role == IPROF_METRIC_MEMORY;
        *(is_memory ? &has_bytes : &has_flops) = true;
        *(is_memory ? &point->bytes : &point->flops) += amount;
        *(is_memory ? &point->memory_share : &point->compute_share) += amount / peak / seconds;
    }
    point->intensity = point->flops / point->bytes;
    point->flops_per_s = point->flops / seconds;
    point->bytes_per_s = point->bytes / seconds;
    return has_flops && has_bytes;
}

GArray *roofline_points(const GPtrArray *kernels)
{
    GArray *points = g_array_new(false, false, sizeof(struct roofline_point));
    for (guint i = 0; i < kernels->len; i++) {
        const struct counted *kernel = kernels->pdata[i];
        struct roofline_point point;
        if (kernel->time_ns && counted_is_whole(kernel) && place(kernel, &point))
            g_array_append_val(points, point);
    }
    return points;
}

struct short_text roofline_rate(double per_s, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t step = 0;
    for (; per_s >= 999.5 && step + 1 < G_N_ELEMENTS(prefixes); step++)
        per_s /= 1000;
    struct short_text rate;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(rate.text, sizeof rate.text, "%s %s%s", g_ascii_formatd(digits, sizeof digits, "%.3g", per_s),
               prefixes[step], unit);
    return rate;
}
