/* PC sampling, by host trap and stochastic: the driver's interface, and the records that the trap handler
 * would store. */
#include "sampling.h"

#include "clock.h"
#include "config.h"
#include "events.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    QUERY,
    CREATE,
    DESTROY,
    START,
    STOP
};
enum {
    HOST_TRAP = 1,
    STOCHASTIC = 2,
    MICROSECONDS = 0,
    CYCLES = 1
};
enum {
    FIRST_WAVE_NS =
        1000, /* after the start, so that no sample is stamped like the packet before its kernel */
    LOOK_AGAIN_NS = 10000000,
    NAP_NS = 100000,
    PATIENCE_NAPS = 50000,
    MAX_SAMPLES_PER_TRAP = MAX_XCCS * (MAX_XCCS + 1) / 2
};

struct method {
    uint64_t interval, min, max, flags;
    uint32_t kind, unit;
};

struct sample {
    uint64_t pc, exec_mask;
    uint32_t workgroup[3];
    uint32_t wave_and_xcc;
    uint32_t hardware_id, snapshot[3];
    uint64_t ticks, correlation;
};

/* ROCr's double buffer. The trap handler's memory points to that of host traps, and then to that of
 * stochastic samples. */
struct trap_buffer {
    _Atomic uint64_t claimed; /* bit 63 is the half in use */
    uint32_t capacity, reserved;
    struct {
        _Atomic uint32_t written;
        uint32_t watermark;
        struct signal *signal;
    } halves[2];
    uint64_t padding[2];
    struct sample samples[];
};

static struct sampler {
    struct trap_buffer **trap_memory;
    struct method method; /* of kind 0 until one is created */
    bool running;
    bool stalled; /* waiting for room did not help */
    uint64_t taken;
} samplers[MAX_GPUS];
static pthread_mutex_t lock;

void sampling_open(void)
{
    memset(samplers, 0, sizeof samplers);
    pthread_mutex_init(&lock, NULL);
}

int ioctl_set_trap_handler(void *argument)
{
    struct {
        uint64_t code;
        struct trap_buffer **memory;
        uint32_t gpu_id;
    } *request = argument;
    int gpu = gpu_of_id(request->gpu_id);
    if (gpu == HOST)
        return EINVAL;
    pthread_mutex_lock(&lock);
    samplers[gpu].trap_memory = request->memory;
    pthread_mutex_unlock(&lock);
    return 0;
}

/* Like the real driver, this offers stochastic sampling from gfx942 on, although ROCr 6.3.3 crashes with it.
 */
static const struct method methods[] = {{0, 1, UINT32_MAX, 0, HOST_TRAP, MICROSECONDS},
                                        {0, 256, 1U << 31, 1, STOCHASTIC, CYCLES}};

static unsigned method_count(void)
{
    return config()->model->gfx_version == GFX90A ? 1 : 2;
}

static int create(struct sampler *sampler, const struct method *wanted)
{
    if (sampler->method.kind)
        return EBUSY;
    for (unsigned i = 0; i < method_count(); i++) {
        if (wanted->kind == methods[i].kind && wanted->unit == methods[i].unit &&
            wanted->interval >= methods[i].min && wanted->interval <= methods[i].max) {
            sampler->method = *wanted;
            return 0;
        }
    }
    return EINVAL;
}

