/* Every event of the `iprof` LTTng provider. The structs, the tracepoints and the decoder are all expanded
 * from this table.
 *
 * Within one format version, events and fields are only appended; a reader skips what it does not know and
 * takes a missing field as zero. Times are the host's CLOCK_MONOTONIC in nanoseconds. An id of 0 means
 * "none".
 *
 * A *part* is what one launcher recorded: a whole run, or one rank of a job. Every event begins with a
 * `process`: the part's random id in the high 40 bits, and in the low 24 a number for each traced process
 * image (an exec makes a new one with the same pid), or 0 for the part itself. All other ids are local to
 * that `process`. A call is (process, thread, call); with thread 0, the call is not known.
 *
 * Events may be read in any order. Definitions may come twice, from the program and again from the launcher,
 * and the later one holds; so may a block, which then counts once.
 *
 * With --args, provider `iprof_API` adds the events FUNCTION_entry and FUNCTION_exit, whose first three
 * fields identify the call. */
#ifndef IPROF_EVENTS_H
#define IPROF_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IPROF_FORMAT 1
#define IPROF_PROCESS_BITS 24
#define IPROF_MAX_TEXT (256 * 1024) /* bytes; longer names are cut */

/* A process's property: the nanoseconds that recording a call takes there. */
#define IPROF_CALL_COST_PROPERTY "cost.call"

static inline uint64_t iprof_part_of(uint64_t process)
{
    return process >> IPROF_PROCESS_BITS << IPROF_PROCESS_BITS;
}

enum iprof_flags {
    IPROF_RECORD_DETAIL = 1 << 0, /* off with --no-timeline */
    IPROF_RECORD_DEVICES = 1 << 1,
    IPROF_RECORD_ARGS = 1 << 2,
    IPROF_RECORD_STACKS = 1 << 3,
    IPROF_RECORD_PAGE_FAULTS = 1 << 4,
    IPROF_RECORD_PC_SAMPLES = 1 << 5,
    IPROF_RECORD_COUNTERS = 1 << 6,
    IPROF_RECORD_SAMPLES = 1 << 7,
    IPROF_RECORD_CPU = 1 << 8,
    IPROF_RECORD_SOME_OPERATIONS = 1 << 9, /* --sample-kernels: see sample_windows.h */
};

/* What a warning says is missing. */
enum iprof_loss {
    IPROF_LOSS_NONE,
    IPROF_LOSS_DETAIL,
    IPROF_LOSS_TOTALS
};

enum iprof_range_kind {
    IPROF_RANGE_THREAD,  /* push and pop */
    IPROF_RANGE_PROCESS, /* start and stop, perhaps on another thread; holds what any thread does meanwhile */
    IPROF_RANGE_MARK,    /* an instant: no end follows */
};

enum iprof_label_target {
    IPROF_LABEL_THREAD,
    IPROF_LABEL_DEVICE,
    IPROF_LABEL_STREAM,
    IPROF_LABEL_TID, /* a thread, by the kernel's id for it */
};

enum iprof_transfer_flags {
    IPROF_TRANSFER_ASYNC = 1 << 0,    /* the program asked not to wait */
    IPROF_TRANSFER_PAGEABLE = 1 << 1, /* the host end is known not to be pinned */
};

enum iprof_answer {
    IPROF_UNKNOWN,
    IPROF_NO,
    IPROF_YES
};

enum iprof_paging_kind {
    IPROF_PAGING_FAULT,
    IPROF_PAGING_MIGRATION,
    IPROF_PAGING_EVICTION,
    IPROF_PAGING_KIND_COUNT
};

enum iprof_paging_flags {
    IPROF_PAGING_WRITE = 1 << 0,
    IPROF_PAGING_MIGRATED = 1 << 1, /* the fault moved its page */
    IPROF_PAGING_HALF = 1 << 2,     /* the driver dropped its start or its end, so it has no length */
    IPROF_PAGING_TO_HOST = 1 << 3,
    IPROF_PAGING_FROM_HOST = 1 << 4,
};

enum iprof_metric_role {
    IPROF_METRIC_SHOWN,   /* asked for by name */
    IPROF_METRIC_COMPUTE, /* FLOPs of one kind; `peak` is what a CU can do in a cycle */
    IPROF_METRIC_MEMORY,  /* bytes; `peak` is what the device can move in a second */
};

