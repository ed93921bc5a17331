/* Finds the copy of CUPTI to use, and its functions. */
#ifndef CUDA_CUPTI_LIBRARY_H
#define CUDA_CUPTI_LIBRARY_H

#include "../state.h"

#define CUPTI_FUNCTIONS(F)                        \
    F(cuptiActivityConfigureUnifiedMemoryCounter) \
    F(cuptiActivityDisable)                       \
    F(cuptiActivityEnable)                        \
    F(cuptiActivityFlushAll)                      \
    F(cuptiActivityGetNextRecord)                 \
    F(cuptiActivityGetNumDroppedRecords)          \
    F(cuptiActivityRegisterCallbacks)             \
    F(cuptiActivityRegisterTimestampCallback)     \
    F(cuptiEnableCallback)                        \
    F(cuptiFinalize)                              \
    F(cuptiGetCallbackName)                       \
    F(cuptiGetCallbackState)                      \
    F(cuptiGetResultString)                       \
    F(cuptiGetVersion)                            \
    F(cuptiSubscribe)                             \
    F(cuptiUnsubscribe)

#define CUPTI_POINTER(name) __typeof__(&name) name;
struct cupti {
    CUPTI_FUNCTIONS(CUPTI_POINTER)
    const char *path;
    uint32_t version;     /* cuptiGetVersion() */
    uintptr_t start, end; /* of the library */
};

/* Set by cupti_load(). */
extern struct cupti cupti;

/* Takes the copy that holds `inside`, if that is not NULL; else one that is loaded; else the one that the
 * program would load. Returns NULL, or why there is none that fits, as a clause. Takes the linker's lock. */
const char *cupti_load(const void *inside);

const char *cupti_result_name(CUptiResult result);

#endif
