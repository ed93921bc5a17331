/* The modules that stacks point into. All of this runs inside guest_enter().
 *
 * A program that unloads a library often gets the next one at the same addresses. Such a library is a
 * *replacement*. Stacks and frames are known by their addresses, so in the trace each replacement has a
 * number in the unused bits of its own. */
#ifndef CORE_STACKS_STACK_MODULES_H
#define CORE_STACKS_STACK_MODULES_H

#include <stdint.h>

#include "core/link/modules.h"

/* Without a replacement's number. */
static inline uint64_t real_address(uint64_t address)
{
    return address & (((uint64_t)1 << ADDRESS_BITS) - 1);
}

/* Defines the module that holds an address of the calling thread's stack, unless that has been done. */
void stack_modules_define(uint64_t address);

/* The replacements that are loaded now, or NULL if there are none. Never freed. */
const struct replacements *stack_modules_replacements(void);

/* Adds its number to each address that is in a replacement. `replacements` may be NULL. */
void stack_modules_renumber(const struct replacements *replacements, uint64_t *addresses, unsigned count);

#endif
