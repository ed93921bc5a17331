/* Where CPython 3.9 to 3.14 keep what a stack is read from, on 64-bit machines. With this table, one build of
 * iprof-c reads every version without Python's headers: inside the program for --stacks, and from the
 * launcher for --cpu. It is no part of the trace format. */
#ifndef IPROF_PYTHON_LAYOUT_H
#define IPROF_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PYTHON_UNKNOWN_NOTE                                                                        \
    "stacks have native frames only: this Python is not a release of CPython 3.9 to 3.14, or was " \
    "configured "                                                                                  \
    "--with-trace-refs"

/* The file that includes this defines it. Returns `bytes` bytes at an address of the interpreter's process,
 * which stay valid while one stack is read; or NULL if they cannot be read. */
static inline const void *python_view(void *memory, uint64_t address, size_t bytes);

/* Offsets in bytes, named after the struct that they are in. */
struct python_layout {
    unsigned minor; /* 3.MINOR */
    uint32_t runtime_finalizing, runtime_interpreters;
    uint32_t interpreter_next, interpreter_threads;
    uint32_t thread_next, thread_id;
    uint32_t thread_cframe; /* 3.10 to 3.12 */
    uint32_t thread_frame;  /* in the cframe for 3.11 and 3.12 */
    uint32_t cframe_previous;
    uint32_t frame_previous, frame_code, frame_instruction;
    uint32_t frame_owner; /* in 3.11, `is_entry` */
    uint32_t code_file, code_name, code_first_line, code_lines, code_bytecode;
    uint32_t frame_bytecode_copy, code_bytecode_copies; /* free-threaded 3.14 has bytecode for each thread */
    uint32_t bytes_size, bytes_data;
    uint32_t text_length, text_state, text_ascii_data, text_data;
    unsigned text_kind_bit; /* in the state, where `kind` is followed by `compact` and `ascii` */
};

struct python {
    struct python_layout layout;
    uint64_t runtime; /* the address of _PyRuntime */
    void *memory;     /* for python_view() */
};

/* clang-format off */
#define PYTHON_OLD_OBJECTS(ascii_data, data) \
    .bytes_size = 16, .bytes_data = 32, .text_length = 16, .text_state = 32, .text_ascii_data = ascii_data, \
    .text_data = data, .text_kind_bit = 2

/* From 3.13 on, the interpreter publishes its own offsets. */
static const struct python_layout python_old_layouts[] = {
    {9, .runtime_finalizing = 16, .runtime_interpreters = 32, .interpreter_threads = 8,
     .thread_next = 8, .thread_id = 176, .thread_frame = 24,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
     .code_file = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120, PYTHON_OLD_OBJECTS(48, 72)},
    {10, .runtime_finalizing = 16, .runtime_interpreters = 32, .interpreter_threads = 8,
     .thread_next = 8, .thread_id = 176, .thread_cframe = 48, .thread_frame = 24, .cframe_previous = 8,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
     .code_file = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120, PYTHON_OLD_OBJECTS(48, 72)},
    {11, .runtime_finalizing = 24, .runtime_interpreters = 40, .interpreter_threads = 16,
     .thread_next = 8, .thread_id = 152, .thread_cframe = 56, .thread_frame = 8, .cframe_previous = 16,
     .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 68,
     .code_file = 112, .code_name = 128, .code_first_line = 72, .code_lines = 136, .code_bytecode = 184,
     PYTHON_OLD_OBJECTS(48, 72)},
    {12, .runtime_finalizing = 24, .runtime_interpreters = 40, .interpreter_threads = 72,
     .thread_next = 8, .thread_id = 136, .thread_cframe = 56, .thread_frame = 0,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_file = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136, .code_bytecode = 192,
     PYTHON_OLD_OBJECTS(40, 56)},
};

/* _PyRuntime begins with _Py_DebugOffsets, an array of words in groups, one for each struct. A group begins
 * with the struct's size. These are the places of the groups, which move between versions. */
static const struct python_offset_groups {
    unsigned minor, runtime, interpreter, thread, frame, code, bytes, text;
} python_offset_groups[] = {
    {13, .runtime = 3, .interpreter = 6, .thread = 19, .frame = 28, .code = 34, .bytes = 64, .text = 67},
    {14, .runtime = 3, .interpreter = 6, .thread = 22, .frame = 31, .code = 39, .bytes = 74, .text = 77},
};
/* clang-format on */

