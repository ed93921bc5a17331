/* --page-faults: the driver's page faults, migrations and queue evictions. */
#ifndef HSA_HARDWARE_PAGE_FAULTS_H
#define HSA_HARDWARE_PAGE_FAULTS_H

#include "core/device/device.h"

/* During OnLoad(), after agents_load(). The driver's streams outlast the runtime, so only the first call
 * counts. */
void page_faults_load(void);

/* Records which allocations a kernel is given, so that a fault can be told from those of kernels beside it.
 * Inside guest_enter(), after device_submitted(). */
void page_faults_note_arguments(const struct submission *submission, const void *arguments, size_t bytes);

#endif
