/* Compares a late rank's totals with the other ranks', and words the largest difference. */
#include "report/communication/excess.h"

#include "model/extrapolation.h"
#include "write/text.h"

/* In the order in which they are preferred as the cause: a kernel says more than the wait for it. */
enum work {
    WORK_KERNEL,
    WORK_RANGE,
    WORK_CALL,
    WORK_OWN_CODE,
    WORK_COUNT
};

struct times {
    uint64_t late_ns, others_ns;
};

static void add(GHashTable *by_name, const struct name *name, bool is_late, uint64_t time_ns)
{
    struct times *times = g_hash_table_lookup(by_name, name);
    if (!times)
        g_hash_table_insert(by_name, (void *)name, times = g_new0(struct times, 1));
    *(is_late ? &times->late_ns : &times->others_ns) += time_ns;
}

static void add_process(struct run *run, struct process *process, bool is_late, GHashTable *const *works)
{
    struct extrapolation *extrapolation = extrapolation_new(run, process);
    uint64_t in_calls_ns = 0;
    EACH_TOTAL (total, &process->totals) {
        uint64_t time_ns = total_time_ns(extrapolation, total);
        if (total_is_of_device(total)) {
            add(works[WORK_KERNEL], run_operation(run, process, total->key.a)->name, is_late, time_ns);
        } else if (total->key.kind == IPROF_TOTAL_MARKERS) {
            add(works[WORK_RANGE], run_name(run, process, total->key.a), is_late, time_ns);
        } else if (total->key.kind == IPROF_TOTAL_CALLS && total->key.b == IPROF_CALLER_PROGRAM) {
            const struct function *function = run_function(run, process, total->key.a);
            in_calls_ns += time_ns;
            if (function->class != IPROF_CLASS_COMMUNICATE)
                add(works[WORK_CALL], function->name, is_late, time_ns);
        }
    }
    extrapolation_free(extrapolation);
    uint64_t life_ns = process->end_ns - MIN(process->start_ns, process->end_ns);
    add(works[WORK_OWN_CODE], NULL, is_late, life_ns - MIN(in_calls_ns, life_ns));
}

static char *describe(struct run *run, enum work work, GHashTable *by_name, uint64_t others, uint64_t late_ns)
{
    static const char *const places[] = {[WORK_KERNEL] = "on the device in ",
                                         [WORK_RANGE] = "in the range ",
                                         [WORK_CALL] = "in ",
                                         [WORK_OWN_CODE] = "in its own code"};
    const struct times *most = NULL;
    struct name *most_name = NULL;
    uint64_t most_ns = late_ns / 2;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
        const struct times *times = value;
        if (times->late_ns > times->others_ns / others + most_ns) {
            most_ns = times->late_ns - times->others_ns / others;
            most = times;
            most_name = name;
        }
    }
    if (!most)
        return NULL;
    if (work == WORK_KERNEL)
        most_name = names_base(run->names, most_name);
    return g_strdup_printf("It spent %s %s%.100s, and the others %s on average.",
                           text_duration(most->late_ns).text, places[work], most_name ? most_name->text : "",
                           text_duration(most->others_ns / others).text);
}

char *excess_sentence(struct run *run, struct process *late, uint64_t late_ns)
{
    GHashTable *works[WORK_COUNT];
    for (int work = 0; work < WORK_COUNT; work++)
        works[work] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t others = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        if (!process->events_read[IPROF_EVENT_group])
            continue;
        others += process != late;
        add_process(run, process, process == late, works);
    }
    char *sentence = NULL;
    for (int work = 0; work < WORK_COUNT; work++) {
        if (!sentence && others)
            sentence = describe(run, work, works[work], others, late_ns);
        g_hash_table_unref(works[work]);
    }
    return sentence;
}
