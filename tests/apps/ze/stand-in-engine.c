/* The device's side of the stand-in driver: its clock, its engines and its log. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "stand-in.h"

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static FILE *log_file;
static uint64_t first_ns;
static pid_t first_pid;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

__attribute__((constructor)) static void start(void)
{
    first_ns = now_ns();
    first_pid = getpid();
    if (getenv("STAND_IN_LOG") && (log_file = fopen(getenv("STAND_IN_LOG"), "a")))
        setvbuf(log_file, NULL, _IOLBF, 0);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (log_file)
        vfprintf(log_file, format, arguments);
    va_end(arguments);
}

void check_alive(const struct object *object, const char *what)
{
    if (object && object->is_dead)
        log_line("misuse %s after its end\n", what);
}

unsigned stamp_bits(void)
{
    return (unsigned)atoi(getenv("STAND_IN_BITS") ?: "32");
}

static uint64_t ticks_at(uint64_t time_ns)
{
    return (5ull << 32) - TICKS_PER_SECOND / 20 + (time_ns - first_ns) * (TICKS_PER_SECOND / 1000000) / 1000;
}

uint64_t ticks_now(void)
{
    return ticks_at(now_ns());
}

bool event_is_signalled(ze_event_handle_t event)
{
    check_alive(&event->object, "an event was used");
    if (getpid() != first_pid)
        log_line("misuse a child used its parent's event\n");
    return event->is_counter_based ? event->signalled == event->appended : event->is_signalled;
}

/* Intel's driver leaves ones too. */
void event_reset(ze_event_handle_t event)
{
    check_alive(&event->object, "an event was reset");
    if (event->is_counter_based)
        log_line("misuse a counter-based event was reset\n");
    event->is_signalled = false;
    event->stamps = (ze_kernel_timestamp_data_t){1, 1};
}

static void complete(struct engine *engine, struct command *command)
{
    ze_event_handle_t event = command->signal;
    if (command->action == QUERY) {
        ze_kernel_timestamp_result_t *result = command->target;
        *result = (ze_kernel_timestamp_result_t){command->subject->stamps, {3, 4}};
    }
    if (event) {
        /* A program may destroy a counter-based event that is still to be signalled. */
        check_alive(event->is_counter_based ? NULL : &event->object, "an event was signalled");
        event->is_signalled = true;
        event->signalled++;
        event->stamps = command->stamps;
    }
    engine->unfinished--;
    free(command);
    pthread_cond_broadcast(&changed);
}

static void complete_running(struct engine *engine)
{
    for (struct command *command; (command = engine->running);) {
        engine->running = command->next;
        complete(engine, command);
    }
}

static void work(const struct command *command)
{
    pthread_mutex_unlock(&lock);
    if (command->action == RUN && command->value)
        nanosleep(&(struct timespec){command->value / 1000000, command->value % 1000000 * 1000l}, NULL);
    if (command->action == RUN && command->target)
        memcpy(command->target, &command->value, sizeof command->value);
    else if (command->action == COPY && command->source)
        memmove(command->target, command->source, command->bytes);
    else if (command->action == FILL)
        memset(command->target, (int)command->value, command->bytes);
    pthread_mutex_lock(&lock);
}

static void run(struct engine *engine, struct command *command)
{
    check_alive(command->list, "a list ran");
    if (command->action == BARRIER || command->waits[0] || command->is_in_order)
        complete_running(engine);
    for (size_t i = 0; i < MOST_WAITS && command->waits[i]; i++)
        while (!event_is_signalled(command->waits[i]))
            pthread_cond_wait(&changed, &lock);

    uint64_t start_ns = now_ns(), start = ticks_at(start_ns), mask = (1ull << stamp_bits()) - 1;
    if (command->action <= FILL)
        work(command);
    uint64_t end = ticks_now();
    command->stamps = (ze_kernel_timestamp_data_t){start & mask, end & mask};
    if (command->action <= FILL)
        log_line("ran %s %llu %.0f %zu\n", command->name, (unsigned long long)start_ns,
                 (double)(end - start) * 1e9 / TICKS_PER_SECOND, command->bytes);
    if (command->action == QUERY)
        check_alive(&command->subject->object, "an event was queried");
    if (command->action == RESET)
        event_reset(command->subject);
    if (command->action == BARRIER || command->action == RESET) {
        complete(engine, command);
        return;
    }
    /* The newest completes first. */
    command->next = engine->running;
    engine->running = command;
}

static void *keep_running(void *data)
{
    struct engine *engine = data;
    pthread_mutex_lock(&lock);
    for (;;) {
        struct command *command = engine->first;
        if (command) {
            engine->first = command->next;
            run(engine, command);
        } else if (engine->running) {
            complete_running(engine);
        } else {
            pthread_cond_wait(&changed, &lock);
        }
    }
    return NULL;
}

struct engine *engine_start(void)
{
    struct engine *engine = calloc(1, sizeof *engine);
    pthread_t thread;
    if (!engine || pthread_create(&thread, NULL, keep_running, engine) != 0)
        abort();
    return engine;
}

void engine_submit(struct engine *engine, const struct command *given)
{
    struct command *command = malloc(sizeof *command);
    if (!command)
        abort();
    *command = *given;
    command->next = NULL;
    if (command->signal)
        command->signal->appended++;
    *(engine->first ? &engine->last->next : &engine->first) = command;
    engine->last = command;
    engine->unfinished++;
    pthread_cond_broadcast(&changed);
}
