/* Holds producers back so that the GPU's queue never fills, on the runtimes that need it. See pacing.h. */
#include "timing/pacing.h"

#include <time.h>

#define LEAST_DISTANCE 4
#define SPARE_SLOTS 8 /* the read index may lag behind a completion */

void pacing_start(struct pacing *pacing, uint32_t queue_size, uint32_t most_packets)
{
    if (rocr_age != ROCR_FROM_5 || queue_size < MAX_CHECKPOINTS)
        return;
    uint32_t distance = queue_size / MAX_CHECKPOINTS;
    pacing->distance = distance < LEAST_DISTANCE ? LEAST_DISTANCE : distance;
    /* A stretch is longer if it ends in a kernel and what goes with it, and one stretch is still open. */
    pacing->count = (queue_size - SPARE_SLOTS) / (pacing->distance + most_packets - 1) - 1;
}

void pacing_stop(struct pacing *pacing)
{
    for (uint32_t i = 0; i < pacing->count; i++)
        if (pacing->checkpoints[i] && signal_value(pacing->checkpoints[i]->signal) < 1)
            operation_release(pacing->checkpoints[i]);
}

bool pacing_admit(struct pacing *pacing, uint32_t count, hsa_barrier_and_packet_t *checkpoint)
{
    if (!pacing->count || (pacing->since_latest += count) + 1 < pacing->distance)
        return false;
    pacing->since_latest = 0;
    struct submitted_op **place = &pacing->checkpoints[pacing->oldest];
    pacing->oldest = (pacing->oldest + 1) % pacing->count;
    if (*place) {
        while (signal_value((*place)->signal) >= 1)
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
        operation_release(*place);
    }
    *place = operation_take(ROUTE_DISPATCH);
    /* With no barrier bit, fence or dependency, it holds nothing up. */
    if (*place)
        *checkpoint =
            (hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE,
                                       .completion_signal = (*place)->signal};
    return *place != NULL;
}
