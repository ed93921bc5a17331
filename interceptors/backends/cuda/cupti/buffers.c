/* CUPTI gives a buffer back only when every operation in it has ended. While a device is never idle, that is
 * true only of full buffers, and what is in the others dies with the process. So a buffer is made only as
 * large as fills within a fraction of the collector's period. */
#include "buffers.h"

#include <stdlib.h>

#include "in_flight.h"
#include "iprof/clock.h"
#include "records.h"

#define RECORD_BYTES 256 /* a little more than a kernel's */
#define FEWEST_RECORDS 2
#define MOST_RECORDS 128
#define BUFFERS_PER_PERIOD 2
#define LENT_PER_RECORD 8
/* Buffers are used again, since the page faults of new ones would fall on the launching thread. */
#define MOST_SPARES 256

struct buffer {
    struct buffer *next;
    uint64_t lent_ns;
    size_t valid_bytes;
    _Alignas(16) uint8_t data[MOST_RECORDS * RECORD_BYTES];
};

/* Oldest first. */
struct list {
    struct buffer *first, **end;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list lent = {.end = &lent.first}, returned = {.end = &returned.first};
static struct buffer *spares;
static unsigned spare_count;
static _Atomic uint64_t lent_count;
static _Atomic size_t records_per_buffer = FEWEST_RECORDS;
static size_t records_read; /* since buffers_adapt() */

static void append(struct list *list, struct buffer *buffer)
{
    buffer->next = NULL;
    *list->end = buffer;
    list->end = &buffer->next;
}

static struct buffer *take_spare(void)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = spares;
    if (buffer) {
        spares = buffer->next;
        spare_count--;
    }
    pthread_mutex_unlock(&lock);
    return buffer ? buffer : malloc(sizeof *buffer);
}

static void give_spare(struct buffer *buffer)
{
    pthread_mutex_lock(&lock);
    bool is_kept = spare_count < MOST_SPARES;
    if (is_kept) {
        buffer->next = spares;
        spares = buffer;
        spare_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        free(buffer);
}

void buffer_lend(uint8_t **data, size_t *bytes, size_t *max_records)
{
    /* A deep queue on a slow device would otherwise take a buffer for every two operations. */
    size_t records =
        lent_count / LENT_PER_RECORD < MOST_RECORDS ? lent_count / LENT_PER_RECORD : MOST_RECORDS;
    if (records < records_per_buffer)
        records = records_per_buffer;
    struct buffer *buffer = take_spare();
    *data = buffer ? buffer->data : NULL;
    *bytes = buffer ? records * RECORD_BYTES : 0;
    *max_records = 0;
    if (!buffer)
        return; /* CUPTI counts what it drops */
    buffer->lent_ns = iprof_now_ns();
    pthread_mutex_lock(&lock);
    append(&lent, buffer);
    lent_count++;
    pthread_mutex_unlock(&lock);
}

bool buffer_returned(const uint8_t *data, size_t valid_bytes)
{
    pthread_mutex_lock(&lock);
    struct buffer **link = &lent.first;
    while (*link && (*link)->data != data)
        link = &(*link)->next;
    struct buffer *buffer = *link;
    if (buffer) {
        if (!(*link = buffer->next))
            lent.end = link;
        buffer->valid_bytes = valid_bytes;
        append(&returned, buffer);
        lent_count--;
    }
    pthread_mutex_unlock(&lock);
    return buffer;
}

uint64_t buffers_lent(void)
{
    return lent_count;
}

uint64_t buffers_oldest_ns(void)
{
    pthread_mutex_lock(&lock);
    uint64_t oldest_ns = lent.first ? lent.first->lent_ns : iprof_now_ns();
    pthread_mutex_unlock(&lock);
    return oldest_ns;
}

void buffers_read(void)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = returned.first;
    returned = (struct list){.end = &returned.first};
    pthread_mutex_unlock(&lock);

    in_flight_catch_up();
    for (struct buffer *next; buffer; buffer = next) {
        next = buffer->next;
        CUpti_Activity *record = NULL;
        while (buffer->valid_bytes && cupti.cuptiActivityGetNextRecord(buffer->data, buffer->valid_bytes,
                                                                       &record) == CUPTI_SUCCESS) {
            record_take(record);
            records_read++;
        }
        give_spare(buffer);
    }
}

void buffers_adapt(void)
{
    /* Small buffers make a launch dearer, and many programs launch in bursts. So it shrinks by halves, and
     * only while the device is too busy to give all buffers back. */
    size_t records = records_read / BUFFERS_PER_PERIOD;
    size_t least = lent_count ? records_per_buffer / 2 : records_per_buffer;
    if (records < least)
        records = least;
    records_per_buffer = records < FEWEST_RECORDS ? FEWEST_RECORDS
                         : records > MOST_RECORDS ? MOST_RECORDS
                                                  : records;
    records_read = 0;
}
