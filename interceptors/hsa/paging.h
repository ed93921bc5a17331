/* --page-faults: the driver's page faults, migrations and queue evictions. */
#ifndef HSA_PAGING_H
#define HSA_PAGING_H

/* During OnLoad(), after agents_load(). The driver's streams outlast the runtime, so only the first call
 * counts. */
void paging_load(void);

#endif
