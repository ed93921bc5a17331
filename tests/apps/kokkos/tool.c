/* A user's own Kokkos tool, which prints what it is told. With TOOL_DECLINES_FENCES set it asks for none. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct space {
    char name[64];
};

void kokkosp_init_library(int order, uint64_t version, uint32_t count, void *devices)
{
    printf("tool: init %d %" PRIu64 " %u %d\n", order, version, count, !devices);
}

void kokkosp_finalize_library(void)
{
    puts("tool: finalize");
}

void kokkosp_request_tool_settings(uint32_t count, bool *wants_fences)
{
    if (count && getenv("TOOL_DECLINES_FENCES"))
        *wants_fences = false;
}

void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *id)
{
    static uint64_t last = 40;
    printf("tool: begin %s on %u\n", label, device);
    *id = ++last;
}

/* It calls an exported function of its own. */
void kokkosp_begin_parallel_scan(const char *label, uint32_t device, uint64_t *id)
{
    kokkosp_begin_parallel_for(label, device, id);
}

void kokkosp_end_parallel_for(uint64_t id)
{
    printf("tool: end %" PRIu64 "\n", id);
}

void kokkosp_allocate_data(struct space space, const char *label, const void *address, uint64_t bytes)
{
    printf("tool: %s has %" PRIu64 " bytes in %s %d\n", label, bytes, space.name, !address);
}

void kokkosp_create_profile_section(const char *label, uint32_t *id)
{
    printf("tool: section %s\n", label);
    *id = 77;
}

void kokkosp_stop_profile_section(uint32_t id)
{
    printf("tool: stop %u\n", id);
}

void kokkosp_declare_metadata(const char *key, const char *value)
{
    printf("tool: %s is %s\n", key, value);
}
