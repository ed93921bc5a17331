/* Small helpers of the outputs for AMD's page faults, PC samples and counters. */
#include "amd/common.h"

#include <math.h>

#include "model/filter.h"

bool hardware_was_asked(const struct run *run, enum iprof_flags flag)
{
    for (guint i = 0; i < run->parts->len; i++)
        if (((const struct part *)run->parts->pdata[i])->begin.flags & flag)
            return true;
    return false;
}

bool hardware_is_selective(const struct run *run)
{
    return filter_is_set_in(run) || run->options->is_narrowed;
}

void hardware_explain_absence(struct run *run, const char *option, const char *reason)
{
    for (guint i = 0; i < run->warnings->len; i++)
        if (g_str_has_prefix(g_array_index(run->warnings, struct warning, i).text, option))
            return;
    bool has_gpu = false;
    for (guint i = 0; i < run->devices->len; i++)
        has_gpu |= g_str_has_prefix(((const struct device *)run->devices->pdata[i])->info.name, "gfx");
    run_warn(run, has_gpu ? IPROF_LOSS_NONE : IPROF_LOSS_TOTALS, "%s: %s", option,
             has_gpu ? reason : "it needs an AMD GPU, and the program used none.");
}

struct name *hardware_kernel(struct run *run, const struct part *part, struct name *symbol)
{
    struct name *full = names_demangled(run->names, symbol), *base = names_base(run->names, symbol);
    if (filter_hides(run->options, part, (const char *[]){symbol->text, full->text, base->text, NULL}))
        return NULL;
    return run->options->basenames ? base : full;
}

void hardware_json_device(struct json *json, const struct device *device)
{
    json_unsigned(json, "device", device->number);
    json_text(json, "host", device->process->part->begin.host);
}

double hardware_imbalance(const double *values, unsigned count)
{
    double sum = 0, largest = 0;
    for (unsigned i = 0; i < count; i++) {
        sum += values[i];
        largest = MAX(largest, values[i]);
    }
    return count > 1 && sum > 0 ? largest * count / sum : NAN;
}
