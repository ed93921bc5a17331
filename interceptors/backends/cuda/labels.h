/* The ids under which a program's names for CUDA devices are recorded. Weak: NULL unless the driver's
 * wrappers are loaded. */
#ifndef CUDA_LABELS_H
#define CUDA_LABELS_H

#include "core/guest/guest.h"

/* The device id of a CUDA device, or 0 if there is none or the driver has not started. */
uint32_t cuda_device_id(int ordinal) SHARED(cuda_device_id) __attribute__((weak));

#endif
