/* cuda-hazards SCENE: launches through libcuda.so.1 at the moments when a lock of the tracer's could hang the
 * program. Prints how many launches it made. It needs no CUDA header. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* clang-format off */
#define DRIVER_FUNCTIONS(F) \
    F(cuInit, (unsigned)) \
    F(cuDriverGetVersion, (int *)) \
    F(cuDevicePrimaryCtxRetain, (void **, int)) \
    F(cuCtxSetCurrent, (void *)) \
    F(cuCtxSynchronize, (void)) \
    F(cuGraphInstantiateWithFlags, (void **, void *, unsigned long long)) \
    F(cuLaunchKernel, (const void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                       void *, void **, void **))
/* clang-format on */
#define DECLARE(name, parameters) static int(*name) parameters;
DRIVER_FUNCTIONS(DECLARE)

static _Atomic long launches;
static _Atomic bool is_over;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    _exit(99);
}

static void use_device(void)
{
    void *context;
    require(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context), "the device");
}

/* To the stand-in driver, a kernel's handle is its name. */
static void launch(const char *kernel)
{
    require(!cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), "a launch");
    launches++;
}

static void print_launches(void)
{
    printf("%ld\n", launches);
    fflush(stdout);
}

static void *launch_until_over(void *unused)
{
    use_device();
    do
        launch("tick");
    while (!is_over && usleep(200) == 0);
    require(!cuCtxSynchronize(), "the wait");
    return unused;
}

static pthread_t start_launching(void)
{
    pthread_t thread;
    require(!pthread_create(&thread, NULL, launch_until_over, NULL), "pthread_create");
    return thread;
}

/* Children of threads that launch make a call, and end with and without exit handlers. */
static void forks(void)
{
    use_device();
    launch("tick");
    pthread_t threads[] = {start_launching(), start_launching()};
    for (int i = 0, status, version; i < 40; i++) {
        pid_t child = fork();
        if (child == 0)
            (i % 2 ? exit : _exit)(cuDriverGetVersion(&version) ? 1 : 7);
        require(waitpid(child, &status, 0) == child && status == 7 << 8, "a child");
        usleep(2000);
    }
    is_over = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

void (*plugin_starts)(void), (*plugin_ends)(void); /* for libplugin.so */

static void launch_on_a_thread(void)
{
    is_over = true;
    pthread_join(start_launching(), NULL);
}

/* A constructor, which holds the linker's lock, waits for the thread that makes the first calls. */
static void constructor(void)
{
    plugin_starts = launch_on_a_thread;
    require(dlopen("libplugin.so", RTLD_NOW), "dlopen");
    launch_on_a_thread();
}

static void instantiate_nothing(void)
{
    require(cuGraphInstantiateWithFlags(&(void *){0}, NULL, 0) == 1, "the refusal");
}

/* A constructor makes a call in which the driver uses the linker. */
static void graph_in_constructor(void)
{
    use_device();
    launch("tick");
    plugin_starts = instantiate_nothing;
    require(dlopen("libplugin.so", RTLD_NOW), "dlopen");
}

static void *instantiate_until_over(void *unused)
{
    use_device();
    while (!is_over)
        instantiate_nothing();
    return unused;
}

static void *load_and_unload(void *unused)
{
    use_device();
    void *plugin = dlopen("libplugin.so", RTLD_NOW);
    require(plugin && !dlclose(plugin), "dlopen");
    return unused;
}

static void run_thread(void *(*body)(void *))
{
    pthread_t thread;
    require(!pthread_create(&thread, NULL, body, NULL) && !pthread_join(thread, NULL), "a thread");
}

/* Likewise, while another thread is inside that call. */
static void graphs_beside_constructor(void)
{
    use_device();
    launch("tick");
    plugin_starts = instantiate_nothing;
    for (unsigned i = 0; i < 1000; i++) {
        pthread_t thread;
        is_over = false;
        require(!pthread_create(&thread, NULL, instantiate_until_over, NULL), "pthread_create");
        usleep(200 + i % 100);
        run_thread(load_and_unload);
        is_over = true;
        pthread_join(thread, NULL);
    }
}

static void leave_after_fault(int signal)
{
    (void)signal;
    _exit(7);
}

static void dangling_graph(void)
{
    use_device();
    launch("tick");
    print_launches();
    signal(SIGSEGV, leave_after_fault);
    cuGraphInstantiateWithFlags(&(void *){0}, (void *)8, 0);
}

/* These two functions are no cancellation points. */
static void *exec_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    execlp("sh", "sh", "-c", "exit 7", NULL);
    return unused;
}

static void *exit_cancelled(void *unused)
{
    (void)unused;
    pthread_cancel(pthread_self());
    _exit(7);
}

static void end_on_a_thread(void *(*end)(void *))
{
    use_device();
    launch("tick");
    print_launches();
    run_thread(end);
}

static void cancelled_exec(void)
{
    end_on_a_thread(exec_cancelled);
}

static void cancelled_exit(void)
{
    end_on_a_thread(exit_cancelled);
}

/* As a search of PATH does, while a kernel runs. Were each to wait for it, that would take hours. */
static void failed_execs(void)
{
    use_device();
    launch("hang");
    for (int i = 0; i < 20000; i++)
        execl("/no/such/program", "program", NULL);
    print_launches();
    _exit(0);
}

static void exit_again(int signal)
{
    (void)signal;
    exit(0); // NOLINT(bugprone-signal-handler): programs do this, and it is what is tested
}

/* A signal handler calls exit() while the tracer waits at exit for a kernel that never ends. On a busy
 * machine the signal may come sooner. */
static void exit_twice(void)
{
    use_device();
    launch("hang");
    print_launches();
    signal(SIGALRM, exit_again);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {.tv_usec = 300000}}, NULL);
    exit(0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"forks", forks},
                  {"constructor", constructor},
                  {"graph-in-constructor", graph_in_constructor},
                  {"graphs-beside-constructor", graphs_beside_constructor},
                  {"dangling-graph", dangling_graph},
                  {"cancelled-exec", cancelled_exec},
                  {"cancelled-exit", cancelled_exit},
                  {"failed-execs", failed_execs},
                  {"exit-twice", exit_twice}};
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
#define FIND(name, parameters) require(driver && (name = dlsym(driver, #name)), #name);
    DRIVER_FUNCTIONS(FIND)
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scenes[i].name, argv[1]) == 0)
            scenes[i].run();
    print_launches();
    return 0;
}
