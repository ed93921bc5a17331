/* The program could write anywhere in its file, and may still be running, so every offset is checked and
 * every thread is copied before it is used. */
#include "summary/read_shared.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "iprof/clock.h"
#include "iprof/definition.h"
#include "iprof/fold.h"
#include "record/gap_list.h"

/* A busy thread changes while it is copied; sooner or later a copy falls between two of its transactions. */
#define COPY_ATTEMPTS 10000

struct collector {
    const struct iprof_control *control;
    collect_sink *sink;
    void *data;

    const char *base; /* of the process being read */
    size_t size;
    uint64_t process;
    uint64_t totals;
    bool damaged;
};

struct total {
    struct iprof_total_key key;
    uint64_t values[IPROF_TOTAL_VALUES];
};

/* One thread at one moment. */
struct thread_copy {
    uint64_t commit;
    GArray *totals; /* struct total */
    bool has_workspace;
    struct iprof_workspace workspace;
};

#define GIVE(collector, event, ...)                           \
    (collector)->sink((collector)->data, IPROF_EVENT_##event, \
                      &(struct iprof_##event){.process = (collector)->process, __VA_ARGS__})

static const void *item_at(struct collector *collector, iprof_offset offset, size_t bytes)
{
    if (offset && offset % 8 == 0 && offset <= collector->size && bytes <= collector->size - offset)
        return collector->base + offset;
    collector->damaged |= offset != 0;
    return NULL;
}

/* Runs over a list whose items have a `next`; a damaged one could be a circle. */
#define EACH_ITEM(collector, type, item, head)                                                 \
    for (size_t item##_left = (collector)->size / sizeof(type); item##_left; item##_left = 0)  \
        for (const type *item = item_at(collector, head, sizeof(type)); item && --item##_left; \
             item = item_at(collector, item->next, sizeof(type)))

static void give_definitions(struct collector *collector, iprof_offset newest)
{
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    EACH_ITEM (collector, struct iprof_definition, definition, newest)
        g_ptr_array_add(definitions, (void *)definition);

    for (guint i = definitions->len; i-- > 0;) {
        const struct iprof_definition *definition = definitions->pdata[i];
        size_t room = collector->size - (size_t)((const char *)definition->event - collector->base);
        union iprof_any_event event;
        if (definition->bytes <= room && iprof_definition_unpack(definition, &event))
            collector->sink(collector->data, definition->kind, &event);
        else
            collector->damaged = true;
    }
}

/* Returns false if the thread moved on meanwhile. */
static bool try_copy_thread(struct collector *collector, const struct iprof_shared_thread *thread,
                            struct thread_copy *copy)
{
    copy->commit = thread->commit;
    iprof_offset workspace_offset = thread->workspace;
    const struct iprof_workspace *workspace = item_at(collector, workspace_offset, sizeof *workspace);
    copy->has_workspace = workspace && workspace->number == (uint32_t)copy->commit;
    if (workspace) {
        /* First, since memcpy() keeps no order: later slots may still hold the previous block's records. */
        uint32_t used = workspace->used;
        memcpy(&copy->workspace, workspace, sizeof *workspace);
        copy->workspace.used = used;
    }

    g_array_set_size(copy->totals, 0);
    EACH_ITEM (collector, struct iprof_cell, cell, thread->cells) {
        struct total total = {.key = cell->key};
        memcpy(total.values, cell->values, sizeof total.values);
        atomic_thread_fence(memory_order_acquire);
        if (cell->stamp == copy->commit)
            memcpy(total.values, cell->before, sizeof total.values);
        g_array_append_val(copy->totals, total);
    }
    if (!workspace)
        copy->workspace.depth = 0;
    atomic_thread_fence(memory_order_acquire);
    return thread->commit == copy->commit && thread->workspace == workspace_offset;
}

static guint hash_key(const void *data)
{
    const struct iprof_total_key *key = data;
    return ((key->kind * 31 + key->a) * 31 + key->b) * 31 + key->c;
}

static gboolean keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct iprof_total_key)) == 0;
}

