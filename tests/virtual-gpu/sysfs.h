/* The files that amdkfd and amdgpu put under /sys. They need no open driver. Safe on any thread. */
#pragma once

#include <stdbool.h>

/* Whether the answer about `path`, if only that it does not exist, is the emulator's to give. */
bool sysfs_covers(const char *path);

/* A descriptor holding the file as it reads now, or -1 and errno. */
int sysfs_open(const char *path);

/* The names in a directory, a line each, or NULL and errno. The caller frees them. */
char *sysfs_list(const char *path);
