/* HIP and HSA calls with arguments of every form. */
#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdlib.h>

#include "tell.h"

#define CHECK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(2)) : (void)0)

static void call_hip(void)
{
    void *device, *pinned;
    char name[100];
    hipStream_t stream;
    hipEvent_t event;
    CHECK(hipMalloc(&device, 12345));
    CHECK(hipHostMalloc(&pinned, 4096, hipHostMallocPortable | hipHostMallocMapped));
    CHECK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, -1));
    CHECK(hipEventCreateWithFlags(&event, hipEventDefault));
    CHECK(hipDeviceGetName(name, sizeof name, 0));
    CHECK(hipMemcpyAsync(device, pinned, 777, hipMemcpyHostToDevice, stream));
    CHECK(hipStreamSynchronize(stream));
    TELL_HEX(device);
    TELL_HEX(pinned);
    TELL_HEX(stream);
    TELL_TEXT(name);

    hipPitchedPtr pitched;
    CHECK(hipMalloc3D(&pitched, (hipExtent){64, 3, 2}));
    TELL_HEX(pitched.ptr);
    TELL_NUMBER(pitched.pitch);

    const char *error = hipGetErrorName(hipSetDevice(-7));
    TELL_TEXT(error);
    CHECK(hipModuleGetFunction(NULL, NULL, (const char *)16) == hipSuccess);
}

static void call_hsa(void)
{
    hsa_signal_t signals[2];
    hsa_signal_value_t value;
    CHECK(hsa_init());
    CHECK(hsa_signal_create(-5, 0, NULL, &signals[0]));
    CHECK(hsa_amd_signal_create(9, 0, NULL, 0, &signals[1]));
    hsa_signal_condition_t conditions[] = {HSA_SIGNAL_CONDITION_GTE, HSA_SIGNAL_CONDITION_EQ};
    hsa_amd_signal_wait_any(2, signals, conditions, (hsa_signal_value_t[]){-1, 9}, UINT64_MAX,
                            HSA_WAIT_STATE_BLOCKED, &value);
    TELL_NUMBER(value);
    TELL_HEX(signals[0].handle);
    TELL_HEX(signals[1].handle);
    CHECK(hsa_signal_create(0, 3, (const hsa_agent_t *)16, NULL) == HSA_STATUS_SUCCESS);
}

int main(void)
{
    call_hip();
    call_hsa();
    return 0;
}
