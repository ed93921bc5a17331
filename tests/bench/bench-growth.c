/* bench-growth MODE COUNT: COUNT kernel launches, with markers that grow in the way that MODE names. */
#include <pthread.h>

#include "common.h"
#include "iprof/markers.h"

static cl_command_queue queue;
static cl_kernel kernel;

static void launch(long number)
{
    const size_t one = 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    if (number % 100 == 99)
        CHECK(clFinish(queue));
}

static const char *numbered(long number)
{
    static char name[32];
    snprintf(name, sizeof name, "step %ld", number);
    return name;
}

static void balanced(long number)
{
    iprof_range_push("step");
    launch(number);
    iprof_range_pop();
}

static void names(long number)
{
    iprof_range_push(numbered(number));
    launch(number);
    iprof_range_pop();
}

static void marks(long number)
{
    iprof_mark(numbered(number));
    launch(number);
}

static void unpopped(long number)
{
    iprof_range_push("step");
    launch(number);
}

static void unpopped_names(long number)
{
    iprof_range_push(numbered(number));
    launch(number);
}

static void unstopped(long number)
{
    iprof_range_start("step");
    launch(number);
}

static void *run_balanced(void *number)
{
    balanced(*(long *)number);
    return NULL;
}

static void threads(long number)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_balanced, &number));
    CHECK(pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(long number);
    } modes[] = {{"balanced", balanced},
                 {"names", names},
                 {"marks", marks},
                 {"unpopped", unpopped},
                 {"unpopped-names", unpopped_names},
                 {"unstopped", unstopped},
                 {"threads", threads}};
    struct setup setup = set_up();
    queue = make_queue(setup, 0);
    kernel = make_kernel(build_program(setup, "kernel void nothing() {}"), "nothing");
    for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++) {
        if (!is(argv[1], modes[i].name))
            continue;
        for (long number = 0, count = atol(argv[2]); number < count; number++)
            modes[i].step(number);
        return clFinish(queue);
    }
    fprintf(stderr, "usage: %s MODE COUNT\n", argv[0]);
    return 2;
}
