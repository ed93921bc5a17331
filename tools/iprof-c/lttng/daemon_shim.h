#ifndef LTTNG_DAEMON_SHIM_H
#define LTTNG_DAEMON_SHIM_H

#define DAEMON_POSSIBLE_CPUS "/sys/devices/system/cpu/possible"
#define DAEMON_CPUS_VARIABLE "IPROF_C_CPUS_FILE" /* names the file that the daemons read instead */

#endif
