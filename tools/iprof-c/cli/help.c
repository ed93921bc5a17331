/* --help: one screen of examples and common options, and then the other options by subject. */
#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/option_table.h"

#define HELP_COLUMN 27

static const char *const common_options[] = {"replay", "diff",  "doctor",      "args",
                                             "stacks", "cpu",   "no-timeline", "trace-output",
                                             "json",   "trace", "range",       "sqlite"};

static bool is_common(const struct option_info *option)
{
    for (size_t i = 0; i < sizeof common_options / sizeof *common_options; i++)
        if (strcmp(common_options[i], option->name) == 0)
            return true;
    return false;
}

static void print_option(const struct option_info *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s %s", option->name, option->argument ? option->argument : "");
    printf("%*s%s", HELP_COLUMN - width, "", option->help);
    if (option->fallback)
        printf(" (default %s)", option->fallback);
    putchar('\n');
}

void help_print(void)
{
    puts("Usage: iprof-c [options] [--] COMMAND [ARG]...\n"
         "Traces the GPU and MPI calls and the kernels of an unmodified program.\n");
    for (const struct option_example *example = option_examples; example->command; example++)
        printf("  %-31s%s\n", example->command, example->effect);
    puts("\nCommon options:");
    for (const struct option_info *option = option_table; option->name; option++)
        if (is_common(option))
            print_option(option);
    for (const struct option_info *option = option_table; option->name; option++) {
        if (option->heading)
            printf("\n%s:\n", option->heading);
        if (!is_common(option))
            print_option(option);
    }
    puts("\nIn output paths, %h, %p, %r and %j stand for host, pid, rank and job. See also: man iprof-c");
}
