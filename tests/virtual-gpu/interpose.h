/* For the functions that replace those of the C library. */
#pragma once

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

/* The definition that ours hides. It is looked up at first use: constructors may call us before ours ran. */
#define NEXT(function)                          \
    ({                                          \
        static void *_Atomic next;              \
        if (!next)                              \
            next = dlsym(RTLD_NEXT, #function); \
        (__typeof__(&(function)))next;          \
    })
