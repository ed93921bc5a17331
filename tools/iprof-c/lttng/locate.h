/* Finds LTTng's daemons and their files. LTTng has the paths compiled in, and they are wrong once it has been
 * moved: into the portable package, or by unpacking a distribution's packages into a home directory. */
#ifndef LTTNG_LOCATE_H
#define LTTNG_LOCATE_H

#include <glib.h>

/* The path of lttng-sessiond: the portable package's, or the one installed with the liblttng-ctl that we have
 * loaded from a private prefix, or the one on PATH. */
char *locate_sessiond(GError **error);

/* Adds the variables by which that daemon finds its libraries, lttng-consumerd and session.xsd. */
char **locate_daemon_files(char **environment, const char *sessiond);

#endif