static inline bool python_read_offsets(struct python *python, const struct python_offset_groups *at)
{
    const uint64_t *words = python_view(python->memory, python->runtime, (at->text + 4) * sizeof *words);
    if (!words || memcmp(words, "xdebugpy", 8) != 0)
        return false;
    bool has_bytecode_copies = words[2] && at->minor >= 14; /* word 2 says that it is free-threaded */
    python->layout = (struct python_layout){
        .minor = at->minor,
        .runtime_finalizing = words[at->runtime + 1],
        .runtime_interpreters = words[at->runtime + 2],
        .interpreter_next = words[at->interpreter + 2],
        .interpreter_threads = words[at->interpreter + 3],
        .thread_next = words[at->thread + 2],
        .thread_frame = words[at->thread + 4],
        .thread_id = words[at->thread + 5],
        .frame_previous = words[at->frame + 1],
        .frame_code = words[at->frame + 2],
        .frame_instruction = words[at->frame + 3],
        .frame_owner = words[at->frame + 5],
        .frame_bytecode_copy = has_bytecode_copies ? words[at->frame + 7] : 0,
        .code_file = words[at->code + 1],
        .code_name = words[at->code + 3],
        .code_lines = words[at->code + 4],
        .code_first_line = words[at->code + 5],
        .code_bytecode = words[at->code + 9],
        .code_bytecode_copies = has_bytecode_copies ? words[at->code + 10] : 0,
        .bytes_size = words[at->bytes + 1],
        .bytes_data = words[at->bytes + 2],
        .text_state = words[at->text + 1],
        .text_length = words[at->text + 2],
        .text_ascii_data = words[at->text + 3],
        .text_data = words[at->text + 3] + 16,
        .text_kind_bit = has_bytecode_copies ? 8 : 2,
    };
    /* A group that had moved would give offsets beyond the size that it seems to begin with. */
    const struct python_layout *layout = &python->layout;
    return layout->thread_frame < words[at->thread] && layout->frame_owner < words[at->frame] &&
           layout->code_bytecode < words[at->code] && layout->bytes_data == layout->bytes_size + 16 &&
           layout->bytes_data < words[at->bytes] && layout->text_data < words[at->text];
}

enum python_support {
    PYTHON_ABSENT,
    PYTHON_UNKNOWN, /* an interpreter, whose frames cannot be read */
    PYTHON_KNOWN,
};

/* The address of a symbol that a library or program exports, or 0. */
typedef uint64_t python_symbol_finder(const void *module, const char *name);

/* Tells whether a module holds CPython, and fills in *python, whose `memory` must be set. Nothing of the
 * interpreter is called, and it need not have started. */
static inline enum python_support python_identify(struct python *python, python_symbol_finder *find,
                                                  const void *module)
{
    if (!find(module, "Py_GetVersion"))
        return PYTHON_ABSENT;
    python->runtime = find(module, "_PyRuntime");
    /* Py_Version came with 3.11. Before that, a function that was new tells the version. */
    uint64_t version_address = find(module, "Py_Version");
    const uint64_t *known = version_address ? python_view(python->memory, version_address, 8) : NULL;
    uint64_t version = known                           ? *known
                       : version_address               ? 0
                       : find(module, "Py_NewRef")     ? 0x030a00f0
                       : find(module, "PyCMethod_New") ? 0x030900f0
                                                       : 0;
    unsigned minor = version >> 16 & 0xff;
    bool is_release = (version & 0xf0) >= 0xc0; /* layouts still change between alphas and betas */
    if (!python->runtime || version >> 24 != 3 || !is_release)
        return PYTHON_UNKNOWN;
    for (size_t i = 0; i < sizeof python_offset_groups / sizeof *python_offset_groups; i++)
        if (python_offset_groups[i].minor == minor)
            return python_read_offsets(python, &python_offset_groups[i]) ? PYTHON_KNOWN : PYTHON_UNKNOWN;
    if (find(module, "_Py_ForgetReference")) /* configured --with-trace-refs: every object is larger */
        return PYTHON_UNKNOWN;
    for (size_t i = 0; i < sizeof python_old_layouts / sizeof *python_old_layouts; i++) {
        if (python_old_layouts[i].minor == minor) {
            python->layout = python_old_layouts[i];
            return PYTHON_KNOWN;
        }
    }
    return PYTHON_UNKNOWN;
}

#endif
