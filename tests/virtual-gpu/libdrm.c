/* The few libdrm calls that ROCr makes on a render node. */
#include "clock.h"
#include "config.h"
#include "driver.h"
#include "interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    FAMILY_AI = 141,
    IDS_FLAG_FUSION = 1
};

/* The head of struct amdgpu_gpu_info. */
struct gpu_info {
    uint32_t asic_id, chip_revision, external_revision, family;
    uint64_t ids_flags;
    uint32_t unused[12];
    uint32_t counter_khz;
};

/* All GPUs are alike, so one handle serves them all. */
static struct device {
    int fd;
} the_device;

EXPORT int drmOpenRender(int minor)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

EXPORT int drmClose(int fd)
{
    return close(fd);
}

EXPORT int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, struct device **device)
{
    if (!driver_owns(fd))
        return NEXT(amdgpu_device_initialize)(fd, major, minor, device);
    if (!driver_owns(the_device.fd))
        the_device.fd = driver_open();
    *major = 3;
    *minor = 57;
    *device = &the_device;
    return 0;
}

EXPORT int amdgpu_device_deinitialize(struct device *device)
{
    return device == &the_device ? 0 : NEXT(amdgpu_device_deinitialize)(device);
}

EXPORT int amdgpu_device_get_fd(struct device *device)
{
    return device == &the_device ? device->fd : NEXT(amdgpu_device_get_fd)(device);
}

EXPORT const char *amdgpu_get_marketing_name(struct device *device)
{
    return device == &the_device ? config()->model->product : NEXT(amdgpu_get_marketing_name)(device);
}

EXPORT int amdgpu_query_gpu_info(struct device *device, struct gpu_info *info)
{
    if (device != &the_device)
        return NEXT(amdgpu_query_gpu_info)(device, info);
    *info = (struct gpu_info){.asic_id = config()->model->device_id,
                              .family = FAMILY_AI,
                              .ids_flags = config()->model->apu ? IDS_FLAG_FUSION : 0,
                              .counter_khz = GPU_COUNTER_KHZ};
    return 0;
}
