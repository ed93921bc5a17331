/* Device operations, from their submission to their times. Call these from a hook or inside guest_enter(). */
#ifndef CORE_DEVICE_DEVICE_H
#define CORE_DEVICE_DEVICE_H

#include "core/device/origin.h"

/* Whether --include and --exclude let a kernel through. A mangled name always passes: only the report can
 * demangle it, and it filters again. */
bool device_selects_kernel(const char *symbol) SHARED(device_selects_kernel);

struct submission {
    struct origin origin;
    uint32_t operation; /* intern_operation() */
    uint32_t queue;     /* intern_queue() */
    uint64_t bytes;
    uint64_t submit_ns;
    uint64_t dispatch;  /* set by device_submitted() */
    uint32_t driver_ns; /* what timing it costs the program inside the driver, where that has been measured */
    uint32_t sampled_as; /* these two: see sampling_mark() */
    bool in_window;
};

/* From now on the operation counts as unfinished, until one of the two below is called, on any thread.
 * By then a kernel's `operation` may have become another of the same name, which says more. This one needs
 * no guest_enter(). */
void device_submitted(struct submission *submission) SHARED(device_submitted);
void device_finished(const struct submission *submission, uint64_t start_ns, uint64_t end_ns)
    SHARED(device_finished);
/* It is over, but has no times. */
void device_untimed(const struct submission *submission) SHARED(device_untimed);
/* Undoes device_submitted(), on the same thread: the runtime has refused the operation. */
void device_withdrawn(const struct submission *submission) SHARED(device_withdrawn);

/* The vendor's library says that it dropped so many records of device operations. */
void device_dropped(unsigned api, uint64_t records) SHARED(device_dropped);

/* "Complete" needs two counts that agree, for each launching function: the kernels that its wrapper expects,
 * and those that the device timing met. device_submitted() adds to the second, by the submission's origin. So
 * decide by `origin.is_timed` whether to time a launch, and give all of these the same origin. */

/* The wrapper's count: the call succeeded and put at least so many kernels on a device. Not for a call that
 * was captured into a graph, or that a documented default leaves untimed. Does nothing unless
 * `origin->is_timed`. */
void device_expect(const struct origin *origin, uint64_t kernels) SHARED(device_expect);
/* In place of device_submitted(): the timing met a kernel and leaves it out, as the user asked. */
void device_passed_over(const struct origin *origin) SHARED(device_passed_over);
/* As well as either: the kernel came from the runtime of `api` and its call is not known, so it can stand for
 * any of that API's launches. */
void device_unattributed(unsigned api) SHARED(device_unattributed);

/* Has the report say so if `version` of `runtime` ("HIP") is newer than `newest_tested`. Both are numbers
 * with dots between, and only as many are compared as `newest_tested` has. */
void device_check_version(const char *runtime, const char *version, const char *newest_tested)
    SHARED(device_check_version);

/* At exit, waits until `pending` returns 0, or has not fallen for EXIT_PATIENCE_MS, or EXIT_LIMIT_MS have
 * passed. Once it has given up, it does not wait again for as many or fewer. */
#define EXIT_PATIENCE_MS 2000
#define EXIT_LIMIT_MS 30000
struct drain {
    uint64_t (*pending)(void);
    uint64_t given_up_on;
};
void device_drain(struct drain *drain) SHARED(device_drain);

#endif
