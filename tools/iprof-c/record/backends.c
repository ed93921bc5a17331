/* Chooses the back ends of a run, and puts their libraries into the program's environment. */
#include "record/backends.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/backend.h"
#include "iprof/shared.h"
#include "os/install_paths.h"
#include "rocprof/front_end.h"

/* 0 if it is not built. */
static uint32_t bit_of(const char *name)
{
    IPROF_EACH_API (api)
        if (strcmp(iprof_apis[api].name, name) == 0)
            return 1u << api;
    return 0;
}

bool backends_parse(const char *list, uint32_t *apis, GError **error)
{
    g_autoptr(GString) built = g_string_new(NULL);
    IPROF_EACH_API (api)
        g_string_append_printf(built, "%s%s", built->len ? "," : "", iprof_apis[api].name);
    if (!built->len)
        return fail(error, "this build found no GPU headers, so it can report but not record. Build it again "
                           "with a GPU API's headers installed.");
    g_auto(GStrv) names = g_strsplit(list ? list : built->str, ",", 0);
    *apis = 0;
    for (char **name = names; *name; name++) {
        (*name)[strcspn(*name, ":")] = '\0';
        if (!bit_of(*name) && !front_end_knows_backend(*name))
            return fail(error, "this build has no backend \"%s\". Choose from %s.", *name, built->str);
        if (!bit_of(*name))
            say("this build has no backend \"%s\", so it is left out.", *name);
        *apis |= bit_of(*name);
    }
    if (*apis)
        return true;
    say("none of the backends is left, so these are recorded: %s.", built->str);
    return backends_parse(NULL, apis, error);
}

static char **add_to_list(char **environment, const char *variable, const char *item, const char *separator,
                          bool first)
{
    const char *old = g_environ_getenv(environment, variable);
    g_autofree char *list =
        old && *old ? g_strjoin(separator, first ? item : old, first ? old : item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, variable, list, true);
}

char *backends_wrapper_path(const char *dir, const char *api)
{
    return g_strdup_printf("%s/libiprof-%s.so", dir, api);
}

static char *preload_list(uint32_t preloaded, const char *dir, GError **error)
{
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(g_free);
    for (unsigned api = 1; api < IPROF_MAX_APIS; api++)
        if (preloaded & 1u << api)
            g_ptr_array_add(libraries, backends_wrapper_path(dir, iprof_apis[api].name));
    g_ptr_array_add(libraries, g_build_filename(dir, INSTALLED_CORE_LIBRARY, NULL));
    for (guint i = 0; i < libraries->len; i++) {
        if (access(libraries->pdata[i], R_OK) != 0) {
            set_error(error, "cannot read \"%s\": %s. Install iprof-c again.", (char *)libraries->pdata[i],
                      g_strerror(errno));
            return NULL;
        }
    }
    g_ptr_array_add(libraries, NULL);
    return g_strjoinv(":", (char **)libraries->pdata);
}

static char **inject(char **environment, const struct iprof_injection *injection, const char *library)
{
    const char *variable = injection->variable;
    if (injection->how == IPROF_INJECT_DEFAULT)
        return g_environ_setenv(environment, variable, injection->text, false);
    if (injection->how == IPROF_INJECT_PREPEND)
        return add_to_list(environment, variable, library, injection->text, true);

    g_autofree char *users = g_strdup(g_environ_getenv(environment, variable));
    if (!users && injection->how == IPROF_INJECT_REPLACE_IF_SET)
        return environment;
    /* Under another iprof-c, the variable names a library of ours, and the user's value is kept already. */
    g_autofree char *kept = g_strconcat(IPROF_USER_VALUE_PREFIX, variable, NULL);
    if (users && !g_str_has_suffix(users, strrchr(library, '/')))
        environment = g_environ_setenv(environment, kept, users, true);
    return g_environ_setenv(environment, variable, library, true);
}

char **backends_environment(uint32_t apis, const char *shared_dir, GError **error)
{
    uint32_t preloaded = apis;
    IPROF_EACH_API (api)
        for (const char *const *name = iprof_backends[api].with; apis & 1u << api && *name; name++)
            preloaded |= bit_of(*name);
    g_autofree char *dir = install_paths_preloadable(install_paths_get()->library_dir, shared_dir, error);
    g_autofree char *preload = dir ? preload_list(preloaded, dir, error) : NULL;
    if (!preload)
        return NULL;

    char **environment = g_environ_setenv(g_get_environ(), IPROF_SHARED_VARIABLE, shared_dir, true);
    environment = add_to_list(environment, "LD_PRELOAD", preload, ":", true);
#ifdef __SANITIZE_ADDRESS__
    /* Our own libraries are instrumented, and their runtime works only ahead of the C library. */
    Dl_info runtime;
    if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &runtime))
        environment = add_to_list(environment, "LD_PRELOAD", runtime.dli_fname, ":", true);
#endif
    /* GCC's AddressSanitizer refuses to start unless it is the first library. */
    environment = add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", ":", false);
    IPROF_EACH_API (api) {
        g_autofree char *library = backends_wrapper_path(dir, iprof_apis[api].name);
        const struct iprof_injection *injection = iprof_backends[api].inject;
        for (; preloaded & 1u << api && injection->variable; injection++)
            environment = inject(environment, injection, library);
    }
    return environment;
}
