/* Finds a run's command and ending among its parts. */
#include "model/ending.h"

#include "model/compare.h"
#include "write/text.h"

static int compare_parts(const struct part *a, const struct part *b)
{
    RETURN_IF_DIFFERENT(b->begun, a->begun);
    RETURN_IF_DIFFERENT(a->begin.rank, b->begin.rank);
    RETURN_IF_DIFFERENT(a->id, b->id);
    return 0;
}

static const struct part *first_part(const struct run *run)
{
    const struct part *first = NULL;
    for (guint i = 0; i < run->parts->len; i++)
        if (!first || compare_parts(run->parts->pdata[i], first) < 0)
            first = run->parts->pdata[i];
    return first;
}

GPtrArray *run_command(const struct run *run)
{
    GPtrArray *words = g_ptr_array_new();
    const struct part *part = first_part(run);
    for (guint i = 0; part && i < part->properties->len; i++) {
        const struct property *property = part->properties->pdata[i];
        if (g_str_equal(property->key, "argv"))
            g_ptr_array_add(words, (char *)property->value);
    }
    return words;
}

char *run_command_line(const struct run *run)
{
    g_autoptr(GPtrArray) words = run_command(run);
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++)
        text_append_shell_word(g_string_append(line, i ? " " : ""), words->pdata[i]);
    return g_string_free(line, false);
}

const struct iprof_part_end *run_ending(const struct run *run)
{
    const struct part *failed = NULL, *succeeded = NULL;
    for (guint i = 0; i < run->parts->len; i++) {
        const struct part *part = run->parts->pdata[i];
        if (!part->ended || part->end.running)
            continue;
        if (!part->end.signal && !part->end.exit_code)
            succeeded = part;
        else if (!failed || compare_parts(part, failed) < 0)
            failed = part;
    }
    return failed ? &failed->end : succeeded ? &succeeded->end : NULL;
}
