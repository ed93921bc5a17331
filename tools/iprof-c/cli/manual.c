/* Runs at build time: writes the manual page or a shell's completions from the table of options. */
#include <stdio.h>
#include <string.h>

#include "cli/option_table.h"

static bool takes_path(const struct option_info *option)
{
    return option->type == TYPE_INPUT || option->type == TYPE_OUTPUT;
}

static void roff(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text);
    }
    fputs(after, stdout);
}

static void man_option(const struct option_info *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    roff("\\fB\\-\\-", option->name, "\\fR");
    if (option->argument)
        roff(" \\fI", option->argument, "\\fR");
    roff("\n\\&", option->help, "");
    if (option->fallback)
        roff(" (default ", option->fallback, ")");
    puts(".");
    if (option->more)
        roff("\\&", option->more, "\n");
}

static void man(void)
{
    puts(".TH IPROF-C 1 \"\" \"iprof-c " IPROF_VERSION "\" \"User Commands\"\n"
         ".SH NAME\niprof-c \\- trace the GPU calls and kernels of a program\n"
         ".SH SYNOPSIS\n.B iprof\\-c\n[\\fIoptions\\fR] [\\fB\\-\\-\\fR] \\fICOMMAND\\fR [\\fIARG\\fR]...");
    for (const struct option_info *option = option_table; option->name; option++) {
        if (option->group != GROUP_ACTION)
            continue;
        roff(".br\n.B iprof\\-c \\-\\-", option->name, "\n");
        if (option->argument)
            roff("\\fI", option->argument, "\\fR\n");
    }
    puts(".SH DESCRIPTION\nRuns an unmodified program, prints a tally of its GPU and MPI calls and "
         "of its kernels, and leaves a timeline for Perfetto.\n"
         "Options end at the first word that is not one.\n"
         "In output paths, %h, %p, %r and %j stand for host, pid, rank and job, and %% for a percent sign.\n"
         ".SH EXAMPLES");
    for (const struct option_example *example = option_examples; example->command; example++) {
        roff(".TP\n\\fB", example->command, "\\fR\n");
        roff("", example->effect, ".\n");
    }
    puts(".SH OPTIONS");
    for (const struct option_info *option = option_table; option->name; option++) {
        if (option->heading)
            printf(".SS %s\n", option->heading);
        man_option(option);
    }
    puts(".SH EXIT STATUS\nWhen recording, the program's own; if a signal killed it, iprof\\-c reports and "
         "then dies of the same signal.\n"
         ".TP\n125\niprof\\-c's own failure, usage included. If tracing cannot start, neither does the "
         "program.\n"
         ".TP\n126\nThe command is not executable.\n"
         ".TP\n127\nThe command was not found.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B IPROF_C_CLOCK\nIf \\fBmonotonic\\fR, calls are timed with clock_gettime instead of the "
         "cycle counter.\n"
         ".TP\n.B IPROF_C_CUPTI\nThe CUPTI library to time CUDA with, unless the program has loaded one.\n"
         ".TP\n.B NO_COLOR\nTurns colour off.\n"
         ".TP\n.B TMPDIR\nNode\\-local storage, where a rank of a job keeps its trace until it ends.\n"
         ".SH FILES\n"
         ".TP\n.I ./iprof\\-c\\-runs/PROGRAM\\-DATE\\-PID/\nA run: its CTF traces and trace.json.\n"
         ".TP\n.I ./trace.json\nA symbolic link to the newest timeline.\n"
         ".SH SEE ALSO\n.BR babeltrace2 (1),\n.BR lttng\\-ust (3)\n"
         ".PP\nThe manual, with a tutorial, begins at README.md: in share/doc/iprof\\-c, or in the source.");
}

static void bash_pattern(const struct option_info *option)
{
    printf("        --%s", option->name);
    if (option->letter)
        printf("|-%c", option->letter);
    printf(") ");
}

static void bash(void)
{
    puts("_iprof_c()\n{\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} operands=-c i\n"
         "    COMPREPLY=()\n"
         "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
         "        case ${COMP_WORDS[i]} in");
    for (const struct option_info *option = option_table; option->name; option++) {
        if (!option->argument)
            continue;
        bash_pattern(option);
        if (option->group == GROUP_ACTION)
            puts("operands=-d ;;");
        else if (option->type == TYPE_TIMELINE)
            puts("[[ ${COMP_WORDS[i + 1]} =~ \\.(json|json\\.gz|pftrace)$ ]] && ((i++)) ;;");
        else if (takes_path(option))
            puts("((++i == COMP_CWORD)) && { mapfile -t COMPREPLY < <(compgen -f -- \"$current\"); return; } "
                 ";;");
        else
            printf("((++i == COMP_CWORD)) && { mapfile -t COMPREPLY < <(compgen -W '%s' -- \"$current\"); "
                   "return; } ;;\n",
                   option->choices ? option->choices : "");
    }
    puts("        -*) ;;\n"
         "        *)\n"
         "            [[ $operands == -d ]] && continue\n"
         "            if declare -F _command_offset >/dev/null; then _command_offset \"$i\"; return; fi\n"
         "            mapfile -t COMPREPLY < <(compgen -f -- \"$current\")\n"
         "            return ;;\n"
         "        esac\n"
         "    done\n"
         "    if [[ $current == -* ]]; then");
    printf("        mapfile -t COMPREPLY < <(compgen -W '");
    for (const struct option_info *option = option_table; option->name; option++)
        printf(" --%s", option->name);
    puts("' -- \"$current\")\n"
         "    else\n"
         "        mapfile -t COMPREPLY < <(compgen \"$operands\" -- \"$current\")\n"
         "    fi\n}\n"
         "complete -o filenames -F _iprof_c iprof-c");
}

static void zsh_option(const struct option_info *option, const char *dashes, const char *name)
{
    printf("    '%s%s%s[", option->type == TYPE_TEXTS ? "*" : "", dashes, name);
    for (const char *text = option->help; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf(strchr("[]:", *text) ? "\\%c" : "%c", *text);
    }
    putchar(']');
    if (option->group == GROUP_ACTION && option->argument)
        printf(":run:_files -/%s", strchr(option->argument, ' ') ? ":run:_files -/" : "");
    else if (option->type == TYPE_TIMELINE)
        printf("::timeline:_files -g \"*.(json|json.gz|pftrace)\"");
    else if (option->choices)
        printf(":%s:(%s)", option->argument, option->choices);
    else if (option->argument)
        printf(":%s:%s", option->argument, takes_path(option) ? "_files" : " ");
    puts("' \\");
}

static void zsh(void)
{
    puts("#compdef iprof-c\n_arguments -S \\");
    for (const struct option_info *option = option_table; option->name; option++) {
        zsh_option(option, "--", option->name);
        if (option->letter)
            zsh_option(option, "-", (char[]){option->letter, 0});
    }
    puts("    '(-)*::command:_normal'");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(void);
    } forms[] = {{"man", man}, {"bash", bash}, {"zsh", zsh}};
    for (size_t i = 0; argc == 2 && i < sizeof forms / sizeof *forms; i++) {
        if (strcmp(argv[1], forms[i].name) == 0) {
            forms[i].write();
            return fflush(stdout) != 0;
        }
    }
    fputs("usage: manual man|bash|zsh\n", stderr);
    return 2;
}
