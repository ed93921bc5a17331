/* Does one thing at a time that a tracer's locks, threads or memory could break. Every call is on a null
 * handle, so no driver is loaded. A child that hangs is ended by its own alarm. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "common.h"

enum {
    HANG_S = 60
};

static long count;
static _Atomic bool is_over;

static void *make_calls(void *unused)
{
    for (long i = 0; i < count; i++)
        clFinish(NULL);
    return unused;
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL));
    return thread;
}

static void join_calling_thread(void)
{
    CHECK(pthread_join(start(make_calls), NULL));
}

void (*plugin_starts)(void), (*plugin_ends)(void);

/* The constructor and the destructor of the plugin WORD each wait for a thread that makes NUMBER calls. */
static void plugin_joins(long calls, const char *path)
{
    count = calls;
    plugin_starts = plugin_ends = join_calling_thread;
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(!plugin || dlclose(plugin));
    make_calls(NULL);
}

static void check_children(void)
{
    for (int status; wait(&status) > 0;)
        CHECK(status);
}

static void *keep_looking_up(void *unused)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    while (!is_over)
        CHECK(!dlsym(loader, "clFinish"));
    return unused;
}

/* NUMBER children open the plugin WORD, while a thread of their parent looks a function up. */
static void fork_beside_look_up(long children, const char *path)
{
    pthread_t thread = start(keep_looking_up);
    for (long i = 0; i < children; i++) {
        usleep(500);
        if (!fork()) {
            alarm(HANG_S);
            _exit(!dlopen(path, RTLD_NOW));
        }
    }
    is_over = true;
    CHECK(pthread_join(thread, NULL));
    check_children();
}

static void *make_first_call(void *unused)
{
    clFinish(NULL);
    is_over = true;
    return unused;
}

/* Forks up to NUMBER children that make one call and exit, during another thread's first call. Prints how
 * many. */
static void fork_during_first_call(long most, const char *word)
{
    (void)word;
    long children = 0;
    pthread_t thread = start(make_first_call);
    for (; !is_over && children < most; children++, usleep(200)) {
        if (!fork()) {
            alarm(HANG_S);
            clFlush(NULL);
            exit(0);
        }
    }
    CHECK(pthread_join(thread, NULL));
    check_children();
    printf("%ld\n", children);
}

extern void (*early_prepare_handler)(void);

/* A linked library's fork handler waits for a thread that makes NUMBER calls. */
static void early_handler(long calls, const char *word)
{
    (void)word;
    count = calls;
    early_prepare_handler = join_calling_thread;
    if (!fork())
        _exit(0);
    check_children();
}

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    CHECK(pthread_join(main_thread, NULL));
    usleep(50000);
    make_calls(unused);
    puts("the last thread ends");
    return unused;
}

static void say_farewell(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    printf("exit handler, SIGTERM %s\n", sigismember(&mask, SIGTERM) ? "blocked" : "open");
}

/* The main thread ends first. With the WORD "early" it makes NUMBER calls too; with "child", in a forked
 * child. */
static void main_ends(long calls, const char *word)
{
    count = calls;
    if (*word)
        make_calls(NULL);
    if (is(word, "child") && fork()) {
        check_children();
        return;
    }
    main_thread = pthread_self();
    atexit(say_farewell);
    start(outlive_main);
    pthread_exit(NULL);
}

/* In a forked child, another thread makes the first NUMBER calls, and the main thread ends without making
 * any. */
static void idle_main_ends(long calls, const char *word)
{
    (void)word;
    count = calls;
    make_calls(NULL);
    if (fork()) {
        check_children();
        return;
    }
    alarm(HANG_S);
    join_calling_thread();
    main_thread = pthread_self();
    start(outlive_main);
    pthread_exit(NULL);
}

static void call_slowly(void *unused)
{
    make_calls(unused);
    usleep(100000);
    puts("the destructor ends");
}

static void call_slowly_at_exit(void)
{
    call_slowly(NULL);
}

/* The only thread ends in pthread_exit(), and then makes NUMBER calls in a destructor, or with WORD in an
 * exit handler. */
static void only_thread_ends(long calls, const char *word)
{
    pthread_key_t key;
    count = calls;
    CHECK(*word ? atexit(call_slowly_at_exit)
                : pthread_key_create(&key, call_slowly) || pthread_setspecific(key, ""));
    pthread_exit(NULL);
}

static ucontext_t scheduler, fibers[2];

static void CL_CALLBACK yield_for_good(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    swapcontext(&fibers[0], &scheduler);
}

static void yield_inside_a_call(void)
{
    cl_event event = clCreateUserEvent(set_up().context, NULL);
    CHECK(clSetUserEventStatus(event, CL_COMPLETE));
    clSetEventCallback(event, CL_COMPLETE, yield_for_good, NULL);
}

