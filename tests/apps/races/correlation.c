/* Threads add to a correlation table while one reader finds and removes. Then a burst comes and goes, and the
 * program prints how many entries and buckets the table needed. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/device/correlation.h"

enum {
    THREADS = 3,
    EACH = 40000,
    IN_FLIGHT = 1000,
    BURST = 20000
};

struct entry {
    struct correlated correlated;
    uint64_t check;
};

static struct correlation_table table = CORRELATION_TABLE(struct entry);
static _Atomic uint64_t last_id, removed;

static void expect(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(1);
    }
}

/* Ids ascend with gaps, as a vendor's do. */
static void add(void)
{
    struct entry *entry = correlation_new(&table);
    expect(entry && !entry->check, "no empty entry");
    uint64_t id = 3 * ++last_id;
    entry->check = ~id;
    correlation_add(&table, entry, id);
}

static void *launch(void *unused)
{
    for (int i = 0; i < EACH; i++) {
        while (last_id > removed + IN_FLIGHT)
            sched_yield();
        add();
    }
    return unused;
}

static void remove_until(uint64_t count)
{
    for (; removed < count; removed++) {
        uint64_t id = 3 * (removed + 1);
        struct entry *entry;
        while (!(entry = correlation_find(&table, id)))
            sched_yield();
        expect(entry->check == ~id && correlation_find(&table, id) == entry, "a wrong entry");
        expect(!correlation_find(&table, id + 1), "an entry that nobody added");
        correlation_remove(&table, entry);
        expect(!correlation_find(&table, id), "a removed entry");
    }
    expect(!correlation_next(&table, NULL), "entries are left");
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        expect(pthread_create(&threads[i], NULL, launch, NULL) == 0, "no thread");
    remove_until((uint64_t)THREADS * EACH);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%u\n", (unsigned)table.entries.count);

    for (int i = 0; i < BURST; i++)
        add();
    uint64_t walked = removed;
    for (const struct correlated *entry = NULL; (entry = correlation_next(&table, entry));)
        expect(entry->id == 3 * ++walked, "out of order");
    expect(walked == last_id, "the walk ended early");
    printf("%zu\n", table.bucket_count);
    remove_until(last_id);
    printf("%zu\n", table.bucket_count);
}
