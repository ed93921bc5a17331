/* An unwinder for samples. libdw parses the unwind tables, and the rule for each address is kept: its own
 * unwinder interprets them again for every frame, at 2 us each, and does not tell a frame's stack pointer. */
#include "sample/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "os/proc.h"

#define CFA UINT8_MAX /* as a `base`: the caller's stack pointer */

/* A value: `base` + `offset`, or the word at that address. */
struct location {
    uint8_t target; /* the register that gets it */
    uint8_t base;
    bool is_loaded;
    int32_t offset;
};

struct rule {
    struct location cfa;
    uint8_t return_register;
    bool is_outermost, is_signal;
    uint8_t count;
    struct location saved[UNWIND_REGISTERS];
};

/* For code without tables: the frame pointer leads to its own old value, and then the return address. */
static const struct rule frame_pointer_rule = {
    {.base = UNWIND_FP, .offset = 16},
    UNWIND_PC,
    .count = 2,
    .saved = {{UNWIND_FP, CFA, true, -16}, {UNWIND_PC, CFA, true, -8}}};

/* Takes the expressions that compilers and the C library write: one base, an offset, and perhaps a load. */
static bool simplify(const Dwarf_Op *ops, size_t count, struct location *location)
{
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom == DW_OP_call_frame_cfa) {
            location->base = CFA;
        } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            location->base = op->atom - DW_OP_breg0;
            location->offset = (int32_t)op->number;
        } else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
            location->base = (uint8_t)MIN(op->number, UNWIND_REGISTERS);
            location->offset = op->atom == DW_OP_bregx ? (int32_t)op->number2 : 0;
            location->is_loaded &= op->atom == DW_OP_bregx;
        } else if (op->atom == DW_OP_plus_uconst) {
            location->offset += (int32_t)op->number;
        } else if (op == ops + count - 1 && (op->atom == DW_OP_deref || op->atom == DW_OP_stack_value)) {
            location->is_loaded = op->atom == DW_OP_deref;
        } else {
            return false;
        }
    }
    return count && (location->base == CFA || location->base < UNWIND_REGISTERS);
}

/* NULL if the table does not cover the address. */
static struct rule *parse_rule(Dwarf_CFI *table, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return NULL;
    struct rule rule = {0};
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal);
    rule.return_register = (uint8_t)CLAMP(return_register, 0, UNWIND_PC);
    Dwarf_Op room[3], *ops;
    size_t count;
    /* The one other expression in use is that of the PLT, where nearly always nothing has been pushed. */
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !simplify(ops, count, &rule.cfa))
        rule.cfa = (struct location){.base = UNWIND_SP, .offset = 8};
    for (int number = 0; number < UNWIND_REGISTERS; number++) {
        struct location saved = {.target = (uint8_t)number, .is_loaded = true};
        if (number == UNWIND_SP || dwarf_frame_register(frame, number, room, &ops, &count) != 0)
            continue;
        if (simplify(ops, count, &saved))
            rule.saved[rule.count++] = saved;
        else if (number == return_register &&
                 ops) /* undefined, which is how a thread's first frame is marked */
            rule.is_outermost = true;
    }
    free(frame);
    return g_memdup2(&rule, sizeof rule);
}

static const struct rule *find_rule(struct code_file *file, uint64_t address)
{
    if (!file->unwind_rules)
        file->unwind_rules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    void *rule;
    if (!g_hash_table_lookup_extended(file->unwind_rules, GSIZE_TO_POINTER(address), NULL, &rule))
        g_hash_table_insert(file->unwind_rules, GSIZE_TO_POINTER(address),
                            rule = parse_rule(file->unwind_table, address));
    return rule;
}

static ssize_t read_memory(pid_t pid, uint64_t address, void *copy, size_t bytes)
{
    return process_vm_readv(pid, &(struct iovec){copy, bytes}, 1, &(struct iovec){(void *)address, bytes}, 1,
                            0);
}

/* NULL unless the return address is in one of Python's trampolines. */
static const struct rule *trampoline_rule(pid_t pid, uint64_t address)
{
    static const struct rule rules[] = {
        {{.base = UNWIND_SP, .offset = 16}, UNWIND_PC, .count = 1, .saved = {{UNWIND_PC, CFA, true, -8}}},
        {{.base = UNWIND_SP, .offset = 16},
         UNWIND_PC,
         .count = 2,
         .saved = {{UNWIND_PC, CFA, true, -8}, {UNWIND_FP, CFA, true, -16}}}};
    uint64_t code;
    if (read_memory(pid, address - 2, &code, sizeof code) != sizeof code || !iprof_is_python_trampoline(code))
        return NULL;
    return &rules[iprof_trampoline_saves_rbp(code)];
}

