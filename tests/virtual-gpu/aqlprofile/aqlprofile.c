/* A stand-in for libhsa-amd-aqlprofile64.so, which no package offers. It programs the virtual GPU's counters
 * and keeps the real library's traps, each marked "Trap". It refuses to work on anything else. */
#include "../counter_blocks.h"
#include "../pm4_packets.h"

#include <dlfcn.h>
#include <hsa/hsa_ven_amd_aqlprofile.h>
#include <stdlib.h>
#include <string.h>

enum {
    AGENT_INFO_NUM_XCC = 0xa111,
    FORMAT_PM4 = 1,
    BUFFER_VALID = 1 << 23
};
#define INDEX_ALL (INDEX_ALL_INSTANCES | INDEX_ALL_ENGINES)

typedef hsa_ven_amd_aqlprofile_profile_t profile_t;
typedef hsa_ven_amd_aqlprofile_event_t event_t;

struct gpu {
    unsigned xccs, engines, architecture;
};

/* With no `words` it only counts. */
struct commands {
    uint32_t *words;
    uint32_t count;
};

/* The command buffer holds these one after another. */
enum phase {
    START,
    STOP,
    READ,
    PHASE_COUNT
};

static _Thread_local const char *last_error = "";

static hsa_status_t failure(const char *message)
{
    last_error = message;
    return HSA_STATUS_ERROR;
}

static struct gpu gpu_of(hsa_agent_t agent)
{
    char name[64] = "";
    uint32_t xccs = 1;
    hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, name);
    bool is_gfx90a = strcmp(name, "gfx90a") == 0;
    if (!is_gfx90a)
        hsa_agent_get_info(agent, (hsa_agent_info_t)AGENT_INFO_NUM_XCC, &xccs);
    return (struct gpu){.xccs = xccs, .engines = is_gfx90a ? 8 : 4, .architecture = is_gfx90a};
}

static const struct counter_block *block_of(const event_t *event)
{
    for (enum block block = 0; block < BLOCK_COUNT; block++)
        if (counter_blocks[block].id == event->block_name)
            return &counter_blocks[block];
    return NULL;
}

/* Trap: any event id passes. */
static bool is_valid(const struct gpu *gpu, const event_t *event)
{
    return block_of(event) && event->block_index < block_of(event)->instances[gpu->architecture];
}

static unsigned samples_of(const struct gpu *gpu, const event_t *event)
{
    return block_of(event)->per_engine ? gpu->engines : 1;
}

static unsigned slot_of(const profile_t *profile, const event_t *event)
{
    unsigned slot = 0;
    for (const event_t *other = profile->events; other < event; other++)
        slot += other->block_name == event->block_name && other->block_index == event->block_index;
    return slot;
}

static unsigned values_per_xcc(const struct gpu *gpu, const profile_t *profile)
{
    unsigned values = 0;
    for (unsigned i = 0; i < profile->event_count; i++)
        values += samples_of(gpu, &profile->events[i]);
    return values;
}

static bool has_read_api(void)
{
    const char *setting = getenv("AQLPROFILE_READ_API");
    return !setting || strcmp(setting, "0") != 0;
}

static void emit(struct commands *commands, enum pm4_opcode opcode, const uint32_t *body, unsigned words)
{
    if (commands->words) {
        commands->words[commands->count] = PM4_HEADER(opcode, words + 1);
        memcpy(&commands->words[commands->count + 1], body, words * sizeof *body);
    }
    commands->count += words + 1;
}

static void set_register(struct commands *commands, uint32_t address, uint32_t value)
{
    emit(commands, PM4_SET_UCONFIG_REG, (uint32_t[]){address - UCONFIG_BASE, value}, 2);
}

static void emit_start(struct commands *commands, const profile_t *profile)
{
    set_register(commands, REGISTER_CONTROL, CONTROL_RESET);
    for (const event_t *event = profile->events; event < profile->events + profile->event_count; event++) {
        set_register(commands, REGISTER_INDEX, INDEX_ALL_ENGINES | event->block_index);
        set_register(commands, block_of(event)->select[slot_of(profile, event)], event->counter_id);
    }
    set_register(commands, REGISTER_INDEX, INDEX_ALL);
    set_register(commands, REGISTER_CONTROL, CONTROL_COUNT);
}