enum iprof_cpu_method {
    IPROF_CPU_PERF,    /* perf_event_open: native and Python stacks, of the time in user space */
    IPROF_CPU_POLLING, /* each thread's CPU time from /proc: Python stacks only */
    IPROF_CPU_PERF_WITH_KERNEL,
};

/* In a `stack`, an address with this bit stands for a line of Python, which its `frame` names. */
#define IPROF_PYTHON_ADDRESS ((uint64_t)1 << 63)

enum iprof_event_traits {
    IPROF_DEFINITION = 1 << 0, /* the program emits it along with the detail, which needs it to be read */
    IPROF_INHERITED = 1 << 1,  /* a forked child defines it again, since it still uses the id */
};

/* clang-format off */

/* The summary: written by the launcher. */

/* rank is -1 outside a job. wall_offset_ns + a time = CLOCK_REALTIME. flags: enum iprof_flags. */
#define IPROF_FIELDS_part(F) F(u32, format) F(text, host) F(i32, rank) F(u32, ranks) F(text, job) \
    F(u32, pid) F(u32, flags) F(u64, start_ns) F(i64, wall_offset_ns)
/* running: a snapshot of a run in progress. detail_end_ns: when the budget ran out, else 0.
 * processes: how many `process_end` events the part has. */
#define IPROF_FIELDS_part_end(F) F(u64, end_ns) F(i32, exit_code) F(u32, signal) F(u32, running) \
    F(u64, detail_end_ns) F(u32, processes)
#define IPROF_FIELDS_api(F) F(u32, api) F(text, name) F(text, heading) F(text, built_for)
/* The process's totals are all written: `totals` of them. running: it had not ended. */
#define IPROF_FIELDS_process_end(F) F(u64, end_ns) F(u32, running) F(u64, totals)
/* The thread's calls are in blocks 0 to blocks - 1. lost_calls are in neither blocks nor totals. */
#define IPROF_FIELDS_thread_end(F) F(u32, thread) F(u32, blocks) F(u64, lost_calls)
/* See totals.h. Trailing zero values are left out. */
#define IPROF_FIELDS_total(F) F(u32, thread) F(u32, kind) F(u32, a) F(u32, b) F(u32, c) F(words, values)
/* A call that had not returned. */
#define IPROF_FIELDS_unfinished(F) F(u32, thread) F(u64, call) F(u32, function) F(u32, caller) F(u32, depth) \
    F(u64, start_ns)
/* The source position of an address of a stack. Inlined functions come first, by `level` from 0.
 * runtime: the frame belongs to the tracer or to a GPU runtime. packaged: its source or module is in a prefix of
 * conda, Spack or EasyBuild. Texts are empty where unknown. Those of Python are definitions, by the program. */
#define IPROF_FIELDS_frame(F) F(hex, address) F(u32, level) F(text, function) F(text, file) F(u32, line) \
    F(text, module) F(hex, offset) F(u32, runtime) F(u32, packaged)
/* A value of a counter track of a pid, or else of the device with that `identity`. */
#define IPROF_FIELDS_sample(F) F(u32, pid) F(text, device) F(text, name) F(u64, time_ns) F(real, value)

/* Definitions: kept in shared memory, so that the launcher can write them again. */

/* Metadata. The part's "argv" is the command, by index; a process's "runtime.API" is a runtime's version. */
#define IPROF_FIELDS_property(F) F(text, key) F(u32, index) F(text, value)
#define IPROF_FIELDS_warning(F) F(u32, loss) F(text, text)
#define IPROF_FIELDS_process(F) F(u32, pid) F(u32, parent_pid) F(text, name) F(u64, start_ns)
#define IPROF_FIELDS_thread(F) F(u32, thread) F(u32, tid) F(text, name)
/* class_: enum iprof_class. */
#define IPROF_FIELDS_function(F) F(u32, function) F(text, name) F(u32, class_)
#define IPROF_FIELDS_status(F) F(u32, api) F(i32, status) F(text, name)
/* A kernel's symbol (mangled, without .kd) or a marker's message. Any bytes but NUL. */
#define IPROF_FIELDS_name(F) F(u32, id) F(text, text)
/* index: as the API numbers it. identity is equal for one device in all processes of a host (a PCI address
 * where there is one). name: "gfx942". apu and xnack: enum iprof_answer. Unknown figures are 0. */
