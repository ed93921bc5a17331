/* own-libraries before|after: a program with its own LTTng, libunwind, liblzma, libnuma, GLib and SQLite. It
 * opens them before or after its first traced call, uses its LTTng, and prints which files it got. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int clFinish(void *queue);

static void (*tracef)(const char *format, ...);

static void open_libraries(void)
{
    static const char *const names[] = {"liblttng-ust.so.1", "libunwind.so.8",   "liblzma.so.5",
                                        "libnuma.so.1",      "libglib-2.0.so.0", "libsqlite3.so.0"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct link_map *library;
        void *handle = dlopen(names[i], RTLD_NOW | RTLD_GLOBAL);
        if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0)
            exit(EXIT_FAILURE);
        puts(library->l_name);
    }
    tracef = dlsym(RTLD_DEFAULT, "lttng_ust__tracef");
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "after") == 0)
        clFinish(NULL);
    else
        open_libraries(), clFinish(NULL);
    if (!tracef)
        open_libraries();
    for (int i = 0; i < 5; i++) {
        tracef("own event %d", i);
        clFinish(NULL);
    }
    for (const char *const *name = (const char *[]){"PATH", "LD_LIBRARY_PATH", "LTTNG_HOME", NULL}; *name;
         name++)
        printf("%s=%s\n", *name, getenv(*name) ? getenv(*name) : "(unset)");
    return 0;
}
