#include <glib.h>
#include <string.h>

#include "model/total_list.h"

/* Of any length, and as often a complement. */
static uint64_t any_number(GRand *random)
{
    uint64_t number = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> g_rand_int(random) % 64;
    number = g_rand_int(random) % 4 ? number : 0;
    return g_rand_boolean(random) ? number : ~number;
}

static void totals_come_back_as_they_went_in(void)
{
    static struct total totals[5000];
    static uint64_t threads[2];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct total_list list = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        struct total *total = &totals[i];
        total->thread = g_rand_boolean(random) ? (struct thread *)&threads[g_rand_boolean(random)] : NULL;
        total->key = (struct iprof_total_key){(uint32_t)any_number(random), (uint32_t)any_number(random),
                                              (uint32_t)any_number(random), (uint32_t)any_number(random)};
        for (unsigned j = 0; j < IPROF_TOTAL_VALUES; j++)
            total->values[j] = any_number(random);
        if (i % 100 == 0)
            total_list_trim(&list);
        total_list_add(&list, total);
    }
    size_t count = 0;
    EACH_TOTAL (total, &list) {
        g_assert_cmpmem(total, sizeof *total, &totals[count], sizeof *total);
        count++;
    }
    g_assert_cmpuint(count, ==, G_N_ELEMENTS(totals));
    g_assert_cmpuint(list.count, ==, count);
    total_list_clear(&list);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/total-list/round-trip", totals_come_back_as_they_went_in);
    return g_test_run();
}