static uint64_t *find_total(void *totals, struct iprof_total_key key)
{
    struct total *total = g_hash_table_lookup(totals, &key);
    if (!total) {
        total = g_new0(struct total, 1);
        total->key = key;
        g_hash_table_add(totals, total);
    }
    return total->values;
}

static void give_totals(struct collector *collector, uint32_t thread, GHashTable *totals)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, totals);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct total *total = item;
        uint32_t count = IPROF_TOTAL_VALUES;
        while (count && !total->values[count - 1])
            count--;
        if (!count)
            continue;
        GIVE(collector, total, .thread = thread, .kind = total->key.kind, .a = total->key.a,
             .b = total->key.b, .c = total->key.c, .values = {total->values, count});
        collector->totals++;
    }
}

/* The block's end is whatever moment we can read on both clocks. */
static void close_clock(const struct collector *collector, struct iprof_workspace *block)
{
    if (block->clock.scale)
        return;
    struct iprof_anchor now = iprof_anchor_now(collector->control->use_cycle_counter);
    block->clock.scale = iprof_block_scale(now.ns - block->clock.start_ns, now.ticks - block->start_ticks);
}

static void give_unfinished(struct collector *collector, uint32_t thread, const struct iprof_workspace *block)
{
    for (uint32_t depth = 0; depth < MIN(block->depth, IPROF_MAX_DEPTH); depth++) {
        const struct iprof_shared_frame *frame = &block->frames[depth];
        GIVE(collector, unfinished, .thread = thread, .call = frame->call, .function = frame->function,
             .caller = frame->caller, .depth = depth, .start_ns = iprof_frame_start_ns(block, depth));
    }
}

static bool keeps_detail(const struct collector *collector)
{
    return collector->control->flags & IPROF_RECORD_DETAIL && !collector->control->detail_end_ns;
}

static void give_thread(struct collector *collector, const struct iprof_shared_thread *thread,
                        struct thread_copy *copy)
{
    int attempts = COPY_ATTEMPTS;
    while (!try_copy_thread(collector, thread, copy) && --attempts)
        ;
    g_autoptr(GHashTable) totals = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
    for (guint i = 0; i < copy->totals->len; i++) {
        const struct total *total = &g_array_index(copy->totals, struct total, i);
        iprof_total_merge(total->key.kind, find_total(totals, total->key), total->values);
    }

    struct iprof_workspace *block = &copy->workspace;
    uint32_t blocks = (uint32_t)copy->commit;
    uint32_t used = copy->has_workspace ? MIN(block->used, IPROF_BLOCK_SLOTS) : 0;
    if (used || block->depth)
        close_clock(collector, block);
    if (used) {
        iprof_fold_block(block->records, used, block->clock, find_total, totals);
        if (keeps_detail(collector))
            GIVE(collector, block, .thread = thread->id, .number = blocks, .start_ns = block->clock.start_ns,
                 .scale = block->clock.scale, .slots = {(const uint64_t *)block->records, used * 2});
        blocks++;
    }
    give_unfinished(collector, thread->id, block);
    give_totals(collector, thread->id, totals);
    GIVE(collector, thread_end, .thread = thread->id, .blocks = blocks, .lost_calls = thread->lost_calls);
}

G_GNUC_PRINTF(3, 4)
static void give_warning(struct collector *collector, enum iprof_loss loss, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GIVE(collector, warning, .loss = loss, .text = text);
}

/* A process is running if it still has its file mapped: its pid alone may be a zombie's, or be kept by exec.
 */
static bool is_running(uint32_t pid, const char *file_name)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid);
    g_autofree char *ending = g_strdup_printf("/%s\n", file_name);
    g_autofree char *maps = NULL;
    return g_file_get_contents(path, &maps, NULL, NULL) && strstr(maps, ending);
}

