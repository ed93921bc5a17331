/* Asks aqlprofile for the packets that start and stop the counters of a pass, and reduces the values that it
 * returns for each instance to one for each XCC and one for the GPU. */
#include "hardware/aqlprofile.h"

#include <hsa/hsa_ven_amd_aqlprofile.h>
#include <stdlib.h>
#include <string.h>

#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

#define MAX_INSTANCES 256
#define PAGE_BYTES 4096

typedef hsa_ven_amd_aqlprofile_profile_t profile_t;
typedef hsa_ext_amd_aql_pm4_packet_t vendor_packet_t;

enum reduction {
    REDUCE_SUM,
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_AVERAGE,
    REDUCE_INSTANCE, /* the sum of one instance, over its shader engines */
};

/* Counters of one event share its entries in the set's `events`. */
struct counter {
    uint32_t block, event;
    uint32_t first, instances; /* in the set's `events` */
    enum reduction reduction;
    uint32_t instance;
};

struct counter_set {
    profile_t profile; /* with the buffers' sizes */
    hsa_amd_memory_pool_t pool;
    uint32_t xccs;
    uint32_t count;
    struct counter counters[IPROF_MAX_COUNTERS];
    hsa_ven_amd_aqlprofile_event_t *events; /* one for each instance of a block */
    uint32_t *rounds;                       /* for each of those, while reading */
};

struct counter_buffer {
    struct counter_set *set;
    profile_t profile;
    struct counter_buffer_packets packets;
};

static hsa_ven_amd_aqlprofile_pfn_t library;

static const char *last_error(void)
{
    const char *text = NULL;
    library.hsa_ven_amd_aqlprofile_error_string(&text);
    return text && *text ? text : "no reason given";
}

/* The launcher gives "ARCHITECTURE BLOCK:EVENT:REDUCTION ..." for each architecture that it knows. A
 * reduction is sum, max, min, avr or the index of an instance. */
static const char *find_plan(const struct gpu *gpu)
{
    size_t length = strlen(gpu->name);
    for (const char *plan = NULL; (plan = process_setting("counter-plan", plan));)
        if (strncmp(plan, gpu->name, length) == 0 && (plan[length] == ' ' || !plan[length]))
            return plan + length;
    return NULL;
}

static void read_reduction(struct counter *counter, const char *text)
{
    static const char *const words[REDUCE_INSTANCE] = {"sum", "max", "min", "avr"};
    while (counter->reduction < REDUCE_INSTANCE && strncmp(text, words[counter->reduction], 3) != 0)
        counter->reduction++;
    counter->instance = (uint32_t)strtoul(text, NULL, 10);
}

static bool add_counter(struct counter_set *set, const char *block, uint32_t event, const char *reduction)
{
    hsa_ven_amd_aqlprofile_id_query_t query = {.name = block};
    profile_t profile = {.agent = set->profile.agent};
    if (library.hsa_ven_amd_aqlprofile_get_info(&profile, HSA_VEN_AMD_AQLPROFILE_INFO_BLOCK_ID, &query) !=
            HSA_STATUS_SUCCESS ||
        !query.instance_count || query.instance_count > MAX_INSTANCES) {
        define_warning(IPROF_LOSS_TOTALS, "--counters: aqlprofile knows no block %s on this GPU.", block);
        return false;
    }
    struct counter *counter = &set->counters[set->count++];
    *counter = (struct counter){query.id, event, set->profile.event_count, query.instance_count};
    read_reduction(counter, reduction);
    if (counter->instance >= counter->instances) {
        define_warning(IPROF_LOSS_TOTALS, "--counters: the block %s has no instance %u on this GPU.", block,
                       counter->instance);
        return false;
    }
    for (const struct counter *earlier = set->counters; earlier < counter; earlier++) {
        if (earlier->block == query.id && earlier->event == event) {
            counter->first = earlier->first;
            return true;
        }
    }
    for (uint32_t i = 0; i < counter->instances; i++)
        set->events[set->profile.event_count++] = (hsa_ven_amd_aqlprofile_event_t){query.id, i, event};
    return true;
}

static bool read_plan(struct counter_set *set, const char *plan)
{
    while (*plan == ' ' && set->count < IPROF_MAX_COUNTERS) {
        char block[32] = "";
        size_t length = strcspn(++plan, ":");
        memcpy(block, plan, length < sizeof block ? length : 0);
        uint32_t event = (uint32_t)strtoul(plan + length + 1, (char **)&plan, 10);
        if (!add_counter(set, block, event, plan + 1))
            return false;
        plan += strcspn(plan, " ");
    }
    return true;
}

