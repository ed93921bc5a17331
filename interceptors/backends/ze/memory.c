/* Follows allocations and images, and finds the bytes and direction of copies. */
#include <stdlib.h>

#include "state.h"

struct image {
    uint64_t pixel_bytes, pixels;
};

/* An entry stays until its address is a new image's. */
static struct map images;

void ze_allocate_after(struct call *call, struct ze_allocate *facts)
{
    if (call->failed)
        return;
    const struct device *device = device_of(facts->device);
    memory_allocated(origin_of(call), call->function,
                     (struct allocation){
                         .address = (uintptr_t)facts->address,
                         .bytes = facts->bytes,
                         .device = device ? device->id : 0,
                         .memory = facts->memory,
                         .is_handle = facts->is_handle,
                     });
}

/* 0 for the layouts of video, whose planes differ. */
static uint64_t pixel_bytes(ze_image_format_layout_t layout)
{
    static const uint8_t bytes[] = {
        [ZE_IMAGE_FORMAT_LAYOUT_8] = 1,
        [ZE_IMAGE_FORMAT_LAYOUT_16] = 2,
        [ZE_IMAGE_FORMAT_LAYOUT_32] = 4,
        [ZE_IMAGE_FORMAT_LAYOUT_8_8] = 2,
        [ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8] = 4,
        [ZE_IMAGE_FORMAT_LAYOUT_16_16] = 4,
        [ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16] = 8,
        [ZE_IMAGE_FORMAT_LAYOUT_32_32] = 8,
        [ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32] = 16,
        [ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2] = 4,
        [ZE_IMAGE_FORMAT_LAYOUT_11_11_10] = 4,
        [ZE_IMAGE_FORMAT_LAYOUT_5_6_5] = 2,
        [ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1] = 2,
        [ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4] = 2,
        [ZE_IMAGE_FORMAT_LAYOUT_Y8] = 1,
        [ZE_IMAGE_FORMAT_LAYOUT_Y16] = 2,
    };
    return (size_t)layout < sizeof bytes ? bytes[layout] : 0;
}

static uint64_t volume(uint64_t width, uint32_t height, uint32_t depth)
{
    return width * (height ? height : 1) * (depth ? depth : 1);
}

/* The sizes that an image's type does not have are ignored, whatever they hold. */
static uint64_t pixels_of(const ze_image_desc_t *image)
{
    bool is_array = image->type == ZE_IMAGE_TYPE_1DARRAY || image->type == ZE_IMAGE_TYPE_2DARRAY;
    bool is_solid = image->type == ZE_IMAGE_TYPE_3D;
    bool has_rows = is_solid || image->type == ZE_IMAGE_TYPE_2D || image->type == ZE_IMAGE_TYPE_2DARRAY;
    return volume(image->width, has_rows ? image->height : 1,
                  is_solid   ? image->depth
                  : is_array ? image->arraylevels
                             : 1);
}

void ze_new_image_after(struct call *call, struct ze_new_image *facts)
{
    if (call->failed)
        return;
    struct image image = {pixel_bytes(facts->description->format.layout), pixels_of(facts->description)};
    struct image *kept = map_get(&images, (uintptr_t)facts->image);
    if (!kept && (kept = malloc(sizeof *kept)) && !map_set(&images, (uintptr_t)facts->image, kept)) {
        free(kept);
        kept = NULL;
    }
    if (kept)
        *kept = image;
    if (facts->device)
        ze_allocate_after(call,
                          &(struct ze_allocate){facts->device, facts->image, image.pixel_bytes * image.pixels,
                                                IPROF_MEMORY_DEVICE, true});
}

void ze_free_before(struct call *call, struct ze_free *facts)
{
    (void)call;
    facts->pending = memory_free_begin((uintptr_t)facts->address);
}

void ze_free_after(struct call *call, struct ze_free *facts)
{
    memory_free_end(origin_of(call), facts->pending, call->failed);
}

enum place {
    ON_DEVICE, /* or shared */
    PINNED,
    PAGEABLE
};

static enum place place_of(const struct list *list, const void *address)
{
    struct allocation known;
    if (!address)
        return ON_DEVICE;
    if (memory_find(address, &known))
        return known.memory == IPROF_MEMORY_PINNED ? PINNED : ON_DEVICE;
    /* A module's variable, mapped virtual memory, or another process's buffer. */
    ze_memory_allocation_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    if (!list ||
        REAL(zeMemGetAllocProperties)(list->context, address, &properties, NULL) != ZE_RESULT_SUCCESS ||
        properties.type == ZE_MEMORY_TYPE_UNKNOWN)
        return PAGEABLE;
    return properties.type == ZE_MEMORY_TYPE_DEVICE || properties.type == ZE_MEMORY_TYPE_SHARED ? ON_DEVICE
                                                                                                : PINNED;
}

static uint64_t bytes_of(const struct ze_command *facts)
{
    if (facts->region)
        return volume(facts->region->width, facts->region->height, facts->region->depth);
    const struct image *image = map_get(&images, (uintptr_t)facts->image);
    if (!image)
        return facts->bytes;
    const ze_image_region_t *part = facts->pixels;
    return image->pixel_bytes * (part ? volume(part->width, part->height, part->depth) : image->pixels);
}

void transfer_describe(const struct ze_command *facts, bool is_fill, struct step *step)
{
    step->bytes = bytes_of(facts);
    step->direction = IPROF_DIRECTION_FILL;
    if (is_fill)
        return;
    enum place source = place_of(facts->state, facts->source), target = place_of(facts->state, facts->target);
    if (source == ON_DEVICE)
        step->direction = target == ON_DEVICE ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_D2H;
    else
        step->direction = target == ON_DEVICE ? IPROF_DIRECTION_H2D : IPROF_DIRECTION_H2H;
    step->is_pageable = source == PAGEABLE || target == PAGEABLE;
}
