#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "order/sorter.h"

static bool always(void *unused)
{
    (void)unused;
    return true;
}

static bool never(void *unused)
{
    return !always(unused);
}

/* An item's tag is its place in the input, and says what its payload must be. */
static void add_items(struct sorter *sorter, GRand *random, uint32_t count, uint32_t max_bytes)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bytes = g_rand_int_range(random, 0, (int)max_bytes + 1);
        uint64_t major = (uint64_t)g_rand_int_range(random, 0, 4) << 62;
        uint8_t *payload = sorter_add(sorter, major, g_rand_int_range(random, 0, 50), i, bytes);
        for (uint32_t j = 0; j < bytes; j++)
            payload[j] = (uint8_t)(i + j + bytes);
    }
}

static void check_sorted(const struct sorter *sorter, uint32_t count, size_t buffer_bytes)
{
    g_autofree bool *seen = g_new0(bool, count + 1);
    struct item_reader reader = item_reader_open(&sorter->sorted, 0, sorter->sorted.bytes, buffer_bytes);
    struct item before = {0};
    uint32_t read = 0;
    for (const struct item *item; (item = item_peek(&reader)); read++) {
        g_assert_cmpuint(item->major, >=, before.major);
        if (item->major == before.major)
            g_assert_cmpuint(item->minor, >=, before.minor);
        if (read && item->major == before.major && item->minor == before.minor)
            g_assert_cmpuint(item->tag, >, before.tag);
        g_assert_true(item->tag < count && !seen[item->tag]);
        seen[item->tag] = true;
        for (uint32_t j = 0; j < item->bytes; j++)
            g_assert_true(((const uint8_t *)item->payload)[j] == (uint8_t)(item->tag + j + item->bytes));
        before = *item;
        item_skip(&reader, item);
    }
    g_assert_cmpuint(read, ==, count);
    item_reader_close(&reader);
}

static void sorts_stably_whatever_the_memory_and_sizes(void)
{
    unsigned spilled = 0;
    for (unsigned seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint32_t count = seed < 3 ? seed : (uint32_t)g_rand_int_range(random, 0, seed % 10 ? 5000 : 200);
        int failure = 0;
        struct sorter sorter;
        sorter_init(&sorter, (size_t)64 << g_rand_int_range(random, 0, 18), &failure);
        add_items(&sorter, random, count, seed % 10 ? 1 << seed % 10 : 70000);
        g_assert_true(sorter_finish(&sorter, always, NULL));
        check_sorted(&sorter, count, (size_t)8 << g_rand_int_range(random, 0, 14));
        spilled += sorter.sorted.flushed > 0;
        sorter_clear(&sorter);
    }
    g_assert_cmpuint(spilled, >, 0);
}

static void stops_when_asked(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int failure = 0;
    struct sorter sorter;
    sorter_init(&sorter, 1024, &failure);
    add_items(&sorter, random, 1000, 8);
    g_assert_false(sorter_finish(&sorter, never, NULL));
    g_assert_cmpint(failure, ==, 0);
    sorter_clear(&sorter);
}

static void reports_a_file_that_cannot_grow(void)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max});
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int failure = 0;
    struct sorter sorter;
    sorter_init(&sorter, 65536, &failure);
    add_items(&sorter, random, 8000, 1000);
    bool ok = sorter_finish(&sorter, always, NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    g_assert_false(ok);
    g_assert_cmpint(failure, ==, EFBIG);
    sorter_clear(&sorter);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sorter/sorts-stably", sorts_stably_whatever_the_memory_and_sizes);
    g_test_add_func("/sorter/stops-when-asked", stops_when_asked);
    g_test_add_func("/sorter/reports-a-full-disk", reports_a_file_that_cannot_grow);
    return g_test_run();
}
