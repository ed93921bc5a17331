/* Folded stacks, for flame graphs: "ROOT;outermost;...;innermost;API FUNCTION NANOSECONDS". Under the root
 * `host` is the time in the calls, and under `device` that of the operations which they launched. The sums
 * come from the totals; the detail, as far as it goes, adds the operations' names. With --cpu, the root `cpu`
 * has the sampled CPU time, and `waiting` the time for which threads were blocked. */
#include <string.h>

#include "export/html/flame.h"
#include "model/cpu.h"
#include "model/stacks.h"
#include "output.h"
#include "write/text.h"

#define WHAT "the folded stacks"

struct folded {
    struct run *run;
    struct file *file;    /* NULL if the stacks are only for the page's flame graph */
    GHashTable *launched; /* by struct stack: a table from struct name to nanoseconds */
    GTree *lines;         /* from each line to its nanoseconds; set by `end` */
};

static void *open_folded(struct analysis *analysis, GError **error)
{
    const char *path = options_text(analysis->options, "folded");
    struct file *file = path && !analysis->baseline ? file_create(path, WHAT, error) : NULL;
    if (!file && (path || analysis->baseline || !options_text(analysis->options, "html")))
        return NULL;
    struct folded *self = g_new(struct folded, 1);
    *self = (struct folded){analysis->run, file,
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
    return self;
}

static bool begin(void *data, unsigned *types, GError **error)
{
    const struct run *run = ((struct folded *)data)->run;
    *types = SPAN_BIT(SPAN_DEVICE_OP);
    for (guint i = 0; i < run->parts->len; i++)
        if (((const struct part *)run->parts->pdata[i])->begin.flags &
            (IPROF_RECORD_STACKS | IPROF_RECORD_CPU))
            return true;
    *types = 0;
    if (!((struct folded *)data)->file)
        return true;
    g_set_error(error, ANALYSIS_ERROR, 0,
                "cannot write " WHAT ": the run has no call stacks. Record it again with --stacks or --cpu.");
    return false;
}

static uint64_t *counter(GHashTable *table, const void *key)
{
    uint64_t *value = g_hash_table_lookup(table, key);
    if (!value)
        g_hash_table_insert(table, (void *)key, value = g_new0(uint64_t, 1));
    return value;
}

static void take_span(void *data, const struct span *span)
{
    struct folded *self = data;
    const struct stack *stack = stacks_find(self->run->stacks, span->process, span->op.stack);
    if (!stack)
        return;
    GHashTable *names = g_hash_table_lookup(self->launched, stack);
    if (!names)
        g_hash_table_insert(self->launched, (void *)stack,
                            names = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    *counter(names, span->op.operation->name) += span_duration_ns(span);
}

static void append_frame(GString *line, const char *name)
{
    g_string_append_c(line, ';');
    gsize start = line->len;
    text_append_safe(line, name, -1);
    g_strdelimit(line->str + start, ";", ':');
}

static GString *fold(const char *root, const struct stack *stack, const struct function *called)
{
    GString *line = g_string_new(root);
    for (const struct stack_frame *frame = stack->frames + stack->count; frame-- > stack->caller;)
        append_frame(line, *frame->function ? frame->function : frame->place);
    append_frame(line, called->name->text);
    return line;
}

static void add_line(GTree *lines, const GString *line, uint64_t time_ns)
{
    if (!time_ns)
        return;
    uint64_t *sum = g_tree_lookup(lines, line->str);
    if (!sum)
        g_tree_insert(lines, g_strdup(line->str), sum = g_new0(uint64_t, 1));
    *sum += time_ns;
}

/* Names as much of `device_ns` as the operations seen at this stack still account for. */
static void add_device_lines(GTree *lines, GString *line, GHashTable *names, uint64_t device_ns)
{
    gsize length = line->len;
    GHashTableIter iterator;
    if (names)
        g_hash_table_iter_init(&iterator, names);
    for (void *name, *value; names && device_ns && g_hash_table_iter_next(&iterator, &name, &value);) {
        uint64_t *left_ns = value, share_ns = MIN(*left_ns, device_ns);
        *left_ns -= share_ns;
        device_ns -= share_ns;
        append_frame(line, ((const struct name *)name)->text);
        add_line(lines, line, share_ns);
        g_string_truncate(line, length);
    }
    add_line(lines, line, device_ns);
}

static void add_total(struct folded *self, struct process *process, const struct total *total, GTree *lines)
{
    const struct stack *stack =
        total->key.kind == IPROF_TOTAL_SITE ? stacks_find(self->run->stacks, process, total->key.a) : NULL;
    const struct function *called = stack ? run_function(self->run, process, total->key.b) : NULL;
    if (!called || called->hidden)
        return;
    g_autoptr(GString) host = fold("host", stack, called);
    g_autoptr(GString) device = fold("device", stack, called);
    add_line(lines, host, total->values[IPROF_TIME]);
    add_device_lines(lines, device, g_hash_table_lookup(self->launched, stack),
                     total->values[IPROF_DEVICE_TIME]);
}

static void add_sampled(struct run *run, const struct cpu_total *total, GTree *lines)
{
    const struct stack *stack = stacks_find_sampled(run->stacks, total->part, total->stack);
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint32_t depth = stack ? stack->count : 0; depth-- > 0;) {
        const struct stack_frame *frame = &stack->frames[depth];
        /* Offsets would give each sample in a stripped library a line of its own. */
        g_autofree char *module =
            *frame->function || !*frame->module ? NULL : g_path_get_basename(frame->module);
        append_frame(line, *frame->function ? frame->function : module ? module : frame->place);
    }
    if (!stack)
        append_frame(line, "(no stack)");
    add_line(lines, g_string_prepend(line, "cpu"), total->time_ns);
    add_line(lines, g_string_prepend(g_string_erase(line, 0, strlen("cpu")), "waiting"), total->waiting_ns);
}

static gboolean write_line(void *line, void *time_ns, void *data)
{
    struct file *file = data;
    g_string_append_printf(file->buffer, "%s %" G_GUINT64_FORMAT "\n", (char *)line, *(uint64_t *)time_ns);
    file_drain(file);
    return false;
}

static int compare_texts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

static bool end(void *data, GError **error)
{
    struct folded *self = data;
    GTree *lines = self->lines = g_tree_new_full(compare_texts, NULL, g_free, g_free);
    for (guint i = 0; i < self->run->processes->len; i++) {
        struct process *process = self->run->processes->pdata[i];
        EACH_TOTAL (total, &process->totals)
            add_total(self, process, total, lines);
    }
    for (guint i = 0; i < self->run->cpu->totals->len; i++)
        add_sampled(self->run, self->run->cpu->totals->pdata[i], lines);
    if (!self->file)
        return true;
    g_tree_foreach(lines, write_line, self->file);
    return file_commit(g_steal_pointer(&self->file), WHAT, error);
}

static void write_json(void *data, struct json *json)
{
    const struct folded *self = data;
    if (json->is_for_page && self->lines)
        flame_json(self->lines, json);
}

static void close_folded(void *data)
{
    struct folded *self = data;
    file_discard(self->file);
    g_hash_table_unref(self->launched);
    g_clear_pointer(&self->lines, g_tree_unref);
    g_free(self);
}

const struct output folded_output = {.default_path = "stacks.folded",
                                     .open = open_folded,
                                     .begin = begin,
                                     .span = take_span,
                                     .end = end,
                                     .json = write_json,
                                     .close = close_folded};
