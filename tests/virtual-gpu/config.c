/* The models of GPU, and the reading of the VGPU_* variables. */
#include "config.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_GPU_ID = 0x5a10,
    GPU_ID_STEP = 0x111
};

static const struct model models[] = {
    {"mi300a", "AMD Instinct MI300A", "SPX", GFX942, 0x74a0, 6, 4, 10, 228, 1, 128, 2100, true},
    {"mi300x", "AMD Instinct MI300X", "SPX", GFX942, 0x74a1, 8, 4, 10, 304, 1, 192, 2100, false},
    {"mi300x-cpx", "AMD Instinct MI300X", "CPX", GFX942, 0x74a1, 1, 4, 10, 38, 8, 24, 2100, false},
    {"mi350x", "AMD Instinct MI350X", "SPX", GFX950, 0x75a0, 8, 4, 9, 256, 1, 288, 2200, false},
    {"mi250x", "AMD Instinct MI250X", NULL, GFX90A, 0x740c, 1, 8, 14, 110, 1, 64, 1700, false},
};

static struct config settings;

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("virtual-gpu: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

/* A copy, because the program may change its environment later. */
static const char *text(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? strdup(value) : NULL;
}

static int64_t number(const char *variable, int64_t fallback, int64_t low, int64_t high)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        return fallback;
    char *end;
    errno = 0;
    long long parsed = strtoll(value, &end, 10);
    if (!errno && !*end && parsed >= low && parsed <= high)
        return parsed;
    fprintf(stderr, "virtual-gpu: %s=%s is not a number from %lld to %lld.\n", variable, value,
            (long long)low, (long long)high);
    _exit(2);
}

static const struct model *chosen_model(void)
{
    const size_t count = sizeof models / sizeof *models;
    const char *name = getenv("VGPU_MODEL");
    if (!name || !*name)
        return &models[0];
    for (size_t i = 0; i < count; i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    fprintf(stderr, "virtual-gpu: VGPU_MODEL=%s is unknown. Choose one of:", name);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, " %s", models[i].name);
    fputc('\n', stderr);
    _exit(2);
}

static void read_settings(void)
{
    settings = (struct config){
        .model = chosen_model(),
        .gpus = number("VGPU_GPUS", 1, 1, MAX_GPUS),
        .kfd_minor = number("VGPU_KFD_MINOR", 17, 11, 17),
        .log_path = text("VGPU_LOG"),
        .hang = text("VGPU_HANG"),
        .eager = number("VGPU_EAGER", 0, 0, 1),
        .overlap_ns = number("VGPU_OVERLAP_NS", -1, 0, 1000000),
        .clock_offset_ns = number("VGPU_CLOCK_OFFSET_NS", 0, 0, INT64_MAX / 4),
        .clock_skew_ppm = number("VGPU_CLOCK_SKEW_PPM", 0, -100000, 100000),
        .stamp_bias_ns = number("VGPU_STAMP_BIAS_NS", 0, -1000000000, 1000000000),
        .xnack = number("VGPU_XNACK", 1, 0, 1),
        .smi = number("VGPU_SMI", 1, 0, 1),
        .pc_sampling = number("VGPU_PC_SAMPLING", 1, 0, 1),
        .pc_sampling_minor = number("VGPU_PC_SAMPLING_MINOR", 4, 0, 9),
        .pc_overflow = number("VGPU_PC_OVERFLOW", 0, 0, 1 << 20),
        .smi_fifo_bytes = number("VGPU_SMI_FIFO_BYTES", 0, 0, 8192),
        .fault_pages = number("VGPU_FAULT_PAGES", 256, 0, 1 << 20),
        .neighbour = number("VGPU_NEIGHBOUR", 0, 0, 1),
        .failing_migration = number("VGPU_FAILING_MIGRATION", 0, 0, INT32_MAX),
        .evictions = number("VGPU_EVICTIONS", 0, 0, INT32_MAX),
    };
}

const struct config *config(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

uint32_t gpu_id_of(int gpu)
{
    return FIRST_GPU_ID + gpu * GPU_ID_STEP;
}

int gpu_of_id(uint32_t gpu_id)
{
    for (int gpu = 0; gpu < (int)config()->gpus; gpu++)
        if (gpu_id_of(gpu) == gpu_id)
            return gpu;
    return HOST;
}