static hsa_status_t find_pool(hsa_amd_memory_pool_t pool, void *found)
{
    uint32_t flags = 0;
    rocr.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (!(flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT))
        return HSA_STATUS_SUCCESS;
    *(hsa_amd_memory_pool_t *)found = pool;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t find_host_pool(hsa_agent_t agent, void *found)
{
    return gpu_of(agent) ? HSA_STATUS_SUCCESS
                         : rocr.hsa_amd_agent_iterate_memory_pools(agent, find_pool, found);
}

static bool open_library(void)
{
    struct guest guest = linker_enter();
    hsa_status_t status =
        rocr.hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_AQLPROFILE, 1, sizeof library, &library);
    linker_leave(guest);
    if (status == HSA_STATUS_SUCCESS)
        return true;
    define_warning(IPROF_LOSS_TOTALS,
                   "--counters: the HSA runtime could not load libhsa-amd-aqlprofile64.so. "
                   "Install hsa-amd-aqlprofile, or put it on LD_LIBRARY_PATH.");
    return false;
}

/* Only `start` knows the sizes of the buffers, and it overruns a short one before it fails. */
static bool size_buffers(struct counter_set *set)
{
    vendor_packet_t unused;
    if (library.hsa_ven_amd_aqlprofile_start(&set->profile, &unused) == HSA_STATUS_SUCCESS &&
        set->profile.command_buffer.size && set->profile.output_buffer.size)
        return true;
    define_warning(IPROF_LOSS_TOTALS, "--counters: aqlprofile refused the counters (%s).", last_error());
    return false;
}

struct counter_set *counter_set_new(const struct gpu *gpu)
{
    const char *plan = find_plan(gpu);
    if (!plan)
        define_warning(IPROF_LOSS_TOTALS,
                       "--counters: none of these counters is defined for %s. Define them with --metrics.",
                       gpu->name);
    struct counter_set *set = plan && *plan && open_library() ? calloc(1, sizeof *set) : NULL;
    if (!set)
        return NULL;
    set->events = calloc((size_t)IPROF_MAX_COUNTERS * MAX_INSTANCES, sizeof *set->events);
    set->rounds = calloc((size_t)IPROF_MAX_COUNTERS * MAX_INSTANCES, sizeof *set->rounds);
    set->profile = (profile_t){.agent = gpu->agent, .events = set->events};
    set->xccs = gpu->xccs ? gpu->xccs : 1; /* a runtime that cannot say predates GPUs with more */
    rocr.hsa_iterate_agents(find_host_pool, &set->pool);
    if (set->events && set->rounds && read_plan(set, plan) && size_buffers(set))
        return set;
    counter_set_free(set);
    return NULL;
}

void counter_set_free(struct counter_set *set)
{
    if (set) {
        free(set->events);
        free(set->rounds);
    }
    free(set);
}

static bool make_packets(struct counter_buffer *counter_buffer)
{
    struct counter_buffer_packets *packets = &counter_buffer->packets;
    vendor_packet_t made[1 + COUNTER_BUFFER_STOP_PACKETS] = {0};
    if (library.hsa_ven_amd_aqlprofile_start(&counter_buffer->profile, &made[0]) != HSA_STATUS_SUCCESS)
        return false;
    /* Where there is no packet for reading, the one that stops also reads. */
    unsigned count =
        1 + (library.hsa_ven_amd_aqlprofile_read(&counter_buffer->profile, &made[1]) == HSA_STATUS_SUCCESS);
    if (library.hsa_ven_amd_aqlprofile_stop(&counter_buffer->profile, &made[count]) != HSA_STATUS_SUCCESS)
        return false;
    memcpy(&packets->start, &made[0], sizeof packets->start);
    memcpy(packets->stop, &made[1], sizeof packets->stop);
    packets->stop_count = count;
    return true;
}

struct counter_buffer *counter_buffer_new(struct counter_set *set)
{
    size_t command_bytes = ((size_t)set->profile.command_buffer.size / PAGE_BYTES + 1) * PAGE_BYTES;
    size_t bytes = command_bytes + set->profile.output_buffer.size;
    struct counter_buffer *counter_buffer = calloc(1, sizeof *counter_buffer);
    void *memory = NULL;
    if (counter_buffer &&
        rocr.hsa_amd_memory_pool_allocate(set->pool, bytes, 0, &memory) == HSA_STATUS_SUCCESS) {
        *counter_buffer = (struct counter_buffer){set, set->profile};
        counter_buffer->profile.command_buffer.ptr = memset(memory, 0, bytes);
        counter_buffer->profile.output_buffer.ptr = (char *)memory + command_bytes;
        if (rocr.hsa_amd_agents_allow_access(1, &set->profile.agent, NULL, memory) == HSA_STATUS_SUCCESS &&
            make_packets(counter_buffer))
            return counter_buffer;
        rocr.hsa_amd_memory_pool_free(memory);
    }
    free(counter_buffer);
    return NULL;
}

