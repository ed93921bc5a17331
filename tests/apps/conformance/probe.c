/* probe SYMBOL: a program without the runtime, which looks for it in the two usual ways. */
#include <dlfcn.h>
#include <stdio.h>

#include "subject.h"

int main(int argc, char **argv)
{
    printf("dlsym: %s\n", argc > 1 && dlsym(RTLD_DEFAULT, argv[1]) ? "present" : "absent");
    printf("weak: %s\n", subject_is_present() ? "present" : "absent");
}
