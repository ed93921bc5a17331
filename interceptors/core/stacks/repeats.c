/* Keeps, for stacks that have come twice, the words of the machine's stack that the unwinder went by.
 * Checking those is several times faster than unwinding, since no load waits for another. */
#include "core/stacks/repeats.h"

#include <stdlib.h>
#include <string.h>

#include "core/guest/map.h"
#include "core/stacks/stacks.h"
#include "core/stacks/unwinder.h"

/* Finding a stack's words is slow, so these also limit the time that is spent on stacks that never come
 * again. */
#define MAX_REPEATS 20000
#define MAX_BYTES (16 << 20)
#define MAX_PER_OUTLINE 8

struct repeat {
    const struct repeat *older; /* with the same outline */
    const void *anchor;
    uint32_t id; /* 0 if the unwinder could not give the words */
    unsigned older_count, python_count, word_count;
    struct stack_word words[]; /* followed by the Python addresses */
};

static struct map repeats;
static _Atomic size_t repeat_count, repeat_bytes;

static uint64_t key_of(const struct stack_outline *outline)
{
    return hash_bytes((uintptr_t)outline->anchor, outline->python_addresses,
                      outline->python_count * sizeof *outline->python_addresses);
}

/* The words are in the frames of other functions. */
__attribute__((no_sanitize("address", "thread"))) static bool has_same_words(const struct repeat *repeat)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < repeat->word_count; i++)
        if (unlikely(*repeat->words[i].address != repeat->words[i].value))
            return false;
    return true;
}

uint32_t repeats_find(const struct stack_outline *outline)
{
    for (const struct repeat *repeat = map_get(&repeats, key_of(outline)); repeat; repeat = repeat->older)
        if (repeat->id && repeat->anchor == outline->anchor &&
            repeat->python_count == outline->python_count && has_same_words(repeat) &&
            memcmp(&repeat->words[repeat->word_count], outline->python_addresses,
                   outline->python_count * sizeof *outline->python_addresses) == 0)
            return repeat->id;
    return 0;
}

void repeats_add(const struct stack_outline *outline, uint32_t id)
{
    uint64_t key = key_of(outline);
    const struct repeat *older = map_get(&repeats, key);
    if (repeat_count >= MAX_REPEATS || repeat_bytes >= MAX_BYTES ||
        (older && older->older_count + 1 >= MAX_PER_OUTLINE))
        return;
    struct stack_word *words = malloc(sizeof *words * MAX_STACK_FRAMES * STACK_WORDS_PER_FRAME);
    if (!words)
        return;
    unsigned word_count = unwinder_deciding_words(outline->anchor, MAX_STACK_FRAMES, words);
    unsigned python_count = word_count ? outline->python_count : 0;
    size_t python_bytes = python_count * sizeof *outline->python_addresses;
    size_t bytes = sizeof(struct repeat) + word_count * sizeof *words + python_bytes;
    struct repeat *repeat = malloc(bytes);
    if (repeat) {
        *repeat = (struct repeat){.older = older,
                                  .anchor = outline->anchor,
                                  .id = word_count ? id : 0,
                                  .older_count = older ? older->older_count + 1 : 0,
                                  .python_count = python_count,
                                  .word_count = word_count};
        memcpy(mempcpy(repeat->words, words, word_count * sizeof *words), outline->python_addresses,
               python_bytes);
        repeat_count++;
        repeat_bytes += bytes;
        if (!map_set(&repeats, key, repeat))
            free(repeat);
    }
    free(words);
}
