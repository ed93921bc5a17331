/* The lists of --pc-sampling in the JSON report. */
#include "amd/common.h"
#include "amd/samples_report.h"

static void begin_row(struct json *json, const struct name *kernel, const struct device *device, int xcc)
{
    json_begin_object(json, NULL);
    json_text(json, "kernel", kernel->text);
    hardware_json_device(json, device);
    if (xcc >= 0)
        json_signed(json, "xcc", xcc);
}

static void write_spots(struct json *json, const struct sampled *kernel, int xcc)
{
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        struct wave_states states = hot_spot_states(spot, xcc);
        if (!states.samples)
            continue;
        begin_row(json, kernel->kernel, kernel->device, xcc);
        json_text(json, "symbol", spot->symbol);
        json_unsigned(json, "offset", spot->offset);
        json_unsigned(json, "address", spot->address);
        wave_states_write(&states, json);
        json_text(json, "file", spot->file);
        json_unsigned(json, "line", spot->line);
        json_text(json, "instruction", spot->text);
        json_end_object(json);
    }
}

static void write_lines(struct json *json, const struct sampled *kernel, int xcc)
{
    g_autoptr(GArray) lines = sampled_lines(kernel, xcc);
    for (guint i = 0; i < lines->len; i++) {
        const struct source_line *line = &g_array_index(lines, struct source_line, i);
        begin_row(json, kernel->kernel, kernel->device, xcc);
        json_text(json, "file", line->file);
        json_unsigned(json, "line", line->line);
        wave_states_write(&line->states, json);
        json_end_object(json);
    }
}

static void write_kernel(struct json *json, const struct sampled *kernel, int xcc)
{
    struct wave_states states = sampled_states(kernel, xcc);
    g_autofree char *advice = sampled_advice(kernel);
    begin_row(json, kernel->kernel, kernel->device, xcc);
    wave_states_write(&states, json);
    if (advice)
        json_text(json, "advice", advice);
    json_end_object(json);
}

static void write_list(const struct samples_section *section, struct json *json, const char *key,
                       void (*write)(struct json *json, const struct sampled *kernel, int xcc))
{
    json_begin_list(json, key);
    for (guint i = 0; i < section->samples->kernels->len; i++) {
        const struct sampled *kernel = section->samples->kernels->pdata[i];
        for (int xcc = section->per_xcc ? 0 : -1; xcc < (section->per_xcc ? (int)kernel->xccs : 0); xcc++)
            write(json, kernel, xcc);
    }
    json_end_list(json);
}

static void write_dispatches(const struct samples_section *section, struct json *json)
{
    json_begin_list(json, "dispatch_pc_samples");
    for (guint i = 0; i < section->dispatches->len; i++) {
        const struct dispatch_row *row = &g_array_index(section->dispatches, struct dispatch_row, i);
        begin_row(json, row->kernel, row->device, row->xcc);
        json_unsigned(json, "pid", row->process->pid);
        json_unsigned(json, "dispatch", row->dispatch);
        json_unsigned(json, "start_ns", row->start_ns);
        wave_states_write(&row->states, json);
        json_end_object(json);
    }
    json_end_list(json);
}

void samples_json(void *self, struct json *json)
{
    const struct samples_section *section = self;
    const struct samples *samples = section->samples;
    if (!samples->started)
        return;
    write_list(section, json, "pc_samples", write_spots);
    write_list(section, json, "pc_sample_lines", write_lines);
    write_list(section, json, "pc_sample_kernels", write_kernel);
    if (section->dispatches)
        write_dispatches(section, json);
    bool is_stochastic = samples->method == IPROF_PC_STOCHASTIC;
    json_begin_object(json, "pc_sampling");
    json_text(json, "status", EXPERIMENTAL);
    json_text(json, "method", is_stochastic ? "stochastic" : "host-trap");
    json_unsigned(json, is_stochastic ? "interval_cycles" : "interval_us", samples->interval);
    json_unsigned(json, "samples", samples->count);
    json_unsigned(json, "lost_at_least", samples->lost);
    json_unsigned(json, "invalid", samples->invalid);
    json_unsigned(json, "outside_code_objects", samples->stray);
    json_end_object(json);
}
