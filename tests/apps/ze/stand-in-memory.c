/* The stand-in driver's allocations. */
#include <stdlib.h>
#include <string.h>

#include "stand-in-entries.h"

/* Memory has a header, and is listed so that any address can be told. */
struct block {
    struct block *older;
    size_t bytes;
    ze_memory_type_t type;
    _Alignas(64) char data[];
};
static struct block *blocks;

static ze_result_t allocate(size_t bytes, ze_memory_type_t type, void **address)
{
    struct block *block;
    if (bytes > 1u << 30 || posix_memalign((void **)&block, 64, sizeof *block + bytes) != 0)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    pthread_mutex_lock(&lock);
    *block = (struct block){blocks, bytes, type};
    blocks = block;
    objects++;
    pthread_mutex_unlock(&lock);
    *address = memset(block->data, 0, bytes);
    return OK;
}

static ze_result_t allocate_device(void *context, const void *description, size_t bytes, size_t alignment,
                                   void *device, void **address)
{
    return allocate(bytes, ZE_MEMORY_TYPE_DEVICE, address);
}

static ze_result_t allocate_shared(void *context, const void *description, const void *host, size_t bytes,
                                   size_t alignment, void *device, void **address)
{
    return allocate(bytes, ZE_MEMORY_TYPE_SHARED, address);
}

static ze_result_t allocate_host(void *context, const void *description, size_t bytes, size_t alignment,
                                 void **address)
{
    return allocate(bytes, ZE_MEMORY_TYPE_HOST, address);
}

static struct block *block_at(const char *address)
{
    pthread_mutex_lock(&lock);
    struct block *block = blocks;
    while (block && (address < block->data || address >= block->data + block->bytes))
        block = block->older;
    pthread_mutex_unlock(&lock);
    return block;
}

bool is_allocated(const void *address)
{
    return block_at(address);
}

static ze_result_t free_memory(void *context, void *address)
{
    struct block *block = block_at(address);
    if (!block)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    block->bytes = 0;
    objects--;
    return OK;
}

static ze_result_t memory_properties(void *context, const void *address,
                                     ze_memory_allocation_properties_t *properties)
{
    const struct block *block = block_at(address);
    properties->type = block ? block->type : ZE_MEMORY_TYPE_UNKNOWN;
    return OK;
}

#pragma GCC visibility push(default)

TABLE(Mem, mem)
{
    SET(AllocDevice, allocate_device);
    SET(AllocShared, allocate_shared);
    SET(AllocHost, allocate_host);
    SET(Free, free_memory);
    SET(GetAllocProperties, memory_properties);
    return OK;
}
