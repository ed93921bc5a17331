/* A library whose calls come from one line of Python and one stack pointer, but through different native
 * frames. What an earlier call left on the stack is still there, in room that alloca() never writes to. */
#include <alloca.h>
#include <stdint.h>

int clWaitForEvents(unsigned count, void *events);

#define FUNCTION __attribute__((noinline)) static int

FUNCTION descend_to(uintptr_t bottom)
{
    char *room = alloca((uintptr_t)__builtin_frame_address(0) - bottom);
    __asm__ volatile("" : : "r"(room));
    return clWaitForEvents(0, 0) + 1;
}

#define WAY(name, bytes)                      \
    FUNCTION name(uintptr_t bottom)           \
    {                                         \
        char unused[bytes];                   \
        __asm__ volatile("" : : "r"(unused)); \
        return descend_to(bottom) + 1;        \
    }

WAY(deep, 2048)
WAY(deep_twin, 2048)
WAY(shallow, 256)

/* Nothing runs between two of these calls, so nothing clears the stack. */
void take_ways(const char *ways)
{
    static int (*const functions[])(uintptr_t) = {deep, deep_twin, shallow};
    for (; *ways; ways++)
        functions[*ways - '0']((uintptr_t)__builtin_frame_address(0) - 8192);
}
