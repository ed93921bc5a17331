/* What the launcher and the library that it preloads into LTTng's daemons agree on. */
#ifndef LTTNG_DAEMON_SHIM_H
#define LTTNG_DAEMON_SHIM_H

#define DAEMON_POSSIBLE_CPUS "/sys/devices/system/cpu/possible"
#define DAEMON_CPUS_VARIABLE "IPROF_C_CPUS_FILE" /* names the file that the daemons read instead */

/* In the daemon's home. The daemon accepts no traced process while the launcher has this file locked. */
#define DAEMON_GATE_FILE "gate"

#endif
