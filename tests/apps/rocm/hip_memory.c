/* Copies, fills and allocations. Whatever is moved is checked byte for byte. */
#include "hip_app.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    MIB = 1 << 20,
    SIZE_STEP = 256,
    SIZES = 16
};

static void copy(const char *direction, void *target, const void *source, size_t bytes, hipMemcpyKind kind,
                 hipStream_t stream)
{
    if (stream) {
        CHECK(hipMemcpyAsync(target, source, bytes, kind, stream));
        CHECK(hipStreamSynchronize(stream));
    } else {
        CHECK(hipMemcpy(target, source, bytes, kind));
    }
    report_moved(direction, bytes, 0);
}

static void round_trip(void *host, void *device[2], size_t bytes, hipStream_t stream, bool deduced)
{
    write_pattern(host, bytes, bytes);
    copy("h2d", device[0], host, bytes, deduced ? hipMemcpyDefault : hipMemcpyHostToDevice, stream);
    memset(host, 0, bytes);
    copy("d2d", device[1], device[0], bytes, deduced ? hipMemcpyDefault : hipMemcpyDeviceToDevice, stream);
    copy("d2h", host, device[1], bytes, deduced ? hipMemcpyDefault : hipMemcpyDeviceToHost, stream);
    expect_pattern(host, bytes, bytes);
}

static void read_back_fill(void *host, const void *device, size_t bytes, uint32_t word, hipStream_t stream)
{
    report_moved("fill", bytes, 0);
    copy("d2h", host, device, bytes, hipMemcpyDeviceToHost, stream);
    expect_filled(host, bytes, word);
}

void mode_copies(unsigned n)
{
    size_t capacity = n + SIZES * SIZE_STEP, bytes = n;
    void *pageable = malloc(capacity), *pinned, *device[2];
    hipStream_t stream;
    CHECK(!pageable);
    CHECK(hipHostMalloc(&pinned, capacity, 0));
    CHECK(hipMalloc(&device[0], capacity));
    CHECK(hipMalloc(&device[1], capacity));
    CHECK(hipStreamCreate(&stream));

    /* Pinned or pageable, asynchronous or not, with the direction stated or left to hipMemcpyDefault. */
    for (unsigned kind = 0; kind < 8; kind++, bytes += SIZE_STEP)
        round_trip(kind & 1 ? pinned : pageable, device, bytes, kind & 2 ? stream : NULL, kind & 4);

    CHECK(hipMemset(device[0], 0x5a, bytes));
    read_back_fill(pinned, device[0], bytes, 0x5a5a5a5a, NULL);
    bytes += SIZE_STEP;
    CHECK(hipMemsetAsync(device[0], 0xc3, bytes, stream));
    read_back_fill(pinned, device[0], bytes, 0xc3c3c3c3, stream);
    bytes = (bytes + SIZE_STEP) / 4 * 4;
    CHECK(hipMemsetD32(device[0], 0x01020304, bytes / 4));
    read_back_fill(pinned, device[0], bytes, 0x01020304, NULL);

    CHECK(hipStreamDestroy(stream));
    CHECK(hipFree(device[0]));
    CHECK(hipFree(device[1]));
    CHECK(hipHostFree(pinned));
    free(pageable);
}

void mode_peer(unsigned n)
{
    void *host, *device[2];
    CHECK(hipHostMalloc(&host, n, 0));
    for (int gpu = 0; gpu < 2; gpu++) {
        CHECK(hipSetDevice(gpu));
        CHECK(hipDeviceEnablePeerAccess(1 - gpu, 0));
        CHECK(hipMalloc(&device[gpu], n));
    }
    write_pattern(host, n, 1);
    CHECK(hipSetDevice(0));
    copy("h2d", device[0], host, n, hipMemcpyHostToDevice, NULL);
    memset(host, 0, n);
    CHECK(hipMemcpyPeer(device[1], 1, device[0], 0, n));
    CHECK(hipDeviceSynchronize());
    report_moved("p2p", n, 0);
    CHECK(hipSetDevice(1));
    copy("d2h", host, device[1], n, hipMemcpyDeviceToHost, NULL);
    expect_pattern(host, n, 1);
}

void mode_allocations(unsigned n)
{
    void *device[n + 1], *pinned;
    size_t total = 0;
    for (size_t i = 1; i <= n; i++) {
        CHECK(hipMalloc(&device[i], i * MIB));
        total += i * MIB;
    }
    CHECK(hipHostMalloc(&pinned, MIB, 0));
    for (size_t i = 1; i <= n; i++)
        CHECK(hipFree(device[i]));
    CHECK(hipHostFree(pinned));
    report_value("peak_device_bytes", (int64_t)total);
    report_value("peak_pinned_bytes", MIB);
}

void mode_failed_free(unsigned n)
{
    void *first, *second;
    CHECK(hipMalloc(&first, (size_t)n * MIB));
    CHECK(hipFreeArray(first) == hipSuccess);
    CHECK(hipMalloc(&second, MIB));
    CHECK(hipFree(first));
    CHECK(hipFree(second));
}

static void touch_twice(size_t bytes, bool prefetch)
{
    void *buffer;
    CHECK(hipMallocManaged(&buffer, bytes, hipMemAttachGlobal));
    memset(buffer, 0, bytes);
    if (prefetch)
        CHECK(hipMemPrefetchAsync(buffer, bytes, 0, NULL));
    for (int i = 0; i < 2; i++) {
        launch_touch(100 * US, buffer, bytes);
        CHECK(hipDeviceSynchronize());
    }
    report_launched("timed_touch", 2);
    report_value("buffer", (int64_t)buffer);
    report_value("buffer_bytes", (int64_t)bytes);
    CHECK(hipFree(buffer));
}

void mode_managed(unsigned n)
{
    touch_twice((size_t)n * PAGE, false);
}

void mode_prefetched(unsigned n)
{
    touch_twice((size_t)n * PAGE, true);
}

void mode_overlapped(unsigned n)
{
    int gpus;
    CHECK(hipGetDeviceCount(&gpus));
    for (int gpu = 0; gpu < gpus; gpu++) {
        size_t bytes = (size_t)n * (gpu + 1) * PAGE;
        void *buffer;
        hipStream_t stream;
        CHECK(hipSetDevice(gpu));
        CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
        CHECK(hipMallocManaged(&buffer, bytes, hipMemAttachGlobal));
        /* The first launch loads the code and makes the queue, which may outlast any kernel. */
        launch(TIMED_SHORT, 5 * US, 1, NULL);
        launch(TIMED_LONG, 400 * MS, 1, stream);
        usleep(100000);
        launch_touch(100 * US, buffer, bytes);
        CHECK(hipDeviceSynchronize());
        CHECK(hipStreamDestroy(stream));
    }
}
