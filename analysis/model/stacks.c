/* Joins the `stack` and `frame` events of a run into stacks of source positions. */
#include "model/stacks.h"

#include <inttypes.h>
#include <string.h>

#include "model/frame_owner.h"
#include "model/site_choice.h"
#include "write/text.h"

/* A stack by its id, or a frame by its address and level. */
struct key {
    uint64_t process;
    uint64_t number;
    uint64_t level;
};

struct recorded_stack {
    struct key key;
    struct stack resolved; /* at its first use */
    uint32_t address_count;
    uint64_t addresses[];
};

struct recorded_frame {
    struct key key;
    struct stack_frame frame; /* until its first use, `function` is the symbol and there is no `place` */
    bool packaged;
};

struct stacks {
    struct run *run;
    GHashTable *stacks, *frames;
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    return (guint)(((key->process * 31 + key->level) * 8191 + key->number) * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct key)) == 0;
}

static void free_stack(void *data)
{
    struct recorded_stack *stack = data;
    g_free((void *)stack->resolved.frames);
    g_free(stack);
}

struct stacks *stacks_new(struct run *run)
{
    struct stacks *stacks = g_new(struct stacks, 1);
    *stacks = (struct stacks){run, g_hash_table_new_full(hash_key, same_key, free_stack, NULL),
                              g_hash_table_new_full(hash_key, same_key, g_free, NULL)};
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    g_hash_table_unref(stacks->stacks);
    g_hash_table_unref(stacks->frames);
    g_free(stacks);
}

static void add_stack(struct stacks *stacks, const struct iprof_stack *event)
{
    struct key key = {event->process, event->id};
    if (!event->id || !event->addresses.count || g_hash_table_contains(stacks->stacks, &key))
        return;
    size_t bytes = event->addresses.count * sizeof(uint64_t);
    struct recorded_stack *stack = g_malloc0(sizeof *stack + bytes);
    stack->key = key;
    stack->address_count = event->addresses.count;
    memcpy(stack->addresses, event->addresses.items, bytes);
    g_hash_table_add(stacks->stacks, stack);
}

static void add_frame(struct stacks *stacks, const struct iprof_frame *event)
{
    struct names *names = stacks->run->names;
    struct recorded_frame frame = {{event->process, event->address, event->level},
                                   {.function = names_intern(names, event->function)->text,
                                    .file = names_intern(names, event->file)->text,
                                    .line = event->line,
                                    .module = names_intern(names, event->module)->text,
                                    .offset = event->offset,
                                    .python = event->address & IPROF_PYTHON_ADDRESS,
                                    .runtime = event->runtime},
                                   event->packaged};
    g_hash_table_add(stacks->frames, g_memdup2(&frame, sizeof frame));
}

void stacks_event(struct stacks *stacks, enum iprof_event kind, const union iprof_any_event *event)
{
    if (kind == IPROF_EVENT_stack)
        add_stack(stacks, &event->stack);
    else if (kind == IPROF_EVENT_frame)
        add_frame(stacks, &event->frame);
}

static const char *place_of(struct names *names, const struct stack_frame *frame)
{
    if (*frame->file && frame->line)
        return names_printf(names, "%s:%u", text_file_name(frame->file), frame->line)->text;
    if (*frame->file) /* compilers give line 0 to one call that they have made of several */
        return names_printf(names, "%s:?", text_file_name(frame->file))->text;
    if (frame->python)
        return names_intern(names, "(Python)")->text;
    return names_printf(names, "%s%s0x%" PRIx64, text_file_name(frame->module), *frame->module ? "+" : "",
                        frame->offset)
        ->text;
}

static struct stack_frame describe(const struct run *run, struct recorded_frame *recorded)
{
    struct stack_frame *frame = &recorded->frame;
    if (frame->place)
        return *frame;
    struct name *symbol = names_intern(run->names, frame->function);
    frame->name = frame->python ? symbol->text : names_base(run->names, symbol)->text;
    frame->function =
        frame->python || run->options->basenames ? frame->name : names_demangled(run->names, symbol)->text;
    frame->place = place_of(run->names, frame);
    frame->label =
        *frame->name ? names_printf(run->names, "%s (%s)", frame->name, frame->place)->text : frame->place;
    frame->owner = frame_owner_of(frame, recorded->packaged, run->options->skip_frames);
    return *frame;
}

static void append_frames(const struct stacks *stacks, struct key key, bool has_python, GArray *frames)
{
    const char *unknown = names_intern(stacks->run->names, "")->text;
    bool is_python = key.number & IPROF_PYTHON_ADDRESS;
    struct recorded_frame stand_in = {.frame = {.function = unknown,
                                                .file = unknown,
                                                .module = unknown,
                                                .offset = is_python ? 0 : key.number,
                                                .python = is_python}};
    struct recorded_frame *found = g_hash_table_lookup(stacks->frames, &key);
    for (found = found ? found : &stand_in; found;) {
        struct stack_frame frame = describe(stacks->run, found);
        key.level++;
        found = g_hash_table_lookup(stacks->frames, &key);
        frame.inlined = found != NULL;
        if (!has_python || is_python || frame.owner != OWNER_INTERPRETER)
            g_array_append_val(frames, frame);
    }
}

/* Returns what site_choose() does. */
static bool resolve(const struct stacks *stacks, struct recorded_stack *stack)
{
    bool has_python = false;
    for (uint32_t i = 0; i < stack->address_count; i++)
        has_python |= (stack->addresses[i] & IPROF_PYTHON_ADDRESS) != 0;
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct stack_frame));
    for (uint32_t i = 0; i < stack->address_count; i++)
        append_frames(stacks, (struct key){stack->key.process, stack->addresses[i]}, has_python, frames);
    stack->resolved.count = frames->len;
    stack->resolved.frames = g_memdup2(frames->data, frames->len * sizeof(struct stack_frame));
    return site_choose(&stack->resolved);
}

/* The site of a call's stack may depend on the others, so the first use of one resolves them all. */
static void resolve_calls(const struct stacks *stacks)
{
    g_autoptr(GPtrArray) undecided = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, stacks->stacks);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct recorded_stack *stack = item;
        bool is_sampled = stack->key.process == iprof_part_of(stack->key.process);
        if (!is_sampled && !stack->resolved.frames && !resolve(stacks, stack))
            g_ptr_array_add(undecided, &stack->resolved);
    }
    site_tell_apart(undecided);
}

const struct stack *stacks_find(struct stacks *stacks, const struct process *process, uint32_t id)
{
    struct recorded_stack *stack = g_hash_table_lookup(stacks->stacks, &(struct key){process->id, id});
    if (stack && !stack->resolved.frames)
        resolve_calls(stacks);
    return stack && stack->resolved.frames ? &stack->resolved : NULL;
}

const struct stack *stacks_find_sampled(struct stacks *stacks, const struct part *part, uint32_t id)
{
    struct recorded_stack *stack = g_hash_table_lookup(stacks->stacks, &(struct key){part->id, id});
    if (stack && !stack->resolved.frames)
        resolve(stacks, stack);
    return stack ? &stack->resolved : NULL;
}
