/* The ioctls that allocate, map and free GPU memory, and the look-up of a buffer by address. */
#include "memory.h"

#include "config.h"
#include "paging.h"
#include "usage.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_BYTES (1LL << 56)
#define FIRST_BUFFER_OFFSET (1ULL << 40)

enum {
    ALLOC_VRAM = 1,
    ALLOC_USERPTR = 4,
    ALLOC_DOORBELL = 8
};

static struct heap {
    pthread_mutex_t lock;
    int fd;
    struct buffer *buffers; /* by address */
    size_t count;
    uint64_t next_offset, last_handle;
    _Atomic uint64_t *doorbells[MAX_GPUS];
} heap;

/* The thunk of ROCm 5.2 takes the whole low half of this for a position within the page. */
static uint64_t doorbell_page(int gpu)
{
    return (uint64_t)(gpu + 1) << 32;
}

int memory_open(void)
{
    heap = (struct heap){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .fd = memfd_create("virtual-gpu", MFD_CLOEXEC),
                         .next_offset = FIRST_BUFFER_OFFSET};
    if (ftruncate(heap.fd, FILE_BYTES) != 0)
        fatal("cannot create the GPU's memory: %s.", strerror(errno));
    for (int gpu = 0; gpu < (int)config()->gpus; gpu++) {
        heap.doorbells[gpu] = mmap(NULL, DOORBELLS_PER_GPU * sizeof(uint64_t), PROT_READ | PROT_WRITE,
                                   MAP_SHARED, heap.fd, (off_t)doorbell_page(gpu));
        if (heap.doorbells[gpu] == MAP_FAILED)
            fatal("cannot map the doorbells: %s.", strerror(errno));
    }
    return heap.fd;
}

_Atomic uint64_t *memory_doorbell(int gpu, unsigned slot, uint64_t *file_offset)
{
    *file_offset = doorbell_page(gpu) + slot * sizeof(uint64_t);
    return &heap.doorbells[gpu][slot];
}

