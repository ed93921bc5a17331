/* Gives the reader of include/iprof/python_frames.h another process's memory, and finds that process's
 * threads. */
#include "sample/python_stacks.h"

#include <errno.h>
#include <gelf.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "iprof/python_frames.h"

_Static_assert(MAX_SAMPLED_FRAMES - UNWIND_MAX_FRAMES >= PYTHON_MAX_FRAMES, "room for both");

#define BLOCK_BYTES 1024 /* divides a page, so a block is readable as a whole or not at all */
#define CACHED_BLOCKS 256
#define MAX_INTERPRETERS 64
#define MAX_THREADS 4096

struct block {
    uint64_t address;
    unsigned char bytes[BLOCK_BYTES];
};

/* What has been read for the current stack. A frame's fields and its neighbours then cost one system call. */
struct remote_memory {
    pid_t tid; /* any living thread of the process */
    int failure;
    unsigned count;
    struct block blocks[CACHED_BLOCKS];
    GPtrArray *copies; /* of what does not fit the blocks */
};

struct remote_python {
    struct python python;
    const struct code_file *file;
    uint64_t eval_start, eval_end; /* of _PyEval_EvalFrameDefault in the file, for Python 3.9 */
};

struct python_thread {
    pid_t tid;
    uint64_t state;  /* its PyThreadState */
    uint64_t handle; /* its pthread_t, which the state holds for as long as it is this thread's */
    unsigned count;
    struct python_frame frames[PYTHON_MAX_FRAMES];
    uint64_t addresses[PYTHON_MAX_FRAMES];
};

/* There is one sampler, and it reads one stack at a time. */
static struct remote_memory *begin_reading(pid_t tid)
{
    static struct remote_memory memory;
    if (!memory.copies)
        memory.copies = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(memory.copies, 0);
    memory.tid = tid;
    memory.failure = 0;
    memory.count = 0;
    return &memory;
}

static bool copy_from(struct remote_memory *memory, uint64_t address, void *copy, size_t bytes)
{
    struct iovec local = {copy, bytes}, remote = {(void *)address, bytes};
    ssize_t copied = process_vm_readv(memory->tid, &local, 1, &remote, 1, 0);
    if (copied != (ssize_t)bytes)
        memory->failure = copied < 0 ? errno : EFAULT;
    return copied == (ssize_t)bytes;
}

static inline const void *python_view(void *data, uint64_t address, size_t bytes)
{
    struct remote_memory *memory = data;
    uint64_t offset = address % BLOCK_BYTES;
    if (memory->failure)
        return NULL;
    if (offset + bytes <= BLOCK_BYTES) {
        for (unsigned i = memory->count; i-- > 0;)
            if (memory->blocks[i].address == address - offset)
                return memory->blocks[i].bytes + offset;
        if (memory->count < CACHED_BLOCKS) {
            struct block *block = &memory->blocks[memory->count++];
            block->address = address - offset;
            return copy_from(memory, block->address, block->bytes, BLOCK_BYTES) ? block->bytes + offset
                                                                                : NULL;
        }
    }
    void *copy = g_malloc(MAX(bytes, 1));
    g_ptr_array_add(memory->copies, copy);
    return copy_from(memory, address, copy, bytes) ? copy : NULL;
}

static uint64_t find_symbol(const void *data, const char *name)
{
    const struct code_mapping *mapping = data;
    const GElf_Sym *symbol = g_hash_table_lookup(mapping->file->python_symbols, name);
    return symbol ? code_mapping_bias(mapping) + symbol->st_value : 0;
}

/* Else the interpreter is linked into a file that has other code too. */
static bool is_named_like_python(const struct code_file *file)
{
    const char *name = strrchr(file->path, '/');
    return name && (g_str_has_prefix(name, "/python") || g_str_has_prefix(name, "/libpython"));
}

static const struct code_mapping *find_interpreter(const GArray *map)
{
    for (guint i = 0; i < map->len; i++) {
        const struct code_mapping *mapping = &g_array_index(map, struct code_mapping, i);
        /* The lowest is usually the program, which may have an interpreter linked in. */
        if (!i || is_named_like_python(mapping->file))
            code_file_load(mapping->file);
        if (mapping->file->python_symbols)
            return mapping;
    }
    return NULL;
}

struct remote_python *remote_python_find(const GArray *map, pid_t pid, struct cpu_log *log, bool explain)
{
    const struct code_mapping *mapping = find_interpreter(map);
    if (!mapping)
        return NULL;
    struct remote_memory *memory = begin_reading(pid);
    struct remote_python found = {.python.memory = memory, .file = mapping->file};
    /* Up to 3.10 the symbols say it all, so only this look at the runtime shows whether it may be read. */
    if (python_identify(&found.python, find_symbol, mapping) == PYTHON_KNOWN &&
        python_view(memory, found.python.runtime, 1)) {
        const GElf_Sym *eval = g_hash_table_lookup(mapping->file->python_symbols, "_PyEval_EvalFrameDefault");
        if (eval && found.python.layout.minor == 9) {
            found.eval_start = eval->st_value;
            found.eval_end = eval->st_value + eval->st_size;
        }
        return g_memdup2(&found, sizeof found);
    }
    if (explain && (memory->failure == EPERM || memory->failure == ENOSYS))
        cpu_log_warn(log, IPROF_LOSS_NONE,
                     "CPU samples have no Python frames, because process_vm_readv is forbidden. Ask the "
                     "administrator to allow it, and for \"sysctl kernel.yama.ptrace_scope=1\" or less.");
    else if (explain && !memory->failure)
        cpu_log_warn(log, IPROF_LOSS_NONE, PYTHON_UNKNOWN_NOTE);
    return NULL;
}

