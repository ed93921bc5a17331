/* Ranges that a thread pushes and pops. Those of all scopes are on one stack, in the order of their begins.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/markers/range.h"
#include "core/record/definitions.h"

/* PyTorch runs backward() on threads of this name, while its caller waits. Their operations count as inside
 * the main thread's ranges, where the user has put them. */
#define HELPER_THREAD_PREFIX "pt_autograd_"
#define MAX_SHARED_LEVELS 32

/* Other threads' ranges come first in a context, so a change in them gives every level a new one. A program
 * that misses a pop in each iteration has ever more levels. Beyond this many, they come just before the
 * innermost. */
#define MAX_LEVELS_INSIDE_SHARED 16

enum role {
    ROLE_UNKNOWN,
    ROLE_MAIN,
    ROLE_HELPER,
    ROLE_OTHER
};

/* The names of the main thread's open ranges, outermost first. */
static _Atomic uint32_t main_names[MAX_SHARED_LEVELS], main_depth;

struct level {
    struct range range;
    marker_scope scope;
    uint32_t context;
};

static THREAD_LOCAL struct {
    struct level *levels;
    uint32_t depth, capacity;
    uint32_t dropped;      /* ranges above `depth` for which there was no memory */
    uint32_t released;     /* levels, from the outermost, that are not held */
    uint32_t chained;      /* levels whose `context` is right */
    uint32_t shared;       /* the context of other threads' ranges alone, when the levels were chained */
    uint32_t shared_place; /* the level before which those come */
    enum role role;
} stack;

static enum role thread_role(void)
{
    char name[16] = "";
    if (likely(stack.role != ROLE_UNKNOWN))
        return stack.role;
    if (gettid() == getpid())
        return stack.role = ROLE_MAIN;
    prctl(PR_GET_NAME, name);
    bool is_helper = strncmp(name, HELPER_THREAD_PREFIX, strlen(HELPER_THREAD_PREFIX)) == 0;
    return stack.role = is_helper ? ROLE_HELPER : ROLE_OTHER;
}

/* The levels from `first` on have changed. */
static void share_levels(uint32_t first)
{
    if (thread_role() != ROLE_MAIN)
        return;
    uint32_t depth = stack.depth < MAX_SHARED_LEVELS ? stack.depth : MAX_SHARED_LEVELS;
    for (uint32_t i = first; i < depth; i++)
        atomic_store_explicit(&main_names[i], stack.levels[i].range.begin.name, memory_order_relaxed);
    atomic_store_explicit(&main_depth, depth, memory_order_release);
}

/* A thread's ranges end with it. */
static void thread_exits(void *unused)
{
    (void)unused;
    struct guest guest = guest_enter();
    while (stack.depth && process_attach())
        marker_pop(stack.levels[stack.depth - 1].scope);
    free(stack.levels);
    stack = (__typeof__(stack)){0};
    guest_leave(guest);
}

static bool grow(void)
{
    static struct thread_exit hook = {thread_exits};
    uint32_t capacity = stack.capacity ? stack.capacity * 2 : 16;
    struct level *levels = capacity ? realloc(stack.levels, capacity * sizeof *levels) : NULL;
    if (!levels) {
        define_warning(IPROF_LOSS_TOTALS, "there was no memory for some marker ranges");
        return false;
    }
    stack.levels = levels;
    stack.capacity = capacity;
    guest_at_thread_exit(&hook);
    return true;
}

void thread_ranges_release(void)
{
    for (; stack.released < stack.depth; stack.released++) {
        struct range *range = &stack.levels[stack.released].range;
        range_release(range);
        if (range->held)
            break;
    }
}

void marker_push(marker_scope scope, const char *name)
{
    if (unlikely(stack.dropped || (stack.depth == stack.capacity && !grow()))) {
        stack.dropped++;
        return;
    }
    struct range range = range_new(IPROF_RANGE_THREAD, name);
    stack.levels[stack.depth++] = (struct level){range, scope};
    share_levels(stack.depth - 1);
    process_ranges_release();
    thread_ranges_release();
}

static void unchain_from(uint32_t level)
{
    if (stack.chained > level)
        stack.chained = level;
}

void marker_pop(marker_scope scope)
{
    if (unlikely(stack.dropped)) {
        stack.dropped--;
        return;
    }
    uint32_t index = stack.depth;
    do {
        if (!index--)
            return;
    } while (stack.levels[index].scope != scope);
    thread_ranges_release();
    range_end(&stack.levels[index].range);
    stack.depth--;
    if (unlikely(index < stack.depth))
        memmove(&stack.levels[index], &stack.levels[index + 1], (stack.depth - index) * sizeof *stack.levels);
    share_levels(index);
    if (stack.released > index)
        stack.released--;
    unchain_from(index);
}

/* The context that the ranges shared with this thread make inside `parent`. */
static uint32_t shared_context(uint32_t parent)
{
    uint32_t context = parent ? process_ranges_context_inside(parent) : process_ranges_context();
    for (uint32_t i = 0, depth = thread_role() == ROLE_HELPER ? main_depth : 0; i < depth; i++)
        context = range_context(context, main_names[i]);
    return context;
}

uint32_t thread_ranges_context(void)
{
    uint32_t shared = shared_context(0);
    if (!stack.depth)
        return shared;
    if (shared != stack.shared || stack.shared_place >= stack.depth) {
        unchain_from(stack.shared_place);
        stack.shared = shared;
        stack.shared_place = stack.depth > MAX_LEVELS_INSIDE_SHARED ? stack.depth - 1 : 0;
        unchain_from(stack.shared_place);
    }
    uint32_t context = stack.chained ? stack.levels[stack.chained - 1].context : 0;
    for (; stack.chained < stack.depth; stack.chained++) {
        struct level *level = &stack.levels[stack.chained];
        if (stack.chained == stack.shared_place)
            context = context ? shared_context(context) : shared;
        context = level->context = range_context(context, level->range.begin.name);
    }
    return context;
}

void thread_ranges_inherit(void)
{
    stack.released = 0;
    stack.role = ROLE_MAIN;
    share_levels(0);
    for (uint32_t i = 0; i < stack.depth; i++)
        range_inherit(&stack.levels[i].range);
}
