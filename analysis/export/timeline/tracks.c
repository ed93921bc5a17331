/* Names, numbers and orders the groups, tracks and counters of a timeline. */
#include "export/timeline/tracks.h"

#include <string.h>

#include "model/compare.h"
#include "model/cpu.h"

/* Above every pid and tid that Linux gives: scripts tell queues from threads by that. Perfetto's older
 * versions sort threads by id, so a track's lanes get neighbouring ones. */
#define FIRST_MADE_UP_ID 5000000
#define IDS_PER_TRACK 100
#define DEVICE_ORDER (1u << 30)

/* What identifies a group, track or counter. */
struct place {
    const void *owner;
    const void *name;
    uint64_t number;
};

static guint hash_place(const void *key)
{
    const struct place *place = key;
    return (guint)(((uintptr_t)place->owner >> 4) * 8191 + ((uintptr_t)place->name >> 4) * 31 +
                   place->number);
}

static gboolean same_place(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct place)) == 0;
}

static GHashTable *new_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_place, same_place, g_free, free_value);
}

static void remember(GHashTable *table, struct place place, void *value)
{
    g_hash_table_insert(table, g_memdup2(&place, sizeof place), value);
}

static uint32_t make_up_ids(struct tracks *tracks)
{
    uint32_t first = tracks->next_id;
    tracks->next_id += IDS_PER_TRACK;
    return first;
}

/* Pids repeat across hosts, and tids also within a long run. The first to ask keeps its number. */
static bool claim(struct tracks *tracks, uint32_t id, const void *claimant)
{
    if (!id || id >= FIRST_MADE_UP_ID || g_hash_table_contains(tracks->taken_ids, GUINT_TO_POINTER(id)))
        return false;
    g_hash_table_insert(tracks->taken_ids, GUINT_TO_POINTER(id), (void *)claimant);
    return true;
}

static const struct timeline_group *add_group(struct tracks *tracks, struct place place,
                                              struct timeline_group group)
{
    struct timeline_group *kept = g_memdup2(&group, sizeof group);
    if (!claim(tracks, kept->id, kept))
        kept->id = make_up_ids(tracks);
    remember(tracks->groups, place, kept);
    tracks->format->group(tracks->writer, kept);
    return kept;
}

static const struct timeline_group *process_group(struct tracks *tracks, const struct part *part,
                                                  uint32_t pid, const struct process *process)
{
    struct place place = {part, NULL, pid};
    const struct timeline_group *group = g_hash_table_lookup(tracks->groups, &place);
    if (group)
        return group;
    g_autoptr(GString) name = g_string_new(NULL);
    int32_t rank = process ? process->rank : part->begin.rank;
    if (rank >= 0)
        g_string_printf(name, "Rank %d: ", rank);
    g_string_append(name, process && *process->name ? process->name : "Process");
    if (tracks->run->hosts > 1)
        g_string_append_printf(name, " on %s", part->begin.host);
    if (g_hash_table_contains(tracks->taken_ids, GUINT_TO_POINTER(pid)))
        g_string_append_printf(name, " (pid %u)", pid);
    return add_group(tracks, place,
                     (struct timeline_group){pid, (uint32_t)CLAMP(rank, 0, (int32_t)DEVICE_ORDER - 1),
                                             names_intern(tracks->run->names, name->str)->text});
}

static const struct timeline_group *device_group(struct tracks *tracks, const struct device *device)
{
    struct place place = {device};
    const struct timeline_group *group = g_hash_table_lookup(tracks->groups, &place);
    if (group)
        return group;
    const char *name = device->label;
    if (*device->info.compute_partition)
        name = names_printf(tracks->run->names, "%.*s, %s)", (int)strlen(name) - 1, name,
                            device->info.compute_partition)
                   ->text;
    return add_group(tracks, place, (struct timeline_group){0, DEVICE_ORDER + device->index, name});
}

static const struct timeline_group *group_of(struct tracks *tracks, const struct process *process,
                                             const struct device *device)
{
    return device ? device_group(tracks, device)
                  : process_group(tracks, process->part, process->pid, process);
}

