/* bin/iprof-c of the portable package. It runs the launcher, ../libexec/iprof-c, or says in plain words that
 * this system's glibc is too old for it. So it must itself use nothing that any glibc lacks. It is not a
 * script, because a shell would change the environment and the signals that the user's program inherits. */
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXIT_OWN_FAILURE 125
#define LAUNCHER_FROM_BIN "../libexec/iprof-c"

#ifndef GLIBC_FLOOR /* the packaging defines it */
#define GLIBC_FLOOR "2.34"
#endif

#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

/* The C runtime's start-up code would ask for this function's version 2.34. The link redirects it here. */
typedef int start_function(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                           void *stack_end);
start_function first_start_main;
start_function start_main __asm__("__wrap___libc_start_main");
__asm__(".symver first_start_main, __libc_start_main@" FIRST_GLIBC);

int start_main(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack_end)
{
    return first_start_main(main, argc, argv, init, fini, loader_fini, stack_end);
}

int main(int argc, char **argv)
{
    (void)argc;
    if (strverscmp(gnu_get_libc_version(), GLIBC_FLOOR) < 0) {
        fprintf(stderr,
                "iprof-c: this package needs glibc " GLIBC_FLOOR " or later, and this system has %s. Build "
                "iprof-c from source here, or run it and your program in a newer container.\n",
                gnu_get_libc_version());
        return EXIT_OWN_FAILURE;
    }
    char path[PATH_MAX + sizeof LAUNCHER_FROM_BIN] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    if (!slash) {
        fprintf(stderr, "iprof-c: cannot read /proc/self/exe: %s. Mount /proc.\n", strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    memcpy(slash + 1, LAUNCHER_FROM_BIN, sizeof LAUNCHER_FROM_BIN);
    execv(path, argv);
    fprintf(stderr,
            "iprof-c: cannot run \"%s\": %s. Keep the package's folder whole, and link to its bin/iprof-c "
            "instead of copying that.\n",
            path, strerror(errno));
    return EXIT_OWN_FAILURE;
}
