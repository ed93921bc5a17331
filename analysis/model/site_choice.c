/* The site of a stack is the innermost frame that is the user's. This file also finds one for stacks that
 * have no such frame. */
#include "model/site_choice.h"

#include <string.h>

#include "model/compare.h"

/* A site is split further while it has more than one in this many of the stacks. */
#define CROWDED_SHARE 4

static const struct stack_frame *end_of(const struct stack *stack)
{
    return stack->frames + stack->count;
}

static const struct stack_frame *find_owned(const struct stack *stack, enum frame_owner owner)
{
    for (const struct stack_frame *frame = stack->frames; frame < end_of(stack); frame++)
        if (frame->owner == owner)
            return frame;
    return NULL;
}

/* The next frame of a library, in one language. */
static const struct stack_frame *find_library(const struct stack *stack, const struct stack_frame *from,
                                              bool python)
{
    for (const struct stack_frame *frame = from; frame < end_of(stack); frame++)
        if (frame->owner == OWNER_LIBRARY && frame->python == python)
            return frame;
    return NULL;
}

/* PyTorch runs the backward pass on threads of its own, as one node for each operator of the forward pass. */
static const struct stack_frame *find_autograd_node(const struct stack *stack)
{
    const struct stack_frame *engine = NULL; /* which launches kernels too, to sum a node's results */
    for (const struct stack_frame *frame = stack->frames; frame < end_of(stack); frame++) {
        if (!g_str_has_prefix(frame->name, "torch::autograd::"))
            continue;
        if (g_str_has_suffix(frame->name, "::apply"))
            return frame;
        if (!engine && !strstr(frame->name, "::VariableType::")) /* the wrapper of every operator */
            engine = frame;
    }
    return engine;
}

/* The program of `python -c` has the name that Python gives to generated code, but is outermost. */
static const struct stack_frame *find_command_line(const struct stack *stack)
{
    const struct stack_frame *innermost = NULL, *outermost = NULL;
    for (const struct stack_frame *frame = stack->frames; frame < end_of(stack); frame++) {
        if (!frame->python)
            continue;
        outermost = frame;
        if (!innermost && strcmp(frame->file, "<string>") == 0)
            innermost = frame;
    }
    return outermost && outermost->file == (innermost ? innermost->file : NULL) ? innermost : NULL;
}

bool site_choose(struct stack *stack)
{
    /* A runtime's own thread has no other frame: its outermost stands for it. */
    stack->caller = stack->frames;
    while (stack->caller->runtime && stack->caller + 1 < end_of(stack))
        stack->caller++;

    if ((stack->site = find_owned(stack, OWNER_USER)) || (stack->site = find_autograd_node(stack)))
        return true;
    if ((stack->site = find_command_line(stack)))
        return true;
    if ((stack->site = find_library(stack, stack->frames, true)) ||
        (stack->site = find_library(stack, stack->frames, false)))
        return false;
    stack->site = stack->caller;
    return true;
}

struct walk {
    struct stack *stack;
    const struct stack_frame *at; /* NULL beyond its last frame of a library */
};

/* Texts are interned, and the order only has to put equal frames together. */
static int compare_walks(const void *left, const void *right)
{
    const struct stack_frame *a = ((const struct walk *)left)->at, *b = ((const struct walk *)right)->at;
    if (!a || !b)
        return !b - !a;
    RETURN_IF_DIFFERENT((uintptr_t)a->place, (uintptr_t)b->place);
    RETURN_IF_DIFFERENT((uintptr_t)a->name, (uintptr_t)b->name);
    return 0;
}

/* The walks are at one frame. Moves them outward until they differ; false if they never do. */
static bool walk_to_fork(struct walk *walks, guint count)
{
    while (walks[0].at) {
        bool differ = false;
        for (guint i = 0; i < count; i++) {
            if (walks[i].at)
                walks[i].at = find_library(walks[i].stack, walks[i].at + 1, walks[i].at->python);
            differ |= compare_walks(&walks[0], &walks[i]) != 0;
        }
        if (differ)
            return true;
    }
    return false;
}

/* Makes each walk's frame its site, and splits the groups of more than `crowd` that then share one. */
static void settle(struct walk *walks, guint count, guint crowd, guint later_crowd)
{
    qsort(walks, count, sizeof *walks, compare_walks);
    for (guint first = 0, end = 0; first < count; first = end) {
        for (; end < count && compare_walks(&walks[first], &walks[end]) == 0; end++)
            if (walks[end].at)
                walks[end].stack->site = walks[end].at;
        if (end - first > crowd && walk_to_fork(walks + first, end - first))
            settle(walks + first, end - first, later_crowd, later_crowd);
    }
}

void site_tell_apart(GPtrArray *stacks)
{
    g_autofree struct walk *walks = g_new(struct walk, stacks->len + 1);
    for (guint i = 0; i < stacks->len; i++) {
        struct stack *stack = stacks->pdata[i];
        walks[i] = (struct walk){stack, stack->site};
    }
    settle(walks, stacks->len, 1, MAX(stacks->len / CROWDED_SHARE, 1));
}
