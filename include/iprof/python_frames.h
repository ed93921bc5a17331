/* Reads the frames of a CPython thread and gives each its function, file and line. It calls nothing of the
 * interpreter and writes nothing to it. Every loop is bounded, since the launcher reads a thread that is
 * running. The includer defines python_view(): see python_layout.h. */
#ifndef IPROF_PYTHON_FRAMES_H
#define IPROF_PYTHON_FRAMES_H

#include "iprof/native_frame.h"
#include "iprof/python_layout.h"

#define PYTHON_MAX_FRAMES 256
#define PYTHON_MAX_CHARACTERS 1024      /* of a name or a path */
#define PYTHON_MAX_LINE_TABLE (4 << 20) /* bytes */
#define PYTHON_OWNED_BY_C 3             /* this `owner` and later ones mark where C code entered Python */

/* These give 0 for what cannot be read. */
#define PYTHON_READER(name, type)                                               \
    static inline type name(const struct python *python, uint64_t address)      \
    {                                                                           \
        const void *bytes = python_view(python->memory, address, sizeof(type)); \
        type value = 0;                                                         \
        if (bytes)                                                              \
            memcpy(&value, bytes, sizeof value);                                \
        return value;                                                           \
    }
PYTHON_READER(python_word, uint64_t)
PYTHON_READER(python_int, int32_t)
PYTHON_READER(python_byte, uint8_t)

struct python_frame {
    uint64_t code;
    int64_t offset; /* of the instruction in the bytecode, in bytes; negative before the first */
    /* An address on the machine's stack, inside the native frame that runs this one. 0 in Python 3.9, where
     * the nth native frame of _PyEval_EvalFrameDefault runs the nth. */
    uint64_t native_stack;
};

static inline int64_t python_instruction_offset(const struct python *python, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = &python->layout;
    if (layout->minor <= 10) /* 3.9 counts bytes, and 3.10 instructions */
        return (int64_t)python_int(python, frame + layout->frame_instruction) * (layout->minor == 10 ? 2 : 1);
    uint64_t bytecode = code + layout->code_bytecode;
    int32_t copy = layout->frame_bytecode_copy ? python_int(python, frame + layout->frame_bytecode_copy) : 0;
    if (copy > 0) /* the array has its length first */
        bytecode = python_word(python, python_word(python, code + layout->code_bytecode_copies) + 8 +
                                           8 * (uint64_t)copy);
    return (int64_t)(python_word(python, frame + layout->frame_instruction) - bytecode);
}

/* Stores at most PYTHON_MAX_FRAMES frames of a PyThreadState, innermost first, and returns how many. */
static inline unsigned python_walk(const struct python *python, uint64_t thread, struct python_frame *frames)
{
    const struct python_layout *layout = &python->layout;
    unsigned minor = layout->minor, count = 0, placed = 0;
    uint64_t cframe = layout->thread_cframe ? python_word(python, thread + layout->thread_cframe) : 0;
    uint64_t holder = minor == 11 || minor == 12 ? cframe : thread;
    uint64_t frame = holder ? python_word(python, holder + layout->thread_frame) : 0;
    for (unsigned step = 0; frame && count < PYTHON_MAX_FRAMES && step < 3 * PYTHON_MAX_FRAMES; step++) {
        uint8_t owner = layout->frame_owner ? python_byte(python, frame + layout->frame_owner) : 0;
        uint64_t native_stack = 0;
        if (minor >= 12 && owner >= PYTHON_OWNED_BY_C) {
            native_stack = frame;
        } else {
            /* From 3.14, the low bits say whether the reference is counted. */
            uint64_t code = python_word(python, frame + layout->frame_code) & ~(uint64_t)3;
            /* From 3.13, a frame without a line is pushed under each __init__, to check its result. */
            if (code && (minor < 13 || python_int(python, code + layout->code_first_line)))
                frames[count++] = (struct python_frame){code, python_instruction_offset(python, frame, code)};
        }
        if (cframe && (minor == 10 || (minor == 11 && owner))) {
            native_stack = cframe;
            cframe = python_word(python, cframe + layout->cframe_previous);
        }
        for (; native_stack && placed < count; placed++)
            frames[placed].native_stack = native_stack;
        frame = python_word(python, frame + layout->frame_previous);
    }
    return count;
}

struct python_text {
    const unsigned char *data; /* NULL if it cannot be read */
    uint32_t bytes;
    uint32_t width; /* of a character: 1, 2 or 4 bytes */
};

static inline struct python_text python_str(const struct python *python, uint64_t object)
{
    const struct python_layout *layout = &python->layout;
    uint32_t state = (uint32_t)python_int(python, object + layout->text_state) >> layout->text_kind_bit;
    uint32_t width = state & 7;
    uint64_t length = python_word(python, object + layout->text_length);
    if (width != 1 && width != 2 && width != 4)
        return (struct python_text){0};
    bool is_compact = state & 8, is_ascii = state & 16;
    uint64_t data = !is_compact ? python_word(python, object + layout->text_data)
                                : object + (is_ascii ? layout->text_ascii_data : layout->text_data);
    uint32_t bytes = (uint32_t)(length < PYTHON_MAX_CHARACTERS ? length : PYTHON_MAX_CHARACTERS) * width;
    return (struct python_text){python_view(python->memory, data, bytes), bytes, width};
}

