/* Stands in for the functions that start a program, so that none leaves the run unnoticed.
 *
 * A program that is given an LD_PRELOAD of its own, such as jemalloc, gets our libraries in front of it. One
 * that is given none, or a cleared environment, keeps that, since that is also how users leave a program out.
 * It goes on the run's list of gaps, as does one that cannot reach the shared directory.
 *
 * All of this may run after vfork() or in a signal handler, so it takes no lock and allocates only on the
 * stack. */
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/link/linker.h"
#include "core/record/gaps.h"
#include "core/record/process.h"
#include "iprof/shared.h"

#define PRELOAD "LD_PRELOAD"
#define SEPARATORS ": "
/* Larger environments are listed as gaps rather than copied onto a stack of unknown size. */
#define MAX_COPIED_VARIABLES 4096
#define MAX_COPIED_PRELOAD_BYTES 4096

#define STARTERS(X) \
    X(execve)       \
    X(execv) X(execvp) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen)

/* Not in every C library's headers. */
int execveat(int directory, const char *path, char *const arguments[], char *const environment[], int flags);

#define DECLARE_NEXT(name) static void *_Atomic next_##name;
STARTERS(DECLARE_NEXT)
#define NEXT(name) ((__typeof__(&name))linker_next(&next_##name, #name))

/* Our entries of the LD_PRELOAD that this process was started with, joined by colons, and the last of them.
 */
static char own_preloads[16384];
static const char *core_path;

static bool is_own_library(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
#ifdef __SANITIZE_ADDRESS__
    if (strncmp(name, "libasan", strlen("libasan")) == 0)
        return true;
#endif
    return strncmp(name, "libiprof-", strlen("libiprof-")) == 0;
}

__attribute__((constructor)) static void prepare_starters(void)
{
#define FIND_NEXT(name) (void)NEXT(name);
    STARTERS(FIND_NEXT)
    char *end = own_preloads;
    for (const char *list = getenv(PRELOAD); list && *(list += strspn(list, SEPARATORS));) {
        size_t length = strcspn(list, SEPARATORS);
        if (is_own_library(list, length) &&
            length + 2 <= (size_t)(own_preloads + sizeof own_preloads - end)) {
            if (core_path)
                *end++ = ':';
            core_path = end;
            end = mempcpy(end, list, length);
        }
        list += length;
    }
}

/* What becomes of a program that is started with some environment. */
struct plan {
    enum iprof_gap_cause gap;
    const char *other_preloads; /* if ours are to be put in front of them; else NULL */
    size_t variables;
};

static const char *value_in(const char *variable, const char *name)
{
    size_t length = strlen(name);
    return strncmp(variable, name, length) == 0 && variable[length] == '=' ? variable + length + 1 : NULL;
}

static bool may_access(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, getuid() == geteuid() ? 0 : AT_EACCESS) == 0;
}

static struct plan make_plan(char *const *environment)
{
    struct plan plan = {0};
    if (!run_gaps || !core_path)
        return plan;
    const char *preloads = NULL, *shared_dir = NULL;
    for (; environment && environment[plan.variables]; plan.variables++) {
        const char *variable = environment[plan.variables];
        /* Of repeated variables, the linker takes the last and getenv() the first. */
        if (value_in(variable, PRELOAD))
            preloads = value_in(variable, PRELOAD);
        if (!shared_dir)
            shared_dir = value_in(variable, IPROF_SHARED_VARIABLE);
    }
    /* A nested iprof-c has a run of its own. */
    if (shared_dir && *shared_dir && strcmp(shared_dir, gaps_shared_dir()) != 0)
        return plan;

    int saved_errno = errno;
    bool has_ours = preloads && strstr(preloads, basename(core_path));
    if (!shared_dir || !*shared_dir || !preloads || !*preloads ||
        (!has_ours && (plan.variables > MAX_COPIED_VARIABLES || strlen(preloads) > MAX_COPIED_PRELOAD_BYTES)))
        plan.gap = IPROF_GAP_STARTED_WITHOUT_VARIABLES;
    else if (!may_access(shared_dir, W_OK) || !may_access(core_path, R_OK))
        plan.gap = IPROF_GAP_STARTED_OUT_OF_REACH;
    else if (!has_ours)
        plan.other_preloads = preloads;
    errno = saved_errno;
    return plan;
}

/* Returns the entry, or NULL if there is none. A relative path is completed, since the launcher looks at the
 * file. */
static struct iprof_gap *add_gap(enum iprof_gap_cause cause, const char *program, size_t length)
{
    if (!cause)
        return NULL;
    int saved_errno = errno;
    char path[sizeof run_gaps->gaps->program] = "";
    bool has_slash = memchr(program, '/', length);
    if (has_slash && *program != '/' && syscall(SYS_getcwd, path, sizeof path - 1) > 0) {
        path[strlen(path)] = '/';
        if (strncmp(program, "./", 2) == 0)
            program += 2, length -= 2;
    }
    size_t room = sizeof path - 1 - strlen(path);
    memcpy(path + strlen(path), program, length < room ? length : room);
    errno = saved_errno;
    return iprof_gaps_add(run_gaps, cause, path);
}

/* Some programs search PATH themselves, by trying every directory. */
static bool is_absent(const char *path)
{
    int saved_errno = errno;
    bool absent = *path == '/' && access(path, F_OK) != 0;
    errno = saved_errno;
    return absent;
}

