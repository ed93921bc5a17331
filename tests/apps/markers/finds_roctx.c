/* Looks for ROCTx as libraries do that use it if it is there: in the global scope, or in the file named. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : RTLD_DEFAULT;
    int (*push)(const char *) = dlsym(library, "roctxRangePushA");
    int (*pop)(void) = dlsym(library, "roctxRangePop");
    printf("push %d, pop %d, pause %d\n", push != NULL, pop != NULL,
           dlsym(library, "roctxProfilerPause") != NULL);
    for (int i = 0; push && pop && i < 3; i++) {
        printf("%d\n", push("found"));
        printf("%d\n", pop());
    }
    return 0;
}
