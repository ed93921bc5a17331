/* --pc-sampling: starts a sampler on each GPU, counts its samples by code object, address, XCC and state, and
 * records each with the place of its dispatch's packet. */
#include "hardware/pc_sampling.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "agents.h"
#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/process.h"
#include "core/record/totals.h"
#include "generated-hsa.h"
#include "hardware/pc_pauses.h"
#include "iprof/clock.h"
#include "iprof/pc_sample.h"
#include "timing/code_objects.h"
#include "timing/queues.h"

/* ROCr 6.3 clears four times what it allocates, which leaves its block of device memory from 512 KiB. For the
 * same reason, samplers are made before the program has allocated anything. */
#define BUFFER_BYTES (256 << 10)
#define SAMPLES_IN_EVENT 64
#define DEFAULT_CYCLES (1 << 20)

/* The interface of hsa_ven_amd_pc_sampling.h, which headers before ROCm 6.2 lack. Its methods are numbered as
 * in enum iprof_pc_method, and so is the unit of each. */
#define QUEUE_INFO_DOORBELL_ID 1
#define DOORBELL_ID_MASK 0x3ff
#define MARKER_FORMAT 0xfe
#define INTERVAL_IS_POWER_OF_2 1

struct configuration {
    int method, unit;
    size_t min_interval, max_interval;
    uint64_t flags;
};

struct sample {
    uint64_t pc, exec_mask;
    uint32_t workgroup[3];
    uint8_t wave;
    uint8_t xcc; /* in the low four bits. The header's `chiplet` is not where the trap handler puts it. */
    uint16_t reserved;
    uint32_t hardware_id, snapshot[3];
    uint64_t timestamp, correlation;
};
_Static_assert(sizeof(struct sample) == 64, "as the trap handler writes it");

/* Of a stochastic sample's first two words of `snapshot`. */
#define SNAPSHOT_VALID (1u << 0)
#define SNAPSHOT_ISSUED (1u << 1)
#define SNAPSHOT_ERROR (1u << 26)
#define SNAPSHOT_PC_IS_AHEAD (1u << 31) /* by 8 bytes, on gfx950 */

struct marker {
    uint16_t header;
    uint8_t format, reserved[5];
    void (*callback)(const struct marker *marker, hsa_queue_t *queue, uint64_t next_index);
    struct submitted_op *operation;
    uint64_t doorbell_id, unused[4];
};
_Static_assert(sizeof(struct marker) == 64, "a packet");

typedef hsa_status_t sample_copier(void *token, size_t bytes, void *target);
typedef void sample_taker(void *data, size_t bytes, size_t lost, sample_copier *copy, void *token);
typedef hsa_status_t sampler_action(uint64_t sampler);

static struct {
    hsa_status_t (*iterate_configuration)(hsa_agent_t agent,
                                          hsa_status_t (*take)(const struct configuration *, void *),
                                          void *data);
    hsa_status_t (*create)(hsa_agent_t agent, int method, int unit, size_t interval, size_t latency,
                           size_t bytes, sample_taker *take, void *data, uint64_t *sampler);
    sampler_action *start, *stop, *flush, *destroy;
} pcs;

struct sampler {
    uint64_t handle;
    uint32_t device;
};

/* Not taken by take_samples(), which a flush calls. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sampler *samplers;
static enum iprof_pc_method method;
static _Atomic unsigned sampler_count;

void pc_sampling_note_queue(struct queue *queue)
{
    uint64_t doorbell = 0;
    queue->has_doorbell_id =
        sampler_count && rocr.queue_get_info &&
        rocr.queue_get_info(queue->handle, QUEUE_INFO_DOORBELL_ID, &doorbell) == HSA_STATUS_SUCCESS;
    queue->doorbell_id = doorbell >> 3 & DOORBELL_ID_MASK;
}

bool pc_sampling_barrier(struct queue *queue, bool is_recorded, hsa_barrier_and_packet_t *barrier)
{
    return sampler_count && pc_pauses_barrier(queue, is_recorded, barrier);
}

/* Without device timing no dispatch is seen, so all that is known is whether there is a pause now. */
static bool was_recording(const struct gpu *gpu, const struct sample *sample)
{
    if (!process_records(IPROF_RECORD_DEVICES))
        return !process_is_paused();
    return !pc_pauses_hide(gpu->device, sample->correlation >> 32 & DOORBELL_ID_MASK, sample->timestamp);
}