void remote_python_free(struct remote_python *python)
{
    g_free(python);
}

/* Python knows a thread by its pthread_t, which points to where glibc keeps the kernel's id for it. That
 * place has not moved between releases, so it is looked up in our own. (Python has the id itself only
 * from 3.11, and not always after a fork.) */
static uint64_t tid_offset(void)
{
    static uint64_t offset;
    const pid_t *own = (const pid_t *)pthread_self();
    for (pid_t tid = offset ? 0 : (pid_t)syscall(SYS_gettid);
         tid && own[offset / sizeof tid] != tid && offset < 1024;)
        offset += sizeof tid;
    return offset;
}

static bool has_frames(const struct python *python, uint64_t state)
{
    struct python_frame frames[PYTHON_MAX_FRAMES];
    return python_walk(python, state, frames);
}

struct python_thread *python_thread_find(struct remote_python *remote, pid_t tid)
{
    struct python *python = &remote->python;
    const struct python_layout *layout = &python->layout;
    begin_reading(tid);
    uint64_t interpreter = python_word(python, python->runtime + layout->runtime_interpreters);
    for (unsigned i = 0, seen = 0; interpreter && i < MAX_INTERPRETERS; i++) {
        uint64_t state = python_word(python, interpreter + layout->interpreter_threads);
        for (; state && seen < MAX_THREADS; seen++) {
            uint64_t handle = python_word(python, state + layout->thread_id);
            /* The state of a thread that has yet to start bears the handle of its creator, but no frames. */
            if (handle && python_int(python, handle + tid_offset()) == tid && has_frames(python, state)) {
                struct python_thread *thread = g_new0(struct python_thread, 1);
                thread->tid = tid;
                thread->state = state;
                thread->handle = handle;
                return thread;
            }
            begin_reading(tid); /* a thread that has just ended must not fail the rest */
            state = python_word(python, state + layout->thread_next);
        }
        interpreter = python_word(python, interpreter + layout->interpreter_next);
    }
    return NULL;
}

/* 0 if it cannot be read. */
static uint64_t decode_frame(const struct python *python, const struct python_frame *frame,
                             struct cpu_log *log)
{
    struct python_code code;
    if (!python_read_code(python, frame->code, &code))
        return 0;
    char function[PYTHON_UTF8_BYTES], file[PYTHON_UTF8_BYTES];
    uint32_t used;
    python_to_utf8(code.name, function);
    python_to_utf8(code.file, file);
    return cpu_log_python_address(log, function, file, python_line(python, &code, frame->offset, &used));
}

enum python_outcome python_thread_read(struct remote_python *remote, struct python_thread *thread,
                                       struct cpu_log *log)
{
    const struct python *python = &remote->python;
    const struct remote_memory *memory = begin_reading(thread->tid);
    if (python_word(python, thread->state + python->layout.thread_id) != thread->handle)
        return PYTHON_THREAD_GONE;
    struct python_frame frames[PYTHON_MAX_FRAMES];
    uint64_t addresses[PYTHON_MAX_FRAMES];
    unsigned count = python_walk(python, thread->state, frames);
    if (!count && !memory->failure) /* it may come back to Python with a new state */
        return PYTHON_THREAD_GONE;

    /* The outer frames that have not moved since the last time keep their names. The innermost never does,
     * since code that is compiled in a loop takes the place of the last. */
    bool is_unchanged = true;
    for (unsigned depth = 1; depth <= count; depth++) {
        unsigned now = count - depth, before = thread->count - depth;
        is_unchanged = is_unchanged && now && depth <= thread->count &&
                       frames[now].code == thread->frames[before].code &&
                       frames[now].offset == thread->frames[before].offset;
        addresses[now] = is_unchanged ? thread->addresses[before] : decode_frame(python, &frames[now], log);
        if (!addresses[now])
            return PYTHON_UNREADABLE;
    }
    if (memory->failure)
        return PYTHON_UNREADABLE;
    thread->count = count;
    memcpy(thread->frames, frames, count * sizeof *frames);
    memcpy(thread->addresses, addresses, count * sizeof *addresses);
    return PYTHON_READ;
}

unsigned python_thread_merge(const struct remote_python *python, const struct python_thread *thread,
                             const struct unwound_frame *frames, unsigned count, struct cpu_log *log,
                             uint64_t *addresses)
{
    struct iprof_native_frame natives[UNWIND_MAX_FRAMES];
    for (unsigned i = 0; i < count; i++) {
        const struct unwound_frame *frame = &frames[i];
        bool in_interpreter = thread && frame->file == python->file;
        natives[i] = (struct iprof_native_frame){
            cpu_log_native_address(log, frame->file, frame->file_address), frame->stack_pointer,
            in_interpreter && frame->file_address >= python->eval_start &&
                frame->file_address < python->eval_end};
    }
    unsigned merged =
        python_interleave(natives, count, thread ? thread->frames : NULL, thread ? thread->addresses : NULL,
                          thread ? thread->count : 0, addresses);
    if (!thread || !is_named_like_python(python->file))
        return merged;
    /* The report leaves out the interpreter's own frames, and their addresses would multiply the stacks. */
    unsigned kept = 0;
    for (unsigned i = 0; i < merged; i++)
        if (!cpu_log_is_in(python->file, addresses[i]))
            addresses[kept++] = addresses[i];
    return kept;
}
