/* LTTng gives a process a buffer, a file and descriptors for every CPU that the machine could have. On 384
 * that is more descriptors than a program may open, and most of a second for each process. So our daemons are
 * shown at most this many CPUs, and the provider folds the real ones onto them. The buffers are safe for
 * writers on any CPU; a trace's `cpu_id` is the slot. */
#ifndef IPROF_CPU_SLOTS_H
#define IPROF_CPU_SLOTS_H

#define IPROF_CPU_SLOTS 16

#endif
