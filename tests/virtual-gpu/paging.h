/* Shared virtual memory: which pages each GPU has mapped, and what it costs a kernel to find one missing.
 * No data moves, since all memory is the host's. */
#pragma once

#include "dispatch.h"

void paging_open(void);

/* Takes the faults and the eviction that befall a kernel at its start, in real time. Returns their length. */
uint64_t paging_stall(const struct dispatch *dispatch);

/* For memory that is being freed. */
void paging_forget(uint64_t address, uint64_t bytes);

int ioctl_svm(void *argument);
int ioctl_set_xnack_mode(void *argument);
