/* The calls whose records are still to come, by CUPTI's ids. */
#ifndef CUDA_CUPTI_IN_FLIGHT_H
#define CUDA_CUPTI_IN_FLIGHT_H

#include "library.h"

/* What is known of work when it is handed over. */
struct launch {
    struct submission submission; /* its origin and time, and with a `name` its number too */
    uint32_t stream;              /* its number, or 0 */
    uint32_t name;                /* of its only kernel, if that counts as submitted already */
    bool is_first_record;
};

/* On the calling thread: before the driver does the work, and after it has refused to. They need no
 * guest_enter(). */
void in_flight_add(const CUpti_CallbackData *call);
void in_flight_withdraw(const struct work *work);

/* The rest is for one thread at a time. */

/* Learns of the latest calls. A record's call is known if this came after its buffer was returned. */
void in_flight_catch_up(void);

/* For a record with that id. False if its call is not known. */
bool in_flight_claim(uint32_t id, bool is_kernel, struct launch *launch);

/* Every record that was made before `settled_ns` has been claimed. Forgets the calls that can have no more.
 */
void in_flight_expire(uint64_t settled_ns);

#endif
