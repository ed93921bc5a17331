/* Finds the program's Python interpreter, and turns the frames of its threads into addresses for a stack. */
#include "core/stacks/python.h"

#include <stdlib.h>
#include <sys/auxv.h>

#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "iprof/python_frames.h"

_Static_assert(MAX_PYTHON_FRAMES == PYTHON_MAX_FRAMES, "callers size their arrays by it");

/* A program that generates code without end must not fill the memory with either. */
#define MAX_SOURCE_LINES 200000
#define MAX_CACHE_BYTES (32 << 20)
#define MAX_CACHE_PROBES 8

struct interpreter {
    struct python python;
    void *(*this_thread_state)(void);
    uintptr_t start, end;           /* of its module */
    uintptr_t eval_start, eval_end; /* of _PyEval_EvalFrameDefault, in Python 3.9 */
    bool stays_loaded;
};

static struct interpreter *_Atomic the_interpreter;

static inline const void *python_view(void *memory, uint64_t address, size_t bytes)
{
    (void)memory, (void)bytes;
    return likely(address >= 4096) ? (const void *)address : NULL; /* else a member of a null pointer */
}

static uint64_t find_symbol(const void *data, const char *name)
{
    const struct module *module = data;
    const ElfW(Sym) *symbol = module_symbol(module, name);
    return symbol ? module->bias + symbol->st_value : 0;
}

static void inspect(const struct module *module, bool stays_loaded)
{
    const struct interpreter *known = the_interpreter;
    if (known && (known->stays_loaded || known->start == module->start))
        return;
    struct interpreter found = {.start = module->start, .end = module->end, .stays_loaded = stays_loaded};
    enum python_support support = python_identify(&found.python, find_symbol, module);
    if (support == PYTHON_ABSENT)
        return;
    found.this_thread_state = (void *(*)(void))find_symbol(module, "PyGILState_GetThisThreadState");
    const ElfW(Sym) *eval = module_symbol(module, "_PyEval_EvalFrameDefault");
    if (support != PYTHON_KNOWN || !found.this_thread_state || !eval) {
        define_warning(IPROF_LOSS_NONE, PYTHON_UNKNOWN_NOTE);
        return;
    }
    if (found.python.layout.minor == 9) {
        found.eval_start = module->bias + eval->st_value;
        found.eval_end = found.eval_start + eval->st_size;
    }
    struct interpreter *kept = malloc(sizeof *kept); /* never freed: other threads may be reading it */
    if (kept) {
        *kept = found;
        the_interpreter = kept;
    }
}

void python_notice_module(const struct module *module)
{
    /* Code without unwind tables may hide the interpreter from every stack, so look in the usual places too.
     */
    static _Atomic bool looked;
    struct module usual;
    if (!looked && module_at((void *)getauxval(AT_ENTRY), &usual)) {
        inspect(&usual, true);
        if (strncmp(program_invocation_short_name, "python", 6) == 0 && module_named("libpython3", &usual))
            inspect(&usual, true);
        looked = true;
    }
    inspect(module, false);
}

uint64_t python_thread(const uint64_t *addresses, unsigned count)
{
    const struct interpreter *interpreter = atomic_load_explicit(&the_interpreter, memory_order_acquire);
    if (likely(!interpreter))
        return 0;
    /* A library that was opened may have been closed again, unless the thread is inside it. */
    bool is_loaded = interpreter->stays_loaded;
    for (unsigned i = 0; !is_loaded && i < count; i++)
        is_loaded = addresses[i] >= interpreter->start && addresses[i] < interpreter->end;
    /* An interpreter that is shutting down frees the frames of its daemon threads, wherever they are. */
    const struct python *python = &interpreter->python;
    if (!is_loaded || python_word(python, python->runtime + python->layout.runtime_finalizing))
        return 0;
    return (uint64_t)interpreter->this_thread_state();
}

/* `text` is the line's number, the function's name, a NUL and the file's. */
static void define_source_line(uint32_t id, const void *text, size_t bytes)
{
    (void)bytes;
    const char *function = (const char *)text + sizeof(uint32_t);
    DEFINE(frame, .address = IPROF_PYTHON_ADDRESS | id, .function = function,
           .file = function + strlen(function) + 1, .line = *(const uint32_t *)text);
}

static uint64_t address_of_line(const struct python_code *code, uint32_t line)
{
    static struct intern_set lines;
    char *text = malloc(sizeof line + 2 * PYTHON_UTF8_BYTES);
    if (!text)
        return IPROF_PYTHON_ADDRESS;
    memcpy(text, &line, sizeof line);
    size_t bytes = sizeof line + python_to_utf8(code->name, text + sizeof line) + 1;
    bytes += python_to_utf8(code->file, text + bytes);
    bool has_room = lines.count < MAX_SOURCE_LINES;
    uint32_t id = intern(&lines, text, bytes, has_room ? define_source_line : NULL);
    if (!id && !has_room)
        define_warning(IPROF_LOSS_NONE, "more than %d Python lines in call stacks: later ones have no name",
                       MAX_SOURCE_LINES);
    free(text);
    return IPROF_PYTHON_ADDRESS | id;
}

