/* Finds the functions that we need in ROCr's table, and replaces entries of it. */
#include "rocr.h"

#include <string.h>

/* ROCm 5.6 put two functions in the middle of AMD's table and left its version alone. */
#define AMD_INSERTED_AT 16
#define AMD_SLOTS_FROM_5_6 55
#define AMD_SLOTS_FROM_6_0 67
#define AMD_SLOTS_FROM_7_0 74
#define AMD_SLOTS_IN_7_2 76

struct table {
    uint32_t major, bytes, step, reserved;
    void *slots[];
};

enum {
    CORE,
    AMD
};

#define PLACE(table, slot, member) {table, slot, offsetof(struct rocr, member)},
#define OPTIONAL(slot, member) {AMD, slot, offsetof(struct rocr, member), true},
static const struct place {
    unsigned table, slot;
    size_t offset;
    bool is_optional;
} places[] = {ROCR_EXPORTS(PLACE) PLACE(AMD, 37, intercept_create) PLACE(AMD, 38, intercept_register)
                  OPTIONAL(68, queue_get_info) OPTIONAL(76, counted_queue_acquire)
                      OPTIONAL(77, counted_queue_release) OPTIONAL(86, amd_queue_create)};

struct rocr rocr;
_Atomic bool rocr_is_up;
enum rocr_age rocr_age;
static struct table *root;

static size_t slot_count(const struct table *table)
{
    return table && table->bytes >= sizeof *table ? (table->bytes - sizeof *table) / sizeof *table->slots : 0;
}

static void **slot_at(const struct place *place)
{
    struct table *table = root->slots[place->table];
    size_t count = slot_count(table);
    bool is_shifted = place->table == AMD && place->slot >= AMD_INSERTED_AT && count < AMD_SLOTS_FROM_5_6;
    size_t slot = place->slot - (is_shifted ? 2 : 0);
    return slot < count ? &table->slots[slot] : NULL;
}

bool rocr_read_table(void *table)
{
    root = table;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        void **slot = slot_at(&places[i]);
        void *function = slot ? *slot : NULL;
        if (!function && !places[i].is_optional)
            return false;
        memcpy((char *)&rocr + places[i].offset, &function, sizeof function);
    }
    size_t count = slot_count(root->slots[AMD]);
    rocr_age = count < AMD_SLOTS_FROM_6_0   ? ROCR_FROM_5
               : count < AMD_SLOTS_FROM_7_0 ? ROCR_FROM_6
               : count <= AMD_SLOTS_IN_7_2  ? ROCR_FROM_7
                                            : ROCR_AFTER_7_2;
    return true;
}

void rocr_replace(const void *member, void *replacement)
{
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        void **slot = (char *)&rocr + places[i].offset == member ? slot_at(&places[i]) : NULL;
        if (slot && *slot)
            *slot = replacement;
    }
}