static size_t first_above(uint64_t address)
{
    size_t low = 0, high = heap.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (heap.buffers[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool memory_find(uint64_t address, struct buffer *found)
{
    pthread_mutex_lock(&heap.lock);
    size_t above = first_above(address);
    bool inside = above > 0 && address - heap.buffers[above - 1].address < heap.buffers[above - 1].bytes;
    if (inside)
        *found = heap.buffers[above - 1];
    pthread_mutex_unlock(&heap.lock);
    return inside;
}

int memory_owner(uint64_t address)
{
    struct buffer buffer;
    return memory_find(address, &buffer) ? buffer.owner : HOST;
}

void *memory_at(uint64_t address, uint64_t bytes)
{
    struct buffer buffer;
    if (!memory_find(address, &buffer))
        return (void *)address; /* shared virtual memory */
    if (buffer.owner != HOST && address + bytes > buffer.address + buffer.bytes)
        fatal("memory access fault: %lu bytes at %#lx leave the %lu-byte buffer at %#lx.", bytes, address,
              buffer.bytes, buffer.address);
    return (void *)(buffer.host_address + (address - buffer.address));
}

void memory_copy(uint64_t target, uint64_t source, uint64_t bytes)
{
    memmove(memory_at(target, bytes), memory_at(source, bytes), bytes);
}

void memory_fill(uint64_t target, uint64_t bytes, const void *pattern, size_t pattern_bytes)
{
    char *start = memory_at(target, bytes);
    uint64_t done = pattern_bytes < bytes ? pattern_bytes : bytes;
    memcpy(start, pattern, done);
    for (; done && done < bytes; done *= 2)
        memcpy(start + done, start, done < bytes - done ? done : bytes - done);
}

static uint64_t vram_left(int gpu)
{
    int64_t left = ((int64_t)config()->model->vram_gib << 30) - usage_total(gpu, GAUGE_VRAM_BYTES);
    return left > 0 ? left : 0;
}

int ioctl_get_apertures(void *argument)
{
    struct aperture {
        uint64_t lds[2], scratch[2], gpuvm[2];
        uint32_t gpu_id;
    };
    struct {
        struct aperture *apertures;
        uint32_t count;
    } *request = argument;
    /* With the whole address space as its aperture, the thunk places buffers with plain mmap. */
    for (unsigned gpu = 0; gpu < config()->gpus && gpu < request->count; gpu++)
        request->apertures[gpu] = (struct aperture){{1ULL << 48, (1ULL << 48) + UINT32_MAX},
                                                    {2ULL << 48, (2ULL << 48) + UINT32_MAX},
                                                    {0x10000, (1ULL << 47) - 1},
                                                    gpu_id_of((int)gpu)};
    if (request->count == 0 || request->count > config()->gpus)
        request->count = config()->gpus;
    return 0;
}

int ioctl_allocate(void *argument)
{
    struct {
        uint64_t address, bytes, handle, mmap_offset;
        uint32_t gpu_id, flags;
    } *request = argument;
    int gpu = gpu_of_id(request->gpu_id);
    if (gpu == HOST)
        return EINVAL;
    struct buffer buffer = {.address = request->address,
                            .bytes = request->bytes,
                            .host_address = request->address,
                            .owner = request->flags & ALLOC_VRAM ? gpu : HOST};
    if (buffer.owner != HOST) {
        if (buffer.bytes > vram_left(gpu))
            return ENOMEM;
        usage_add(gpu, GAUGE_VRAM_BYTES, (int64_t)buffer.bytes);
    }

    pthread_mutex_lock(&heap.lock);
    if (request->flags & ALLOC_USERPTR) {
        buffer.host_address = request->mmap_offset;
    } else if (request->flags & ALLOC_DOORBELL) {
        request->mmap_offset = doorbell_page(gpu);
    } else {
        request->mmap_offset = buffer.file_offset = heap.next_offset;
        heap.next_offset += (buffer.bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    }
    request->handle = buffer.handle = ++heap.last_handle;
    heap.buffers = reallocarray(heap.buffers, heap.count + 1, sizeof buffer);
    if (!heap.buffers)
        fatal("out of memory");
    size_t place = first_above(buffer.address);
    memmove(&heap.buffers[place + 1], &heap.buffers[place], (heap.count++ - place) * sizeof buffer);
    heap.buffers[place] = buffer;
    pthread_mutex_unlock(&heap.lock);
    return 0;
}

int ioctl_free(void *argument)
{
    const uint64_t *handle = argument;
    struct buffer buffer = {0};
    pthread_mutex_lock(&heap.lock);
    for (size_t i = 0; i < heap.count && !buffer.handle; i++) {
        if (heap.buffers[i].handle == *handle) {
            buffer = heap.buffers[i];
            memmove(&heap.buffers[i], &heap.buffers[i + 1], (--heap.count - i) * sizeof buffer);
        }
    }
    pthread_mutex_unlock(&heap.lock);
    if (!buffer.handle)
        return EINVAL;
    if (buffer.owner != HOST)
        usage_add(buffer.owner, GAUGE_VRAM_BYTES, -(int64_t)buffer.bytes);
    else
        paging_forget(buffer.address, buffer.bytes);
    if (buffer.file_offset)
        fallocate(heap.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer.file_offset,
                  (off_t)buffer.bytes);
    return 0;
}

int ioctl_map(void *argument)
{
    struct {
        uint64_t handle, gpu_ids;
        uint32_t count, done;
    } *request = argument;
    request->done = request->count;
    return 0;
}

int ioctl_available_memory(void *argument)
{
    struct {
        uint64_t bytes;
        uint32_t gpu_id;
    } *request = argument;
    int gpu = gpu_of_id(request->gpu_id);
    if (gpu == HOST)
        return EINVAL;
    request->bytes = vram_left(gpu);
    return 0;
}
