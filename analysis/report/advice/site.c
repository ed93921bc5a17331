/* Writes the call site of a finding or an idle gap. */
#include "report/advice/site.h"

static const struct stack_frame *frame_of(struct stacks *stacks, struct site site)
{
    const struct stack *stack =
        site.function ? stacks_find(stacks, site.function->process, site.stack) : NULL;
    return stack ? stack->site : site.frame;
}

bool site_is_users(struct stacks *stacks, struct site site)
{
    const struct stack_frame *frame = frame_of(stacks, site);
    return frame && frame->owner == OWNER_USER;
}

char *site_text(struct stacks *stacks, struct site site)
{
    const struct stack_frame *frame = frame_of(stacks, site);
    return frame ? g_strdup(frame->label) : NULL;
}

void site_json(struct stacks *stacks, struct site site, struct json *json)
{
    const struct stack_frame *frame = frame_of(stacks, site);
    if (!frame)
        return;
    json_begin_object(json, "callsite");
    json_text(json, "function", frame->function);
    json_text(json, "file", frame->file);
    json_unsigned(json, "line", frame->line);
    json_end_object(json);
}
