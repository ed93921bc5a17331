/* Tracks the pages that each GPU has mapped, and makes up the faults and migrations for the others. */
#include "paging.h"

#include "clock.h"
#include "config.h"
#include "memory.h"
#include "smi.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    FAULT_NS = 10000,
    FAULT_MARGIN_NS = 1000,
    EVICTION_NS = 200000,
    MAX_POINTER_ARGUMENTS = 32
};
enum {
    TRIGGER_PREFETCH = 0,
    TRIGGER_GPU_FAULT = 1,
    EVICTED_FOR_USERPTR = 1
};
enum {
    SVM_SET = 0,
    ATTRIBUTE_PREFETCH = 1,
    ATTRIBUTE_ACCESS = 2,
    ATTRIBUTE_ACCESS_IN_PLACE = 3
};
enum {
    ATTRIBUTE_SET_FLAGS = 5,
    FLAG_EXECUTABLE = 0x10
};

struct page {
    uint64_t number;
    uint64_t range_end; /* a page number, if the runtime has declared the allocation that holds it */
    int location;       /* a GPU, or HOST */
    uint8_t mapped;     /* a bit for each GPU */
};

static void *pages;
static pthread_mutex_t lock;
static _Atomic bool xnack;
static _Atomic int64_t evictions;

void paging_open(void)
{
    pages = NULL;
    evictions = 0;
    pthread_mutex_init(&lock, NULL);
}

int ioctl_set_xnack_mode(void *argument)
{
    int32_t *mode = argument;
    if (*mode > 0 && !config()->xnack)
        return EPERM;
    if (*mode >= 0)
        xnack = *mode;
    *mode = xnack;
    return 0;
}

static int by_number(const void *left, const void *right)
{
    uint64_t a = ((const struct page *)left)->number, b = ((const struct page *)right)->number;
    return (a > b) - (a < b);
}

static struct page *known_page(uint64_t number)
{
    struct page **found = tfind(&(struct page){.number = number}, &pages, by_number);
    return found ? *found : NULL;
}

static struct page *page_at(uint64_t number)
{
    struct page *page = known_page(number);
    if (page)
        return page;
    page = malloc(sizeof *page);
    if (page)
        *page = (struct page){.number = number, .location = HOST};
    if (!page || !tsearch(page, &pages, by_number))
        fatal("out of memory");
    return page;
}

void paging_forget(uint64_t address, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    for (uint64_t number = address / PAGE_BYTES; pages && number * PAGE_BYTES < address + bytes; number++) {
        struct page *page = known_page(number);
        if (page)
            tdelete(page, &pages, by_number);
        free(page);
    }
    pthread_mutex_unlock(&lock);
}

/* Maps a page for a GPU. A discrete one takes it away from the others; an APU leaves it where it is. */
static void bring(struct page *page, int location)
{
    if (!config()->model->apu) {
        page->location = location;
        page->mapped = 0;
    }
    if (location != HOST)
        page->mapped |= 1 << location;
}

struct migration {
    uint64_t first_page, pages;
    int from, to;
    unsigned trigger;
    uint64_t start_ns, end_ns;
};

static void report_migration(const struct migration *move)
{
    int gpu = move->to == HOST ? move->from : move->to;
    uint32_t from = move->from == HOST ? 0 : gpu_id_of(move->from);
    uint32_t to = move->to == HOST ? 0 : gpu_id_of(move->to);
    unsigned dropped = smi_emit(gpu, SMI_MIGRATION_START, move->start_ns, "@%lx(%lx) %x->%x %x:0 %u",
                                move->first_page, move->pages, from, to, to, move->trigger);
    /* Only the report says that it failed: the pages move all the same. */
    static _Atomic unsigned count;
    bool has_failed = config()->failing_migration && ++count % config()->failing_migration == 0;
    const char *error = has_failed ? " -14" : config()->failing_migration ? " 0" : "";
    dropped += smi_emit(gpu, SMI_MIGRATION_END, move->end_ns, "@%lx(%lx) %x->%x %u%s", move->first_page,
                        move->pages, from, to, move->trigger, error);
    log_record("migration",
               "\"gpu\":%d,\"address\":%lu,\"bytes\":%lu,\"source_gpu\":%d,\"target_gpu\":%d,"
               "\"trigger\":\"%s\",\"failed\":%s,\"dropped\":%u,\"start_ns\":%lu,\"end_ns\":%lu",
               gpu, move->first_page * PAGE_BYTES, move->pages * PAGE_BYTES, move->from, move->to,
               move->trigger == TRIGGER_PREFETCH ? "prefetch" : "fault", has_failed ? "true" : "false",
               dropped, move->start_ns, move->end_ns);
}

/* Neighbouring pages that come from one place travel together. */
static void prefetch(uint64_t first, uint64_t end, int location)
{
    while (first < end) {
        struct migration move = {first, 0, page_at(first)->location, location, TRIGGER_PREFETCH, now_ns(), 0};
        for (; first < end && page_at(first)->location == move.from; first++, move.pages++)
            bring(page_at(first), location);
        move.end_ns = now_ns();
        if (move.from != location && !config()->model->apu)
            report_migration(&move);
    }
}