void counter_buffer_free(struct counter_buffer *counter_buffer)
{
    free(counter_buffer);
}

const struct counter_buffer_packets *counter_buffer_arm(struct counter_buffer *counter_buffer)
{
    memset(counter_buffer->profile.output_buffer.ptr, 0, counter_buffer->profile.output_buffer.size);
    return &counter_buffer->packets;
}

/* The values of one counter that have been seen so far, on the GPU or on one XCC. */
struct cell {
    uint64_t value, count;
};

struct walk {
    struct counter_set *set;
    struct cell cells[IPROF_MAX_COUNTERS][IPROF_COUNTER_COLUMNS];
};

static void fold(struct cell *cell, uint64_t value, enum reduction reduction)
{
    if (reduction != REDUCE_MAX && reduction != REDUCE_MIN)
        cell->value += value;
    else if (!cell->count || (value > cell->value) == (reduction == REDUCE_MAX))
        cell->value = value;
    cell->count++;
}

static uint64_t result_of(const struct cell *cell, enum reduction reduction)
{
    if (reduction != REDUCE_AVERAGE || !cell->count)
        return cell->value;
    return (uint64_t)(((unsigned __int128)cell->value * IPROF_AVERAGE_SCALE + cell->count / 2) / cell->count);
}

/* aqlprofile does not say which XCC a value is of. It gives all values of an event for one XCC after another,
 * each time starting with shader engine 0, so the rounds are counted. */
static hsa_status_t take_value(hsa_ven_amd_aqlprofile_info_type_t type,
                               hsa_ven_amd_aqlprofile_info_data_t *value, void *data)
{
    struct walk *walk = data;
    const hsa_ven_amd_aqlprofile_event_t *event = &value->pmc_data.event;
    const uint32_t *round = NULL;
    for (uint32_t i = 0; type == HSA_VEN_AMD_AQLPROFILE_INFO_PMC_DATA && i < walk->set->count; i++) {
        const struct counter *counter = &walk->set->counters[i];
        if (counter->block != event->block_name || counter->event != event->counter_id ||
            event->block_index >= counter->instances)
            continue;
        if (!round) {
            walk->set->rounds[counter->first + event->block_index] += value->sample_id == 0;
            round = &walk->set->rounds[counter->first + event->block_index];
        }
        if (counter->reduction == REDUCE_INSTANCE && event->block_index != counter->instance)
            continue;
        fold(&walk->cells[i][0], value->pmc_data.result, counter->reduction);
        if (*round && *round <= IPROF_MAX_XCCS)
            fold(&walk->cells[i][*round], value->pmc_data.result, counter->reduction);
    }
    return HSA_STATUS_SUCCESS;
}

bool counter_buffer_read(const struct counter_buffer *counter_buffer, struct reading *reading)
{
    struct counter_set *set = counter_buffer->set;
    static struct walk walk; /* too large for a stack of the program's */
    memset(&walk, 0, sizeof walk);
    walk.set = set;
    memset(set->rounds, 0, set->profile.event_count * sizeof *set->rounds);
    if (library.hsa_ven_amd_aqlprofile_iterate_data(&counter_buffer->profile, take_value, &walk) !=
        HSA_STATUS_SUCCESS) {
        define_warning(IPROF_LOSS_TOTALS, "--counters: aqlprofile could not read some dispatches (%s).",
                       last_error());
        return false;
    }
    bool is_labelled = set->xccs <= IPROF_MAX_XCCS;
    for (uint32_t i = 0; i < set->profile.event_count; i++)
        is_labelled &= set->rounds[i] == set->xccs;
    if (!is_labelled)
        define_warning(IPROF_LOSS_NONE, "--counters: aqlprofile's values do not come once for each XCC, so "
                                        "only those of the whole GPU are given.");
    reading->counters = set->count;
    reading->xccs = is_labelled ? set->xccs : 0;
    for (size_t i = 0, columns = 1 + reading->xccs; i < set->count; i++)
        for (size_t column = 0; column < columns; column++)
            reading->values[i * columns + column] =
                result_of(&walk.cells[i][column], set->counters[i].reduction);
    return true;
}
