/* Opens one perf event for each CPU, and decodes what the kernel writes into their ring buffers. */
#include "sample/perf_rings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "os/files.h"

#define LARGEST_RING_BYTES (2u << 20)
#define SMALLEST_RING_BYTES (64u << 10)
#define SAMPLES_PER_RING 8    /* at least; a small ring gets less of each stack */
#define FORMAT_LOST (1u << 4) /* PERF_FORMAT_LOST, which older headers lack */
#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"

/* The registers that a sample has, as perf's mask, and the DWARF number of each in that order. */
#if defined(__x86_64__)
#define REGISTER_MASK 0xff01ff
static const uint8_t dwarf_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
#define DWARF_NUMBER(place) dwarf_numbers[place]
#else
#define REGISTER_MASK (((uint64_t)1 << UNWIND_REGISTERS) - 1)
#define DWARF_NUMBER(place) (place)
#endif

struct ring {
    int descriptor;
    struct perf_event_mmap_page *control; /* one page, followed by the data */
    size_t bytes;                         /* of the data */
    uint64_t head;                        /* how far it has been read */
    void *wrapped;                        /* a copy of the record that goes round the end */
};

struct perf_rings {
    GArray *rings, *records;
    bool sees_kernel;
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void close_rings(GArray *rings)
{
    for (guint i = 0; i < rings->len; i++) {
        const struct ring *ring = &g_array_index(rings, struct ring, i);
        munmap(ring->control, page_bytes() + ring->bytes);
        close(ring->descriptor);
        g_free(ring->wrapped);
    }
    g_array_set_size(rings, 0);
}

/* Returns 0 or an errno. ENOMEM stands for the limit on locked memory. */
static int open_rings(GArray *rings, struct perf_event_attr attributes, pid_t program, size_t bytes)
{
    attributes.sample_stack_user = (uint32_t)MIN(UNWIND_STACK_BYTES, bytes / SAMPLES_PER_RING);
    cpu_set_t allowed;
    bool knows_cpus = sched_getaffinity(program, sizeof allowed, &allowed) == 0;
    for (int cpu = 0, cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
        /* A program may widen its affinity, so the CPUs of other ranks get a ring too, but a small one. */
        bool is_own = !knows_cpus || (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed));
        struct ring ring = {.bytes = is_own ? bytes : SMALLEST_RING_BYTES};
        ring.descriptor =
            (int)syscall(SYS_perf_event_open, &attributes, program, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (ring.descriptor < 0 && cpu && (errno == ENODEV || errno == EINVAL)) /* it is offline */
            continue;
        if (ring.descriptor < 0)
            return errno;
        ring.control =
            mmap(NULL, page_bytes() + ring.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, 0);
        if (ring.control == MAP_FAILED) {
            int cause = errno;
            close(ring.descriptor);
            return cause == EPERM ? ENOMEM : cause;
        }
        g_array_append_val(rings, ring);
    }
    return 0;
}

/* The kernel lets a user lock some memory for each CPU, and counts the rest against each process's own limit.
 * The first rank to come must not take all of the former. */
static size_t fair_ring_bytes(unsigned ranks)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t share =
        (512 << 10) / MAX(ranks, 1) + limit.rlim_cur / (uint64_t)sysconf(_SC_NPROCESSORS_CONF) / 2;
    size_t bytes = LARGEST_RING_BYTES;
    while (bytes > SMALLEST_RING_BYTES && bytes > share)
        bytes /= 2;
    return bytes;
}

static void explain_refusal(int cause, GError **error)
{
    g_autofree char *level = files_read(PARANOID_FILE);
    if (cause == ENOMEM)
        set_error(error, "perf_event_open has no room for its buffers. Raise \"ulimit -l\".");
    else if (cause == EMFILE)
        set_error(error, "perf_event_open needs a descriptor for each CPU. Raise \"ulimit -n\".");
    else if (cause != EACCES && cause != EPERM)
        set_error(error,
                  "perf_event_open does not work here (%s). Ask the administrator for a kernel or sandbox "
                  "that has it.",
                  g_strerror(cause));
    else if (level && g_ascii_strtoll(level, NULL, 10) > 2)
        set_error(error,
                  "perf_event_open is forbidden. Ask the administrator for \"sysctl "
                  "kernel.perf_event_paranoid=2\"; it is %s.",
                  level);
    else
        set_error(error,
                  "perf_event_open is forbidden. Ask the administrator to allow it in the seccomp profile "
                  "of the container, or in the security policy.");
}

struct perf_rings *perf_rings_open(pid_t program, uint64_t period_ns, unsigned ranks, GError **error)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTER_MASK,
        .read_format = FORMAT_LOST,
        .wakeup_events = 1,
        .disabled = true,
        .enable_on_exec = true,
        .inherit = true,
        .exclude_hv = true,
        .mmap = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .context_switch = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    g_autoptr(GArray) rings = g_array_new(false, false, sizeof(struct ring));
    size_t bytes = fair_ring_bytes(ranks);
    for (int cause; (cause = open_rings(rings, attributes, program, bytes));) {
        close_rings(rings);
        if ((cause == EACCES || cause == EPERM) && !attributes.exclude_kernel) {
            attributes.exclude_kernel = true;
        } else if (cause == EINVAL && attributes.read_format) {
            attributes.read_format = 0;
        } else if (cause == ENOMEM && bytes > SMALLEST_RING_BYTES) {
            bytes /= 2;
        } else {
            explain_refusal(cause, error);
            return NULL;
        }
    }
    struct perf_rings *opened = g_new(struct perf_rings, 1);
    *opened =
        (struct perf_rings){g_steal_pointer(&rings), g_array_new(false, false, sizeof(struct perf_record)),
                            !attributes.exclude_kernel};
    return opened;
}