static struct track *add_track(struct tracks *tracks, const struct timeline_group *group, const char *name,
                               uint32_t first_id)
{
    struct track *track = g_new(struct track, 1);
    *track = (struct track){group, name, first_id, .lanes = g_ptr_array_new()};
    g_ptr_array_add(tracks->all_tracks, track);
    return track;
}

static struct track *thread_track(struct tracks *tracks, const struct thread *thread)
{
    struct track **track = &tracks->of_threads[thread->index];
    if (*track)
        return *track;
    const struct timeline_group *group = group_of(tracks, thread->process, NULL);
    *track = add_track(tracks, group, *thread->name ? thread->name : "Thread", 0);
    (*track)->nests = true;
    /* A main thread takes over the id from its process. */
    if (g_hash_table_lookup(tracks->taken_ids, GUINT_TO_POINTER(thread->tid)) == group)
        g_hash_table_remove(tracks->taken_ids, GUINT_TO_POINTER(thread->tid));
    if (claim(tracks, thread->tid, *track))
        (*track)->tid = thread->tid;
    else
        (*track)->name = names_printf(tracks->run->names, "%s (tid %u)", (*track)->name, thread->tid)->text;
    return *track;
}

static struct track *named_track(struct tracks *tracks, const struct timeline_group *group, const char *name)
{
    struct place place = {group, names_intern(tracks->run->names, name)};
    struct track *track = g_hash_table_lookup(tracks->named, &place);
    if (!track)
        remember(tracks->named, place, track = add_track(tracks, group, name, 0));
    return track;
}

static int compare_queues(const void *left, const void *right)
{
    const struct queue *a = *(struct queue *const *)left, *b = *(struct queue *const *)right;
    RETURN_IF_DIFFERENT(a->device->index, b->device->index);
    RETURN_IF_DIFFERENT(a->process->rank, b->process->rank);
    RETURN_IF_DIFFERENT(a->process->id, b->process->id);
    RETURN_IF_DIFFERENT(a->info.stream - 1, b->info.stream - 1); /* so 0, which is none, comes last */
    if (!a->info.stream)
        RETURN_IF_DIFFERENT(a->info.number - 1, b->info.number - 1);
    return 0;
}

/* A stream is one track, whichever hardware queues and copy engines serve it. Its group is filled in later.
 */
static void add_queue_tracks(struct tracks *tracks)
{
    struct run *run = tracks->run;
    g_autoptr(GPtrArray) queues = g_ptr_array_new();
    g_ptr_array_extend(queues, run->queues, NULL, NULL);
    g_ptr_array_sort(queues, compare_queues);
    struct track *track = NULL;
    for (guint i = 0; i < queues->len; i++) {
        const struct queue *queue = queues->pdata[i];
        const struct process *process = queue->process;
        if (!i || compare_queues(&queues->pdata[i - 1], &queues->pdata[i]) != 0) {
            const char *name = queue->label;
            if (process->rank >= 0)
                name = names_printf(run->names, "Rank %d: %s", process->rank, name)->text;
            if (run->pids > run->parts->len)
                name = names_printf(run->names, "%s (pid %u)", name, process->pid)->text;
            track = add_track(tracks, NULL, name, make_up_ids(tracks));
            track->device = queue->device;
        }
        tracks->of_queues[queue->index] = track;
    }
}

struct track *tracks_find(struct tracks *tracks, const struct span *span)
{
    if (span->type == SPAN_DEVICE_OP)
        return tracks->of_queues[span->op.queue->index];
    if (span->type == SPAN_CPU) {
        const struct cpu_thread *thread = span->cpu.thread;
        return named_track(tracks, process_group(tracks, thread->part, thread->pid, span->process),
                           thread->track);
    }
    if (span->type == SPAN_NOTE)
        return named_track(tracks, group_of(tracks, span->process, span->note.device), span->note.track);
    if (span->type == SPAN_RANGE && (span->range.kind == IPROF_RANGE_PROCESS || !span->thread))
        return named_track(tracks, group_of(tracks, span->process, NULL), "Ranges");
    return thread_track(tracks, span->thread);
}