#define PYTHON_UTF8_BYTES (4 * PYTHON_MAX_CHARACTERS + 1)

/* Writes at most PYTHON_UTF8_BYTES, the NUL included, and returns the length. */
static inline size_t python_to_utf8(struct python_text text, char *utf8)
{
    size_t length = 0;
    for (uint32_t at = 0; at < text.bytes; at += text.width) {
        uint32_t character = 0;
        memcpy(&character, text.data + at, text.width); /* little-endian */
        /* Python keeps the bytes of a path that is not UTF-8 as these surrogates. */
        if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
            utf8[length++] = (char)(character ? character : '?');
            continue;
        }
        unsigned following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
        utf8[length++] = (char)(0xff80 >> following | character >> 6 * following);
        while (following--)
            utf8[length++] = (char)(0x80 | (character >> 6 * following & 0x3f));
    }
    utf8[length] = '\0';
    return length;
}

/* What a code object says of its source. */
struct python_code {
    struct python_text name, file, lines;
    int32_t first_line;
};

static inline bool python_read_code(const struct python *python, uint64_t address, struct python_code *code)
{
    const struct python_layout *layout = &python->layout;
    code->name = python_str(python, python_word(python, address + layout->code_name));
    code->file = python_str(python, python_word(python, address + layout->code_file));
    code->first_line = python_int(python, address + layout->code_first_line);
    uint64_t lines = python_word(python, address + layout->code_lines);
    uint64_t size = python_word(python, lines + layout->bytes_size);
    uint32_t bytes = (uint32_t)(size < PYTHON_MAX_LINE_TABLE ? size : PYTHON_MAX_LINE_TABLE);
    code->lines =
        (struct python_text){python_view(python->memory, lines + layout->bytes_data, bytes), bytes, 1};
    return code->name.data && code->file.data && code->lines.data;
}

/* The three formats of line tables. Each function sets *used to the number of bytes that the line depends on.
 */

/* Pairs of steps: to the next line's first instruction, and to its number. */
static inline int64_t python_line_3_9(struct python_text table, int64_t line, int64_t offset, uint32_t *used)
{
    for (int64_t start = 0; *used + 2 <= table.bytes;) {
        const unsigned char *entry = table.data + *used;
        *used += 2;
        if ((start += entry[0]) > offset)
            break;
        line += (int8_t)entry[1];
    }
    return line;
}

/* Pairs of a run's length and the step to its line, which is -128 where it has none. */
static inline int64_t python_line_3_10(struct python_text table, int64_t line, int64_t offset, uint32_t *used)
{
    for (int64_t end = 0; end <= offset && *used + 2 <= table.bytes; *used += 2) {
        const unsigned char *entry = table.data + *used;
        end += entry[0];
        line += entry[1] == 0x80 ? 0 : (int8_t)entry[1];
    }
    return line;
}

/* Entries whose first byte, the only one with its top bit set, holds a form and the length of a run. */
static inline int64_t python_line_3_11(struct python_text table, int64_t line, int64_t offset, uint32_t *used)
{
    for (int64_t end = 0; end <= offset && *used < table.bytes;) {
        unsigned head = table.data[(*used)++], form = head >> 3 & 15;
        end += 2 * ((head & 7) + 1);
        if (form == 13 || form == 14) { /* the step follows: six bits in a byte, the sign lowest */
            uint64_t step = 0;
            for (unsigned shift = 0, more = 64; more && shift < 36 && *used < table.bytes; shift += 6) {
                step |= (uint64_t)(table.data[*used] & 63) << shift;
                more = table.data[(*used)++] & 64;
            }
            line += step & 1 ? -(int64_t)(step >> 1) : (int64_t)(step >> 1);
        } else if (form == 11 || form == 12) {
            line += form - 10;
        }
        while (*used < table.bytes && table.data[*used] < 0x80)
            ++*used;
    }
    return line;
}

/* An instruction that has no line gets that of the one before it. */
static inline uint32_t python_line(const struct python *python, const struct python_code *code,
                                   int64_t offset, uint32_t *used)
{
    unsigned minor = python->layout.minor;
    *used = 0;
    int64_t line = (minor == 9    ? python_line_3_9
                    : minor == 10 ? python_line_3_10
                                  : python_line_3_11)(code->lines, code->first_line, offset, used);
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* Makes one stack of both, innermost first: each Python frame comes before the native one that runs it, or
 * after all of them if the unwinder did not get that far. `python_addresses` stand for `python_frames`.
 * `merged` needs room for the sum of the counts, which is returned. */
static inline unsigned python_interleave(const struct iprof_native_frame *natives, unsigned native_count,
                                         const struct python_frame *python_frames,
                                         const uint64_t *python_addresses, unsigned python_count,
                                         uint64_t *merged)
{
    unsigned count = 0, next = 0;
    for (unsigned i = 0; i < native_count; i++) {
        uint64_t top = i + 1 < native_count ? natives[i + 1].stack_pointer : 0;
        if (natives[i].runs_python && next < python_count && !python_frames[next].native_stack)
            merged[count++] = python_addresses[next++];
        while (next < python_count && python_frames[next].native_stack &&
               python_frames[next].native_stack < top)
            merged[count++] = python_addresses[next++];
        merged[count++] = natives[i].address;
    }
    while (next < python_count)
        merged[count++] = python_addresses[next++];
    return count;
}

#endif
