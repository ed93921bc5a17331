/* random-run FIRST_SEED COUNT: gives the fuzzer's target random bytes. For each seed it writes
 * SEED-report.json and SEED-timeline.json, and prints the seed and the --max-slices that was used. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz-analysis.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int first = atoi(argv[1]), count = atoi(argv[2]);
    for (int seed = first; seed < first + count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint8_t data[4096];
        size_t bytes = g_rand_int_range(random, 256, sizeof data);
        for (size_t i = 0; i < bytes; i++)
            data[i] = g_rand_int(random);
        g_autofree char *report = g_strdup_printf("%d-report.json", seed);
        g_autofree char *timeline = g_strdup_printf("%d-timeline.json", seed);
        printf("%d %" G_GINT64_FORMAT "\n", seed, analyse_bytes(data, bytes, report, timeline));
    }
    return 0;
}
