/* Does the things that a tracer inside the process could get in the way of. Unless a mode says otherwise,
 * NUMBER is how many times it calls clGetPlatformIDs. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static long count;

static void make_calls(long calls)
{
    cl_uint platforms;
    for (long i = 0; i < calls; i++)
        CHECK(clGetPlatformIDs(0, NULL, &platforms));
}

static void *thread_calls(void *unused)
{
    make_calls(count);
    return unused;
}

/* Across the first call, a new function's first call and several full blocks. */
static void keeps_state(long calls, const char *word)
{
    (void)word;
    cl_platform_id platform;
    char name[256];
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(dlopen("libno-such-library.so", RTLD_NOW) != NULL);
    long changed = 0;
    for (long i = 0; i < calls; i++) {
        errno = EDOM;
        CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
        changed += errno != EDOM;
    }
    printf("errno changed %ld times\ndlerror: %s\n", changed, dlerror());
    printf("then: %s\n", dlerror() ? "another" : "none");
    printf("next descriptors: %d", open("/dev/null", O_RDONLY));
    printf(" %d\n", open("/dev/null", O_RDONLY));

    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int signal = 1; signal < 32; signal++) {
        struct sigaction action;
        sigaction(signal, NULL, &action);
        printf("%c%c ", action.sa_handler == SIG_DFL ? 'd' : 'h', sigismember(&mask, signal) ? 'b' : 'u');
    }
}

/* Runs `callback` inside a call of clSetEventCallback. */
static void inside_a_call(void(CL_CALLBACK *callback)(cl_event, cl_int, void *))
{
    static cl_event event;
    if (!event) {
        event = clCreateUserEvent(set_up().context, NULL);
        CHECK(clSetUserEventStatus(event, CL_COMPLETE));
    }
    CHECK(clSetEventCallback(event, CL_COMPLETE, callback, NULL));
}

#define CALLBACK(name) static void CL_CALLBACK name(cl_event event, cl_int status, void *data)

CALLBACK(call_again)
{
    (void)status, (void)data;
    make_calls(count);
    clRetainEvent(event); /* in tail position: the return address is the driver's */
}

static void callbacks(long calls, const char *word)
{
    (void)word;
    count = calls;
    for (int i = 0; i < 10; i++)
        inside_a_call(call_again);
}

CALLBACK(recurse)
{
    (void)event, (void)status, (void)data;
    if (--count > 0)
        inside_a_call(recurse);
}

/* NUMBER is how deep the calls nest. */
static void nest(long depth, const char *word)
{
    (void)word;
    count = depth;
    inside_a_call(recurse);
}

static jmp_buf way_out;

CALLBACK(jump_out)
{
    (void)event, (void)status, (void)data;
    longjmp(way_out, 1);
}

static void jumps(long calls, const char *word)
{
    (void)word;
    for (volatile int i = 0; i < 100; i++) {
        if (!setjmp(way_out))
            inside_a_call(jump_out);
        make_calls(calls);
    }
}

CALLBACK(await_cancellation)
{
    (void)event, (void)status, (void)data;
    for (;;)
        pause();
}

static void *be_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    /* No call is a cancellation point, although recording them makes system calls that are. */
    make_calls(count);
    inside_a_call(await_cancellation);
    return unused;
}

static void cancel(long calls, const char *word)
{
    (void)word;
    pthread_t thread;
    void *result;
    count = 0;
    inside_a_call(call_again);
    count = calls;
    CHECK(pthread_create(&thread, NULL, be_cancelled, NULL));
    CHECK(pthread_join(thread, &result));
    CHECK(result != PTHREAD_CANCELED);
}

static void small_stack(long calls, const char *word)
{
    (void)word;
    pthread_t thread;
    pthread_attr_t attributes;
    /* The driver's own start needs more, so it happens here, through a function that is not counted. */
    clUnloadPlatformCompiler(NULL);
    clGetExtensionFunctionAddress("");
    count = calls;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
    CHECK(pthread_create(&thread, &attributes, thread_calls, NULL));
    CHECK(pthread_join(thread, NULL));
}

