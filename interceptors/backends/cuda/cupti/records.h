/* Turns CUPTI's activity records into device operations. */
#ifndef CUDA_CUPTI_RECORDS_H
#define CUDA_CUPTI_RECORDS_H

#include "library.h"

/* Inside guest_enter(), one thread at a time. Calls neither CUPTI nor the driver. */
void record_take(const CUpti_Activity *record);

#endif