/* The arguments of any of the functions that take an environment. */
struct start {
    int (*run)(const struct start *start, char *const *environment); /* returns 0 if it started the program */
    const char *path;
    char *const *arguments;
    int descriptor, flags;
    bool is_spawn;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

NEVER_INLINE int run_with_own_preloads(const struct start *start, char *const *environment, struct plan plan)
{
    char preloads[sizeof PRELOAD "=:" + strlen(own_preloads) + strlen(plan.other_preloads)];
    stpcpy(stpcpy(stpcpy(stpcpy(preloads, PRELOAD "="), own_preloads), ":"), plan.other_preloads);
    char *changed[plan.variables + 1];
    for (size_t i = 0; i < plan.variables; i++)
        changed[i] = value_in(environment[i], PRELOAD) ? preloads : environment[i];
    changed[plan.variables] = NULL;
    return start->run(start, changed);
}

static int start_program(const struct start *start, char *const *environment)
{
    if (!start->is_spawn && !(start->path && is_absent(start->path)))
        process_before_exec();
    struct plan plan = make_plan(environment);
    if (plan.other_preloads)
        return run_with_own_preloads(start, environment, plan);
    struct iprof_gap *gap = NULL;
    if (plan.gap) {
        const char *name = start->path && *start->path ? start->path
                           : start->arguments          ? *start->arguments
                                                       : NULL;
        gap = name && !is_absent(name) ? add_gap(plan.gap, name, strlen(name)) : NULL;
    }
    int result = start->run(start, environment);
    if (result != 0 && gap)
        gap->processes--;
    return result;
}

static int run_execve(const struct start *start, char *const *environment)
{
    return NEXT(execve)(start->path, start->arguments, environment);
}

INTERPOSED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return start_program(&(struct start){run_execve, path, arguments}, environment);
}

/* A library that is preloaded after us may stand in for this function, and not for execve(). */
static int run_execv(const struct start *start, char *const *environment)
{
    return environment == environ ? NEXT(execv)(start->path, start->arguments)
                                  : run_execve(start, environment);
}

INTERPOSED int execv(const char *path, char *const arguments[])
{
    return start_program(&(struct start){run_execv, path, arguments}, environ);
}

static int run_execvpe(const struct start *start, char *const *environment)
{
    return NEXT(execvpe)(start->path, start->arguments, environment);
}

INTERPOSED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return start_program(&(struct start){run_execvpe, file, arguments}, environment);
}

static int run_execvp(const struct start *start, char *const *environment)
{
    return environment == environ ? NEXT(execvp)(start->path, start->arguments)
                                  : run_execvpe(start, environment);
}

INTERPOSED int execvp(const char *file, char *const arguments[])
{
    return start_program(&(struct start){run_execvp, file, arguments}, environ);
}

static int run_fexecve(const struct start *start, char *const *environment)
{
    return NEXT(fexecve)(start->descriptor, start->arguments, environment);
}

INTERPOSED int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    return start_program(&(struct start){run_fexecve, NULL, arguments, descriptor}, environment);
}

static int run_execveat(const struct start *start, char *const *environment)
{
    if (!next_execveat)
        return (int)syscall(SYS_execveat, start->descriptor, start->path, start->arguments, environment,
                            start->flags);
    return NEXT(execveat)(start->descriptor, start->path, start->arguments, environment, start->flags);
}

INTERPOSED int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
                        int flags)
{
    return start_program(&(struct start){run_execveat, path, arguments, directory, flags}, environment);
}

static int run_spawn(const struct start *start, char *const *environment)
{
    return NEXT(posix_spawn)(start->pid, start->path, start->actions, start->attributes, start->arguments,
                             environment);
}

INTERPOSED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const arguments[],
                           char *const environment[])
{
    return start_program(&(struct start){run_spawn, path, arguments, 0, 0, true, pid, actions, attributes},
                         environment);
}

static int run_spawnp(const struct start *start, char *const *environment)
{
    return NEXT(posix_spawnp)(start->pid, start->path, start->actions, start->attributes, start->arguments,
                              environment);
}

INTERPOSED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes, char *const arguments[],
                            char *const environment[])
{
    return start_program(&(struct start){run_spawnp, file, arguments, 0, 0, true, pid, actions, attributes},
                         environment);
}

/* For execl() and its kin. `rest` holds the arguments after the first, a NULL, and perhaps the environment.
 */
static int start_with_list(struct start start, const char *first, va_list rest, bool has_environment)
{
    va_list counting;
    size_t count = 1;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    start.arguments = arguments;
    return start_program(&start, has_environment ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_LIST_FORM(name, run, has_environment)                                           \
    INTERPOSED int name(const char *path, const char *first, ...)                              \
    {                                                                                          \
        va_list rest;                                                                          \
        va_start(rest, first);                                                                 \
        int result = start_with_list((struct start){run, path}, first, rest, has_environment); \
        va_end(rest);                                                                          \
        return result;                                                                         \
    }

DEFINE_LIST_FORM(execl, run_execve, false)
DEFINE_LIST_FORM(execlp, run_execvpe, false)
DEFINE_LIST_FORM(execle, run_execve, true)

/* system() and popen() pass on `environ`, which other threads may be reading, so ours cannot be put back. */
static void note_shell_command(const char *command)
{
    struct plan plan = make_plan(environ);
    command += strspn(command, " \t\n");
    add_gap(plan.other_preloads ? IPROF_GAP_STARTED_WITHOUT_VARIABLES : plan.gap, command,
            strcspn(command, " \t\n;&|<>"));
}

INTERPOSED int system(const char *command)
{
    if (command)
        note_shell_command(command);
    return NEXT(system)(command);
}

INTERPOSED FILE *popen(const char *command, const char *mode)
{
    note_shell_command(command);
    return NEXT(popen)(command, mode);
}