/* NUMBER threads, one after another, make three calls each. */
static void short_threads(long threads, const char *word)
{
    (void)word;
    count = 3;
    for (long i = 0; i < threads; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, thread_calls, NULL));
        CHECK(pthread_join(thread, NULL));
    }
}

/* Closes every descriptor, fills the low numbers with a file of its own, and checks that it stays empty. */
static void close_all(long calls, const char *how)
{
    make_calls(1);
    if (is(how, "close_range"))
        CHECK(close_range(3, UINT_MAX, 0));
    if (is(how, "closefrom"))
        closefrom(3);
    for (int fd = 3; is(how, "close") && fd < 8192; fd++)
        close(fd);
    int file = open("own-file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int fd = 3; fd < 200; fd++)
        CHECK(dup2(file, fd) != fd);
    make_calls(calls - 1);
    struct stat status;
    CHECK(fstat(file, &status));
    CHECK(status.st_size);
}

/* The parent makes NUMBER calls before and after; child i makes i x NUMBER and ends by WORD. Prints their
 * pids. */
static void forks(long calls, const char *ending)
{
    make_calls(calls);
    for (int i = 1; i <= 3; i++) {
        pid_t child = fork();
        if (child) {
            printf("%d\n", child);
            fflush(stdout);
            continue;
        }
        make_calls(i * calls);
        if (is(ending, "exec"))
            execl("/proc/self/exe", "cl-guest", "calls", "7", NULL);
        if (is(ending, "kill"))
            raise(SIGKILL);
        exit(0);
    }
    while (wait(NULL) > 0)
        ;
    make_calls(calls);
}

static void *wait_for_good(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static pthread_t bystanders[8];

static void report_cancelled_bystanders(void)
{
    usleep(20000);
    for (size_t i = 0; i < sizeof bystanders / sizeof *bystanders; i++)
        if (pthread_tryjoin_np(bystanders[i], NULL) == 0)
            dprintf(STDOUT_FILENO, "thread %zu of the child was cancelled\n", i);
}

/* exit() flushes streams last of all, after every library's destructor. */
static ssize_t last_words(void *cookie, const char *text, size_t bytes)
{
    (void)cookie, (void)text;
    report_cancelled_bystanders();
    return (ssize_t)bytes;
}

/* A child that makes no call starts threads, which get the stacks and handles of its parent's, and exits. */
static void idle_child(long calls, const char *word)
{
    (void)word;
    make_calls(calls);
    if (!fork()) {
        for (size_t i = 0; i < sizeof bystanders / sizeof *bystanders; i++)
            CHECK(pthread_create(&bystanders[i], NULL, wait_for_good, NULL));
        fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = last_words}));
        exit(0);
    }
    int status;
    wait(&status);
    printf("child's status: %d\n", status);
    make_calls(calls);
}

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_held, is_forking;

static void lock_for_fork(void)
{
    is_forking = true;
    pthread_mutex_lock(&own_lock);
}

static void unlock_and_call(void)
{
    pthread_mutex_unlock(&own_lock);
    make_calls(count);
}

static void *call_under_lock(void *unused)
{
    pthread_mutex_lock(&own_lock);
    for (is_held = true; !is_forking;)
        sched_yield();
    make_calls(count);
    pthread_mutex_unlock(&own_lock);
    return unused;
}

/* Its fork handlers wait for a thread that is making calls, and make NUMBER themselves on both sides. */
static void fork_handlers(long calls, const char *word)
{
    (void)word;
    pthread_t thread;
    count = calls;
    pthread_atfork(lock_for_fork, unlock_and_call, unlock_and_call);
    make_calls(calls);
    CHECK(pthread_create(&thread, NULL, call_under_lock, NULL));
    while (!is_held)
        sched_yield();
    if (!fork())
        _exit(0);
    wait(NULL);
    CHECK(pthread_join(thread, NULL));
}

static volatile long calls_made;

static void call_and_report(void)
{
    make_calls(count);
    printf("%d %ld\n", getpid(), calls_made + count);
}

static void exit_now(int signal)
{
    (void)signal;
    exit(0); /* NOLINT(bugprone-signal-handler): many programs do */
}

