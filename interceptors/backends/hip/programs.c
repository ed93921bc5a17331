/* Digests that tell when a program is compiled again. */
#include "core/guest/map.h"
#include "core/record/emit.h"
#include "state.h"

static struct map digests; /* an entry stays until its address is a new program's */

static uint64_t hash_texts(uint64_t digest, const char *const *texts, int count)
{
    for (int i = 0; texts && i < count; i++)
        digest = hash_bytes(digest, texts[i], texts[i] ? strlen(texts[i]) : 0);
    return digest;
}

void hip_new_program_after(struct call *call, struct hip_new_program *facts)
{
    if (call->failed)
        return;
    uint64_t digest = facts->adds ? (uintptr_t)map_get(&digests, (uintptr_t)facts->program) : 0;
    digest = hash_texts(hash_texts(digest, &facts->source, 1), facts->texts, facts->count);
    map_set(&digests, (uintptr_t)facts->program, (void *)digest);
}

void hip_build_after(struct call *call, struct hip_build *facts)
{
    uint64_t digest = (uintptr_t)map_get(&digests, (uintptr_t)facts->program);
    if (!digest || call->failed || !call->recorded)
        return;
    /* Unless an option names an architecture, it is that of the current device. */
    uint32_t device = runtime_current_device();
    digest = hash_texts(hash_bytes(digest, &device, sizeof device), facts->options, facts->count);
    EMIT(build, .thread = call->thread, .call = call->number, .digest = digest);
}
