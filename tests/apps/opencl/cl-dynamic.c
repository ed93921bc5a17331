/* Is not linked to OpenCL, and reaches it in other ways. WORD is the library to open. */
#include <dlfcn.h>

#include "common.h"

#pragma weak clGetPlatformIDs

static void *open_library(const char *path, int flags)
{
    void *library = dlopen(path, RTLD_NOW | flags);
    if (!library)
        check_status(1, dlerror());
    return library;
}

static void call_through(void *function, long count)
{
    cl_uint platforms;
    CHECK(function == NULL);
    for (long i = 0; i < count; i++)
        CHECK(((__typeof__(&clGetPlatformIDs))function)(0, NULL, &platforms));
}

static void by_handle(long count, const char *path)
{
    call_through(dlsym(open_library(path, RTLD_LOCAL), "clGetPlatformIDs"), count);
}

static void by_version(long count, const char *path)
{
    void *library = open_library(path, RTLD_LOCAL);
    CHECK(dlvsym(library, "clGetPlatformIDs", "OPENCL_9.9") != NULL || !dlerror());
    call_through(dlvsym(library, "clGetPlatformIDs", "OPENCL_1.0"), count);
}

static void by_default_scope(long count, const char *path)
{
    open_library(path, RTLD_GLOBAL);
    call_through(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), count);
}

static void reopened(long count, const char *path)
{
    for (int round = 0; round < 2; round++) {
        void *library = open_library(path, RTLD_LOCAL);
        call_through(dlsym(library, "clGetPlatformIDs"), count / 2);
        CHECK(dlclose(library));
        open_library("libz.so.1", RTLD_LOCAL); /* takes the addresses, if they are free */
    }
}

static void run_plugin(long count, const char *path, int flags)
{
    ((void (*)(long))dlsym(open_library(path, flags), "plugin_calls"))(count);
}

static void local_plugin(long count, const char *path)
{
    run_plugin(count, path, RTLD_LOCAL);
}

static void deep_plugin(long count, const char *path)
{
    run_plugin(count, path, RTLD_DEEPBIND);
}

/* Its constructor makes the calls. */
static void deep_unasked(long unused, const char *path)
{
    (void)unused;
    open_library(path, RTLD_DEEPBIND);
}

static void deep_failure(long count, const char *path)
{
    CHECK(dlopen("libno-such-library.so", RTLD_NOW | RTLD_DEEPBIND) != NULL);
    run_plugin(count, path, RTLD_LOCAL);
}

static void own_namespace(long unused, const char *path)
{
    (void)unused;
    CHECK(!dlmopen(LM_ID_NEWLM, path, RTLD_NOW));
}

/* Calls an extension function, which fails, through the pointer that OpenCL hands out. */
static void extension(long count, const char *path)
{
    void *library = open_library(path, RTLD_LOCAL);
    cl_platform_id platform;
    CHECK(((__typeof__(&clGetPlatformIDs))dlsym(library, "clGetPlatformIDs"))(1, &platform, NULL));
    __typeof__(&clGetExtensionFunctionAddressForPlatform) look_up =
        dlsym(library, "clGetExtensionFunctionAddressForPlatform");
    CHECK(look_up(platform, "clNoSuchFunctionKHR") != NULL);
    cl_int (*retain)(void *) = look_up(platform, "clRetainCommandBufferKHR");
    cl_int (*retain_device)(void *) = look_up(platform, "clRetainDeviceEXT");
    CHECK(!retain || !retain_device);
    for (long i = 0; i < count; i++)
        CHECK(retain(NULL) == CL_SUCCESS || retain_device(NULL) == CL_SUCCESS);
}

static void probe(long unused, const char *word)
{
    (void)unused, (void)word;
    void *const handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW)};
    const char *const names[] = {"hipInit", "hsa_init", "clGetPlatformIDs", "no_such_function", "puts"};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        for (size_t j = 0; j < sizeof names / sizeof *names; j++) {
            bool found = dlsym(handles[i], names[j]);
            const char *error = dlerror();
            printf("%zu %s: %s, %s\n", i, names[j], found ? "found" : "absent", error ? error : "no error");
        }
    }
}

static void weak(long unused, const char *word)
{
    (void)unused, (void)word;
    cl_uint platforms;
    printf("%d\n", clGetPlatformIDs ? clGetPlatformIDs(0, NULL, &platforms) : 1);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"handle", by_handle},
        {"version", by_version},
        {"default", by_default_scope},
        {"reopen", reopened},
        {"plugin", local_plugin},
        {"deepbind", deep_plugin},
        {"deepbind-unasked", deep_unasked},
        {"deepbind-failure", deep_failure},
        {"dlmopen", own_namespace},
        {"extension", extension},
        {"probe", probe},
        {"weak", weak},
        {0},
    };
    return run_mode(modes, argc, argv);
}
