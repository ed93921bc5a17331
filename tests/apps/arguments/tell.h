/* The programs here print the values that they passed and got, a name and a value on each line. */
#ifndef TESTS_ARGUMENTS_TELL_H
#define TESTS_ARGUMENTS_TELL_H

#include <inttypes.h>
#include <stdio.h>

#define TELL_HEX(value) printf("%s 0x%" PRIx64 "\n", #value, (uint64_t)(uintptr_t)(value))
#define TELL_NUMBER(value) printf("%s %" PRId64 "\n", #value, (int64_t)(value))
#define TELL_TEXT(value) printf("%s \"%s\"\n", #value, value)

#endif
