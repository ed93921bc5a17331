/* A library whose constructor runs before the tracer's, and registers a fork handler, as OpenBLAS does. */
#include <pthread.h>

void (*early_prepare_handler)(void);

static void prepare(void)
{
    if (early_prepare_handler)
        early_prepare_handler();
}

__attribute__((constructor)) static void register_handler(void)
{
    pthread_atfork(prepare, NULL, NULL);
}
