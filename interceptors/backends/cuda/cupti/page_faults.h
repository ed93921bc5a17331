/* --page-faults: the faults and migrations of unified memory. */
#ifndef CUDA_CUPTI_PAGE_FAULTS_H
#define CUDA_CUPTI_PAGE_FAULTS_H

#include "library.h"

/* Asks CUPTI for them. Returns whether they will come; if not, the report says why. */
bool page_faults_start(void);
void page_faults_take(const CUpti_ActivityUnifiedMemoryCounter2 *record);

#endif
