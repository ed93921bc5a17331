/* Finds iprof-c's own files, and the folders of the libraries that it has loaded. */
#include "os/install_paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"

const struct install_paths *install_paths_get(void)
{
    static struct install_paths install_paths;
    if (install_paths.library_dir)
        return &install_paths;
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *dir = self ? g_path_get_dirname(self) : g_strdup(INSTALLED_BINDIR);
    g_autofree char *built_shim = g_build_filename(dir, INSTALLED_SHIM_LIBRARY, NULL);
    if (access(built_shim, F_OK) == 0) {
        install_paths.library_dir = g_canonicalize_filename("../../interceptors", dir);
        install_paths.plugin_dir = g_canonicalize_filename("../../analysis", dir);
        install_paths.helper_dir = g_steal_pointer(&dir);
    } else {
        install_paths.library_dir = install_paths.helper_dir =
            g_canonicalize_filename(LIBDIR_FROM_BINDIR, dir);
        install_paths.plugin_dir = g_build_filename(install_paths.library_dir, "plugins", NULL);
        g_autofree char *bundled = g_build_filename(install_paths.library_dir, "bundled", NULL);
        if (access(bundled, F_OK) == 0)
            install_paths.bundled_dir = g_steal_pointer(&bundled);
    }
    return &install_paths;
}

char *install_paths_of_library(const char *function)
{
    Dl_info library;
    g_autofree char *path =
        dladdr(dlsym(RTLD_NEXT, function), &library) ? realpath(library.dli_fname, NULL) : NULL;
    return path ? g_path_get_dirname(path) : NULL;
}

char *install_paths_preloadable(const char *dir, const char *link_dir, GError **error)
{
    /* Separators of LD_PRELOAD, the loader's $ORIGIN and the like, and the quoting of HSA_TOOLS_LIB. */
    if (!strpbrk(dir, " \t\n:$\"\\"))
        return g_strdup(dir);
    g_autofree char *link = g_build_filename(link_dir, "lib", NULL);
    if (symlink(dir, link) != 0) {
        set_error(error, "cannot create the link \"%s\": %s.", link, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&link);
}