void tracks_declare_lane(struct tracks *tracks, struct track *track, uint32_t number,
                         struct timeline_track *lane)
{
    if (!track->group)
        track->group = device_group(tracks, track->device);
    uint32_t id = number ? 0 : track->tid;
    if (!id) {
        if (!track->first_id || (number && number % IDS_PER_TRACK == 0))
            track->first_id = make_up_ids(tracks);
        id = track->first_id + number % IDS_PER_TRACK;
    }
    uint32_t order = track->tid == track->group->id ? 0 : track->tid ? track->tid : id;
    *lane = (struct timeline_track){id, tracks->lane_count++, order, number, track->group, track->name};
    tracks->format->track(tracks->writer, lane);
}

static const struct timeline_group *sample_group(struct tracks *tracks, const struct span *span)
{
    const struct span_sample *sample = &span->sample;
    if (sample->pid)
        return process_group(tracks, sample->part, sample->pid, span->process);
    if (sample->device)
        return device_group(tracks, sample->device);
    struct place place = {sample->part->begin.host, sample->device_identity};
    const struct timeline_group *group = g_hash_table_lookup(tracks->groups, &place);
    if (group)
        return group;
    const char *name =
        names_printf(tracks->run->names, "GPU %s on %s", sample->device_identity, sample->part->begin.host)
            ->text;
    return add_group(tracks, place, (struct timeline_group){0, G_MAXINT32, name});
}

struct counter *tracks_counter(struct tracks *tracks, const struct span *span)
{
    static const char *const memories[IPROF_MEMORY_COUNT] = {"Allocated memory", "Pinned host memory",
                                                             "Managed memory"};
    struct timeline_counter declared = {.index = tracks->all_counters->len};
    if (span->type == SPAN_ALLOCATION) {
        declared.group = group_of(tracks, span->process, span->allocation.device);
        declared.name = memories[span->allocation.memory];
        declared.unit = "bytes";
    } else {
        declared.group = sample_group(tracks, span);
        declared.name = *span->sample.name->text ? span->sample.name->text : "(unnamed)";
        declared.unit = "value";
    }
    struct place place = {declared.group, declared.name};
    struct counter *counter = g_hash_table_lookup(tracks->counters, &place);
    if (counter)
        return counter;
    counter = g_new0(struct counter, 1);
    counter->declared = declared;
    remember(tracks->counters, place, counter);
    g_ptr_array_add(tracks->all_counters, counter);
    tracks->format->counter(tracks->writer, &counter->declared);
    return counter;
}

struct track *tracks_of_run(struct tracks *tracks)
{
    return named_track(
        tracks, add_group(tracks, (struct place){0}, (struct timeline_group){.name = "iprof-c"}), "Run");
}

static void free_track(void *data)
{
    struct track *track = data;
    g_ptr_array_unref(track->lanes);
    g_free(track->lane_index.busy_until_ns);
    g_free(track);
}

void tracks_init(struct tracks *tracks, struct run *run, const struct timeline_format *format, void *writer)
{
    *tracks = (struct tracks){.run = run,
                              .format = format,
                              .writer = writer,
                              .of_threads = g_new0(struct track *, run->threads->len),
                              .of_queues = g_new0(struct track *, run->queues->len),
                              .groups = new_table(g_free),
                              .named = new_table(NULL),
                              .counters = new_table(NULL),
                              .all_tracks = g_ptr_array_new_with_free_func(free_track),
                              .all_counters = g_ptr_array_new_with_free_func(g_free),
                              .taken_ids = g_hash_table_new(NULL, NULL),
                              .next_id = FIRST_MADE_UP_ID};
    add_queue_tracks(tracks);
}

void tracks_clear(struct tracks *tracks)
{
    g_free(tracks->of_threads);
    g_free(tracks->of_queues);
    g_hash_table_unref(tracks->groups);
    g_hash_table_unref(tracks->named);
    g_hash_table_unref(tracks->counters);
    g_ptr_array_unref(tracks->all_tracks);
    g_ptr_array_unref(tracks->all_counters);
    g_hash_table_unref(tracks->taken_ids);
}