static void note_place(const struct marker *marker, hsa_queue_t *queue, uint64_t next_index)
{
    marker->operation->place = iprof_packet_place(marker->doorbell_id, (next_index - 1) % queue->size);
}

bool pc_sampling_marker(const struct queue *queue, struct submitted_op *operation, void *packet)
{
    if (!sampler_count || !process_records(IPROF_RECORD_DETAIL) || !queue->has_doorbell_id)
        return false;
    operation->device = queue->gpu->device;
    struct marker marker = {HSA_PACKET_TYPE_VENDOR_SPECIFIC << HSA_PACKET_HEADER_TYPE, MARKER_FORMAT,
                            .callback = note_place, .operation = operation,
                            .doorbell_id = queue->doorbell_id};
    memcpy(packet, &marker, sizeof marker);
    return true;
}

static bool is_valid(const struct sample *sample)
{
    return method == IPROF_PC_HOST_TRAP ||
           (sample->snapshot[0] & (SNAPSHOT_VALID | SNAPSHOT_ERROR)) == SNAPSHOT_VALID;
}

static uint32_t state_of(const struct sample *sample)
{
    uint32_t xcc = sample->xcc % IPROF_MAX_XCCS, snapshot = sample->snapshot[0];
    if (method == IPROF_PC_HOST_TRAP)
        return xcc;
    return xcc | IPROF_PC_HAS_STATE | (snapshot & SNAPSHOT_ISSUED ? IPROF_PC_ISSUED : 0) |
           (snapshot >> 3 & 0xf) << IPROF_PC_CLASS_SHIFT | (snapshot >> 7 & 7) << IPROF_PC_REASON_SHIFT |
           (sample->snapshot[1] & 0x3f) << IPROF_PC_WAVES_SHIFT;
}

/* Without the waves, and without whichever of the class and the reason does not count. */
static uint32_t key_of(uint32_t state)
{
    uint32_t idle = state & IPROF_PC_ISSUED ? 7u << IPROF_PC_REASON_SHIFT : 0xfu << IPROF_PC_CLASS_SHIFT;
    return state & ((1u << IPROF_PC_WAVES_SHIFT) - 1) & ~idle;
}

/* Their times are still ROCr's. */
static void emit_samples(uint32_t device, struct iprof_pc_sample *samples, size_t count)
{
    if (!count || !process_records(IPROF_RECORD_DETAIL))
        return;
    totals_commit();
    uint64_t now_ns = iprof_now_ns();
    collector_lock();
    for (size_t i = 0; i < count; i++)
        samples[i].time_ns = timestamps_convert(samples[i].time_ns, now_ns);
    collector_unlock();
    struct iprof_pc_samples event = {
        .device = device, .samples = {(const uint64_t *)samples, count * sizeof *samples / sizeof(uint64_t)}};
    emit_counted(IPROF_EVENT_pc_samples, &event, sizeof event + count * sizeof *samples);
}

