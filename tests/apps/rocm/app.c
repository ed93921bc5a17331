#include "app.h"

#include <ctype.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print_usage(const char *program, const struct mode *modes)
{
    fprintf(stderr, "usage: %s MODE [N] [MODE [N]]...\n", program);
    for (const struct mode *mode = modes; mode->name; mode++)
        fprintf(stderr, "  %-14s N=%-7u %s\n", mode->name, mode->default_n, mode->summary);
    return 2;
}

int app_main(int argc, char **argv, const struct mode *modes, void (*set_up)(void))
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        const struct mode *mode = modes;
        while (mode->name && strcmp(mode->name, argv[i]) != 0)
            mode++;
        if (!mode->name)
            return print_usage(argv[0], modes);
        if (i == 1)
            set_up();
        bool has_n = i + 1 < argc && isdigit((unsigned char)argv[i + 1][0]);
        mode->run(has_n ? strtoul(argv[++i], NULL, 10) : mode->default_n);
    }
    return argc > 1 ? 0 : print_usage(argv[0], modes);
}

void report_launched(const char *kernel, unsigned count)
{
    printf("launched %s %u\n", kernel, count);
}

void report_event_ns(const char *kernel, uint64_t ns)
{
    printf("event_ns %s %lu\n", kernel, ns);
}

void report_moved(const char *direction, size_t bytes, uint64_t ns)
{
    printf("moved %s %zu %lu\n", direction, bytes, ns);
}

void report_value(const char *key, int64_t value)
{
    printf("value %s %ld\n", key, value);
}

void fail(const char *what, long status)
{
    fprintf(stderr, "failed: %s: %ld\n", what, status);
    _exit(1);
}

const char *code_object_path(const char *name, const char *arch)
{
    static char path[2 * PATH_MAX];
    char program[PATH_MAX] = "";
    CHECK(readlink("/proc/self/exe", program, sizeof program - 1) < 0);
    snprintf(path, sizeof path, "%s/%s-%.*s.hsaco", dirname(program), name, (int)strcspn(arch, ":"), arch);
    return path;
}

struct worker {
    pthread_t thread;
    void (*body)(unsigned, unsigned);
    unsigned number, n;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->body(worker->number, worker->n);
    return NULL;
}

void run_threads(unsigned count, void (*body)(unsigned thread, unsigned n), unsigned n)
{
    struct worker workers[count];
    for (unsigned i = 0; i < count; i++) {
        workers[i] = (struct worker){.body = body, .number = i, .n = n};
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    }
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_join(workers[i].thread, NULL));
}

static uint8_t pattern_byte(size_t offset, unsigned seed)
{
    return (uint32_t)(offset + seed) * 2654435761U >> 24;
}

void write_pattern(void *buffer, size_t bytes, unsigned seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((uint8_t *)buffer)[i] = pattern_byte(i, seed);
}

void expect_pattern(const void *buffer, size_t bytes, unsigned seed)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const uint8_t *)buffer)[i] != pattern_byte(i, seed))
            fail("copied data differs at byte", (long)i);
}

void expect_filled(const void *buffer, size_t bytes, uint32_t word)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const uint8_t *)buffer)[i] != (uint8_t)(word >> i % 4 * 8))
            fail("filled data differs at byte", (long)i);
}
