/* Both sides keep a table of the second words that they have seen, by hash. A slot is a place in that table
 * and a `brief`, or else WHOLE and its two words. */
#include "order/block_codec.h"

#include <string.h>

#define TABLE_BITS 7
#define WHOLE (1 << TABLE_BITS)

/* In ticks. */
struct brief {
    uint16_t since_previous_start, duration;
};

static inline uint8_t place_of(uint64_t word)
{
    return (uint8_t)(word * 0x9e3779b97f4a7c15 >> (64 - TABLE_BITS));
}

uint32_t block_encode(const uint64_t *words, uint32_t slots, uint8_t *bytes)
{
    uint64_t table[1 << TABLE_BITS] = {0};
    uint8_t *next = bytes;
    uint32_t previous_start = 0;
    for (; slots; slots--, words += 2) {
        uint32_t start = (uint32_t)words[0], duration = (uint32_t)(words[0] >> 32) - start;
        uint32_t since = start - previous_start;
        uint8_t place = place_of(words[1]);
        previous_start = start;
        if (table[place] == words[1] && (since | duration) <= UINT16_MAX) {
            *next++ = place;
            next = mempcpy(next, &(struct brief){(uint16_t)since, (uint16_t)duration}, sizeof(struct brief));
        } else {
            table[place] = words[1];
            *next++ = WHOLE;
            next = mempcpy(next, words, 2 * sizeof *words);
        }
    }
    return (uint32_t)(next - bytes);
}

void block_decode(const uint8_t *bytes, uint32_t slots, struct iprof_record *records)
{
    uint64_t table[1 << TABLE_BITS] = {0};
    uint32_t start = 0;
    for (; slots; slots--, records++) {
        uint8_t place = *bytes++;
        uint64_t times, what;
        if (place < WHOLE) {
            struct brief brief;
            memcpy(&brief, bytes, sizeof brief);
            bytes += sizeof brief;
            start += brief.since_previous_start;
            times = start | (uint64_t)(start + brief.duration) << 32;
            what = table[place];
        } else {
            memcpy(&times, bytes, sizeof times);
            memcpy(&what, bytes + sizeof times, sizeof what);
            bytes += sizeof times + sizeof what;
            start = (uint32_t)times;
            table[place_of(what)] = what;
        }
        memcpy(mempcpy(records, &times, sizeof times), &what, sizeof what);
    }
}