#define IPROF_FIELDS_device(F) F(u32, id) F(u32, api) F(u32, index) F(text, identity) F(text, name) \
    F(text, product) F(u32, is_gpu) F(u32, xccs) F(text, compute_partition) F(text, memory_partition) \
    F(u32, apu) F(u32, xnack) F(u32, compute_units) F(u32, clock_mhz) F(u64, memory_bytes)
/* Where an operation ran. number: the hardware or OpenCL queue, from 1, or 0 for a copy engine.
 * stream: the HIP stream, from 1 (1 is the null stream), or 0. */
#define IPROF_FIELDS_queue(F) F(u32, id) F(u32, device) F(u32, number) F(u32, stream)
/* What many device operations have in common. The grid is in work-items; a workgroup of 0 was left to the
 * runtime. kind: enum iprof_kind. direction: enum iprof_direction. The two devices are the ends of a copy from
 * one GPU to another, and else 0. */
#define IPROF_FIELDS_operation(F) F(u32, id) F(u32, kind) F(u32, name) F(u32, direction) \
    F(u64, grid_x) F(u64, grid_y) F(u64, grid_z) F(u32, workgroup_x) F(u32, workgroup_y) F(u32, workgroup_z) \
    F(u32, vgprs) F(u32, agprs) F(u32, sgprs) F(u32, lds_bytes) F(u32, scratch_bytes) F(u32, wave_size) \
    F(u32, source_device) F(u32, target_device)
/* A chain of marker ranges that were open together: one with this name, inside `parent`. */
#define IPROF_FIELDS_context(F) F(u32, id) F(u32, parent) F(u32, name)
/* The program's name for a thread, device or stream. target: enum iprof_label_target. */
#define IPROF_FIELDS_label(F) F(u32, target) F(u32, id) F(text, text)
/* Return addresses, innermost first, and the files that they point into. modified_ns: the file's
 * modification time when it was first seen, or 0. */
#define IPROF_FIELDS_stack(F) F(u32, id) F(words, addresses)
#define IPROF_FIELDS_module(F) F(text, path) F(hex, bias) F(hex, start) F(hex, end) F(u64, modified_ns)

/* Detail: emitted once, while the budget lasts. */

/* See block.h. */
#define IPROF_FIELDS_block(F) F(u32, thread) F(u32, number) F(u64, start_ns) F(u64, scale) F(words, slots)
/* dispatch counts a process's operations from 1. submit_ns is when it was handed over. */
#define IPROF_FIELDS_device_op(F) F(u32, thread) F(u64, call) F(u32, operation) F(u32, queue) F(u32, context) \
    F(u32, stack) F(u64, dispatch) F(u64, submit_ns) F(u64, start_ns) F(u64, end_ns) F(u64, bytes)
/* The bytes that a successful call copied, filled or mapped. flags: enum iprof_transfer_flags. */
#define IPROF_FIELDS_transfer(F) F(u32, thread) F(u64, call) F(u32, direction) F(u32, flags) F(u64, bytes)
/* bytes is negative for a release. memory: enum iprof_memory. */
#define IPROF_FIELDS_allocation(F) F(u32, thread) F(u64, call) F(u32, device) F(u32, memory) F(hex, address) \
    F(i64, bytes) F(u64, time_ns)
/* A digest of what a call built: equal for equal source, options and devices. */
#define IPROF_FIELDS_build(F) F(u32, thread) F(u64, call) F(hex, digest)
#define IPROF_FIELDS_call_stack(F) F(u32, thread) F(u64, call) F(u32, stack)
/* kind: enum iprof_range_kind. A range with no end lasts as long as its process. Ids are unique in the process and
 * ascend on a thread. call: the number that the thread's next call will get, which places a thread's range
 * among its calls exactly. */
#define IPROF_FIELDS_range_begin(F) F(u32, thread) F(u64, id) F(u32, kind) F(u32, name) F(u64, time_ns) \
    F(u64, call)
#define IPROF_FIELDS_range_end(F) F(u64, id) F(u64, time_ns) F(u64, call)

/* Inside an AMD GPU: --page-faults, --pc-sampling and --counters. */

