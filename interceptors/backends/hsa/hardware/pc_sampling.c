/* --pc-sampling: starts a sampler on each GPU, and counts its samples by code object, address and XCC. */
#include "hardware/pc_sampling.h"

#include <stdlib.h>
#include <string.h>

#include "agents.h"
#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/process.h"
#include "core/record/totals.h"
#include "generated-hsa.h"
#include "timing/code_objects.h"

/* ROCr 6.3 clears four times what it allocates, which leaves its block of device memory from 512 KiB. For the
 * same reason, samplers are made before the program has allocated anything. */
#define BUFFER_BYTES (256 << 10)
#define MAX_SWITCHES 256

/* The interface of hsa_ven_amd_pc_sampling.h, which headers before ROCm 6.2 lack. Stochastic sampling is not
 * used: ROCr 6.3 offers it, and crashes when it is flushed. */
#define METHOD_HOST_TRAP 0
#define UNIT_MICROSECONDS 0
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

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* not taken by take_samples(), which a flush calls */
static struct sampler *samplers;
static _Atomic unsigned sampler_count;

/* When dispatches stopped and began again to be recorded, in turn, on ROCr's clock: the latest of them. */
static _Atomic uint64_t switches[MAX_SWITCHES];
static _Atomic uint64_t switch_count;

void pc_sampling_note_dispatch(bool is_recorded)
{
    if (likely(!sampler_count))
        return;
    uint64_t count = switch_count;
    if (is_recorded == (count % 2 == 0))
        return;
    uint64_t now = 0;
    rocr.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &now);
    guest_lock();
    if (count == switch_count) {
        switches[count % MAX_SWITCHES] = now;
        switch_count++;
    }
    guest_unlock();
}

/* Samples arrive long after they were taken. Without device timing, no dispatch is seen. */
static bool was_recording(uint64_t timestamp)
{
    if (!process_records(IPROF_RECORD_DEVICES))
        return !process_is_paused();
    uint64_t newest = switch_count;
    uint64_t count = newest;
    while (count && newest - count < MAX_SWITCHES && timestamp < switches[(count - 1) % MAX_SWITCHES])
        count--;
    return count % 2 == 0;
}

static void count_samples(uint32_t device, const struct sample *samples, size_t count)
{
    struct code_object object = {0};
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        if (!was_recording(sample->timestamp))
            continue;
        if (sample->pc - object.base < object.bytes || code_objects_find(sample->pc, &object))
            totals_touch(IPROF_TOTAL_PC, object.id, (uint32_t)(sample->pc - object.delta),
                         sample->xcc % IPROF_MAX_XCCS)[IPROF_COUNT]++;
        else
            totals_touch(IPROF_TOTAL_SAMPLER, device, 0, 0)[IPROF_STRAY]++;
    }
}

/* On a thread of ROCr's, or on the one that flushes. */
static void take_samples(void *data, size_t bytes, size_t lost, sample_copier *copy, void *token)
{
    uint32_t device = (uint32_t)(uintptr_t)data;
    struct guest guest = guest_enter();
    struct sample *samples = bytes ? malloc(bytes) : NULL;
    if (samples && copy(token, bytes, samples) == HSA_STATUS_SUCCESS)
        count_samples(device, samples, bytes / sizeof *samples);
    else
        lost += bytes / sizeof *samples;
    totals_touch(IPROF_TOTAL_SAMPLER, device, 0, 0)[IPROF_LOST] += lost;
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
    code_objects_remove((hsa_executable_t){0});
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
static hsa_status_t choose_interval(const struct configuration *offer, void *chosen_us)
{
    if (offer->method != METHOD_HOST_TRAP || offer->unit != UNIT_MICROSECONDS)
        return HSA_STATUS_SUCCESS;
    const char *asked = process_setting("pc-interval", NULL);
    size_t interval = asked ? strtoull(asked, NULL, 10) : 0;
    interval = interval < offer->min_interval ? offer->min_interval : interval;
    interval = interval > offer->max_interval ? offer->max_interval : interval;
    while (offer->flags & INTERVAL_IS_POWER_OF_2 && interval & (interval - 1))
        interval &= interval - 1;
    *(size_t *)chosen_us = interval;
    return HSA_STATUS_SUCCESS;
}

static void start_sampler(const struct gpu *gpu)
{
    size_t interval_us = 0;
    if (pcs.iterate_configuration(gpu->agent, choose_interval, &interval_us) != HSA_STATUS_SUCCESS ||
        !interval_us) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: the amdgpu driver offers no host-trap sampling on %s. It takes AMD's "
                       "own driver, of ROCm 6.2 or later.",
                       gpu->name);
        return;
    }
    struct sampler sampler = {.device = gpu->device};
    hsa_status_t status =
        pcs.create(gpu->agent, METHOD_HOST_TRAP, UNIT_MICROSECONDS, interval_us, 0, BUFFER_BYTES,
                   take_samples, (void *)(uintptr_t)gpu->device, &sampler.handle);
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
    total[IPROF_COUNT]++;
    total[IPROF_MAX] = interval_us;
    totals_commit();
}

void pc_sampling_load(void)
{
    /* Exit handlers may still launch kernels, so the beginning of the exit only flushes. */
    static struct process_hooks hooks = {.drain = flush_all, .forked = forked};
    static bool has_hooks;
    if (!find_functions()) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: this HSA runtime has no PC sampling. It takes ROCm 6.2 or later.");
        return;
    }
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
