/* Finds the program's Python interpreter, and the calling thread's state and frames in it. */
#include "core/stacks/python.h"

#include <stdlib.h>
#include <sys/auxv.h>

#include "core/record/definitions.h"
#include "core/stacks/python_lines.h"
#include "core/stacks/stack_modules.h"

_Static_assert(MAX_PYTHON_FRAMES == PYTHON_MAX_FRAMES, "callers size their arrays by it");

struct interpreter {
    struct python python;
    void *(*this_thread_state)(void);
    uintptr_t start, end;           /* of its module */
    uintptr_t eval_start, eval_end; /* of _PyEval_EvalFrameDefault, in Python 3.9 */
    bool stays_loaded;
};

static struct interpreter *_Atomic the_interpreter;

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
        is_loaded =
            real_address(addresses[i]) >= interpreter->start && real_address(addresses[i]) < interpreter->end;
    /* An interpreter that is shutting down frees the frames of its daemon threads, wherever they are. */
    const struct python *python = &interpreter->python;
    if (!is_loaded || python_word(python, python->runtime + python->layout.runtime_finalizing))
        return 0;
    return (uint64_t)interpreter->this_thread_state();
}

unsigned python_backtrace(uint64_t thread, uint64_t *addresses)
{
    struct python_frame frames[PYTHON_MAX_FRAMES];
    return python_lines_read(&the_interpreter->python, thread, frames, addresses);
}

unsigned python_merge(uint64_t thread, struct iprof_native_frame *natives, unsigned native_count,
                      uint64_t *merged)
{
    const struct interpreter *interpreter = the_interpreter;
    struct python_frame frames[PYTHON_MAX_FRAMES];
    uint64_t addresses[PYTHON_MAX_FRAMES];
    unsigned count = python_lines_read(&interpreter->python, thread, frames, addresses);
    for (unsigned i = 0; i < native_count; i++)
        natives[i].runs_python =
            natives[i].address > interpreter->eval_start && natives[i].address <= interpreter->eval_end;
    return python_interleave(natives, native_count, frames, addresses, count, merged);
}