/* Detail. kind: enum iprof_paging_kind. flags: enum iprof_paging_flags. cause: the driver's "trigger". */
#define IPROF_FIELDS_paging(F) F(u32, kind) F(u32, device) F(u32, flags) F(u32, cause) F(hex, address) \
    F(u64, bytes) F(u64, start_ns) F(u64, end_ns)
/* Detail: the allocations that a dispatch's arguments point into, by their addresses. */
#define IPROF_FIELDS_reach(F) F(u64, dispatch) F(u64, submit_ns) F(words, allocations)
/* Summary. file: in the part's directory, or empty if it could not be kept. runtime: the library that loaded it. */
#define IPROF_FIELDS_code_object(F) F(u32, id) F(u32, device) F(text, file) F(text, runtime)
/* Summary: what is at a sampled address of a code object's ELF file. offset: from `symbol`. Texts are empty where
 * unknown. */
#define IPROF_FIELDS_instruction(F) F(u32, code_object) F(u32, device) F(hex, address) F(text, symbol) \
    F(hex, offset) F(text, file) F(u32, line) F(text, text)
/* Summary, of the part. role: enum iprof_metric_role. place: orders those of one architecture. unit: for a role
 * with a peak, its label. formula: words in
 * postfix order: numbers, + - * / min max, CUS, XCCS, CLOCK_MHZ, NS@PASS for the time, and COUNTER@PASS.PLACE.
 * Passes count from 1, and the places of a pass's counters from 0. */
#define IPROF_FIELDS_metric(F) F(text, architecture) F(u32, role) F(u32, place) F(text, name) F(text, unit) \
    F(text, formula) F(real, peak)
/* Summary, of the part: the sums of one kernel's `counts` in one process. device: an identity. */
#define IPROF_FIELDS_kernel_counts(F) F(u32, pass) F(text, symbol) F(text, device) F(u64, dispatches) \
    F(u64, time_ns) F(u32, xccs) F(words, values)
/* One dispatch. For each counter of the pass, `values` has the device's value and then one for each of `xccs`,
 * which is 0 if they could not be told apart. key: equal for the same dispatch in all passes. Pass 1 is detail; of
 * later passes only these and `kernel_counts` are kept, as events of the part. */
#define IPROF_FIELDS_counts(F) F(u32, pass) F(hex, key) F(u64, dispatch) F(u64, time_ns) F(u32, xccs) \
    F(words, values)
/* Detail: single samples of --pc-sampling. See pc_sample.h. */
#define IPROF_FIELDS_pc_samples(F) F(u32, device) F(words, samples)
/* Detail: where a dispatch's packet lay, as iprof_packet_place() gives it, and its stamps before any correction. */
#define IPROF_FIELDS_placement(F) F(u64, dispatch) F(u32, device) F(hex, place) F(u64, start_ns) F(u64, end_ns)

/* CPU time, with --cpu. These are events of the part, as are the stacks, modules and frames that they refer to. */

/* Summary. method: enum iprof_cpu_method. lost: samples that the kernel had no room for. late: samples without
 * their Python frames, because those could not be read in time. */
#define IPROF_FIELDS_cpu_sampler(F) F(u32, method) F(u32, rate_hz) F(u64, lost) F(u64, late)
/* Summary. sampled_ns: what its samples add up to. user_ns and system_ns: as the kernel last counted them. */
#define IPROF_FIELDS_cpu_thread(F) F(u32, pid) F(u32, tid) F(text, name) F(u64, sampled_ns) F(u64, user_ns) \
    F(u64, system_ns)
/* Summary: the time for which threads ran with this stack, and for which they were blocked with it. */
#define IPROF_FIELDS_cpu_total(F) F(u32, stack) F(u64, samples) F(u64, time_ns) F(u64, waiting_ns)
/* Detail: `count` samples in a row with one stack, evenly spaced from start_ns on. Together they stand for time_ns.
 * waiting: the thread was blocked. */
#define IPROF_FIELDS_cpu_samples(F) F(u32, pid) F(u32, tid) F(u32, stack) F(u32, waiting) F(u32, count) \
    F(u64, start_ns) F(u64, end_ns) F(u64, time_ns)

/* Communication libraries: see message.h. */

/* A definition: the members of some communicators, of which the process is number `rank` of `size`. key: equal in
 * all of them, or 0 if unknown. peers_key: that of the group in which a peer is numbered, which differs only for an
 * intercommunicator. peers_are_ranks: that number is the peer's rank in the job. */
