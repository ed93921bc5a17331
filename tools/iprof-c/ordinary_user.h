/* LTTng 2.13 ignores LTTNG_HOME when it takes itself for root, and uses the system-wide daemon's directory.
 * ordinary_user.c replaces the few libc functions by which it finds out, in our daemons and for liblttng-ctl.
 * This grants nothing: the kernel still sees the real user. */
#ifndef ORDINARY_USER_H
#define ORDINARY_USER_H

#include <stdbool.h>

/* Defined by the code that links ordinary_user.c: whether LTTng is the one asking. */
__attribute__((visibility("hidden"))) bool ordinary_user_is_shown(void);

#endif