static void count_samples(const struct gpu *gpu, const struct sample *samples, size_t count)
{
    bool corrects_pc = method == IPROF_PC_STOCHASTIC && strcmp(gpu->name, "gfx950") == 0;
    struct code_object object = {0};
    struct iprof_pc_sample kept[SAMPLES_IN_EVENT];
    size_t kept_count = 0;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        if (!was_recording(gpu, sample))
            continue;
        uint64_t pc = sample->pc - (corrects_pc && sample->snapshot[1] & SNAPSHOT_PC_IS_AHEAD ? 8 : 0);
        if (!is_valid(sample) || (pc - object.base >= object.bytes && !code_objects_find(pc, &object))) {
            totals_touch(IPROF_TOTAL_SAMPLER, gpu->device, 0,
                         0)[is_valid(sample) ? IPROF_STRAY : IPROF_SAMPLER_INVALID]++;
            continue;
        }
        uint32_t address = (uint32_t)(pc - object.delta), state = state_of(sample);
        uint64_t *total = totals_touch(IPROF_TOTAL_PC, object.id, address, key_of(state));
        total[IPROF_COUNT]++;
        total[IPROF_PC_WAVES] += IPROF_PC_WAVE_COUNT(state);

        uint64_t place = iprof_packet_place(sample->correlation >> 32, (uint32_t)sample->correlation);
        kept[kept_count++] = (struct iprof_pc_sample){sample->timestamp, sample->exec_mask,
                                                      (uint64_t)object.id << 32 | address,
                                                      place << IPROF_PC_STATE_BITS | state};
        if (kept_count == SAMPLES_IN_EVENT) {
            emit_samples(gpu->device, kept, kept_count);
            kept_count = 0;
        }
    }
    emit_samples(gpu->device, kept, kept_count);
}

/* On a thread of ROCr's, or on the one that flushes. */
static void take_samples(void *data, size_t bytes, size_t lost, sample_copier *copy, void *token)
{
    const struct gpu *gpu = data;
    struct guest guest = guest_enter();
    struct sample *samples = bytes ? malloc(bytes) : NULL;
    if (samples && copy(token, bytes, samples) == HSA_STATUS_SUCCESS)
        count_samples(gpu, samples, bytes / sizeof *samples);
    else
        lost += bytes / sizeof *samples;
    totals_touch(IPROF_TOTAL_SAMPLER, gpu->device, 0, 0)[IPROF_LOST] += lost;
    totals_commit();
    free(samples);
    guest_leave(guest);
}

static void flush_all(void)
{
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < sampler_count; i++)
        pcs.flush(samplers[i].handle);
    pthread_mutex_unlock(&lock);
}

void pc_sampling_unload(void)
{
    if (!sampler_count)
        return;
    struct guest guest = guest_enter();
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < sampler_count; i++) {
        pcs.stop(samplers[i].handle);
        bool is_flushed = pcs.flush(samplers[i].handle) == HSA_STATUS_SUCCESS;
        pcs.destroy(samplers[i].handle);
        totals_touch(IPROF_TOTAL_SAMPLER, samplers[i].device, 0, 0)[IPROF_FLUSHED] += is_flushed;
        totals_commit();
    }
    sampler_count = 0;
    pthread_mutex_unlock(&lock);
    pc_pauses_end_all();
    code_objects_remove_all();
    guest_leave(guest);
}

void pc_sampling_note_executable(hsa_executable_t executable, bool is_loaded)
{
    if (likely(!sampler_count))
        return;
    if (is_loaded) {
        code_objects_add(executable);
    } else {
        flush_all(); /* another executable may get its addresses */
        code_objects_remove(executable);
    }
}

static void forked(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    sampler_count = 0;
}

static bool find_functions(void)
{
    struct module runtime;
    if (!module_of_api(THIS_API, 0, &runtime))
        return false;
    struct guest guest = linker_enter();
#define FIND(name) (pcs.name = linker_symbol_in(&runtime, "hsa_ven_amd_pcs_" #name))
    bool found = FIND(iterate_configuration) && FIND(create) && FIND(start) && FIND(stop) && FIND(flush) &&
                 FIND(destroy);
    linker_leave(guest);
    return found;
}

/* The nearest to what was asked for. */
static hsa_status_t choose_interval(const struct configuration *offer, void *chosen)
{
    if (offer->method != (int)method || offer->unit != (int)method)
        return HSA_STATUS_SUCCESS;
    const char *asked = process_setting("pc-interval", NULL);
    size_t interval = asked ? strtoull(asked, NULL, 10) : DEFAULT_CYCLES;
    interval = interval < offer->min_interval ? offer->min_interval : interval;
    interval = interval > offer->max_interval ? offer->max_interval : interval;
    while (offer->flags & INTERVAL_IS_POWER_OF_2 && interval & (interval - 1))
        interval &= interval - 1;
    *(size_t *)chosen = interval;
    return HSA_STATUS_SUCCESS;
}

