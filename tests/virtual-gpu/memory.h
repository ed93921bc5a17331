/* GPU memory. It all lives in one sparse file, which also stands for /dev/kfd and the render nodes, so the
 * runtime's own mmap calls need no hook. Safe on any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DOORBELLS_PER_GPU = 1024
};

struct buffer {
    uint64_t address; /* as the GPU sees it */
    uint64_t bytes;
    uint64_t host_address;
    uint64_t file_offset; /* 0 for the program's own memory */
    uint64_t handle;
    int owner; /* a GPU, or HOST */
};

/* Starts afresh, and returns the file, which stays open. */
int memory_open(void);

bool memory_find(uint64_t address, struct buffer *found);
int memory_owner(uint64_t address);

/* Where the CPU finds `bytes` at a GPU address. Running off the end of device memory is a fatal fault. */
void *memory_at(uint64_t address, uint64_t bytes);

void memory_copy(uint64_t target, uint64_t source, uint64_t bytes);
void memory_fill(uint64_t target, uint64_t bytes, const void *pattern, size_t pattern_bytes);

/* A doorbell, and where the runtime has to map it from. */
_Atomic uint64_t *memory_doorbell(int gpu, unsigned slot, uint64_t *file_offset);

int ioctl_get_apertures(void *argument);
int ioctl_allocate(void *argument);
int ioctl_free(void *argument);
int ioctl_map(void *argument);
int ioctl_available_memory(void *argument);
