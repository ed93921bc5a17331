/* LTTng 2.13 ignores LTTNG_HOME when it takes itself for root, and uses the system-wide daemon's directory.
 * fake_uid.c replaces the few libc functions by which it finds out, in our daemons and for liblttng-ctl.
 * This grants nothing: the kernel still sees the real user. */
#ifndef LTTNG_FAKE_UID_H
#define LTTNG_FAKE_UID_H

#include <stdbool.h>
#include <sys/socket.h>

/* Defined by the code that links fake_uid.c: whether LTTng is the one asking. */
__attribute__((visibility("hidden"))) bool fake_uid_is_shown(void);

/* Replaces root by the fake uid in the credentials of a message that a daemon has received. */
__attribute__((visibility("hidden"))) void fake_uid_in_received(struct msghdr *message);

#endif
