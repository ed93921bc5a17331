/* Sets aside the calls of signal handlers, using only what is safe in a handler: no lock, and memory from
 * mmap(). */
#include "core/record/handler_calls.h"

#include <sys/mman.h>

#include "core/record/definitions.h"
#include "core/record/gaps.h"
#include "core/record/selection.h"
#include "core/record/totals.h"
#include "iprof/fold.h"

/* Less than the kernel puts on the stack to deliver a signal, on any processor. */
#define SIGNAL_FRAME_BYTES 1024
#define MAX_CALLS 16384

struct handler_call {
    const void *return_address;
    uint64_t duration_ns;
    int32_t status;
    uint16_t function;
    bool failed;
};

static THREAD_LOCAL struct handler_call *_Atomic calls; /* room for MAX_CALLS */
static THREAD_LOCAL _Atomic uint32_t call_count;        /* may run past that */

bool handler_is_running(const void *stack_pointer)
{
    if ((uintptr_t)stack_pointer + SIGNAL_FRAME_BYTES < (uintptr_t)guest_busy)
        return true;
    stack_t alternate;
    int saved_errno = errno;
    bool is_on_alternate_stack = sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags & SS_ONSTACK;
    errno = saved_errno;
    return is_on_alternate_stack;
}

bool handler_call_begin(struct call *call, struct function *function)
{
    call->real = RELAXED(function->real);
    if (!call->real)
        call->real = function_bind(function, call->return_address);
    call->in_handler = call->real && RELAXED(function->gate) != GATE_CLOSED && !process_is_paused();
    call->site_start_ns = iprof_now_ns();
    return call->real != NULL;
}

static struct handler_call *room_for_calls(void)
{
    if (calls)
        return calls;
    int saved_errno = errno;
    struct handler_call *none = NULL;
    void *room =
        mmap(NULL, MAX_CALLS * sizeof *calls, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* Another handler may have interrupted this one. */
    if (room != MAP_FAILED && !atomic_compare_exchange_strong(&calls, &none, room))
        munmap(room, MAX_CALLS * sizeof *calls);
    errno = saved_errno;
    return calls;
}

void handler_call_end(const struct call *call, int32_t status)
{
    uint64_t duration_ns = iprof_now_ns() - call->site_start_ns;
    /* It counts as lost until it is collected. */
    if (run_gaps)
        run_gaps->handler_calls++;
    struct handler_call *room = room_for_calls();
    uint32_t index = room ? call_count++ : MAX_CALLS;
    if (index < MAX_CALLS)
        room[index] =
            (struct handler_call){call->return_address, duration_ns, status, call->function, call->failed};
}

static uint64_t *find_total(void *unused, struct iprof_total_key key)
{
    (void)unused;
    return totals_touch(key.kind, key.a, key.b, key.c);
}

static void add_to_totals(const struct handler_call *call)
{
    unsigned api = iprof_function_api(call->function);
    struct function *function = &loaded_apis[api]->functions[call->function - (api << IPROF_FUNCTION_BITS)];
    unsigned caller = call->return_address ? caller_of(call->return_address) : IPROF_CALLER_PROGRAM;
    caller &= ~(CALLER_INDIRECT | CALLER_AMBIGUOUS);
    if (caller == api || gate_of(function) == GATE_CLOSED)
        return;
    if (call->failed)
        gate_define_status(call->function, call->status);
    struct iprof_record record = {.function = call->function,
                                  .flags = IPROF_RECORD_DONE | (call->failed ? IPROF_RECORD_FAILED : 0),
                                  .caller = caller,
                                  .status = call->status};
    iprof_fold_call(&(struct iprof_fold){.find = find_total}, record, call->duration_ns);
    totals_commit();
}

NEVER_INLINE void collect(void)
{
    struct guest guest = guest_enter();
    sigset_t saved;
    guest_block_signals(&saved);
    uint32_t count = call_count < MAX_CALLS ? call_count : MAX_CALLS;
    for (uint32_t i = 0; i < count; i++)
        if (calls[i].function) /* else its handler never returned */
            add_to_totals(&calls[i]);
    if (run_gaps)
        run_gaps->handler_calls -= count;
    if (process_records(IPROF_RECORD_DETAIL))
        define_warning(IPROF_LOSS_DETAIL,
                       "some calls came from a signal handler while another call was being "
                       "recorded: they are counted, but are not on the timeline");
    handler_calls_forget();
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    guest_leave(guest);
}

void handler_calls_collect(void)
{
    if (unlikely(calls))
        collect();
}

void handler_calls_forget(void)
{
    if (calls)
        munmap(calls, MAX_CALLS * sizeof *calls);
    calls = NULL;
    call_count = 0;
}
