/* iprof-c: reads the command line and hands over to one action. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "amd/metrics.h"
#include "cli/help.h"
#include "cli/message.h"
#include "cli/options.h"
#include "doctor/doctor.h"
#include "iprof/events.h"
#include "record/live.h"
#include "record/record.h"
#include "replay/report.h"
#include "replay/runs.h"
#include "rocprof/front_end.h"

/* Each returns the exit status, and sets *error if there is something to say. */
static const struct action {
    const char *option;
    unsigned min_operands, max_operands;
    int (*run)(const struct options *options, GError **error);
} actions[] = {
    {"replay", 0, 1, report_replay},       {"diff", 0, UINT_MAX, report_diff}, {"runs", 0, 1, runs_list},
    {"pause", 1, 1, live_switch},          {"resume", 1, 1, live_switch},      {"doctor", 0, 0, doctor},
    {"list-counters", 0, 0, metrics_list},
};

/* Keeps our own files off descriptors 0 to 2 if those are closed. The program still finds them closed. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return;
}

static int run_action(const struct options *options, GError **error)
{
    for (const struct action *action = actions; action < actions + G_N_ELEMENTS(actions); action++) {
        if (strcmp(action->option, options->action) != 0)
            continue;
        if (options->operands->len >= action->min_operands && options->operands->len <= action->max_operands)
            return action->run(options, error);
        const struct option_info *option = option_table;
        while (option->name != options->action)
            option++;
        set_error(error, "usage: iprof-c --%s%s%s", option->name, option->argument ? " " : "",
                  option->argument ? option->argument : "");
        return EXIT_OWN_FAILURE;
    }
    set_error(error, "--%s is not part of this build.", options->action);
    return EXIT_OWN_FAILURE;
}

static int run(struct options *options, char **argv, GError **error)
{
    if (!front_end_parse(options, argv, error))
        return EXIT_OWN_FAILURE;
    if (options_given(options, "help")) {
        if (!front_end_help(options))
            help_print();
        return EXIT_SUCCESS;
    }
    if (options_given(options, "version")) {
        printf("iprof-c %s (trace format %d)\n", IPROF_VERSION, IPROF_FORMAT);
        return EXIT_SUCCESS;
    }
    if (!options_check(options, error))
        return EXIT_OWN_FAILURE;
    message_debugging = options_given(options, "debug");
    debug("iprof-c %s", IPROF_VERSION);
    if (options->action)
        return run_action(options, error);
    if (options->operands->len)
        return record(options);
    set_error(error, "no command was given. Try iprof-c ./app, or iprof-c --help.");
    return EXIT_OWN_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_OWN_FAILURE;
    occupy_standard_descriptors();
    g_autoptr(GError) error = NULL;
    struct options *options = options_new();
    int status = run(options, argv, &error);
    if (error)
        say("%s", error->message);
    options_free(options);
    return status;
}
