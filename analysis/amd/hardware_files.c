/* The CSV files of page faults, PC samples and counters. With --per-xcc, the last two have a row for each
 * XCC. */
#include <math.h>
#include <stdio.h>

#include "amd/common.h"
#include "amd/counters.h"
#include "amd/page_faults.h"
#include "amd/samples.h"
#include "export/rocprof/files.h"

#define SAMPLE_COLUMNS "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id"

struct files {
    struct exporter *exporter;
    struct samples *samples;
    struct counters *counters;
    struct blame *blame;
    bool per_xcc, in_job;
    struct csv_file *paging, *dispatches, *spots, *kernels;
};

static void open_files(void *self, struct exporter *exporter)
{
    *(struct files *)self =
        (struct files){exporter, samples_new(exporter->run, true), counters_new(exporter->run, true)};
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    samples_event(((struct files *)self)->samples, kind, event);
    counters_event(((struct files *)self)->counters, kind, event);
}

static struct csv_file *add_sheet(const struct files *files, struct exporter *exporter, const char *name,
                                  const char *columns, bool has_xccs)
{
    g_autofree char *header =
        g_strconcat(columns, has_xccs && files->per_xcc ? ",XCC" : "", files->in_job ? ",Host" : "", NULL);
    return csv_files_get(exporter->sheets, name, header, 0);
}

static void begin(void *self, struct exporter *exporter)
{
    struct files *files = self;
    struct run *run = exporter->run;
    samples_begin(files->samples);
    counters_begin(files->counters);
    files->blame = hardware_was_asked(run, IPROF_RECORD_PAGE_FAULTS) ? blame_new(run) : NULL;
    files->per_xcc = options_flag(run->options, "per-xcc");
    files->in_job = !exporter->scope && run->parts->len > 1;
    files->paging = add_sheet(files, exporter, "page_fault_trace.csv",
                              "Kind,Cause,Agent_Id,Process_Id,Kernel_Name,Address,Allocation_Address,Bytes,"
                              "Direction,Start_Timestamp,End_Timestamp",
                              false);
    files->dispatches =
        add_sheet(files, exporter, "counter_collection.csv",
                  "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,"
                  "Kernel_Id,Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,"
                  "Accum_VGPR_Count,SGPR_Count,Counter_Name,Counter_Value,Start_Timestamp,"
                  "End_Timestamp",
                  true);
    files->spots = add_sheet(files, exporter, "pc_sampling_stats.csv",
                             "Kernel_Name,Agent_Id,Offset,Samples,Instruction,File,Line", true);
    files->kernels = add_sheet(files, exporter, "counter_stats.csv",
                               "Kernel_Name,Agent_Id,Calls,Counter_Name,Counter_Value,Unit", true);
}

static void put_address(struct csv_file *sheet, uint64_t address)
{
    g_autofree char *text = address ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address) : NULL;
    csv_text(sheet, text);
}

static void put_value(struct csv_file *sheet, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    isnan(value) ? csv_text(sheet, NULL) : csv_bare(sheet, g_ascii_dtostr(digits, sizeof digits, value));
}

static void put_host(const struct files *files, struct csv_file *sheet, const struct device *device)
{
    if (files->in_job)
        csv_text(sheet, device->process->part->begin.host);
}

static void put_place(const struct files *files, struct csv_file *sheet, const struct device *device, int xcc)
{
    if (files->per_xcc)
        xcc == WHOLE_DEVICE ? csv_text(sheet, NULL) : csv_unsigned(sheet, xcc);
    put_host(files, sheet, device);
}

