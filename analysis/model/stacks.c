#include "model/stacks.h"

#include <inttypes.h>
#include <string.h>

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
    struct stack_frame frame; /* `function` is still the symbol */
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
                                    .runtime = event->runtime}};
    g_hash_table_add(stacks->frames, g_memdup2(&frame, sizeof frame));
}

void stacks_event(struct stacks *stacks, enum iprof_event kind, const union iprof_any_event *event)
{
    if (kind == IPROF_EVENT_stack)
        add_stack(stacks, &event->stack);
    else if (kind == IPROF_EVENT_frame)
        add_frame(stacks, &event->frame);
}

static const char *last_component(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void append_frame(const struct run *run, GArray *frames, struct stack_frame frame)
{
    struct name *symbol = names_intern(run->names, frame.function);
    frame.function = (run->options->basenames ? names_base : names_demangled)(run->names, symbol)->text;
    /* Line 0 is what compilers give to one call that they have made of several. */
    if (*frame.file && !frame.line)
        frame.place = names_printf(run->names, "%s:?", last_component(frame.file))->text;
    else if (*frame.file)
        frame.place = names_printf(run->names, "%s:%u", last_component(frame.file), frame.line)->text;
    else
        frame.place = names_printf(run->names, "%s%s0x%" PRIx64, last_component(frame.module),
                                   *frame.module ? "+" : "", frame.offset)
                          ->text;
    g_array_append_val(frames, frame);
}

static void resolve(const struct stacks *stacks, struct recorded_stack *stack)
{
    const char *unknown = names_intern(stacks->run->names, "")->text;
    GArray *frames = g_array_new(false, false, sizeof(struct stack_frame));
    for (uint32_t i = 0; i < stack->address_count; i++) {
        struct key key = {stack->key.process, stack->addresses[i]};
        for (const struct recorded_frame *found; (found = g_hash_table_lookup(stacks->frames, &key));) {
            if (key.level++)
                g_array_index(frames, struct stack_frame, frames->len - 1).inlined = true;
            append_frame(stacks->run, frames, found->frame);
        }
        if (!key.level)
            append_frame(stacks->run, frames,
                         (struct stack_frame){
                             .function = unknown, .file = unknown, .module = unknown, .offset = key.number});
    }
    struct stack *resolved = &stack->resolved;
    resolved->count = frames->len;
    resolved->frames = (void *)g_array_free(frames, false);
    /* A runtime's own thread has no frame of the program's: its outermost stands for it. */
    resolved->site = resolved->frames;
    while (resolved->site->runtime && resolved->site < &resolved->frames[resolved->count - 1])
        resolved->site++;
}

const struct stack *stacks_find(struct stacks *stacks, const struct process *process, uint32_t id)
{
    struct recorded_stack *stack = g_hash_table_lookup(stacks->stacks, &(struct key){process->id, id});
    if (stack && !stack->resolved.frames)
        resolve(stacks, stack);
    return stack ? &stack->resolved : NULL;
}
