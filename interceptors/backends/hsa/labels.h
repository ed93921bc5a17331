/* The ids under which a program's names for HSA objects are recorded. Weak: NULL unless the HSA wrappers are
 * loaded. Call it inside guest_enter(), after process_attach(). */
#ifndef HSA_LABELS_H
#define HSA_LABELS_H

#include "core/guest/guest.h"

/* The device id of the hsa_agent_t with this handle, or 0 if it is no GPU of a started runtime. */
uint32_t hsa_agent_device(uint64_t handle) SHARED(hsa_agent_device) __attribute__((weak));

#endif
