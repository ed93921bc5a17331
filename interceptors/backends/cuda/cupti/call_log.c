/* A thread fills a page of its own, which the reader follows and gives back when it is full. */
#include "call_log.h"

#include "core/guest/pool.h"
#include "iprof/clock.h"

#define PAGE_CALLS 63
/* The clocks' rates are compared over at least this long. */
#define BASELINE_NS 20000000

struct page {
    struct pool_item item;
    _Atomic uint32_t written;
    _Atomic bool is_left; /* its thread has ended */
    uint32_t read;
    struct page *next;
    struct logged_call calls[PAGE_CALLS];
};

static struct pool pages = {.item_bytes = sizeof(struct page)};
static struct page *_Atomic newest_unseen;
static THREAD_LOCAL struct page *own_page;
static THREAD_LOCAL bool has_exit_hook;

/* The reader's. */
static struct page *oldest_open;
static struct iprof_anchor baseline, next_baseline;

void call_log_start(void)
{
    if (!baseline.ns)
        baseline = next_baseline = iprof_anchor_now(this_process.use_cycle_counter);
}

static void leave_page(void *unused)
{
    (void)unused;
    if (own_page)
        PUBLISH(own_page->is_left, true);
    own_page = NULL;
    has_exit_hook = false;
}

NEVER_INLINE struct page *take_page(void)
{
    static struct thread_exit hook = {leave_page};
    if (!has_exit_hook) {
        struct guest guest = guest_enter();
        guest_at_thread_exit(&hook);
        guest_leave(guest);
        has_exit_hook = true;
    }
    struct page *page = pool_take(&pages);
    if (!page)
        return NULL;
    page->next = RELAXED(newest_unseen);
    while (!atomic_compare_exchange_weak(&newest_unseen, &page->next, page))
        ;
    return own_page = page;
}

struct logged_call *call_log_next(void)
{
    struct page *page = likely(own_page) ? own_page : take_page();
    return page ? &page->calls[RELAXED(page->written)] : NULL;
}

void call_log_add(void)
{
    struct page *page = own_page;
    uint32_t written = RELAXED(page->written);
    struct logged_call *call = &page->calls[written++];
    if (!call->ticks)
        call->ticks = likely(this_process.use_cycle_counter) ? iprof_cycles() : iprof_now_ns();
    if (unlikely(written == PAGE_CALLS))
        own_page = NULL;
    else
        prefetch_for_writing(&page->calls[written].is_withdrawn); /* its first line is this one's last */
    PUBLISH(page->written, written);
}

static void open_new_pages(void)
{
    struct page **end = &oldest_open;
    while (*end)
        end = &(*end)->next;
    for (struct page *page = atomic_exchange(&newest_unseen, NULL), *older; page; page = older) {
        older = page->next;
        page->next = *end;
        *end = page;
    }
}

void call_log_read(void (*take)(const struct logged_call *call, uint64_t time_ns))
{
    open_new_pages();
    struct iprof_anchor now = iprof_anchor_now(this_process.use_cycle_counter);
    if (now.ns - next_baseline.ns > BASELINE_NS) {
        baseline = next_baseline;
        next_baseline = now;
    }
    uint64_t ticks = now.ticks - baseline.ticks;
    double ns_per_tick = ticks ? (double)(now.ns - baseline.ns) / (double)ticks : 0;

    for (struct page **link = &oldest_open, *page; (page = *link);) {
        bool is_left = page->is_left;
        for (uint32_t written = page->written; page->read < written; page->read++) {
            const struct logged_call *call = &page->calls[page->read];
            take(call,
                 now.ns + (uint64_t)(int64_t)((double)(int64_t)(call->ticks - now.ticks) * ns_per_tick));
        }
        if (is_left || page->read == PAGE_CALLS) {
            *link = page->next;
            page->written = page->read = 0;
            page->is_left = false;
            pool_give(&pages, page);
        } else {
            link = &page->next;
        }
    }
}