/* Each XCC, or else the whole device. */
#define EACH_XCC(xcc, files, count)                                                               \
    for (int xcc##_end = (files)->per_xcc ? (int)(count) : 0, xcc = xcc##_end ? 0 : WHOLE_DEVICE; \
         xcc < xcc##_end; xcc++)

static void add_paging(const struct files *files, const struct span *span, const struct blamed *blamed)
{
    const struct iprof_paging *event = &blamed->event;
    struct csv_file *sheet = files->paging;
    csv_text(sheet, paging_kind_name(event->kind));
    csv_text(sheet, paging_cause_name(event));
    csv_agent(files->exporter, sheet, blamed->device);
    csv_unsigned(sheet, span->process->pid);
    csv_text(sheet, blamed->kernel->text);
    put_address(sheet, event->address);
    put_address(sheet, blamed->allocation ? blamed->allocation->address : 0);
    csv_unsigned(sheet, event->bytes);
    csv_text(sheet, paging_direction_name(event));
    csv_unsigned(sheet, files->exporter->origin_ns + event->start_ns);
    csv_unsigned(sheet, files->exporter->origin_ns + event->end_ns);
    put_host(files, sheet, blamed->device);
}

static void put_dispatch(const struct files *files, const struct span *span, const struct link *link)
{
    struct csv_file *sheet = files->dispatches;
    const struct span_device_op *op = &span->op;
    const struct iprof_operation *info = &op->operation->info;
    csv_unsigned(sheet, link->call);
    csv_unsigned(sheet, op->dispatch);
    csv_agent(files->exporter, sheet, op->queue->device);
    csv_unsigned(sheet, op->queue->info.number);
    csv_unsigned(sheet, span->process->pid);
    csv_unsigned(sheet, span->thread ? span->thread->tid : 0);
    csv_unsigned(sheet, info->grid_x * info->grid_y * info->grid_z);
    csv_unsigned(sheet, op->operation->name->index + 1);
    csv_text(sheet, op->operation->name->text);
    const uint64_t figures[] = {(uint64_t)info->workgroup_x * info->workgroup_y * info->workgroup_z,
                                info->lds_bytes,
                                info->scratch_bytes,
                                info->vgprs,
                                info->agprs,
                                info->sgprs};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        csv_unsigned(sheet, figures[i]);
}

static struct csv_file *sample_file(const struct files *files)
{
    if (files->samples->method == IPROF_PC_STOCHASTIC)
        return csv_files_get(
            files->exporter->sheets, "pc_sampling_stochastic.csv",
            SAMPLE_COLUMNS ",Wave_Issued_Instruction,Instruction_Type,Stall_Reason,Wave_Count", 0);
    return csv_files_get(files->exporter->sheets, "pc_sampling_host_trap.csv", SAMPLE_COLUMNS, 0);
}

static void put_enumerator(struct csv_file *sheet, const char *family, unsigned outcome)
{
    char text[128];
    snprintf(text, sizeof text, "ROCPROFILER_PC_SAMPLING_INSTRUCTION_%s_%s", family,
             outcome_names(outcome)->rocprofv3);
    csv_text(sheet, text);
}

static void add_sample(const struct files *files, const struct pc_sample *sample, uint64_t call)
{
    const struct name *kernel;
    const struct iprof_instruction *at = samples_instruction(files->samples, sample, &kernel);
    if (!at)
        return;
    struct csv_file *sheet = sample_file(files);
    g_autofree char *source = *at->file ? g_strdup_printf("%s:%u", at->file, at->line) : g_strdup("");
    csv_unsigned(sheet, files->exporter->origin_ns +
                            run_time(run_part(files->exporter->run, sample->process), sample->time_ns));
    csv_unsigned(sheet, sample->exec_mask);
    csv_unsigned(sheet, sample->dispatch);
    csv_text(sheet, at->text);
    csv_text(sheet, source);
    csv_unsigned(sheet, call);
    if (files->samples->method != IPROF_PC_STOCHASTIC)
        return;
    csv_unsigned(sheet, (sample->state & IPROF_PC_ISSUED) != 0);
    put_enumerator(sheet, "TYPE", IPROF_PC_CLASS(sample->state));
    put_enumerator(sheet, "NOT_ISSUED_REASON", ISSUE_CLASSES + IPROF_PC_REASON(sample->state));
    csv_unsigned(sheet, IPROF_PC_WAVE_COUNT(sample->state));
}

static void add_unassigned_sample(void *self, const struct pc_sample *sample)
{
    add_sample(self, sample, 0);
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    const struct files *files = self;
    struct blamed blamed;
    struct counted dispatch;
    if (files->blame && blame_take(files->blame, span, &blamed))
        add_paging(files, span, &blamed);
    const struct pc_sample *samples;
    for (size_t i = 0, count = samples_span(files->samples, span, &samples); i < count; i++)
        add_sample(files, &samples[i], link->call);
    if (!counters_span(files->counters, span, &dispatch) || link->hides_counters)
        return;
    for (guint i = 0; i < dispatch.set->shown->len; i++) {
        const struct metric *metric = dispatch.set->shown->pdata[i];
        EACH_XCC(xcc, files, readings_xccs(dispatch.readings))
        {
            put_dispatch(files, span, link);
            csv_text(files->dispatches, metric->info.name);
            put_value(files->dispatches, counted_value(&dispatch, metric, xcc));
            csv_unsigned(files->dispatches, files->exporter->origin_ns + span->start_ns);
            csv_unsigned(files->dispatches, files->exporter->origin_ns + span->end_ns);
            put_place(files, files->dispatches, dispatch.device, xcc);
        }
    }
}

static void add_sampled(const struct files *files, const struct sampled *kernel)
{
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        EACH_XCC(xcc, files, kernel->xccs)
        {
            uint64_t samples = xcc == WHOLE_DEVICE ? spot->hits.all : spot->hits.of_xcc[xcc];
            if (!samples)
                continue;
            csv_text(files->spots, kernel->kernel->text);
            csv_agent(files->exporter, files->spots, kernel->device);
            csv_unsigned(files->spots, spot->offset);
            csv_unsigned(files->spots, samples);
            csv_text(files->spots, spot->text);
            csv_text(files->spots, spot->file);
            csv_unsigned(files->spots, spot->line);
            put_place(files, files->spots, kernel->device, xcc);
        }
    }
}