static void emit_read(struct commands *commands, const struct gpu *gpu, const profile_t *profile)
{
    enum {
        WORDS_PER_VALUE = 9
    };
    uint64_t output = (uint64_t)profile->output_buffer.ptr;
    set_register(commands, REGISTER_CONTROL, CONTROL_COUNT | CONTROL_LATCH);
    for (unsigned xcc = 0; xcc < gpu->xccs; xcc++) {
        uint32_t predicate = 1U << 24 << xcc | values_per_xcc(gpu, profile) * WORDS_PER_VALUE;
        if (gpu->xccs > 1)
            emit(commands, PM4_PRED_EXEC, &predicate, 1);
        for (const event_t *event = profile->events; event < profile->events + profile->event_count;
             event++) {
            for (unsigned engine = 0; engine < samples_of(gpu, event); engine++, output += sizeof(uint64_t)) {
                uint32_t copy[] = {COPY_COUNTER | COPY_MEMORY << 8 | COPY_64_BITS,
                                   block_of(event)->counter[slot_of(profile, event)], 0, (uint32_t)output,
                                   output >> 32};
                set_register(commands, REGISTER_INDEX, engine << 16 | event->block_index);
                emit(commands, PM4_COPY_DATA, copy, 5);
            }
        }
    }
    set_register(commands, REGISTER_INDEX, INDEX_ALL);
}

/* Writes all phases to `words`, if given, and notes where each begins and where the last ends. */
static void build(const profile_t *profile, uint32_t *words, uint32_t bounds[PHASE_COUNT + 1])
{
    struct gpu gpu = gpu_of(profile->agent);
    struct commands commands = {.words = words};
    bounds[START] = 0;
    emit_start(&commands, profile);
    bounds[STOP] = commands.count;
    /* Trap: stop reads the counters only where the read packet is unavailable. */
    if (!has_read_api())
        emit_read(&commands, &gpu, profile);
    set_register(&commands, REGISTER_CONTROL, CONTROL_STOP);
    bounds[READ] = commands.count;
    if (has_read_api())
        emit_read(&commands, &gpu, profile);
    bounds[PHASE_COUNT] = commands.count;
}

/* Trap: the packet's header and completion signal are left to the caller. */
static hsa_status_t point_at(const profile_t *profile, enum phase phase, hsa_ext_amd_aql_pm4_packet_t *packet)
{
    uint32_t bounds[PHASE_COUNT + 1];
    build(profile, NULL, bounds);
    uint64_t address = (uint64_t)profile->command_buffer.ptr + bounds[phase] * sizeof(uint32_t);
    uint32_t jump[] = {PM4_HEADER(PM4_INDIRECT_BUFFER, 4), (uint32_t)address, address >> 32,
                       (bounds[phase + 1] - bounds[phase]) | BUFFER_VALID};
    memset(packet->pm4_command, 0, sizeof packet->pm4_command);
    packet->pm4_command[0] = FORMAT_PM4;
    memcpy(&packet->pm4_command[1], jump, sizeof jump);
    return HSA_STATUS_SUCCESS;
}

/* ROCr turns down a library of another major version. */
uint32_t hsa_ven_amd_aqlprofile_version_major(void)
{
    return dlsym(RTLD_DEFAULT, "virtual_gpu_present") ? HSA_AQLPROFILE_VERSION_MAJOR : 0;
}

uint32_t hsa_ven_amd_aqlprofile_version_minor(void)
{
    return HSA_AQLPROFILE_VERSION_MINOR;
}

