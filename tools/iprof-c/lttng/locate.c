/* Finds LTTng's daemons and their files: see locate.h. */
#include "lttng/locate.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "os/install_paths.h"

#define SESSIOND "lttng-sessiond"
#define CONSUMERD_VARIABLE "LTTNG_CONSUMERD64_BIN"
#define CONSUMERD_LIBRARIES_VARIABLE "LTTNG_CONSUMERD64_LIBDIR"
#define SCHEMA_VARIABLE "LTTNG_SESSION_CONFIG_XSD_PATH"

static char *control_library_dir(void)
{
    return install_paths_of_library("lttng_create_handle");
}

/* The libraries are in PREFIX/lib or PREFIX/lib/TRIPLET. NULL for the system's own prefix. */
static char *sessiond_of_private_prefix(void)
{
    g_autofree char *libraries = control_library_dir();
    if (!libraries || g_str_has_prefix(libraries, "/usr/lib"))
        return NULL;
    for (const char *const *way = (const char *[]){"../bin/" SESSIOND, "../../bin/" SESSIOND, NULL}; *way;
         way++) {
        g_autofree char *path = g_canonicalize_filename(*way, libraries);
        if (access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *locate_sessiond(GError **error)
{
    const char *bundled = install_paths_get()->bundled_dir;
    char *path = bundled ? g_build_filename(bundled, SESSIOND, NULL) : sessiond_of_private_prefix();
    if (!path)
        path = g_find_program_in_path(SESSIOND);
    if (!path && access(BUILT_WITH_SESSIOND, X_OK) == 0)
        path = g_strdup(BUILT_WITH_SESSIOND);
    if (!path)
        set_error(error,
                  SESSIOND " is not on PATH. Install LTTng (Debian: lttng-tools), or use iprof-c's portable "
                           "package, which includes it.");
    return path;
}

static char **with_bundled_files(char **environment, const char *bundled)
{
    g_autofree char *consumerd = g_build_filename(bundled, "lttng-consumerd", NULL);
    environment = g_environ_setenv(environment, CONSUMERD_VARIABLE, consumerd, true);
    return g_environ_setenv(environment, SCHEMA_VARIABLE, bundled, true);
}

static char **with_files_of_prefix(char **environment, const char *prefix)
{
    g_autofree char *schemas = g_build_filename(prefix, "share/xml/lttng", NULL);
    if (access(schemas, F_OK) == 0)
        environment = g_environ_setenv(environment, SCHEMA_VARIABLE, schemas, false);

    g_autofree char *loaded = control_library_dir();
    g_autofree char *lib = g_build_filename(prefix, "lib", NULL), *lib64 = g_strconcat(lib, "64", NULL);
    const char *places[] = {loaded && g_str_has_prefix(loaded, lib) ? loaded : lib, lib64};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *consumerd = g_build_filename(places[i], "lttng/libexec/lttng-consumerd", NULL);
        if (access(consumerd, X_OK) != 0)
            continue;
        g_autofree char *search =
            g_strjoin(":", places[i], g_environ_getenv(environment, "LD_LIBRARY_PATH"), NULL);
        environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", search, true);
        environment = g_environ_setenv(environment, CONSUMERD_LIBRARIES_VARIABLE, places[i], false);
        return g_environ_setenv(environment, CONSUMERD_VARIABLE, consumerd, false);
    }
    return environment;
}

char **locate_daemon_files(char **environment, const char *sessiond)
{
    /* The user's variables are for some other LTTng than the package's. */
    if (install_paths_get()->bundled_dir)
        return with_bundled_files(environment, install_paths_get()->bundled_dir);

    static const char *const inherited[] = {"LD_LIBRARY_PATH", CONSUMERD_VARIABLE,
                                            CONSUMERD_LIBRARIES_VARIABLE, SCHEMA_VARIABLE};
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++) {
        const char *value = getenv(inherited[i]);
        if (value && *value)
            environment = g_environ_setenv(environment, inherited[i], value, true);
    }
    g_autofree char *real = realpath(sessiond, NULL);
    g_autofree char *prefix = real ? g_canonicalize_filename("../..", real) : NULL;
    return prefix && strcmp(prefix, "/usr") != 0 ? with_files_of_prefix(environment, prefix) : environment;
}
