/* The *_trace.csv files: a row for each span. */
#include <inttypes.h>
#include <stdio.h>

#include "export/rocprof/files.h"

#define TIMES "Correlation_Id,Start_Timestamp,End_Timestamp"
#define CALL_COLUMNS "Domain,Function,Process_Id,Thread_Id," TIMES

enum trace {
    KERNELS,
    COPIES,
    OTHER_OPERATIONS,
    TRANSFERS,
    ALLOCATIONS,
    MARKERS,
    TRACE_COUNT
};

/* `columns` are rocprofv3's. Except under --rocprofv3, Host and Rank follow them in a job, and then `last`.
 */
static const struct {
    const char *name, *columns, *last;
} traces[TRACE_COUNT] = {
    [KERNELS] = {"kernel_trace.csv",
                 "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name," TIMES
                 ",LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,Workgroup_Size_X,"
                 "Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z"},
    [COPIES] = {"memory_copy_trace.csv",
                "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id," TIMES, ",Bytes"},
    [OTHER_OPERATIONS] = {"other_operation_trace.csv", "Kind,Name,Stream_Id,Agent_Id," TIMES, ",Bytes"},
    [TRANSFERS] = {"transfer_trace.csv", "Function,Direction," TIMES, ",Bytes"},
    [ALLOCATIONS] = {"memory_allocation_trace.csv", "Kind,Operation,Agent_Id,Allocation_Size,Address," TIMES},
    [MARKERS] = {"marker_api_trace.csv", CALL_COLUMNS},
};

struct function_place {
    struct csv_file *sheet;
    const char *domain;
};

struct files {
    struct exporter *exporter;
    bool in_job, has_bytes;
    char *call_header;
    GArray *functions; /* struct function_place, by name index */
    struct csv_file *sheets[TRACE_COUNT];
};

static void begin(void *self, struct exporter *exporter)
{
    struct files *files = self;
    files->exporter = exporter;
    files->has_bytes = !exporter->scope;
    files->in_job = !exporter->scope && exporter->run->parts->len > 1;
    files->functions = g_array_new(false, true, sizeof(struct function_place));
    const char *job_columns = files->in_job ? ",Host,Rank" : "";
    for (size_t i = 0; i < TRACE_COUNT; i++) {
        g_autofree char *header =
            g_strconcat(traces[i].columns, job_columns, files->has_bytes ? traces[i].last : NULL, NULL);
        files->sheets[i] = csv_files_get(exporter->sheets, traces[i].name, header, 0);
    }
    files->call_header = g_strconcat(CALL_COLUMNS, job_columns, NULL);
    add_api_sheets(exporter, "_trace.csv", files->call_header);
}

static void clear(void *self)
{
    struct files *files = self;
    g_clear_pointer(&files->functions, g_array_unref);
    g_free(files->call_header);
}

static void put_times(const struct files *files, struct csv_file *sheet, uint64_t correlation,
                      const struct span *span)
{
    csv_unsigned(sheet, correlation);
    csv_unsigned(sheet, files->exporter->origin_ns + span->start_ns);
    csv_unsigned(sheet, files->exporter->origin_ns + span->end_ns);
}

static void put_place(const struct files *files, struct csv_file *sheet, const struct span *span)
{
    if (!files->in_job)
        return;
    const struct iprof_part *part = &span->process->part->begin;
    csv_text(sheet, part->host);
    part->rank < 0 ? csv_text(sheet, NULL) : csv_unsigned(sheet, part->rank);
}

static void put_bytes(const struct files *files, struct csv_file *sheet, uint64_t bytes)
{
    if (files->has_bytes)
        csv_unsigned(sheet, bytes);
}

/* One end of a copy: the host, or the GPU `peer` of a copy between two, or else the GPU that ran it. */
static void put_end(const struct files *files, struct csv_file *sheet, const struct span_device_op *op,
                    bool is_host, uint32_t peer)
{
    const struct device *device =
        peer ? export_peer(files->exporter->run, op->operation, peer) : op->queue->device;
    csv_agent(files->exporter, sheet, is_host ? NULL : device);
}

static void put_stream(struct csv_file *sheet, const struct queue *queue)
{
    csv_unsigned(sheet, queue->info.stream ? queue->info.stream - 1 : 0);
}

static void put_region(const struct files *files, struct function_place place, const struct name *name,
                       const struct span *span, const struct link *link)
{
    csv_text(place.sheet, place.domain);
    csv_text(place.sheet, name->text);
    csv_unsigned(place.sheet, span->process->pid);
    csv_unsigned(place.sheet, span->thread ? span->thread->tid : 0);
    put_times(files, place.sheet, link->id, span);
    put_place(files, place.sheet, span);
}