static void give_process(struct collector *collector, const char *file_name, uint64_t end_ns)
{
    const struct iprof_shared_process *header = (const void *)collector->base;
    uint64_t exit_ns = header->exit_ns;
    bool running = !exit_ns && is_running(header->pid, file_name);

    struct thread_copy *copy = g_new0(struct thread_copy, 1);
    copy->totals = g_array_new(false, false, sizeof(struct total));
    EACH_ITEM (collector, struct iprof_shared_thread, thread, header->threads)
        give_thread(collector, thread, copy);
    g_array_unref(copy->totals);
    g_free(copy);
    /* Last, so that whatever a running process has used by now is defined. */
    give_definitions(collector, header->definitions);

    if (header->exhausted || header->lost_calls)
        give_warning(collector, IPROF_LOSS_TOTALS,
                     "process %u ran out of shared memory: some of its calls or names are missing",
                     header->pid);
    if (header->detail_stalled)
        give_warning(collector, IPROF_LOSS_NONE, "LTTng stopped taking events from process %u", header->pid);
    if (collector->damaged)
        give_warning(collector, IPROF_LOSS_TOTALS, "process %u overwrote part of its totals", header->pid);
    GIVE(collector, process_end, .end_ns = exit_ns ? exit_ns : end_ns, .running = running,
         .totals = collector->totals);
}

/* Sets collector->base and size. Returns 0 or an errno: ENOENT if the file is not ready. */
static int map_process(struct collector *collector, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    /* Reading a hole in a full file system raises SIGBUS. The program fills its file from the start. */
    off_t filled = lseek(fd, 0, SEEK_HOLE);
    struct stat status;
    int cause = ENOENT;
    if (fstat(fd, &status) == 0 && filled >= (off_t)sizeof(struct iprof_shared_process)) {
        /* The whole has room for what a running process adds, but `ulimit -v` may not allow it. */
        void *memory = mmap(NULL, collector->size = status.st_size, PROT_READ, MAP_SHARED, fd, 0);
        if (memory == MAP_FAILED)
            memory = mmap(NULL, collector->size = filled, PROT_READ, MAP_SHARED, fd, 0);
        cause = memory == MAP_FAILED ? errno : 0;
        collector->base = memory == MAP_FAILED ? NULL : memory;
    }
    close(fd);
    return cause;
}

/* False if there is no such process: it may have died before its file was ready. */
static bool collect_process(struct collector collector, const char *shared_dir, uint32_t number,
                            uint64_t end_ns)
{
    g_autofree char *file_name = g_strdup_printf(IPROF_PROCESS_PREFIX "%u", number);
    g_autofree char *path = g_build_filename(shared_dir, file_name, NULL);
    int cause = map_process(&collector, path);
    if (cause && cause != ENOENT)
        give_warning(&collector, IPROF_LOSS_TOTALS, "the totals of a process could not be read: %s",
                     g_strerror(cause));
    if (!collector.base)
        return false;

    bool is_ready = ((const struct iprof_shared_process *)collector.base)->magic == IPROF_SHARED_MAGIC;
    collector.process = collector.control->part | number;
    if (is_ready)
        give_process(&collector, file_name, end_ns);
    munmap((void *)collector.base, collector.size);
    return is_ready;
}

uint32_t collect_processes(const char *shared_dir, const struct iprof_control *control, uint64_t end_ns,
                           collect_sink *sink, void *data)
{
    struct collector collector = {.control = control, .sink = sink, .data = data, .process = control->part};
    uint32_t numbers = MIN(control->processes, (1u << IPROF_PROCESS_BITS) - 1);
    uint32_t collected = 0;
    for (uint32_t number = 1; number <= numbers; number++)
        collected += collect_process(collector, shared_dir, number, end_ns);
    for (uint32_t i = 0; i < MIN(control->switch_count, IPROF_MAX_SWITCHES); i++) {
        g_autofree char *value = g_strdup_printf("%" G_GUINT64_FORMAT, control->switches[i]);
        GIVE(&collector, property, .key = "switch", .index = i, .value = value);
    }
    if (control->lost_processes)
        give_warning(&collector, IPROF_LOSS_TOTALS,
                     "%u processes were not traced: there was no room for their totals in shared memory",
                     control->lost_processes);
    g_autoptr(GArray) gaps = gap_list_warnings(shared_dir, control);
    for (guint i = 0; i < gaps->len; i++) {
        const struct iprof_warning *gap = &g_array_index(gaps, struct iprof_warning, i);
        GIVE(&collector, warning, .loss = gap->loss, .text = gap->text);
    }
    return collected;
}
