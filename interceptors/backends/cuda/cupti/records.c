/* Each record is read through its struct of CUDA 12.0: later releases only append to those. */
#include "records.h"

#include <string.h>

#include "core/device/sampling.h"
#include "core/record/intern.h"
#include "in_flight.h"
#include "iprof/clock.h"
#include "page_faults.h"

#define WARP_SIZE 32
/* What CUPTI alone adds to the launch of a kernel, as measured on an H200. */
#define CUPTI_COST_NS 1500
/* CUPTI's conversion of the device's clock to ours can be off by microseconds. Far beyond that, a stamp is no
 * time. */
#define CLOCK_SLACK_NS 100000000

/* What all records of device work have. */
struct work_record {
    uint32_t correlation;
    uint32_t device, stream; /* CUPTI's numbers */
    uint64_t start_ns, end_ns;
    uint64_t bytes;
    const char *name;
    struct iprof_operation operation;
};

#define WORK_RECORD(record)                                                                             \
    .correlation = (record)->correlationId, .device = (record)->deviceId, .stream = (record)->streamId, \
    .start_ns = (record)->start, .end_ns = (record)->end

static bool has_times(const struct work_record *record, uint64_t submit_ns)
{
    return record->start_ns && record->end_ns >= record->start_ns &&
           record->start_ns + CLOCK_SLACK_NS > submit_ns && record->end_ns < iprof_now_ns() + CLOCK_SLACK_NS;
}

static void finish(const struct work_record *record, struct submission *submission)
{
    if (!has_times(record, submission->submit_ns)) {
        device_untimed(submission);
        return;
    }
    if (!submission->submit_ns)
        submission->submit_ns = record->start_ns;
    /* Nothing starts before it is launched. The duration is the device's own, and is kept. */
    uint64_t early_ns =
        record->start_ns < submission->submit_ns ? submission->submit_ns - record->start_ns : 0;
    device_finished(submission, record->start_ns + early_ns, record->end_ns + early_ns);
}

static void take_work(struct work_record *record)
{
    bool is_kernel = record->operation.kind == IPROF_KIND_KERNEL;
    struct launch launch;
    if (!in_flight_claim(record->correlation, is_kernel, &launch))
        launch = (struct launch){.submission.origin.is_timed = device_is_timed() && !sampling_is_on()};
    struct submission *submission = &launch.submission;
    if (!submission->origin.is_timed)
        return;
    if (submission->sampled_as && launch.is_first_record)
        sampling_describe(submission, 0, 0);

    bool is_submitted = launch.name != 0;
    if (!is_submitted && !device_selects_kernel(record->name)) {
        if (is_kernel)
            device_passed_over(&submission->origin);
        return;
    }
    record->operation.name = is_submitted ? launch.name : intern_name(record->name, strlen(record->name));
    submission->operation = intern_operation(&record->operation);
    if (submission->sampled_as) {
        sampling_describe(submission, submission->operation, record->bytes);
        sampling_mark(submission, submission->in_window);
    }
    submission->bytes = record->bytes;
    submission->driver_ns = CUPTI_COST_NS;
    uint32_t device = driver_device(record->device);
    submission->queue = launch.stream ? work_queue(device, record->operation.kind, launch.stream)
                                      : intern_queue(device, record->stream, 0);
    if (!is_submitted) {
        /* Only kernels are held against the wrappers' count: a graph's copy must not stand in for one. */
        struct submission counted = *submission;
        counted.origin.is_timed = is_kernel;
        device_submitted(&counted);
        submission->dispatch = counted.dispatch;
    }
    finish(record, submission);
}

static void take_kernel(const CUpti_ActivityKernel9 *kernel)
{
    take_work(&(struct work_record){
        WORK_RECORD(kernel),
        .name = kernel->name ? kernel->name : "",
        .operation =
            {
                .kind = IPROF_KIND_KERNEL,
                .grid_x = (uint64_t)kernel->gridX * (uint64_t)kernel->blockX,
                .grid_y = (uint64_t)kernel->gridY * (uint64_t)kernel->blockY,
                .grid_z = (uint64_t)kernel->gridZ * (uint64_t)kernel->blockZ,
                .workgroup_x = (uint32_t)kernel->blockX,
                .workgroup_y = (uint32_t)kernel->blockY,
                .workgroup_z = (uint32_t)kernel->blockZ,
                .vgprs = kernel->registersPerThread,
                .lds_bytes = (uint32_t)(kernel->staticSharedMemory + kernel->dynamicSharedMemory),
                .scratch_bytes = kernel->localMemoryPerThread,
                .wave_size = WARP_SIZE,
            },
    });
}

static void take_copy(struct work_record record, CUpti_ActivityMemcpyKind kind)
{
    static const struct {
        enum iprof_direction direction;
        const char *name;
    } kinds[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN] = {IPROF_DIRECTION_NONE, "Copy"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = {IPROF_DIRECTION_H2D, "Copy H2D"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = {IPROF_DIRECTION_H2D, "Copy H2D"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = {IPROF_DIRECTION_D2H, "Copy D2H"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = {IPROF_DIRECTION_D2H, "Copy D2H"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = {IPROF_DIRECTION_D2D, "Copy D2D"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = {IPROF_DIRECTION_D2D, "Copy D2D"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = {IPROF_DIRECTION_D2D, "Copy D2D"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = {IPROF_DIRECTION_D2D, "Copy D2D"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = {IPROF_DIRECTION_H2H, "Copy H2H"},
        [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = {IPROF_DIRECTION_D2D, "Copy between devices"},
    };
    size_t known = kind < sizeof kinds / sizeof *kinds ? kind : CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN;
    record.name = kinds[known].name;
    record.operation = (struct iprof_operation){.kind = IPROF_KIND_COPY, .direction = kinds[known].direction};
    take_work(&record);
}

static void take_fill(const CUpti_ActivityMemset4 *fill)
{
    take_work(
        &(struct work_record){WORK_RECORD(fill), .bytes = fill->bytes, .name = "Fill",
                              .operation = {.kind = IPROF_KIND_FILL, .direction = IPROF_DIRECTION_FILL}});
}

void record_take(const CUpti_Activity *record)
{
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
        take_kernel((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        take_copy((struct work_record){WORK_RECORD(copy), .bytes = copy->bytes}, copy->copyKind);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        take_copy((struct work_record){WORK_RECORD(peer_copy), .bytes = peer_copy->bytes},
                  peer_copy->copyKind);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        take_fill((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        page_faults_take((const void *)record);
        break;
    default:
        break;
    }
}