static void add_call(struct files *files, const struct span *span, const struct link *link)
{
    const struct function *function = span->call.function;
    struct function_place *place = export_slot(files->functions, function->name->index, sizeof *place);
    if (!place->sheet) {
        struct run *run = files->exporter->run;
        const char *stem = vocabulary_stem(run, function->api->name, function->api->heading);
        place->sheet = api_sheet(files->exporter, stem, "_trace.csv", files->call_header);
        place->domain = vocabulary_domain(run, function);
    }
    put_region(files, *place, function->name, span, link);

    const struct call_facts *facts = span->call.facts;
    if (!facts || !facts->has_transfer)
        return;
    struct csv_file *sheet = files->sheets[TRANSFERS];
    csv_text(sheet, function->name->text);
    csv_text(sheet, direction_name(facts->direction));
    put_times(files, sheet, link->id, span);
    put_place(files, sheet, span);
    put_bytes(files, sheet, facts->transfer_bytes);
}

static void add_kernel(const struct files *files, const struct span *span, const struct link *link)
{
    const struct span_device_op *op = &span->op;
    const struct iprof_operation *info = &op->operation->info;
    struct csv_file *sheet = files->sheets[KERNELS];
    csv_text(sheet, "KERNEL_DISPATCH");
    csv_agent(files->exporter, sheet, op->queue->device);
    csv_unsigned(sheet, op->queue->info.number);
    put_stream(sheet, op->queue);
    csv_unsigned(sheet, span->thread ? span->thread->tid : 0);
    csv_unsigned(sheet, op->dispatch);
    csv_unsigned(sheet, op->operation->name->index + 1);
    csv_text(sheet, op->operation->name->text);
    put_times(files, sheet, link->call, span);
    const uint64_t figures[] = {info->lds_bytes, info->scratch_bytes, info->vgprs,       info->agprs,
                                info->sgprs,     info->workgroup_x,   info->workgroup_y, info->workgroup_z,
                                info->grid_x,    info->grid_y,        info->grid_z};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        csv_unsigned(sheet, figures[i]);
    put_place(files, sheet, span);
}

static void add_memory_operation(const struct files *files, const struct span *span, const struct link *link)
{
    const struct span_device_op *op = &span->op;
    enum iprof_kind kind = op->operation->info.kind;
    enum iprof_direction direction = op->operation->info.direction;
    struct csv_file *sheet = files->sheets[kind == IPROF_KIND_COPY ? COPIES : OTHER_OPERATIONS];
    csv_text(sheet, kind == IPROF_KIND_COPY ? "MEMORY_COPY" : kind_name(kind));
    csv_text(sheet, kind == IPROF_KIND_COPY ? vocabulary_copy(direction) : op->operation->name->text);
    put_stream(sheet, op->queue);
    if (kind == IPROF_KIND_COPY)
        put_end(files, sheet, op, direction == IPROF_DIRECTION_H2D || direction == IPROF_DIRECTION_H2H,
                op->operation->info.source_device);
    put_end(files, sheet, op, direction == IPROF_DIRECTION_D2H || direction == IPROF_DIRECTION_H2H,
            op->operation->info.target_device);
    put_times(files, sheet, link->call, span);
    put_place(files, sheet, span);
    put_bytes(files, sheet, op->bytes);
}

static void add_allocation(const struct files *files, const struct span *span, const struct link *link)
{
    const struct span_allocation *allocation = &span->allocation;
    bool released = allocation->bytes < 0;
    struct csv_file *sheet = files->sheets[ALLOCATIONS];
    char address[32];
    snprintf(address, sizeof address, "0x%016" PRIx64, allocation->address);
    csv_text(sheet, "MEMORY_ALLOCATION");
    csv_text(sheet, released ? "MEMORY_ALLOCATION_FREE" : "MEMORY_ALLOCATION_ALLOCATE");
    csv_agent(files->exporter, sheet, allocation->device);
    csv_unsigned(sheet, released ? -(uint64_t)allocation->bytes : (uint64_t)allocation->bytes);
    csv_text(sheet, address);
    put_times(files, sheet, link->call, span);
    put_place(files, sheet, span);
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    struct files *files = self;
    /* A row has no way to say that a call never returned, and the tally does not count it either. */
    if (span->type == SPAN_CALL && span->ending != ENDING_UNFINISHED)
        add_call(files, span, link);
    else if (span->type == SPAN_DEVICE_OP && span->op.operation->info.kind == IPROF_KIND_KERNEL)
        add_kernel(files, span, link);
    else if (span->type == SPAN_DEVICE_OP)
        add_memory_operation(files, span, link);
    else if (span->type == SPAN_ALLOCATION)
        add_allocation(files, span, link);
    else if (span->type == SPAN_RANGE)
        put_region(files, (struct function_place){files->sheets[MARKERS], "MARKER_CORE_API"},
                   span->range.name, span, link);
}

const struct export_part trace_files = {sizeof(struct files), .begin = begin, .span = add_span,
                                        .clear = clear};
