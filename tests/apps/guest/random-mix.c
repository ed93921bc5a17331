/* random-mix FIRST_SEED COUNT: for each seed, a tree of processes that mix threads, forks, dlopen, first
 * calls and exits at random. The timing differs from run to run, but what each thread does follows from the
 * seed alone.
 *
 * Prints a line for each seed with what the program saw, which tracing must not change. Then prints on the
 * standard error how many calls of each function were begun and how many returned; those differ only where a
 * process ended while its background thread was in a call. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"

enum {
    MAX_THREADS = 4,
    MAX_DEPTH = 2,
    BACKGROUND_FUNCTIONS = 3, /* the last ones, so that the others' counts are exact */
    TIME_LIMIT_S = 120,
};

#define NAME_OF(name) #name,
static const char *const names[] = {NULL_HANDLE_FUNCTIONS(NAME_OF)};

/* Shared by all processes. */
static struct tally {
    _Atomic uint64_t begun[FUNCTIONS], returned[FUNCTIONS];
    _Atomic uint64_t seen; /* a sum over every result, errno, dlerror() and exit status */
} * tally;

static __typeof__(&call_function) linked_call;
static void *loader;
static unsigned depth;

/* The C library does not make it safe to use the linker, or exit(), in a child that was forked while the list
 * of libraries was in use. So children that will do so are forked under this lock. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

typedef uint64_t dice;

static uint64_t roll(dice *state, uint64_t sides)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed ^ mixed >> 31) % sides;
}

static void *new_dice(dice *state)
{
    return (void *)roll(state, UINT64_MAX);
}

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    dprintf(STDOUT_FILENO, "failed: %s\n", what);
    _exit(99);
}

static void see(dice *state, uint64_t value)
{
    tally->seen += (roll(state, UINT64_MAX) | 1) * (value + 1);
}

/* Through `pointer`, or else through the library that links the loader. */
static int counted_call(unsigned function, int (*pointer)(void *))
{
    tally->begun[function]++;
    errno = EDOM;
    int status = pointer ? pointer(NULL) : linked_call(function);
    require(errno == EDOM, "errno changed");
    tally->returned[function]++;
    return status;
}

static void make_calls(dice *state)
{
    unsigned function = roll(state, FUNCTIONS - BACKGROUND_FUNCTIONS);
    for (uint64_t calls = roll(state, 4) ? 1 + roll(state, 3) : roll(state, 2500); calls; calls--)
        see(state, counted_call(function, NULL));
}

static void *make_calls_on_thread(void *seed)
{
    make_calls(&(dice){(dice)seed});
    return NULL;
}

static pthread_t start_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, run, data) == 0, "pthread_create");
    return thread;
}

static void join_calling_thread(dice *state)
{
    pthread_join(start_thread(make_calls_on_thread, new_dice(state)), NULL);
}

static void look_up_and_call(dice *state)
{
    unsigned function = roll(state, FUNCTIONS - BACKGROUND_FUNCTIONS);
    void *pointer = NULL;
    for (uint64_t times = 1 + roll(state, 50); times; times--)
        require((pointer = dlsym(loader, names[function])), "dlsym");
    see(state, counted_call(function, pointer));
}

static void await_child(dice *state, pid_t child)
{
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child, "fork");
    see(state, status);
}

/* At any moment. The child does only what is safe then. */
static void fork_and_call(dice *state)
{
    dice childs = (dice)new_dice(state);
    pid_t child = fork();
    if (child == 0) {
        make_calls(&childs);
        _exit((int)roll(&childs, 50));
    }
    await_child(state, child);
}

static void fail_to_open(dice *state)
{
    see(state, dlopen("libno-such-library.so", RTLD_NOW) != NULL);
    make_calls(state);
    const char *error = dlerror();
    see(state, error && strstr(error, "libno-such-library.so"));
}

/* For libplugin.so. These and the dice are under list_lock. */
void (*plugin_starts)(void), (*plugin_ends)(void);
static dice *plugin_dice;

static void act_in_plugin(void)
{
    static void (*const actions[])(dice *) = {make_calls, make_calls, join_calling_thread,
                                              join_calling_thread, fork_and_call};
    actions[roll(plugin_dice, sizeof actions / sizeof *actions)](plugin_dice);
}

static void open_and_close_plugin(dice *state)
{
    pthread_mutex_lock(&list_lock);
    plugin_dice = state;
    plugin_starts = roll(state, 4) ? act_in_plugin : NULL;
    plugin_ends = roll(state, 2) ? act_in_plugin : NULL;
    void *plugin = dlopen("libplugin.so", RTLD_NOW);
    require(plugin && dlclose(plugin) == 0, "dlopen");
    pthread_mutex_unlock(&list_lock);
}

static int call_at_first_library(struct dl_phdr_info *info, size_t size, void *state)
{
    (void)info, (void)size;
    make_calls(state);
    return 1;
}

static void call_while_listing(dice *state)
{
    pthread_mutex_lock(&list_lock);
    dl_iterate_phdr(call_at_first_library, state);
    pthread_mutex_unlock(&list_lock);
}

