/* Decodes Python frames into lines of source, defines each line once, and caches what it has decoded. */
#include "core/stacks/python_lines.h"

#include <stdlib.h>

#include "core/record/definitions.h"
#include "core/record/intern.h"

/* A program that generates code without end must not fill the memory with its lines or with the cache. */
#define MAX_SOURCE_LINES 200000
#define MAX_CACHE_BYTES (32 << 20)
#define MAX_CACHE_PROBES 8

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

unsigned python_lines_read(const struct python *python, uint64_t thread, struct python_frame *frames,
                           uint64_t *addresses)
{
    struct known_file known = {0};
    unsigned count = python_walk(python, thread, frames);
    for (unsigned i = 0; i < count; i++)
        addresses[i] = address_of_frame(python, &frames[i], &known);
    return count;
}
