/* Recognises a stack of a Python thread without unwinding it again. Before 3.11, each Python call has several
 * native frames, and unwinding those is most of what a stack costs. All of this runs inside guest_enter(). */
#ifndef CORE_STACKS_REPEATS_H
#define CORE_STACKS_REPEATS_H

#include <stdint.h>

/* What is known of a stack before it is unwound. */
struct stack_outline {
    const void *anchor; /* see unwinder_deciding_words() */
    const uint64_t *python_addresses;
    unsigned python_count;
};

/* The id of the calling thread's stack, if repeats_add() has had it, else 0. */
uint32_t repeats_find(const struct stack_outline *outline);

/* Says that the calling thread's stack has this id. It may not be kept. */
void repeats_add(const struct stack_outline *outline, uint32_t id);

#endif
