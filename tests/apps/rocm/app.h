/* What the multi-mode programs share. `PROGRAM MODE [N]` runs one mode and prints what it knows by itself:
 *
 *     launched KERNEL COUNT
 *     event_ns KERNEL NS           one launch, timed through the runtime
 *     moved DIRECTION BYTES NS     one copy or fill: h2d, d2h, d2d, p2p or fill; NS is 0 unless it was timed
 *     value KEY NUMBER
 *
 * A kernel named timed_* lasts as many nanoseconds as its first argument says, on a real GPU too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define US 1000ULL
#define MS 1000000ULL

struct mode {
    const char *name;
    void (*run)(unsigned n);
    unsigned default_n;
    const char *summary;
};

/* Runs the modes that the command line names, in turn, from a table that ends in a null name, after `set_up`.
 */
int app_main(int argc, char **argv, const struct mode *modes, void (*set_up)(void));

void report_launched(const char *kernel, unsigned count);
void report_event_ns(const char *kernel, uint64_t ns);
void report_moved(const char *direction, size_t bytes, uint64_t ns);
void report_value(const char *key, int64_t value);

_Noreturn void fail(const char *what, long status);

/* HIP and HSA both return 0 for success. */
#define CHECK(call)               \
    do {                          \
        long status_ = (call);    \
        if (status_ != 0)         \
            fail(#call, status_); \
    } while (0)

/* The path of the code object NAME-ARCH.hsaco beside the program, until the next call. */
const char *code_object_path(const char *name, const char *arch);

/* Runs `body` on `count` threads, passing each its number, and joins them. */
void run_threads(unsigned count, void (*body)(unsigned thread, unsigned n), unsigned n);

/* Bytes that differ with `seed`, and a check that ends the program unless they are still there. */
void write_pattern(void *buffer, size_t bytes, unsigned seed);
void expect_pattern(const void *buffer, size_t bytes, unsigned seed);
void expect_filled(const void *buffer, size_t bytes, uint32_t word);
