/* A total is a row of numbers of seven bits a byte: its thread's address XOR that of the total before, its
 * key, a mask of the values that are not zero, and those values. */
#include "model/total_list.h"

#include <glib.h>

#define MAX_NUMBER_BYTES 10
#define MAX_TOTAL_BYTES ((size_t)(6 + IPROF_TOTAL_VALUES) * MAX_NUMBER_BYTES)

static uint8_t *put_number(uint8_t *next, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *next++ = (uint8_t)(number | 0x80);
    *next++ = (uint8_t)number;
    return next;
}

static inline uint64_t take_number(const uint8_t **next)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*next)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

/* With the sign in the lowest bit, the complement of a minimum is as short as the minimum. */
static uint64_t fold_sign(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static uint64_t unfold_sign(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

void total_list_add(struct total_list *list, const struct total *total)
{
    if (list->capacity - list->length < MAX_TOTAL_BYTES) {
        list->capacity = 2 * (list->length + MAX_TOTAL_BYTES);
        list->bytes = g_realloc(list->bytes, list->capacity);
    }
    unsigned mask = 0;
    for (unsigned i = 0; i < IPROF_TOTAL_VALUES; i++)
        mask |= (unsigned)(total->values[i] != 0) << i;
    uint8_t *next = list->bytes + list->length;
    next = put_number(next, (uintptr_t)total->thread ^ (uintptr_t)list->last_thread);
    next = put_number(next, total->key.kind);
    next = put_number(next, total->key.a);
    next = put_number(next, total->key.b);
    next = put_number(next, total->key.c);
    for (next = put_number(next, mask); mask; mask &= mask - 1)
        next = put_number(next, fold_sign(total->values[__builtin_ctz(mask)]));
    list->length = (size_t)(next - list->bytes);
    list->last_thread = total->thread;
    list->count++;
}

void total_list_trim(struct total_list *list)
{
    /* A copy leaves the large block whole, for the next process's list to grow in. */
    uint8_t *roomy = list->bytes;
    list->bytes = g_memdup2(roomy, list->length);
    list->capacity = list->length;
    g_free(roomy);
}

void total_list_clear(struct total_list *list)
{
    g_free(list->bytes);
    *list = (struct total_list){0};
}

const struct total *total_walk_next(struct total_walk *walk)
{
    if (walk->offset >= walk->list->length)
        return NULL;
    const uint8_t *next = walk->list->bytes + walk->offset;
    struct total *total = &walk->total;
    uintptr_t thread = (uintptr_t)total->thread ^ take_number(&next);
    *total = (struct total){(struct thread *)thread};
    total->key.kind = (uint32_t)take_number(&next);
    total->key.a = (uint32_t)take_number(&next);
    total->key.b = (uint32_t)take_number(&next);
    total->key.c = (uint32_t)take_number(&next);
    for (uint64_t mask = take_number(&next); mask; mask &= mask - 1)
        total->values[__builtin_ctzll(mask)] = unfold_sign(take_number(&next));
    walk->offset = (size_t)(next - walk->list->bytes);
    return total;
}