static void spawn_shell(dice *state)
{
    pid_t child = 0;
    posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", "exit 7", NULL}, environ);
    await_child(state, child);
}

static void pause_briefly(dice *state)
{
    usleep(roll(state, 3000));
}

static _Noreturn void live(dice state);

static void fork_process(dice *state)
{
    dice childs = (dice)new_dice(state);
    if (depth == MAX_DEPTH)
        return;
    pthread_mutex_lock(&list_lock);
    pid_t child = fork();
    pthread_mutex_unlock(&list_lock);
    if (child == 0) {
        depth++;
        live(childs);
    }
    await_child(state, child);
}

static void *take_steps(void *seed)
{
    static void (*const steps[])(dice *) = {
        make_calls,    make_calls,    join_calling_thread, look_up_and_call,      look_up_and_call,
        fail_to_open,  fork_and_call, fork_process,        fork_process,          open_and_close_plugin,
        pause_briefly, spawn_shell,   call_while_listing,  open_and_close_plugin,
    };
    dice state = (dice)seed;
    for (uint64_t count = roll(&state, depth ? 3 : 5); count; count--)
        steps[roll(&state, sizeof steps / sizeof *steps)](&state);
    return NULL;
}

/* Goes on while the process ends. A child that it forks is left to the supervisor. */
static void *work_in_background(void *seed)
{
    dice state = (dice)seed;
    for (unsigned forks = roll(&state, 3);; usleep(roll(&state, 300))) {
        unsigned function = FUNCTIONS - 1 - roll(&state, BACKGROUND_FUNCTIONS);
        bool is_child = forks && !roll(&state, 3) && (forks--, fork() == 0);
        for (uint64_t calls = 1 + roll(&state, 200); calls; calls--)
            counted_call(function, NULL);
        if (is_child)
            _exit(0);
    }
    return NULL;
}

static dice exit_dice;

static void call_at_exit(void)
{
    make_calls(&exit_dice);
}

static void *exit_on_thread(void *status)
{
    exit((int)(intptr_t)status);
}

enum ending {
    END_EXIT,
    END_EXIT_ON_THREAD,
    END_MAIN_THREAD,
    END_AT_ONCE,
    END_EXEC,
    END_KILLED,
    ENDINGS
};

static _Noreturn void live(dice state)
{
    /* The C library loads libgcc_s for pthread_exit(), without list_lock. */
    enum ending ending = roll(&state, ENDINGS + 2) % ENDINGS;
    if (ending == END_MAIN_THREAD)
        backtrace(&(void *){NULL}, 1);
    exit_dice = (dice)new_dice(&state);
    if (!roll(&state, 3))
        atexit(call_at_exit);

    pthread_t threads[MAX_THREADS];
    unsigned count = roll(&state, MAX_THREADS + 1 - depth);
    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread(take_steps, new_dice(&state));
    take_steps(new_dice(&state));
    if (ending == END_MAIN_THREAD)
        pthread_exit(NULL);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    if (roll(&state, 2)) {
        start_thread(work_in_background, new_dice(&state));
        pause_briefly(&state);
    }

    int status = (int)roll(&state, 50);
    if (ending == END_EXIT)
        exit(status);
    if (ending == END_EXIT_ON_THREAD)
        pthread_join(start_thread(exit_on_thread, (void *)(intptr_t)status), NULL);
    if (ending == END_EXEC)
        execl("/bin/sh", "sh", "-c", "exit 8", NULL);
    if (ending == END_KILLED)
        raise(SIGKILL);
    _exit(status);
}

static pid_t tree;

static void end_hung_tree(int signal)
{
    (void)signal;
    kill(-tree, SIGKILL);
}

static void run_seed(uint64_t seed)
{
    dice state = seed;
    tally->seen = 0;
    if ((tree = fork()) == 0) {
        setpgid(0, 0);
        void *calls = dlopen("libcalls.so", RTLD_NOW | (roll(&state, 2) ? RTLD_GLOBAL : RTLD_LOCAL));
        loader = dlopen("libOpenCL.so.1", RTLD_NOW);
        require(calls && loader && (linked_call = dlsym(calls, "call_function")), "the libraries");
        live(state);
    }
    alarm(TIME_LIMIT_S);
    int status = 0, failed_orphans = 0;
    for (int any, child; (child = wait(&any)) > 0;) {
        status = child == tree ? any : status;
        failed_orphans += child != tree && any;
    }
    printf("seed %lu: %s, status %d, saw %016lx, %d orphans failed\n", seed, alarm(0) ? "ended" : "hung",
           status, tally->seen, failed_orphans);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(argc == 3 && tally != MAP_FAILED, "usage: random-mix FIRST_SEED COUNT");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGALRM, end_hung_tree);
    for (uint64_t seed = atol(argv[1]), end = seed + atol(argv[2]); seed < end; seed++)
        run_seed(seed);
    for (unsigned function = 0; function < FUNCTIONS; function++)
        fprintf(stderr, "calls %s %lu %lu\n", names[function], tally->begun[function],
                tally->returned[function]);
}
