/* --list-counters: prints the counters, derived metrics and groups of this machine's GPUs. */
#include <stdio.h>
#include <stdlib.h>

#include "amd/metrics.h"
#include "cli/message.h"

static void print_kind(const struct architecture *architecture, enum definition_kind kind, const char *title)
{
    printf("\n%s of %s:\n", title, architecture->name);
    for (guint i = 0; i < architecture->definitions->len; i++) {
        const struct definition *it = architecture->definitions->pdata[i];
        if (it->kind != kind)
            continue;
        g_autofree char *line = g_strdup_printf(
            "  %-35s %-4s %s%s", it->name,
            it->block  ? it->block
            : it->unit ? it->unit
                       : "",
            it->description, g_str_equal(it->reduction, "max") ? " (a clock: never summed)" : "");
        g_autofree char *safe = message_escape(g_strchomp(line));
        puts(safe);
    }
}

int metrics_list(const struct options *options, GError **error)
{
    g_autoptr(GPtrArray) all = metrics_load(options, error);
    if (!all)
        return EXIT_OWN_FAILURE;
    bool are_present;
    g_autoptr(GPtrArray) architectures = metrics_of_this_machine(all, &are_present);
    puts("Names for --counters. Counters are experimental: not yet run on hardware.");
    puts("Each counter also has NAME_sum, NAME_max, NAME_min and NAME_avr over its instances, and NAME[I] "
         "for one.");
    if (!are_present)
        puts("This machine has none of these GPUs.");
    for (guint i = 0; i < architectures->len; i++) {
        print_kind(architectures->pdata[i], DEFINITION_COUNTER, "Counters");
        print_kind(architectures->pdata[i], DEFINITION_METRIC, "Derived metrics");
        print_kind(architectures->pdata[i], DEFINITION_GROUP, "Groups");
    }
    return EXIT_SUCCESS;
}
