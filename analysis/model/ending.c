/* Finds a run's command and ending among its parts. */
#include "model/ending.h"

#include "model/compare.h"
#include "write/text.h"

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = *(struct part *const *)left, *b = *(struct part *const *)right;
    RETURN_IF_DIFFERENT(b->begun, a->begun);
    RETURN_IF_DIFFERENT(a->begin.rank, b->begin.rank);
    RETURN_IF_DIFFERENT(a->id, b->id);
    return 0;
}

GPtrArray *run_parts_by_rank(const struct run *run)
{
    GPtrArray *parts = g_ptr_array_new();
    g_ptr_array_extend(parts, run->parts, NULL, NULL);
    g_ptr_array_sort(parts, compare_parts);
    return parts;
}

GPtrArray *run_command(const struct run *run)
{
    GPtrArray *words = g_ptr_array_new();
    g_autoptr(GPtrArray) parts = run_parts_by_rank(run);
    const struct part *part = parts->len ? parts->pdata[0] : NULL;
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
        else if (!failed || compare_parts(&part, &failed) < 0)
            failed = part;
    }
    return failed ? &failed->end : succeeded ? &succeeded->end : NULL;
}