int ioctl_pc_sample(void *argument)
{
    struct {
        struct method *methods;
        uint32_t count, operation, gpu_id, trace_id, flags, version;
    } *request = argument;
    int gpu = gpu_of_id(request->gpu_id), error = 0;
    if (!config()->pc_sampling || gpu == HOST || request->operation > STOP)
        return EINVAL;
    struct sampler *sampler = &samplers[gpu];
    request->version = 1 << 16 | config()->pc_sampling_minor;
    pthread_mutex_lock(&lock);
    if (request->operation == QUERY) {
        if (request->methods && request->count < method_count())
            error = ENOSPC;
        else if (request->methods)
            memcpy(request->methods, methods, method_count() * sizeof *methods);
        request->count = method_count();
    } else if (request->operation == CREATE) {
        error = create(sampler, request->methods);
        request->trace_id = gpu + 1;
    } else if (!sampler->method.kind) {
        error = EINVAL;
    } else {
        sampler->running = request->operation == START;
        if (request->operation == DESTROY)
            sampler->method.kind = 0;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

/* The length of a gfx9 instruction, from its first word. */
static unsigned instruction_bytes(uint32_t word)
{
    enum {
        SDWA = 249,
        DPP = 250,
        LITERAL = 255,
        SOP1 = 0x17d,
        SOPC = 0x17e,
        SETREG_IMM32 = 0x174
    };
    if (word >> 31 == 0) {
        unsigned source = word & 0x1ff, opcode = word >> 25;
        bool has_constant = opcode == 23 || opcode == 24 || opcode == 36 || opcode == 37; /* madmk, madak */
        return source == LITERAL || source == SDWA || source == DPP || has_constant ? 8 : 4;
    }
    if (word >> 30 == 3)
        return 8;
    bool first_literal = (word & 0xff) == LITERAL, second_literal = (word >> 8 & 0xff) == LITERAL;
    if (word >> 23 == SOP1)
        return first_literal ? 8 : 4;
    if (word >> 28 == 0xb && word >> 23 != SOPC) /* SOPK and SOPP hold their constants */
        return word >> 23 == SETREG_IMM32 ? 8 : 4;
    return first_literal || second_literal ? 8 : 4;
}

/* The address of instruction `number`; without that many, `number` is left as how many more it would take. */
static uint64_t walk_code(const struct kernel *kernel, uint64_t *number)
{
    uint64_t pc = kernel->entry;
    for (; *number && pc < kernel->entry + kernel->code_bytes; --*number)
        pc += instruction_bytes(*(const uint32_t *)pc);
    return pc;
}

/* Every other sample falls on an instruction that is the XCC's own hot spot; the rest go round the kernel. */
static uint64_t choose_pc(const struct kernel *kernel, unsigned xcc, uint64_t serial)
{
    uint64_t left = UINT64_MAX;
    walk_code(kernel, &left);
    uint64_t instructions = MAX(UINT64_MAX - left, 1);
    uint64_t number = (serial % 2 ? instructions / 2 + xcc : serial / 2) % instructions;
    return walk_code(kernel, &number);
}

static struct trap_buffer *buffer_of(const struct sampler *sampler)
{
    return sampler->running && sampler->trap_memory ? sampler->trap_memory[sampler->method.kind == STOCHASTIC]
                                                    : NULL;
}

/* Unlike the real one, this GPU waits for a slow reader, so that no test depends on the scheduler. */
static bool store(struct sampler *sampler, const struct sample *sample)
{
    struct trap_buffer *buffer = buffer_of(sampler);
    uint64_t overflow = config()->pc_overflow, most_claims = buffer->capacity + overflow;
    for (unsigned naps = 0; (buffer->claimed & INT64_MAX) >= most_claims && !sampler->stalled;
         sleep_ns(NAP_NS))
        sampler->stalled = ++naps == PATIENCE_NAPS;

    uint64_t claim = buffer->claimed++, half = claim >> 63, slot = claim & INT64_MAX;
    if (slot >= buffer->capacity) {
        if (slot + 1 == most_claims)
            signal_set(buffer->halves[half].signal, 0);
        return false;
    }
    buffer->samples[half * buffer->capacity + slot] = *sample;
    if (buffer->halves[half].written++ == buffer->halves[half].watermark && !overflow)
        signal_set(buffer->halves[half].signal, 0);
    return true;
}

/* Fills in what a stochastic sample says of its wave, and appends that to `log`. False if the sample is
 * invalid. The commonest state is a wait for memory. As on the hardware, the class and the reason are both
 * set, whichever of them counts. */
static bool add_snapshot(struct sample *sample, unsigned xcc, uint64_t serial, char *log)
{
    enum {
        VALID = 1,
        ERROR = 1 << 26,
        WAIT_COUNT = 2
    };
    uint32_t random = (uint32_t)((serial * MAX_XCCS + xcc + 1) * 0x9e3779b97f4a7c15 >> 40);
    uint32_t issued = random % 3 == 0, kind = random / 3 % 13, waves = 4 * xcc + serial % 4 + 1;
    uint32_t reason = random / 39 % 16 < 8 ? random / 39 % 8 : WAIT_COUNT;
    uint32_t validity = serial % 23 == 5 ? 0 : serial % 23 == 11 ? VALID | ERROR : VALID;
    sample->snapshot[0] = validity | issued << 1 | kind << 3 | reason << 7;
    sample->snapshot[1] = waves;
    if (config()->model->gfx_version == GFX950 && serial % 5 == 0) {
        sample->pc += 8;
        sample->snapshot[1] |= 1U << 31;
    }
    sprintf(log, ",%s,%u,%u,%u", issued ? "true" : "false", kind, reason, waves);
    return validity == VALID;
}

/* XCC x has x + 1 waves in flight, each of which is sampled. */
static void trap(struct sampler *sampler, const struct dispatch *dispatch, uint64_t time_ns)
{
    char stored[MAX_SAMPLES_PER_TRAP * 64] = "", *end = stored;
    unsigned lost = 0, invalid = 0;
    uint64_t slot = dispatch->index % (dispatch->queue->ring_bytes / 64);
    for (unsigned xcc = 0; xcc < config()->model->xccs; xcc++) {
        for (unsigned wave = 0; wave <= xcc; wave++) {
            uint64_t serial = sampler->taken * (xcc + 1) + wave,
                     pc = choose_pc(&dispatch->kernel, xcc, serial);
            struct sample sample = {.pc = pc,
                                    .exec_mask = UINT64_MAX >> wave,
                                    .wave_and_xcc = xcc
                                                    << 8, /* two bits above the public header's `chiplet` */
                                    .hardware_id = wave,
                                    .ticks = clock_stamp(dispatch->queue->gpu, time_ns),
                                    .correlation = (uint64_t)dispatch->queue->doorbell_id << 32 | slot};
            char snapshot[32] = "";
            bool is_valid =
                sampler->method.kind != STOCHASTIC || add_snapshot(&sample, xcc, serial, snapshot);
            if (!store(sampler, &sample))
                lost++;
            else if (!is_valid)
                invalid++;
            else
                end += sprintf(end, "%s[%u,%lu%s]", end == stored ? "" : ",", xcc,
                               pc - dispatch->kernel.load_base, snapshot);
        }
    }
    sampler->taken++;
    dispatch_log("samples", dispatch, "\"time_ns\":%lu,\"lost\":%u,\"invalid\":%u,\"stored\":[%s]", time_ns,
                 lost, invalid, stored);
}

/* 0 unless samples are being taken. The caller holds the lock. */
static uint64_t interval_ns(const struct sampler *sampler)
{
    if (!buffer_of(sampler))
        return 0;
    return sampler->method.interval * 1000 /
           (sampler->method.unit == CYCLES ? config()->model->clock_mhz : 1);
}

bool sampling_wait(const struct dispatch *dispatch)
{
    struct sampler *sampler = &samplers[dispatch->queue->gpu];
    for (uint64_t time_ns = dispatch->start_ns + FIRST_WAVE_NS; !dispatch->queue->destroyed;) {
        pthread_mutex_lock(&lock);
        uint64_t interval = interval_ns(sampler);
        if (interval && time_ns % interval == 0)
            trap(sampler, dispatch, time_ns);
        pthread_mutex_unlock(&lock);
        /* Traps keep their own beat, so a short kernel is hit only now and then. */
        time_ns += interval ? interval - time_ns % interval : LOOK_AGAIN_NS;
        if (time_ns >= dispatch->end_ns)
            break;
        queue_wait_until(dispatch->queue, time_ns);
    }
    return queue_wait_until(dispatch->queue, dispatch->end_ns);
}