/* Older drivers list the method too, but AMD's own tools refuse it there. ROCr does not tell the version. */
static bool driver_has_stochastic(const struct gpu *gpu)
{
    struct {
        uint64_t methods;
        uint32_t count, operation, gpu_id, trace_id, flags, version;
    } query = {.gpu_id = gpu_driver_id(gpu)};
    int driver = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    if (driver >= 0) {
        ioctl(driver, _IOWR('K', 0x85, __typeof__(query)), &query);
        close(driver);
    }
    return query.version >= (1u << 16 | (strcmp(gpu->name, "gfx942") == 0 ? 3 : 4));
}

static void start_sampler(const struct gpu *gpu)
{
    size_t interval = 0;
    bool is_offered =
        pcs.iterate_configuration(gpu->agent, choose_interval, &interval) == HSA_STATUS_SUCCESS && interval;
    if (method == IPROF_PC_STOCHASTIC && (!is_offered || !driver_has_stochastic(gpu))) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: the amdgpu driver offers no stochastic sampling on %s. It takes an "
                       "MI300 or later, and AMD's own driver, of ROCm 7. Try --pc-sampling-method host-trap.",
                       gpu->name);
        return;
    }
    if (!is_offered) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: the amdgpu driver offers no host-trap sampling on %s. It takes AMD's "
                       "own driver, of ROCm 6.2 or later.",
                       gpu->name);
        return;
    }
    struct sampler sampler = {.device = gpu->device};
    hsa_status_t status = pcs.create(gpu->agent, method, method, interval, 0, BUFFER_BYTES, take_samples,
                                     (void *)gpu, &sampler.handle);
    if (status == HSA_STATUS_SUCCESS && (status = pcs.start(sampler.handle)) != HSA_STATUS_SUCCESS)
        pcs.destroy(sampler.handle);
    if (status != HSA_STATUS_SUCCESS) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: the driver refused to sample the GPU at %s (HSA status %#x). Another "
                       "profiler or a debugger may be using it.",
                       gpu->identity, status);
        return;
    }
    samplers[sampler_count] = sampler;
    sampler_count++;
    uint64_t *total = totals_touch(IPROF_TOTAL_SAMPLER, gpu->device, 0, 0);
    total[IPROF_SAMPLER_METHOD] = method;
    total[IPROF_COUNT]++;
    total[IPROF_MAX] = interval;
    totals_commit();
}

void pc_sampling_load(void)
{
    /* Exit handlers may still launch kernels, so the beginning of the exit only flushes. */
    static struct process_hooks hooks = {.drain = flush_all, .forked = forked};
    static bool has_hooks;
    const char *asked = process_setting("pc-sampling-method", NULL);
    method = asked && strcmp(asked, "stochastic") == 0 ? IPROF_PC_STOCHASTIC : IPROF_PC_HOST_TRAP;
    /* ROCr 6.3 offers the method, and crashes when it is flushed. */
    if (method == IPROF_PC_STOCHASTIC && rocr_age < ROCR_FROM_7) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: this HSA runtime has no stochastic sampling. It takes ROCm 7.");
        return;
    }
    if (!find_functions()) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: this HSA runtime has no PC sampling. It takes ROCm 6.2 or later.");
        return;
    }
    emit_start();
    free(samplers);
    samplers = calloc(gpu_count() + 1, sizeof *samplers);
    for (unsigned i = 0; samplers && i < gpu_count(); i++)
        start_sampler(gpu_at(i));
    if (has_hooks || !sampler_count)
        return;
    has_hooks = true;
    atexit(pc_sampling_unload);
    process_add_hooks(&hooks);
}