struct cursor {
    const struct thread_state *thread;
    uint64_t registers[UNWIND_REGISTERS];
    uint64_t known;
};

static bool evaluate(const struct cursor *cursor, struct location location, uint64_t cfa, uint64_t *value)
{
    if (location.base != CFA && !(cursor->known >> location.base & 1))
        return false;
    *value =
        (location.base == CFA ? cfa : cursor->registers[location.base]) + (uint64_t)(int64_t)location.offset;
    if (!location.is_loaded)
        return true;
    const struct thread_state *thread = cursor->thread;
    uint64_t place = *value - thread->registers[UNWIND_SP];
    if (thread->stack_bytes < sizeof *value || place > thread->stack_bytes - sizeof *value)
        return false;
    memcpy(value, thread->stack + place, sizeof *value);
    return true;
}

/* Moves to the caller. False at the end of the stack, or of its copy. */
static bool step(struct cursor *cursor, const struct rule *rule)
{
    uint64_t cfa, values[UNWIND_REGISTERS], found = 0;
    if (rule->is_outermost || !evaluate(cursor, rule->cfa, 0, &cfa) || cfa < cursor->registers[UNWIND_SP])
        return false;
    for (unsigned i = 0; i < rule->count; i++)
        found |= (uint64_t)evaluate(cursor, rule->saved[i], cfa, &values[i]) << i;
    for (unsigned i = 0; i < rule->count; i++) {
        unsigned target = rule->saved[i].target;
        /* In an epilogue, a register that has been popped is said to be below the copy, and has its value. */
        if (!(found >> i & 1) && target == rule->return_register)
            return false;
        if (found >> i & 1) {
            cursor->registers[target] = values[i];
            cursor->known |= (uint64_t)1 << target;
        }
    }
    cursor->registers[UNWIND_SP] = cfa;
    /* Arm may keep a signature in the top bits. */
    cursor->registers[UNWIND_PC] = cursor->registers[rule->return_register] << 16 >> 16;
    return cursor->known >> rule->return_register & 1;
}

unsigned unwind(const GArray *map, pid_t pid, const struct thread_state *thread, struct unwound_frame *frames)
{
    struct cursor cursor = {thread, .known = thread->known};
    memcpy(cursor.registers, thread->registers, sizeof cursor.registers);
    unsigned count = 0;
    bool is_return = false; /* the address is after a call, and perhaps in the next function */
    for (unsigned steps = 0; thread->known && count < UNWIND_MAX_FRAMES && steps < 2 * UNWIND_MAX_FRAMES;
         steps++) {
        struct unwound_frame frame = {.stack_pointer = cursor.registers[UNWIND_SP]};
        if (!(frame.file = code_map_find(map, cursor.registers[UNWIND_PC] - is_return, &frame.file_address)))
            break;
        const struct rule *rule = frame.file->elf ? NULL : trampoline_rule(pid, cursor.registers[UNWIND_PC]);
        if (!rule) {
            frames[count++] = frame;
            rule = find_rule(frame.file, frame.file_address);
        }
        if (!step(&cursor, rule ? rule : &frame_pointer_rule))
            break;
        is_return = !rule || !rule->is_signal;
    }
    return count;
}

bool unwind_read_blocked(pid_t pid, pid_t tid, unsigned char *stack, struct thread_state *thread)
{
    /* "running", or the system call and its arguments, followed by the stack pointer and the program counter.
     */
    g_autofree char *name = g_strdup_printf("task/%d/syscall", tid);
    g_autofree char *text = proc_read(pid, name);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 0);
    guint count = g_strv_length(words);
    *thread = (struct thread_state){.stack = stack};
    if (count < 3)
        return false;
    thread->registers[UNWIND_SP] = g_ascii_strtoull(words[count - 2], NULL, 16);
    thread->registers[UNWIND_PC] = g_ascii_strtoull(words[count - 1], NULL, 16);
    thread->known = (uint64_t)1 << UNWIND_SP | (uint64_t)1 << UNWIND_PC;
    ssize_t bytes = read_memory(tid, thread->registers[UNWIND_SP], stack, UNWIND_STACK_BYTES);
    thread->stack_bytes = (size_t)MAX(bytes, 0);
    return true;
}
