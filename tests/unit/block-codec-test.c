#include <glib.h>

#include "order/block_codec.h"

static uint32_t round_trip(const uint64_t *words, uint32_t slots)
{
    uint8_t bytes[BLOCK_CODEC_MAX_BYTES];
    struct iprof_record records[IPROF_BLOCK_SLOTS];
    uint32_t length = block_encode(words, slots, bytes);
    g_assert_cmpuint(length, <=, sizeof bytes);
    block_decode(bytes, slots, records);
    g_assert_cmpmem(records, slots * sizeof *records, words, slots * sizeof *records);
    return length;
}

/* Steps and durations are of every size up to the seed's, so they straddle the limits and wrap around. */
static void any_slots_come_back_as_they_went_in(void)
{
    for (uint32_t seed = 0; seed < 320; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint64_t words[2 * IPROF_BLOCK_SLOTS];
        uint32_t start = seed % 3 ? UINT32_MAX - 100000 : 0;
        for (size_t i = 0; i < G_N_ELEMENTS(words); i += 2) {
            start += g_rand_int(random) >> seed % 32;
            words[i] = start | (uint64_t)(start + (g_rand_int(random) >> seed % 32)) << 32;
            words[i + 1] = g_rand_int(random) % (seed + 1) * 0x100000001;
        }
        round_trip(words, seed % 2 ? IPROF_BLOCK_SLOTS : seed);
    }
}

static void a_loop_of_short_calls_takes_a_third_of_the_room(void)
{
    uint64_t words[2 * IPROF_BLOCK_SLOTS];
    for (uint64_t i = 0; i < IPROF_BLOCK_SLOTS; i++) {
        words[2 * i] = i * 3000 | (i * 3000 + 2000) << 32;
        words[2 * i + 1] = 0x1000400 + i % 4;
    }
    g_assert_cmpuint(round_trip(words, IPROF_BLOCK_SLOTS), <, sizeof words / 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/block-codec/round-trip", any_slots_come_back_as_they_went_in);
    g_test_add_func("/block-codec/size", a_loop_of_short_calls_takes_a_third_of_the_room);
    return g_test_run();
}