/* For a run that has only totals. Their samples get a row each too, but the cells that tell one from another
 * are empty. */
static void add_sample_rows(const struct files *files, const struct sampled *kernel)
{
    bool is_stochastic = files->samples->method == IPROF_PC_STOCHASTIC;
    struct csv_file *sheet = sample_file(files);
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        g_autofree char *source =
            *spot->file ? g_strdup_printf("%s:%u", spot->file, spot->line) : g_strdup("");
        const char *cells[10] = {[3] = spot->text, source};
        for (uint64_t sample = 0; sample < spot->hits.all; sample++)
            for (size_t j = 0; j < (is_stochastic ? 10 : 6); j++)
                csv_text(sheet, cells[j]);
    }
}

static void add_counted(const struct files *files, const struct counted *kernel)
{
    for (guint i = 0; i < kernel->set->shown->len; i++) {
        const struct metric *metric = kernel->set->shown->pdata[i];
        EACH_XCC(xcc, files, readings_xccs(kernel->readings))
        {
            csv_text(files->kernels, kernel->kernel->text);
            csv_agent(files->exporter, files->kernels, kernel->device);
            csv_unsigned(files->kernels, kernel->dispatches);
            csv_text(files->kernels, metric->info.name);
            put_value(files->kernels, counted_value(kernel, metric, xcc));
            csv_text(files->kernels, metric->info.unit);
            put_place(files, files->kernels, kernel->device, xcc);
        }
    }
}

static void end(void *self, struct exporter *exporter)
{
    const struct files *files = self;
    samples_each_unassigned(files->samples, add_unassigned_sample, self);
    samples_finish(files->samples);
    bool needs_rows = exporter->scope && !files->samples->detail->samples->len;
    for (guint i = 0; i < files->samples->kernels->len; i++)
        add_sampled(files, files->samples->kernels->pdata[i]);
    for (guint i = 0; needs_rows && i < files->samples->kernels->len; i++)
        add_sample_rows(files, files->samples->kernels->pdata[i]);
    const GPtrArray *kernels = counters_kernels(files->counters);
    for (guint i = 0; i < kernels->len; i++)
        add_counted(files, kernels->pdata[i]);
}

static void clear(void *self)
{
    struct files *files = self;
    samples_free(files->samples);
    counters_free(files->counters);
    blame_free(files->blame);
}

const struct export_part hardware_files = {
    sizeof(struct files), open_files, take_event, begin, add_span, end, clear};
