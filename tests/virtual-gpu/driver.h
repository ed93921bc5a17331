/* /dev/kfd. Nothing of the emulator runs before a process opens it. */
#pragma once

#include <stdbool.h>

/* A new descriptor for /dev/kfd or a render node. The first in a process sets the driver up. */
int driver_open(void);

bool driver_owns(int fd);

/* Returns 0 or an errno value. */
int driver_ioctl(unsigned number, void *argument);
