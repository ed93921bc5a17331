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
    uint32_t line_bytes;
    struct python_text name, file;
    bool reached_end; /* of the line table, so that a longer one with this beginning may give another line */
    unsigned char bytes[]; /* of the line table, then the name */
};

/* Most of these texts are short, and then calling memcmp() would cost more than comparing. */
ALWAYS_INLINE bool has_same_bytes(const unsigned char *a, const unsigned char *b, size_t bytes)
{
#define HAS_SAME_ENDS(n) (!memcmp(a, b, n) && !memcmp(a + bytes - (n), b + bytes - (n), n))
    if (bytes >= 8)
        return bytes <= 16 ? HAS_SAME_ENDS(8) : bytes <= 32 ? HAS_SAME_ENDS(16) : !memcmp(a, b, bytes);
    if (bytes >= 2)
        return bytes >= 4 ? HAS_SAME_ENDS(4) : HAS_SAME_ENDS(2);
    return !bytes || *a == *b;
}

ALWAYS_INLINE uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)address;
}

NEVER_INLINE bool is_same_rare_str(const struct python *python, uint64_t object, struct python_text copy)
{
    struct python_text text = python_str(python, object);
    return text.data && text.width == copy.width && text.bytes == copy.bytes &&
           memcmp(text.data, copy.data, copy.bytes) == 0;
}

/* `copy` is what python_str() gave for some string. */
ALWAYS_INLINE bool is_same_str(const struct python *python, uint64_t object, struct python_text copy)
{
    const struct python_layout *layout = &python->layout;
    const unsigned compact_ascii = 1 | 8 | 16;
    if (likely((*(const uint32_t *)(object + layout->text_state) >> layout->text_kind_bit & 31) ==
                   compact_ascii &&
               word_at(object + layout->text_length) == copy.bytes))
        return copy.width == 1 &&
               has_same_bytes((const unsigned char *)object + layout->text_ascii_data, copy.data, copy.bytes);
    return is_same_rare_str(python, object, copy);
}

/* The file of the previous frame of this stack, which the next one often has too. */
struct known_file {
    uint64_t object;
    const unsigned char *copy;
};

ALWAYS_INLINE bool is_copy_of(const struct python *python, const struct cached_frame *entry,
                              const struct python_frame *frame, struct known_file *known)
{
    const struct python_layout *layout = &python->layout;
    uint64_t lines = word_at(frame->code + layout->code_lines),
             file = word_at(frame->code + layout->code_file);
    uint64_t line_bytes = word_at(lines + layout->bytes_size);
    if (entry->offset != frame->offset ||
        entry->first_line != *(const int32_t *)(frame->code + layout->code_first_line) ||
        (entry->reached_end ? line_bytes != entry->line_bytes : line_bytes < entry->line_bytes) ||
        !has_same_bytes((const unsigned char *)lines + layout->bytes_data, entry->bytes, entry->line_bytes) ||
        !is_same_str(python, word_at(frame->code + layout->code_name), entry->name) ||
        ((file != known->object || entry->file.data != known->copy) &&
         !is_same_str(python, file, entry->file)))
        return false;
    *known = (struct known_file){file, entry->file.data};
    return true;
}

static struct map cache;

static _Atomic size_t cache_bytes;

/* Entries of one file share their copy of its name. NULL if there is no memory. */
static const unsigned char *copy_of_file(struct python_text file)
{
    static struct map files;
    uint64_t key = hash_bytes(file.width, file.data, file.bytes);
    struct python_text *copy = map_get(&files, key);
    if (copy && copy->width == file.width && copy->bytes == file.bytes &&
        !memcmp(copy->data, file.data, file.bytes))
        return copy->data;
    if (!(copy = malloc(sizeof *copy + file.bytes)))
        return NULL;
    cache_bytes += sizeof *copy + file.bytes;
    *copy = (struct python_text){memcpy(copy + 1, file.data, file.bytes), file.bytes, file.width};
    if (map_set(&files, key, copy))
        return copy->data;
    free(copy);
    return NULL;
}

NEVER_INLINE uint64_t decode_frame(const struct python *python, const struct python_frame *frame,
                                   uint64_t key)
{
    struct python_code code;
    if (!python_read_code(python, frame->code, &code))
        return IPROF_PYTHON_ADDRESS;
    uint32_t used;
    uint64_t address = address_of_line(&code, python_line(python, &code, frame->offset, &used));
    size_t bytes = sizeof(struct cached_frame) + used + code.name.bytes;
    const unsigned char *file = cache_bytes < MAX_CACHE_BYTES ? copy_of_file(code.file) : NULL;
    struct cached_frame *entry = file ? malloc(bytes) : NULL;
    if (!entry)
        return address;
    cache_bytes += bytes;
    *entry = (struct cached_frame){.older = map_get(&cache, key),
                                   .address = address,
                                   .offset = frame->offset,
                                   .first_line = code.first_line,
                                   .line_bytes = used,
                                   .name = {entry->bytes + used, code.name.bytes, code.name.width},
                                   .file = {file, code.file.bytes, code.file.width},
                                   .reached_end = used == code.lines.bytes};
    memcpy(mempcpy(entry->bytes, code.lines.data, used), code.name.data, code.name.bytes);
    if (!map_set(&cache, key, entry))
        free(entry);
    return address;
}

ALWAYS_INLINE uint64_t address_of_frame(const struct python *python, const struct python_frame *frame,
                                        struct known_file *known)
{
    uint64_t key = frame->code + (uint64_t)frame->offset * 0x100000001b3;
    const struct cached_frame *entry = map_get(&cache, key);
    for (unsigned probes = 0; entry && probes < MAX_CACHE_PROBES; entry = entry->older, probes++)
        if (likely(is_copy_of(python, entry, frame, known)))
            return entry->address;
    return decode_frame(python, frame, key);
}

static unsigned read_frames(const struct python *python, uint64_t thread, struct python_frame *frames,
                            uint64_t *addresses)
{
    struct known_file known = {0};
    unsigned count = python_walk(python, thread, frames);
    for (unsigned i = 0; i < count; i++)
        addresses[i] = address_of_frame(python, &frames[i], &known);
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
