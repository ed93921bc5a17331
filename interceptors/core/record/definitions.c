/* Packs events into the process's shared memory, where the launcher finds them. */
#include "core/record/definitions.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/guest/map.h"
#include "core/record/arena.h"
#include "core/record/process.h"
#include "iprof/definition.h"

size_t define_event(enum iprof_event kind, const void *event)
{
    /* A text that does not fit a sub-buffer would take its event with it. */
    size_t max_text = this_process.control->max_event_bytes - 1024;
    if (max_text > IPROF_MAX_TEXT)
        max_text = IPROF_MAX_TEXT;

    size_t bytes = iprof_definition_pack(kind, event, max_text, NULL);
    struct iprof_definition *definition = arena_take(sizeof *definition + bytes);
    if (!definition)
        return 0;
    definition->kind = kind;
    definition->bytes = bytes;
    iprof_definition_pack(kind, event, max_text, definition->event);
    definition->event[0] = this_process.id;
    arena_push(&arena_header->definitions, definition, &definition->next);
    return sizeof *definition + bytes;
}

void define_warning(enum iprof_loss loss, const char *format, ...)
{
    static struct map given;
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    uint64_t key = hash_bytes(this_process.id, text, length);
    if (!map_get(&given, key)) {
        map_set(&given, key, &given);
        DEFINE(warning, .loss = loss, .text = text);
    }
    free(text);
}

void definitions_inherit(const struct iprof_shared_process *parent, iprof_offset newest)
{
    for (iprof_offset offset = newest; offset;) {
        const struct iprof_definition *definition = (const void *)((const char *)parent + offset);
        union iprof_any_event event;
        if (iprof_event_is(definition->kind, IPROF_INHERITED) &&
            iprof_definition_unpack(definition, &event) &&
            !(definition->kind == IPROF_EVENT_label && event.label.target == IPROF_LABEL_THREAD))
            define_event(definition->kind, &event);
        offset = definition->next;
    }
}