static void call_on_fiber(void)
{
    make_calls(NULL);
}

static void run_fiber(ucontext_t *fiber, void (*run)(void), stack_t stack)
{
    CHECK(getcontext(fiber));
    fiber->uc_stack = stack;
    fiber->uc_link = &scheduler;
    makecontext(fiber, run, 0);
    CHECK(swapcontext(&scheduler, fiber));
}

/* A fiber is dropped inside a call, and its stack made unreadable. One with a lower stack makes NUMBER calls.
 */
static void freed_fiber(long calls, const char *word)
{
    (void)word;
    const size_t bytes = 4 << 20;
    char *stacks = mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    count = calls;
    run_fiber(&fibers[0], yield_inside_a_call, (stack_t){.ss_sp = stacks + bytes, .ss_size = bytes});
    CHECK(mprotect(stacks + bytes, bytes, PROT_NONE));
    run_fiber(&fibers[1], call_on_fiber, (stack_t){.ss_sp = stacks, .ss_size = bytes});
}

/* Locks its memory "before" or "after" NUMBER calls, and prints how many MiB were resident at most. */
static void lock_memory(long calls, const char *when)
{
    count = calls;
    if (is(when, "after"))
        make_calls(NULL);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE));
    if (is(when, "before"))
        make_calls(NULL);
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%ld\n", atol(line + 6) >> 10);
    fclose(status);
}

/* With "descriptors", takes all but `spare` of them. With "root", moves into an empty directory. */
static void shut_in(const char *how, long spare)
{
    if (is(how, "root"))
        CHECK(chroot("."));
    if (!is(how, "descriptors"))
        return;
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}));
    int last = 0;
    for (int next; (next = open("/dev/null", O_RDONLY)) >= 0;)
        last = next;
    while (spare--)
        close(last--);
}

/* Makes a call, and is then shut in as WORD says. */
static void call_then_shut_in(long spare, const char *how)
{
    clFinish(NULL);
    shut_in(how, spare);
}

static void shut_in_then_call(long spare, const char *how)
{
    shut_in(how, spare);
    clFinish(NULL);
}

static _Atomic long handled;
static sigjmp_buf way_out;

static void set_timer(long us)
{
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, us}}, NULL));
}

/* It sets the timer anew, since on a slow machine a periodic one would leave the thread no time. */
static void call_in_handler(int signal)
{
    (void)signal;
    clFlush(NULL); /* NOLINT(bugprone-signal-handler): the loader only tests the handle */
    if (++handled < count)
        set_timer(100); /* NOLINT(bugprone-signal-handler): a plain system call */
}

static void jump_out_of_handler(int signal)
{
    (void)signal;
    handled++;
    siglongjmp(way_out, 1); /* NOLINT(bugprone-signal-handler) */
}

/* Calls clFinish until a timer's handler has called clFlush NUMBER times, with WORD on a stack of its own.
 * Prints both counts. */
static void handler_calls(long signals, const char *word)
{
    static char alternate_stack[1 << 18];
    char higher_stack[1 << 18];
    char *stack = is(word, "higher") ? higher_stack : alternate_stack;
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof alternate_stack}, NULL));
    CHECK(sigaction(SIGALRM,
                    &(struct sigaction){.sa_handler = call_in_handler, .sa_flags = *word ? SA_ONSTACK : 0},
                    NULL));
    long calls = 0;
    count = signals;
    set_timer(50);
    for (; handled < signals; calls++)
        clFinish(NULL);
    printf("%ld %ld\n", calls, handled);
}

/* A timer's handler jumps out of a loop of clFinish NUMBER times. Prints how many had returned, and then
 * calls clFlush 5,000 times. */
static void handler_jumps(long signals, const char *word)
{
    (void)word;
    static volatile long calls;
    for (; calls < 5000; calls++)
        clFinish(NULL);
    signal(SIGALRM, jump_out_of_handler);
    sigsetjmp(way_out, true);
    if (handled < signals) {
        set_timer(20 + handled % 100);
        for (;; calls++)
            clFinish(NULL);
    }
    for (int i = 0; i < 5000; i++)
        clFlush(NULL);
    printf("%ld\n", calls);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"plugin-joins", plugin_joins},
        {"fork-beside-look-up", fork_beside_look_up},
        {"fork-during-first-call", fork_during_first_call},
        {"early-handler", early_handler},
        {"main-ends", main_ends},
        {"only-thread-ends", only_thread_ends},
        {"idle-main-ends", idle_main_ends},
        {"freed-fiber", freed_fiber},
        {"lock-memory", lock_memory},
        {"call-then-shut-in", call_then_shut_in},
        {"shut-in-then-call", shut_in_then_call},
        {"handler-calls", handler_calls},
        {"handler-jumps", handler_jumps},
        {0},
    };
    return run_mode(modes, argc, argv);
}
