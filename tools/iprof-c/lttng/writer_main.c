/* iprof-writer PROVIDER: emits the event lists on its standard input, each after its size. See writer.h. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "iprof/provider.h"
#include "iprof/wait_page.h"
#include "summary/event_list.h"

/* Only LTTng calls it here. */
int shm_open(const char *name, int flags, mode_t mode)
{
    (void)flags, (void)mode;
    errno = ENOENT;
    return iprof_is_wait_page(name) ? iprof_open_wait_page() : -1;
}

static void emit(void *provider, enum iprof_event kind, const void *event)
{
    ((const struct iprof_provider *)provider)->emit(kind, event);
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    void *provider = library ? dlsym(library, IPROF_PROVIDER_SYMBOL) : NULL;
    if (!provider || !((const struct iprof_provider *)provider)->enabled()) {
        const char *cause = provider ? "no session records it" : dlerror();
        fprintf(stderr, "iprof-writer: %s\n", cause ? cause : "only iprof-c runs this program");
        return EXIT_FAILURE;
    }
    GByteArray *events = g_byte_array_new();
    for (guint bytes; fread(&bytes, sizeof bytes, 1, stdin) == 1;) {
        g_byte_array_set_size(events, bytes);
        if (fread(events->data, 1, bytes, stdin) != bytes)
            _exit(EXIT_FAILURE);
        event_list_each(events, emit, provider);
    }
    _exit(EXIT_SUCCESS); /* the consumer flushes what is left; LTTng's own tear-down only takes time */
}
