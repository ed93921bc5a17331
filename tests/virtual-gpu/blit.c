/* The runtimes copy and fill with kernels of their own. These do the same from the same arguments. */
#include "config.h"
#include "dispatch.h"
#include "memory.h"

#include <string.h>

static bool copy(struct transfer *transfer, uint64_t target, uint64_t source, uint64_t bytes)
{
    memory_copy(target, source, bytes);
    transfer->source = source;
    transfer->target = target;
    transfer->bytes = bytes;
    return true;
}

static bool fill(struct transfer *transfer, uint64_t target, uint64_t bytes, const void *pattern,
                 size_t pattern_bytes)
{
    memory_fill(target, bytes, pattern, pattern_bytes);
    transfer->target = target;
    transfer->bytes = bytes;
    return true;
}

/* ROCr's kernels have no names; the grid tells them apart. */
static bool rocr_blit(const struct dispatch *dispatch, struct transfer *transfer)
{
    const uint64_t *word = dispatch->arguments;
    transfer->engine = "rocr-blit";
    if (dispatch->work_items == 64ULL * config()->model->cus)
        return fill(transfer, word[0], word[2] - word[0], &word[3], 4);
    if (dispatch->work_items != 256ULL * config()->model->cus)
        return false;
    uint64_t source_end = word[0] % 4 == word[1] % 4 ? word[8] : word[4];
    return copy(transfer, word[1], word[0], source_end - word[0]);
}

static bool hip_copy(const struct dispatch *dispatch, struct transfer *transfer)
{
    const uint64_t *word = dispatch->arguments;
    bool takes_end_pointer = word[4] >= word[1]; /* HIP 6 does; HIP 5 has a count there */
    if (takes_end_pointer)
        return copy(transfer, word[1], word[0], word[2]);
    return copy(transfer, word[1] + word[3], word[0] + word[2], 4 * (word[4] - 1) + (uint32_t)word[5]);
}

static bool hip_copy_aligned(const struct dispatch *dispatch, struct transfer *transfer)
{
    const uint64_t *word = dispatch->arguments;
    uint64_t unit = (uint32_t)word[5];
    return copy(transfer, word[1] + word[3] * unit, word[0] + word[2] * unit, word[4] * unit);
}

static bool hip_fill(const struct dispatch *dispatch, struct transfer *transfer)
{
    const uint64_t *word = dispatch->arguments;
    if (word[0] && word[1]) { /* HIP 6: the target and the pattern */
        size_t pattern_bytes = (uint32_t)word[2] * (word[2] >> 32);
        return fill(transfer, word[0], word[3] - word[0], memory_at(word[1], pattern_bytes), pattern_bytes);
    }
    /* HIP 5: one pointer of four is set, which gives the size of an element. */
    for (unsigned i = 0; i < 4; i++) {
        size_t pattern_bytes = (size_t)(uint32_t)word[5] << i;
        if (word[i])
            return fill(transfer, word[i] + (word[6] << i), word[7] * pattern_bytes,
                        memory_at(word[4], pattern_bytes), pattern_bytes);
    }
    return false;
}

bool blit_execute(const struct dispatch *dispatch, struct transfer *transfer)
{
    static const struct {
        const char *name;
        bool (*execute)(const struct dispatch *, struct transfer *);
    } hip_kernels[] = {
        {"__amd_rocclr_copyBuffer", hip_copy},
        {"__amd_rocclr_copyBufferAligned", hip_copy_aligned},
        {"__amd_rocclr_fillBufferAligned", hip_fill},
    };
    if (!dispatch->kernel.name)
        return rocr_blit(dispatch, transfer);
    transfer->engine = "hip-blit";
    for (size_t i = 0; i < sizeof hip_kernels / sizeof *hip_kernels; i++)
        if (strcmp(dispatch->kernel.name, hip_kernels[i].name) == 0)
            return hip_kernels[i].execute(dispatch, transfer);
    return false;
}