/* NUMBER children call until a signal handler exits, and then again. Each prints its pid and its count. */
static void exit_in_handler(long children, const char *word)
{
    (void)word;
    count = 5;
    make_calls(1);
    for (long i = 0; i < children; i++) {
        if (fork()) {
            wait(NULL);
            continue;
        }
        make_calls(calls_made = 5000);
        atexit(call_and_report);
        signal(SIGALRM, exit_now);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200 + 7 * i}, NULL);
        for (;; calls_made++)
            make_calls(1);
    }
}

static void just_calls(long calls, const char *word)
{
    (void)word;
    make_calls(calls);
}

static void calls_at_exit(void)
{
    make_calls(count);
}

static void at_exit(long calls, const char *word)
{
    (void)word;
    count = calls;
    atexit(calls_at_exit);
}

static void *count_calls(void *counter)
{
    for (;; atomic_fetch_add((_Atomic long *)counter, 1))
        make_calls(1);
    return NULL;
}

/* Three threads count their calls in the file WORD until the process is killed, NUMBER microseconds later. */
static void killed(long microseconds, const char *path)
{
    enum {
        THREADS = 3,
        STRIDE = 64
    };
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(ftruncate(file, THREADS * STRIDE));
    char *counters = mmap(NULL, THREADS * STRIDE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    clGetExtensionFunctionAddress("");
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, count_calls, counters + i * STRIDE));
    }
    usleep(microseconds);
    kill(getpid(), SIGKILL);
}

static void *call_while_forking(void *unused)
{
    make_calls(count + 1); /* so that no other thread has as many */
    for (is_held = true; is_forking;)
        make_calls(1);
    return unused;
}

/* Forks NUMBER children while another thread keeps calling. A child makes no call, or with the WORD "calls"
 * makes 3000 on a new thread and then as many on each of two at once. */
static void busy_forks(long children, const char *word)
{
    pthread_t thread;
    make_calls(count = 3000);
    is_forking = true;
    CHECK(pthread_create(&thread, NULL, call_while_forking, NULL));
    while (!is_held)
        sched_yield();
    for (long i = 0; i < children; i++) {
        usleep(1000);
        if (fork())
            continue;
        for (int round = 0; round < 2 && is(word, "calls"); round++) {
            CHECK(pthread_create(&thread, NULL, thread_calls, NULL));
            make_calls(round * count);
            CHECK(pthread_join(thread, NULL));
        }
        exit(0);
    }
    is_forking = false;
    CHECK(pthread_join(thread, NULL));
    for (int status; wait(&status) > 0;)
        CHECK(status);
}

/* Prints the moment before and after each call, with pauses of up to NUMBER milliseconds between them. */
static void clocked(long longest_ms, const char *word)
{
    (void)word;
    make_calls(1);
    for (long pause_ms = longest_ms; pause_ms >= 0; pause_ms = pause_ms ? pause_ms / 2 : -1) {
        struct timespec times[20][2];
        for (int i = 0; i < 20; i++) {
            clock_gettime(CLOCK_MONOTONIC, &times[i][0]);
            make_calls(1);
            clock_gettime(CLOCK_MONOTONIC, &times[i][1]);
        }
        for (int i = 0; i < 20; i++)
            printf("%ld%09ld %ld%09ld\n", times[i][0].tv_sec, times[i][0].tv_nsec, times[i][1].tv_sec,
                   times[i][1].tv_nsec);
        usleep(pause_ms * 1000);
    }
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"calls", just_calls},
        {"state", keeps_state},
        {"callbacks", callbacks},
        {"nest", nest},
        {"longjmp", jumps},
        {"cancel", cancel},
        {"small-stack", small_stack},
        {"short-threads", short_threads},
        {"close-all", close_all},
        {"fork", forks},
        {"atexit", at_exit},
        {"killed", killed},
        {"clocked", clocked},
        {"idle-child", idle_child},
        {"busy-forks", busy_forks},
        {"fork-handlers", fork_handlers},
        {"exit-in-handler", exit_in_handler},
        {0},
    };
    return run_mode(modes, argc, argv);
}
