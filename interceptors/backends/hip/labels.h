/* The ids under which a program's names for HIP objects are recorded. Weak: NULL unless the HIP wrappers are
 * loaded. Call them inside guest_enter(), after process_attach(). */
#ifndef HIP_LABELS_H
#define HIP_LABELS_H

#include "core/guest/guest.h"

/* The device id of a HIP device, or 0 if there is none or the runtime has not started. */
uint32_t hip_device_id(int ordinal) SHARED(hip_device_id) __attribute__((weak));

#endif
