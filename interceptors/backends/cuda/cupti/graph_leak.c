/* Instantiates graphs on a thread that launches nothing, while the program's thread waits. Changes to a graph
 * are too frequent and too short for that, so their leak is only reported. */
#include "graph_leak.h"

#include <semaphore.h>

#include "client.h"
#include "core/link/linker_locks.h"
#include "core/record/definitions.h"
#include "session.h"

#define FIRST_LEAKING_CUPTI 130000
#define FIRST_UNTRIED_CUPTI 130300
#define BYTES_PER_LAUNCH 32
#define LAUNCHES_WORTH_A_WARNING 2000000
#define TURN_WAIT_MS 1000

THREAD_LOCAL bool thread_is_leaking;

/* It has copies of the program's variables, so that a bad pointer faults on the program's thread. */
struct request {
    void *function;
    CUcontext context;
    CUgraph graph;
    CUgraphExec executable;
    bool has_flags;
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters;
    bool is_done;
    CUresult result;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct request request;
static sem_t asked, answered;

static bool cupti_leaks(void)
{
    return cupti.path && cupti.version >= FIRST_LEAKING_CUPTI && cupti.version < FIRST_UNTRIED_CUPTI;
}

static void instantiate(void)
{
    __typeof__(&cuGraphInstantiateWithFlags) with_flags = request.function;
    __typeof__(&cuGraphInstantiateWithParams) with_parameters = request.function;
    if (REAL(cuCtxSetCurrent)(request.context) != CUDA_SUCCESS)
        return;
    request.result = request.has_flags
                         ? with_flags(&request.executable, request.graph, request.parameters.flags)
                         : with_parameters(&request.executable, request.graph, &request.parameters);
    request.is_done = true;
    REAL(cuCtxSetCurrent)(NULL);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        ;
}

static void *serve_requests(void *unused)
{
    (void)unused;
    guest_enter();
    for (;;) {
        wait_for(&asked);
        instantiate();
        sem_post(&answered);
    }
    return NULL;
}

static void ask_thread(struct request *own)
{
    static bool has_thread;
    /* The request before this one may be held up by a constructor that waits for this thread. */
    if (!guest_lock_within(&lock, TURN_WAIT_MS))
        return;
    if (!has_thread && sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0)
        has_thread = guest_start_thread("iprof-graphs", serve_requests, NULL);
    if (has_thread) {
        request = *own;
        sem_post(&asked);
        wait_for(&answered);
        *own = request;
    }
    pthread_mutex_unlock(&lock);
}

/* The thread matters to a profiler's callbacks, to the rules of a capture, and to an upload's stream. And the
 * driver may load its compiler, which would never end if the waiting thread were in a constructor. */
static bool may_change_thread(const struct cuda_new_graph *facts)
{
    if (!session_is_timing() || client_subscriber() || capture_is_open() || linker_may_be_held_here() ||
        !facts->created)
        return false;
    return facts->has_flags ||
           (facts->parameters && !(facts->parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
}

static bool instantiate_apart(void *function, struct cuda_new_graph *facts)
{
    struct request own = {function, .graph = facts->graph, .executable = *facts->created,
                          .has_flags = facts->has_flags, .parameters.flags = facts->flags};
    if (facts->parameters)
        own.parameters = *facts->parameters;
    struct guest guest = guest_enter();
    if (REAL(cuCtxGetCurrent)(&own.context) == CUDA_SUCCESS && own.context) {
        /* Our thread blocks signals, so a dangling handle must fault here to reach the program's handler. */
        if (own.graph)
            REAL(cuGraphGetNodes)(own.graph, NULL, &(size_t){0});
        ask_thread(&own);
    }
    guest_leave(guest);
    if (!own.is_done)
        return false;
    *facts->created = own.executable;
    if (facts->parameters)
        *facts->parameters = own.parameters;
    facts->result = own.result;
    return true;
}

bool cuda_new_graph_instead(struct call *call, struct cuda_new_graph *facts)
{
    if (!cupti_leaks() || thread_is_leaking)
        return false;
    if (may_change_thread(facts) && instantiate_apart(call->real, facts))
        return true;
    thread_is_leaking = true;
    return false;
}

void cuda_change_graph_after_unguarded(struct call *call, struct cuda_change_graph *facts)
{
    (void)facts;
    if (!call->failed && cupti_leaks())
        thread_is_leaking = true;
}

void graph_leak_count(void)
{
    static THREAD_LOCAL uint32_t launches;
    if (!session_is_timing() || likely(++launches != LAUNCHES_WORTH_A_WARNING))
        return;
    struct guest guest = guest_enter();
    define_warning(IPROF_LOSS_NONE,
                   "CUPTI 13 keeps %d bytes for each kernel that a thread launches after it has worked on an "
                   "executable graph, here over %d MB. If memory runs short, use --no-profile",
                   BYTES_PER_LAUNCH, LAUNCHES_WORTH_A_WARNING * BYTES_PER_LAUNCH / 1000000);
    guest_leave(guest);
}