int ioctl_svm(void *argument)
{
    struct {
        uint64_t address, bytes;
        uint32_t operation, count;
        struct {
            uint32_t type, value;
        } attributes[];
    } *request = argument;
    uint64_t first = request->address / PAGE_BYTES, end = first + request->bytes / PAGE_BYTES;
    /* Each queue's save area comes this way: large, and nothing of the program's. */
    for (uint32_t i = 0; i < request->count; i++)
        if (request->attributes[i].type == ATTRIBUTE_SET_FLAGS &&
            request->attributes[i].value & FLAG_EXECUTABLE)
            return 0;
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < request->count && request->operation == SVM_SET; i++) {
        uint32_t type = request->attributes[i].type;
        int gpu = gpu_of_id(request->attributes[i].value);
        if (type == ATTRIBUTE_PREFETCH)
            prefetch(first, end, gpu);
        for (uint64_t number = first; number < end && xnack && gpu != HOST; number++) {
            if (type == ATTRIBUTE_ACCESS)
                page_at(number)->range_end = end;
            else if (type == ATTRIBUTE_ACCESS_IN_PLACE)
                page_at(number)->mapped |= 1 << gpu;
        }
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

/* How far a kernel is taken to reach through an argument: to the end of a declared allocation, or else a
 * fixed number of pages, as long as they are the program's own. */
static uint64_t pages_reached(uint64_t first)
{
    pthread_mutex_lock(&lock);
    const struct page *page = known_page(first);
    uint64_t count = page && page->range_end ? page->range_end - first : 0;
    pthread_mutex_unlock(&lock);
    if (count)
        return count;
    struct buffer buffer;
    unsigned char resident;
    while (count < config()->fault_pages && !memory_find((first + count) * PAGE_BYTES, &buffer) &&
           mincore((void *)((first + count) * PAGE_BYTES), PAGE_BYTES, &resident) == 0)
        count++;
    return count;
}

static bool fault(const struct dispatch *dispatch, uint64_t number, uint64_t slot_ns)
{
    int gpu = dispatch->queue->gpu;
    pthread_mutex_lock(&lock);
    struct page *page = page_at(number), before = *page;
    bool missing = !(page->mapped >> gpu & 1);
    if (missing)
        bring(page, gpu);
    bool migrated = page->location != before.location;
    pthread_mutex_unlock(&lock);
    if (!missing)
        return false;

    uint64_t start_ns = slot_ns + FAULT_MARGIN_NS, end_ns = slot_ns + FAULT_NS - FAULT_MARGIN_NS;
    char access = number % 4 ? 'R' : 'W';
    queue_wait_until(dispatch->queue, end_ns);
    unsigned dropped =
        smi_emit(gpu, SMI_FAULT_START, start_ns, "@%lx(%x) %c", number, gpu_id_of(gpu), access);
    if (migrated)
        report_migration(&(struct migration){number, 1, before.location, gpu, TRIGGER_GPU_FAULT,
                                             start_ns + FAULT_MARGIN_NS, end_ns - FAULT_MARGIN_NS});
    dropped +=
        smi_emit(gpu, SMI_FAULT_END, end_ns, "@%lx(%x) %c", number, gpu_id_of(gpu), migrated ? 'M' : 'U');
    dispatch_log(
        "fault", dispatch,
        "\"address\":%lu,\"access\":\"%c\",\"migrated\":%s,\"dropped\":%u,\"start_ns\":%lu,\"end_ns\":%lu",
        number * PAGE_BYTES, access, migrated ? "true" : "false", dropped, start_ns, end_ns);
    return true;
}

static void evict(const struct dispatch *dispatch, uint64_t slot_ns)
{
    int gpu = dispatch->queue->gpu;
    uint64_t start_ns = slot_ns + FAULT_MARGIN_NS, end_ns = start_ns + EVICTION_NS;
    queue_wait_until(dispatch->queue, end_ns);
    unsigned dropped =
        smi_emit(gpu, SMI_QUEUE_EVICTION, start_ns, "%x %u", gpu_id_of(gpu), EVICTED_FOR_USERPTR);
    dropped += smi_emit(gpu, SMI_QUEUE_RESTORE, end_ns, "%x", gpu_id_of(gpu));
    dispatch_log("eviction", dispatch, "\"dropped\":%u,\"start_ns\":%lu,\"end_ns\":%lu", dropped, start_ns,
                 end_ns);
}

uint64_t paging_stall(const struct dispatch *dispatch)
{
    uint64_t stall_ns = 0;
    unsigned words = xnack ? MIN(dispatch->kernel.descriptor->argument_bytes / 8, MAX_POINTER_ARGUMENTS) : 0;
    for (unsigned i = 0; i < words; i++) {
        uint64_t first = dispatch->arguments[i] / PAGE_BYTES;
        /* Sizes and counts are told from addresses by being small. */
        uint64_t count = dispatch->arguments[i] >> 40 ? pages_reached(first) : 0;
        for (uint64_t number = first; number < first + count && !dispatch->queue->destroyed; number++)
            stall_ns += fault(dispatch, number, dispatch->start_ns + stall_ns) ? FAULT_NS : 0;
    }
    if (evictions++ < config()->evictions) {
        evict(dispatch, dispatch->start_ns + stall_ns);
        stall_ns += EVICTION_NS + 2 * FAULT_MARGIN_NS;
    }
    return stall_ns;
}
