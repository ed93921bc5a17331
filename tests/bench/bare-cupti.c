/* The least that a client of CUPTI can do to time kernels, for CUDA_INJECTION64_PATH: the benchmark's floor.
 * It turns the records on and throws them away. With BARE_CUPTI_SAMPLES set, they are on for 10 ms in 200. */
#include <cupti_activity.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BUFFER_BYTES 32768
#define TICK_US 10000
#define TICKS_PER_FLUSH 3
#define TICKS_PER_PERIOD 20

#define CUPTI(function, ...) check(((__typeof__(&function))dlsym(cupti, #function))(__VA_ARGS__), #function)

static void *cupti;
static pthread_t flusher;
static _Atomic bool is_exiting;
static _Atomic size_t record_bytes;

static void check(bool has_failed, const char *what)
{
    if (!has_failed)
        return;
    fprintf(stderr, "bare-cupti: %s failed\n", what);
    _exit(1);
}

static void request(uint8_t **data, size_t *bytes, size_t *max_records)
{
    *data = malloc(*bytes = BUFFER_BYTES);
    *max_records = 0;
}

static void complete(CUcontext context, uint32_t stream, uint8_t *data, size_t bytes, size_t valid_bytes)
{
    (void)context, (void)stream, (void)bytes;
    record_bytes += valid_bytes;
    free(data);
}

static void *flush_and_switch(void *samples)
{
    for (unsigned tick = 1; !is_exiting; tick++) {
        usleep(TICK_US);
        if (samples && tick % TICKS_PER_PERIOD == 0)
            CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        if (samples && tick % TICKS_PER_PERIOD == 1)
            CUPTI(cuptiActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        if (tick % TICKS_PER_FLUSH == 0)
            CUPTI(cuptiActivityFlushAll, 0);
    }
    return NULL;
}

static void stop(void)
{
    is_exiting = true;
    pthread_join(flusher, NULL);
    check(!record_bytes, "getting any record");
}

int InitializeInjection(void)
{
    static const char *const folders[] = {"", "/usr/local/cuda/lib64/",
                                          "/usr/local/cuda/extras/CUPTI/lib64/"};
    for (size_t i = 0; !cupti && i < sizeof folders / sizeof *folders; i++) {
        char path[128];
        snprintf(path, sizeof path, "%slibcupti.so.%d", folders[i], CUDA_VERSION / 1000);
        cupti = dlopen(path, RTLD_NOW);
    }
    check(!cupti, "finding libcupti.so by LD_LIBRARY_PATH or in /usr/local/cuda");
    CUPTI(cuptiActivityRegisterCallbacks, request, complete);
    CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    check(pthread_create(&flusher, NULL, flush_and_switch, getenv("BARE_CUPTI_SAMPLES")) != 0,
          "pthread_create");
    atexit(stop);
    return 1;
}