void perf_rings_close(struct perf_rings *rings)
{
    close_rings(rings->rings);
    g_array_unref(rings->rings);
    g_array_unref(rings->records);
    g_free(rings);
}

bool perf_rings_see_kernel(const struct perf_rings *rings)
{
    return rings->sees_kernel;
}

uint64_t perf_rings_lost(const struct perf_rings *rings)
{
    uint64_t lost = 0, values[2]; /* the time, and the losses */
    for (guint i = 0; i < rings->rings->len; i++)
        if (read(g_array_index(rings->rings, struct ring, i).descriptor, values, sizeof values) ==
            sizeof values)
            lost += values[1];
    return lost;
}

void perf_rings_watch(const struct perf_rings *rings, int epoll)
{
    /* By edge, since a ring whose program has ended stays ready for good. */
    for (guint i = 0; i < rings->rings->len; i++)
        epoll_ctl(epoll, EPOLL_CTL_ADD, g_array_index(rings->rings, struct ring, i).descriptor,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static void decode_state(const uint64_t *words, struct thread_state *thread)
{
    *thread = (struct thread_state){0};
    uint64_t abi = *words++;
    for (unsigned place = 0; abi != PERF_SAMPLE_REGS_ABI_NONE && place < UNWIND_REGISTERS; place++)
        thread->registers[DWARF_NUMBER(place)] = *words++;
    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    thread->known = UINT64_MAX;
    uint64_t room = *words++; /* followed by the copy, and by how much of it is filled */
    thread->stack = (const unsigned char *)words;
    thread->stack_bytes = room ? MIN(words[room / sizeof *words], room) : 0;
}

/* False for a record of no interest. */
static bool decode(const struct perf_event_header *header, struct perf_record *record)
{
    const uint64_t *words = (const uint64_t *)(header + 1);
    /* A sample begins with its ids and time, and every other record ends with them. */
    const uint64_t *origin = header->type == PERF_RECORD_SAMPLE
                                 ? words
                                 : (const uint64_t *)((const char *)header + header->size) - 2;
    record->pid = (pid_t)(uint32_t)origin[0];
    record->tid = (pid_t)(origin[0] >> 32);
    record->time_ns = origin[1];
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        record->type = PERF_SAMPLE;
        decode_state(words + 2, &record->thread);
        return true;
    case PERF_RECORD_MMAP:
        record->type = PERF_MAPPING;
        record->mapping.start = words[1];
        record->mapping.bytes = words[2];
        record->mapping.file_offset = words[3];
        record->mapping.path = (const char *)(words + 4);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->type = header->type == PERF_RECORD_FORK ? PERF_FORK : PERF_EXIT;
        record->pid = (pid_t)(uint32_t)words[0];
        record->parent = (pid_t)(words[0] >> 32);
        record->tid = (pid_t)(uint32_t)words[1];
        return true;
    case PERF_RECORD_COMM:
        record->type = PERF_EXEC;
        return header->misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_SWITCH:
        record->type = header->misc & PERF_RECORD_MISC_SWITCH_OUT ? PERF_BLOCKED : PERF_RESUMED;
        return !(header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    case PERF_RECORD_LOST:
        record->type = PERF_LOST;
        record->lost = words[1];
        return true;
    default:
        return false;
    }
}

static void read_ring(struct ring *ring, GArray *records)
{
    const char *data = (const char *)ring->control + page_bytes();
    for (uint64_t tail = ring->control->data_tail; tail < ring->head;) {
        size_t offset = tail % ring->bytes, room = ring->bytes - offset;
        const struct perf_event_header *header = (const void *)(data + offset);
        if (header->size < sizeof *header)
            return;
        tail += header->size;
        if (header->size > room) {
            ring->wrapped = g_realloc(ring->wrapped, header->size);
            memcpy(mempcpy(ring->wrapped, header, room), data, header->size - room);
            header = ring->wrapped;
        }
        struct perf_record record;
        if (decode(header, &record))
            g_array_append_val(records, record);
    }
}

static int compare_times(const void *left, const void *right)
{
    const struct perf_record *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

const GArray *perf_rings_read(struct perf_rings *rings)
{
    struct ring *all = (struct ring *)rings->rings->data;
    /* All heads first, so that a record is not read without an earlier one from another CPU. */
    for (guint i = 0; i < rings->rings->len; i++)
        all[i].head = __atomic_load_n(&all[i].control->data_head, __ATOMIC_ACQUIRE);
    g_array_set_size(rings->records, 0);
    for (guint i = 0; i < rings->rings->len; i++)
        read_ring(&all[i], rings->records);
    g_array_sort(rings->records, compare_times);
    return rings->records;
}

void perf_rings_release(struct perf_rings *rings)
{
    for (guint i = 0; i < rings->rings->len; i++) {
        struct ring *ring = &g_array_index(rings->rings, struct ring, i);
        if (ring->control->data_tail != ring->head)
            __atomic_store_n(&ring->control->data_tail, ring->head, __ATOMIC_RELEASE);
    }
}
