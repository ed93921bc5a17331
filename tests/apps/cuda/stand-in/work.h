/* How the stand-in driver tells the stand-in CUPTI of its work. */
#ifndef STAND_IN_WORK_H
#define STAND_IN_WORK_H

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>

#define STAND_IN_DURATION_NS 1000 /* of every operation */

struct stand_in_work {
    CUpti_CallbackId function;
    CUpti_ActivityKind kind;
    unsigned repeats; /* 0 if it is captured or refused */
    int device;
    const char *kernel; /* one named "hang" never ends */
    unsigned blocks, threads;
    CUpti_ActivityMemcpyKind direction;
    size_t bytes;
};

extern void (*stand_in_tool)(const struct stand_in_work *work);

#endif