/* A decoded frame. Python soon gives the address of a freed code object to another, and likewise those of its
 * strings, so an entry keeps a copy of every byte that the result came from. */
struct cached_frame {
    struct cached_frame *older; /* with the same key */
    uint64_t address;
    int64_t offset;
    int32_t first_line;
    uint32_t name_bytes, file_bytes, line_bytes, widths;
    bool reached_end; /* of the line table, so that a longer one with this beginning may give another line */
    unsigned char bytes[];
};

static inline bool is_copy_of(const struct cached_frame *entry, const struct python_code *code,
                              int64_t offset)
{
    const unsigned char *file = entry->bytes + entry->name_bytes;
    return entry->offset == offset && entry->first_line == code->first_line &&
           entry->widths == code->name.width * 8 + code->file.width &&
           entry->name_bytes == code->name.bytes && entry->file_bytes == code->file.bytes &&
           entry->line_bytes <= code->lines.bytes &&
           memcmp(entry->bytes, code->name.data, entry->name_bytes) == 0 &&
           memcmp(file, code->file.data, entry->file_bytes) == 0 &&
           memcmp(file + entry->file_bytes, code->lines.data, entry->line_bytes) == 0 &&
           (entry->line_bytes == code->lines.bytes || !entry->reached_end);
}

static struct map cache;

NEVER_INLINE uint64_t decode_frame(const struct python *python, const struct python_code *code,
                                   int64_t offset, uint64_t key)
{
    static _Atomic size_t cache_bytes;
    uint32_t used;
    uint64_t address = address_of_line(code, python_line(python, code, offset, &used));
    size_t bytes = sizeof(struct cached_frame) + code->name.bytes + code->file.bytes + used;
    struct cached_frame *entry = cache_bytes < MAX_CACHE_BYTES ? malloc(bytes) : NULL;
    if (!entry)
        return address;
    cache_bytes += bytes;
    *entry = (struct cached_frame){.older = map_get(&cache, key),
                                   .address = address,
                                   .offset = offset,
                                   .first_line = code->first_line,
                                   .name_bytes = code->name.bytes,
                                   .file_bytes = code->file.bytes,
                                   .line_bytes = used,
                                   .widths = code->name.width * 8 + code->file.width,
                                   .reached_end = used == code->lines.bytes};
    unsigned char *next = mempcpy(entry->bytes, code->name.data, code->name.bytes);
    memcpy(mempcpy(next, code->file.data, code->file.bytes), code->lines.data, used);
    if (!map_set(&cache, key, entry))
        free(entry);
    return address;
}

static inline uint64_t address_of_frame(const struct python *python, const struct python_frame *frame)
{
    struct python_code code;
    if (!python_read_code(python, frame->code, &code))
        return IPROF_PYTHON_ADDRESS;
    uint64_t key = frame->code + (uint64_t)frame->offset * 0x100000001b3;
    const struct cached_frame *entry = map_get(&cache, key);
    for (unsigned probes = 0; entry && probes < MAX_CACHE_PROBES; entry = entry->older, probes++)
        if (likely(is_copy_of(entry, &code, frame->offset)))
            return entry->address;
    return decode_frame(python, &code, frame->offset, key);
}

static unsigned read_frames(const struct python *python, uint64_t thread, struct python_frame *frames,
                            uint64_t *addresses)
{
    unsigned count = python_walk(python, thread, frames);
    for (unsigned i = 0; i < count; i++)
        addresses[i] = address_of_frame(python, &frames[i]);
    return count;
}

unsigned python_backtrace(uint64_t thread, uint64_t *addresses)
{
    struct python_frame frames[PYTHON_MAX_FRAMES];
    return read_frames(&the_interpreter->python, thread, frames, addresses);
}

unsigned python_merge(uint64_t thread, struct iprof_native_frame *natives, unsigned native_count,
                      uint64_t *merged)
{
    const struct interpreter *interpreter = the_interpreter;
    struct python_frame frames[PYTHON_MAX_FRAMES];
    uint64_t addresses[PYTHON_MAX_FRAMES];
    unsigned count = read_frames(&interpreter->python, thread, frames, addresses);
    for (unsigned i = 0; i < native_count; i++)
        natives[i].runs_python =
            natives[i].address > interpreter->eval_start && natives[i].address <= interpreter->eval_end;
    return python_interleave(natives, native_count, frames, addresses, count, merged);
}