hsa_status_t hsa_ven_amd_aqlprofile_error_string(const char **message)
{
    *message = last_error;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_ven_amd_aqlprofile_validate_event(hsa_agent_t agent, const event_t *event, bool *valid)
{
    struct gpu gpu = gpu_of(agent);
    *valid = is_valid(&gpu, event);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_ven_amd_aqlprofile_start(profile_t *profile, hsa_ext_amd_aql_pm4_packet_t *packet)
{
    struct gpu gpu = gpu_of(profile->agent);
    if (!hsa_ven_amd_aqlprofile_version_major() || profile->type != HSA_VEN_AMD_AQLPROFILE_EVENT_TYPE_PMC)
        return failure("this stand-in only reads the counters of the virtual GPU");
    for (const event_t *event = profile->events; event < profile->events + profile->event_count; event++) {
        if (!is_valid(&gpu, event))
            return failure("no such block or instance");
        if (slot_of(profile, event) >= block_of(event)->slots)
            return failure("more events than the block has counters");
    }

    /* Trap: a short command buffer is overrun before it is refused. */
    uint32_t bounds[PHASE_COUNT + 1];
    build(profile, profile->command_buffer.ptr, bounds);
    uint32_t command_bytes = bounds[PHASE_COUNT] * sizeof(uint32_t);
    uint32_t output_bytes = gpu.xccs * values_per_xcc(&gpu, profile) * sizeof(uint64_t);
    if (!profile->command_buffer.ptr && !profile->output_buffer.ptr) {
        profile->command_buffer.size = command_bytes;
        profile->output_buffer.size = output_bytes;
        return HSA_STATUS_SUCCESS;
    }
    if (!profile->command_buffer.ptr || profile->command_buffer.size < command_bytes)
        return failure("the command buffer is too small");
    if (!profile->output_buffer.ptr || profile->output_buffer.size < output_bytes)
        return failure("the output buffer is too small");
    return point_at(profile, START, packet);
}

hsa_status_t hsa_ven_amd_aqlprofile_stop(const profile_t *profile, hsa_ext_amd_aql_pm4_packet_t *packet)
{
    return point_at(profile, STOP, packet);
}

hsa_status_t hsa_ven_amd_aqlprofile_read(const profile_t *profile, hsa_ext_amd_aql_pm4_packet_t *packet)
{
    return has_read_api() ? point_at(profile, READ, packet) : failure("the read API is switched off");
}

static hsa_status_t find_block(const profile_t *profile, hsa_ven_amd_aqlprofile_id_query_t *query)
{
    for (enum block block = 0; block < BLOCK_COUNT; block++) {
        if (strcmp(counter_blocks[block].name, query->name) == 0) {
            query->id = counter_blocks[block].id;
            query->instance_count = counter_blocks[block].instances[gpu_of(profile->agent).architecture];
            return HSA_STATUS_SUCCESS;
        }
    }
    return failure("no such block");
}

hsa_status_t hsa_ven_amd_aqlprofile_get_info(const profile_t *profile,
                                             hsa_ven_amd_aqlprofile_info_type_t attribute, void *value)
{
    switch (attribute) {
    /* Trap: these two sizes have nothing to do with the events. */
    case HSA_VEN_AMD_AQLPROFILE_INFO_COMMAND_BUFFER_SIZE:
        *(uint32_t *)value = 8192;
        return HSA_STATUS_SUCCESS;
    case HSA_VEN_AMD_AQLPROFILE_INFO_PMC_DATA_SIZE:
        *(uint32_t *)value = 6144;
        return HSA_STATUS_SUCCESS;
    case HSA_VEN_AMD_AQLPROFILE_INFO_BLOCK_COUNTERS:
        if (!profile->events || !block_of(profile->events))
            return failure("no such block");
        *(uint32_t *)value = block_of(profile->events)->slots;
        return HSA_STATUS_SUCCESS;
    case HSA_VEN_AMD_AQLPROFILE_INFO_BLOCK_ID:
        return find_block(profile, value);
    default:
        return failure("this stand-in lacks that attribute");
    }
}

/* Trap: nothing names the XCC. The events come round once for each, and `sample_id` is the shader engine. */
hsa_status_t hsa_ven_amd_aqlprofile_iterate_data(const profile_t *profile,
                                                 hsa_ven_amd_aqlprofile_data_callback_t callback, void *data)
{
    struct gpu gpu = gpu_of(profile->agent);
    const uint64_t *value = profile->output_buffer.ptr;
    for (unsigned i = 0; i < gpu.xccs * profile->event_count; i++) {
        const event_t *event = &profile->events[i % profile->event_count];
        for (unsigned engine = 0; engine < samples_of(&gpu, event); engine++) {
            hsa_ven_amd_aqlprofile_info_data_t info = {.sample_id = engine, .pmc_data = {*event, *value++}};
            hsa_status_t status = callback(HSA_VEN_AMD_AQLPROFILE_INFO_PMC_DATA, &info, data);
            if (status != HSA_STATUS_SUCCESS)
                return status == HSA_STATUS_INFO_BREAK ? HSA_STATUS_SUCCESS : status;
        }
    }
    return HSA_STATUS_SUCCESS;
}