#define IPROF_FIELDS_group(F) F(u32, id) F(hex, key) F(hex, peers_key) F(u32, rank) F(u32, size) \
    F(u32, peers_are_ranks)
/* Detail: an array of struct iprof_message. */
#define IPROF_FIELDS_messages(F) F(u32, thread) F(words, messages)

/* Every event, with its enum iprof_event_traits. The order gives enum iprof_event, which IPROF_TOTAL_EVENTS
 * records: only append. */
#define IPROF_EVENTS(E) \
    E(part, 0) \
    E(part_end, 0) \
    E(api, 0) \
    E(process_end, 0) \
    E(thread_end, 0) \
    E(total, 0) \
    E(unfinished, 0) \
    E(frame, IPROF_DEFINITION | IPROF_INHERITED) \
    E(sample, 0) \
    E(property, IPROF_DEFINITION | IPROF_INHERITED) \
    E(warning, IPROF_DEFINITION) \
    E(process, IPROF_DEFINITION) \
    E(thread, IPROF_DEFINITION) \
    E(function, IPROF_DEFINITION | IPROF_INHERITED) \
    E(status, IPROF_DEFINITION | IPROF_INHERITED) \
    E(name, IPROF_DEFINITION | IPROF_INHERITED) \
    E(device, IPROF_DEFINITION | IPROF_INHERITED) \
    E(queue, IPROF_DEFINITION | IPROF_INHERITED) \
    E(operation, IPROF_DEFINITION | IPROF_INHERITED) \
    E(context, IPROF_DEFINITION | IPROF_INHERITED) \
    E(label, IPROF_DEFINITION | IPROF_INHERITED) \
    E(stack, IPROF_DEFINITION | IPROF_INHERITED) \
    E(module, IPROF_DEFINITION | IPROF_INHERITED) \
    E(block, 0) \
    E(device_op, 0) \
    E(transfer, 0) \
    E(allocation, 0) \
    E(build, 0) \
    E(call_stack, 0) \
    E(range_begin, 0) \
    E(range_end, 0) \
    E(paging, 0) \
    E(code_object, 0) \
    E(instruction, 0) \
    E(metric, 0) \
    E(kernel_counts, 0) \
    E(counts, 0) \
    E(reach, 0) \
    E(cpu_sampler, 0) \
    E(cpu_thread, 0) \
    E(cpu_total, 0) \
    E(cpu_samples, 0) \
    E(pc_samples, 0) \
    E(placement, 0) \
    E(group, IPROF_DEFINITION | IPROF_INHERITED) \
    E(messages, 0) \
    /* end */

/* clang-format on */

typedef uint32_t iprof_u32;
typedef int32_t iprof_i32;
typedef uint64_t iprof_u64;
typedef int64_t iprof_i64;
typedef uint64_t iprof_hex;
typedef double iprof_real;
typedef const char *iprof_text; /* NULL is written as "" */
typedef struct {
    const uint64_t *items;
    uint32_t count;
} iprof_words;

/* struct iprof_part, struct iprof_block, ... */
#define IPROF_MEMBER(type, field) iprof_##type field;
#define IPROF_STRUCT(event, traits)        \
    struct iprof_##event {                 \
        uint64_t process;                  \
        IPROF_FIELDS_##event(IPROF_MEMBER) \
    };
IPROF_EVENTS(IPROF_STRUCT)

/* IPROF_EVENT_part, IPROF_EVENT_block, ... */
#define IPROF_ENUMERATOR(event, traits) IPROF_EVENT_##event,
enum iprof_event {
    IPROF_EVENTS(IPROF_ENUMERATOR) IPROF_EVENT_COUNT
};

static inline bool iprof_event_is(unsigned kind, enum iprof_event_traits trait)
{
#define IPROF_TRAITS(event, traits) traits,
    static const uint8_t traits[] = {IPROF_EVENTS(IPROF_TRAITS)};
    return kind < IPROF_EVENT_COUNT && traits[kind] & trait;
}

#define IPROF_UNION_MEMBER(event, traits) struct iprof_##event event;
union iprof_any_event {
    IPROF_EVENTS(IPROF_UNION_MEMBER)
};

#endif
