/* The requests whose bytes are counted later: receives at their completion, and persistent sends at each
 * start. */
#ifndef MPI_REQUESTS_H
#define MPI_REQUESTS_H

#include "hooks.h"

/* `message` lacks what the status will tell, if it is a receipt. NULL when out of memory. */
struct request *request_watch(mpi_handle request, const struct iprof_message *message, bool is_persistent);

/* Completes a receipt from its status, and records it. */
void receipt_record(const struct call *call, struct iprof_message *message, const void *status);

#endif
